"""When processes stop starting and rooms are refused. A second here is one call, and no time."""

import pytest

from cluster.directory.pressure import FEW_ROOMS_A_CORE, LATE_SECONDS, SLOW_SECONDS, Pressure
from cluster.protocol.reports import Memory

NODES = ["a", "b"]
CORES = 2
PROMPT, SLOW, LATE = {20: 1000}, {20: 500, 50: 500}, {200: 1000}
MB = 10**6


def go_through(pressure, *seconds, rooms=1000):
    for moves in seconds:
        pressure.note_moves(moves)
        pressure.take_reading(rooms, CORES)


def let_in(pressure, wanted):
    """How many of these rooms open within the present second."""
    for opened in range(wanted):
        if pressure.refusal(NODES):
            return opened
        pressure.note_new_rooms(1)
    return wanted


@pytest.fixture
def pressure():
    calm = Pressure()
    go_through(calm, *[PROMPT] * SLOW_SECONDS)
    return calm


def test_a_calm_server_takes_any_number_of_rooms_even_after_a_hiccup(pressure):
    go_through(pressure, {20: 500, 400: 500})
    assert (let_in(pressure, 5000), pressure.strained(NODES)) == (5000, set())


def test_slow_moves_stop_processes_from_starting_and_keep_no_room_out(pressure):
    go_through(pressure, *[SLOW] * 4)
    assert (let_in(pressure, 5000), pressure.strained(NODES)) == (5000, {"a", "b"})


def test_one_second_of_late_moves_keeps_rooms_out_until_it_is_long_past(pressure):
    go_through(pressure, LATE, *[PROMPT] * (LATE_SECONDS - 1))
    assert "moves are running late" in pressure.refusal(NODES)
    go_through(pressure, PROMPT)
    assert pressure.refusal(NODES) == ""


def test_a_steady_tail_of_late_moves_keeps_rooms_out(pressure):
    go_through(pressure, *[{20: 930, 70: 70}] * LATE_SECONDS)
    assert let_in(pressure, 1) == 0


def test_after_a_late_spell_more_rooms_are_let_in_each_second(pressure):
    go_through(pressure, LATE, *[PROMPT] * (LATE_SECONDS - 1))
    opened = []
    for _ in range(70):
        go_through(pressure, PROMPT)
        opened.append(let_in(pressure, 5000))
    assert opened[0] == 5
    assert opened[::10] == sorted(set(opened[::10]))
    assert opened[-1] == 5000


def test_a_large_request_is_made_up_for_in_the_seconds_after_it(pressure):
    go_through(pressure, LATE, *[PROMPT] * LATE_SECONDS)
    pressure.note_new_rooms(100)
    go_through(pressure, *[PROMPT] * 5)
    assert let_in(pressure, 1) == 0
    go_through(pressure, *[PROMPT] * 10)
    assert let_in(pressure, 1) == 1


def test_a_server_with_few_rooms_refuses_none_however_late(pressure):
    go_through(pressure, LATE, LATE)
    go_through(pressure, LATE, rooms=FEW_ROOMS_A_CORE * CORES - 1)
    assert (let_in(pressure, 5000), pressure.strained(NODES)) == (5000, set())


@pytest.mark.parametrize(
    ("used", "total", "strained", "refused"),
    [
        (1200, 2000, False, False),
        (1300, 2000, True, False),
        (1850, 2000, True, True),
        (20_000, 24_000, False, False),
        (22_500, 24_000, True, False),
    ],
)
def test_the_last_memory_is_kept_for_rooms_that_share(pressure, used, total, strained, refused):
    pressure.memory["a"] = Memory(used * MB, total * MB)
    assert bool(pressure.strained(["a"])) == strained
    assert ("out of memory" in pressure.refusal(["a"])) == refused
    assert pressure.refusal(NODES) == ""  # The other node has space.


def test_memory_is_kept_for_thinkers_that_have_yet_to_start(pressure):
    pressure.memory = dict.fromkeys(NODES, Memory(1600 * MB, 2000 * MB))
    assert not pressure.refusal(NODES)
    pressure.reserved_bytes = 480 * MB
    assert "memory" in pressure.refusal(NODES)
    # A small node gives up a quarter at most, and then has no space for a second thinker.
    pressure.memory = {"a": Memory(400 * MB, 1000 * MB)}
    assert not pressure.refusal(["a"])
    pressure.memory = {"a": Memory(700 * MB, 1000 * MB)}
    assert not pressure.has_free("a", 240 * MB)
