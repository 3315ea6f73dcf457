"""Phrases, nudges, and the host's ways with people."""

import pytest

from engine.saving import snapshot
from tests.engine.table import SECOND, Table, refused

HALF_GRACE, TWICE_GRACE = 15 * SECOND, 60 * SECOND


def last_signal(table, *fields):
    return tuple(table.view["signals"][-1][field] for field in fields)


def nudged_away(phase="round_over", people=3, **options):
    """Bia hosts, since Ana did not answer."""
    table = Table.at(phase, people, **options)
    table.wait(HALF_GRACE)
    table.do("Bia", "nudge", person="p1")
    table.wait(TWICE_GRACE)
    assert table.host == "Bia"
    return table


def reopened(table):
    table.expire()
    expired = snapshot.load_expired(snapshot.dump_expired(table.room, 1))
    table.room = snapshot.reopen("ABCDEF", expired, table.deal, table.now)
    table.enter("Ana")


def test_anyone_may_say_a_phrase_every_three_seconds_even_in_a_pause():
    table = Table.at("playing")
    table.enter("Eva", watch=True)
    table.do("Ana", "pause")
    table.do("Eva", "say", phrase="hello")
    assert last_signal(table, "kind", "person", "phrase") == ("said", "p3", "hello")
    table.do("Bia", "say", phrase="oops")
    table.wait(3 * SECOND - 1)
    table.refuse("rate_limited", "Eva", "say", phrase="thanks")
    table.wait(1)
    table.do("Eva", "say", phrase="thanks")


def test_talk_neither_makes_a_move_stale_nor_pushes_out_a_change_of_seats():
    table = Table.at("playing", 3)
    seq = table.room.seq
    table.do("Caio", "stand")
    for _ in range(9):
        table.do("Bia", "say", phrase="oops")
        table.wait(3 * SECOND)
    assert [signal["kind"] for signal in table.view["signals"]] == ["stood", *["said"] * 4]
    table.move("Ana", seq=seq)


@pytest.mark.parametrize("wanted", ["lobby", "passing", "playing", "round_over", "resume"])
def test_a_nudge_needs_fifteen_seconds_of_waiting_on_that_person(wanted):
    table = Table.at("playing" if wanted == "resume" else wanted)
    if wanted == "resume":
        table.wait(10 * SECOND)
        table.do("Ana", "pause")
    table.wait(HALF_GRACE - 1)
    table.do("Bia", "say", phrase="hello")
    assert {"person": "p1", "nudge_ms": 1} in table.view["awaited"]
    table.refuse("too_soon", "Bia", "nudge", person="p1")
    table.wait(1)
    table.do("Bia", "nudge", person="p1")
    assert last_signal(table, "kind", "person", "by") == ("nudged", "p1", "p2")
    table.refuse("rate_limited", "Bia", "nudge", person="p1")


def test_only_the_seated_nudge_and_only_whom_the_table_waits_on():
    table = Table.at("playing", 3)
    table.enter("Eva")
    table.wait(HALF_GRACE)
    table.refuse("not_seated", "Eva", "nudge", person="p1")
    table.refuse("too_soon", "Bia", "nudge", person="p3")
    table.refuse("no_person", "Ana", "nudge", person="p1")
    table.refuse("no_person", "Bia", "nudge", person="p9")


def test_a_host_is_not_awaited_before_there_is_company_nor_through_an_outage():
    table = Table.seated(1)
    table.wait(100 * SECOND)
    table.enter("Bia")
    table.do("Bia", "sit", seat=2)
    assert table.view["awaited"] == [{"person": "p1", "nudge_ms": HALF_GRACE}]
    table.wait(HALF_GRACE)
    table.do("Bia", "nudge", person="p1")
    table.wait(TWICE_GRACE - 1)
    table.crash()
    table.enter("Ana")
    table.enter("Bia")
    table.wait(TWICE_GRACE - 1)
    assert table.host == "Ana"
    table.wait(1)
    assert table.host == "Bia"


def test_the_first_nudger_gets_the_hosting_after_a_minute_however_many_nudge():
    table = Table.at("round_over", 3)
    table.wait(HALF_GRACE)
    table.do("Caio", "nudge", person="p1")
    table.wait(TWICE_GRACE - 1)
    table.do("Bia", "nudge", person="p1")
    assert (table.host, table.view["nudger"]) == ("Ana", "p3")
    table.wait(1)
    assert (table.host, table.view["nudger"]) == ("Caio", None)


@pytest.mark.parametrize(
    "answer",
    [
        lambda table: table.do("Ana", "say", phrase="one_moment"),
        lambda table: table.do("Bia", "leave"),
        lambda table: table.drop("Bia"),
    ],
    ids=["any command", "the nudger leaves", "the nudger is away"],
)
def test_a_nudged_host_keeps_the_hosting_after(answer):
    table = Table.at("round_over")
    table.wait(HALF_GRACE)
    table.do("Bia", "nudge", person="p1")
    answer(table)
    table.wait(TWICE_GRACE)
    assert (table.host, table.view["nudger"]) == ("Ana", None)


def test_the_creator_is_back_with_a_command_and_not_with_a_reconnection():
    table = nudged_away()
    table.drop("Ana")
    table.enter("Ana")
    table.refuse("no_bot", "Ana", "remove_bot", seat=2)
    assert (table.host, table.view["due_to_host"]) == ("Bia", "p1")
    table.do("Ana", "start")
    assert (table.host, table.view["due_to_host"], table.view["phase"]) == ("Ana", None, "passing")


def test_a_host_by_a_nudge_keeps_the_game_going_and_no_more():
    table = nudged_away()
    for kind, fields in [
        ("close", {}),
        ("new_match", {}),
        ("lock", {"locked": True}),
        ("remove_person", {"person": "p3"}),
        ("readmit", {"person": "p3"}),
    ]:
        table.refuse("not_allowed", "Bia", kind, **fields)
    table.do("Bia", "unseat", person="p1")
    table.do("Bia", "add_bot", seat=1)
    for kind in ("start", "pause", "resume"):
        table.do("Bia", kind)
    table.do("Ana", "leave")
    table.do("Bia", "lock", locked=True)


def test_with_no_time_limit_the_host_is_awaited_for_someone_who_never_moves():
    table = Table.at("playing", 3)
    table.move("Ana")
    table.wait(HALF_GRACE + TWICE_GRACE - 1)
    table.refuse("too_soon", "Caio", "nudge", person="p1")
    table.wait(1)
    table.do("Caio", "nudge", person="p1")
    table.wait(TWICE_GRACE)
    table.do("Caio", "unseat", person="p2")
    table.wait(SECOND)
    assert table.you("Caio")["must"] == "play"


def test_a_reservation_may_nudge_a_host_who_has_only_bots():
    table = Table.at("playing", 1)
    table.enter("Bia")
    table.wait(HALF_GRACE)
    table.do("Bia", "nudge", person="p1")
    table.wait(TWICE_GRACE)
    assert table.host == "Bia"


def test_someone_unseated_stays_and_may_sit_again():
    table = Table.at("playing")
    table.refuse("not_host", "Bia", "unseat", person="p1")
    table.do("Ana", "unseat", person="p2")
    assert last_signal(table, "kind", "person", "seat") == ("unseated", "p2", 2)
    assert (table.you("Bia")["hand"], table.seat(2)["stand_in"]) == ([], True)
    table.refuse("not_seated", "Ana", "unseat", person="p2")
    table.do("Bia", "sit", seat=2)
    assert table.you("Bia")["reserved"] == 2


@pytest.mark.parametrize("meanwhile", [lambda table: None, Table.crash, reopened])
def test_a_removal_is_listed_for_the_host_alone_and_lasts_until_it_is_undone(meanwhile):
    table = Table.seated(3)
    table.do("Ana", "remove_person", person="p2")
    assert "removed" not in table.you("Caio")
    meanwhile(table)
    table.enter("Ana")
    table.enter("Eva")
    assert (table.you("Ana")["removed"], table.ids["Eva"]) == (
        [{"id": "p2", "name": "Bia", "seat": 2}],
        "p4",
    )
    with refused("removed"):
        table.enter("Bia")

    table.do("Ana", "lock", locked=True)
    table.do("Ana", "readmit", person="p2")
    table.refuse("no_person", "Ana", "readmit", person="p2")
    table.enter("Bia")
    assert (table.you("Ana")["removed"], table.ids["Bia"]) == ([], "p2")


def test_a_removal_by_the_first_release_can_be_undone():
    table = Table.seated(2)
    table.do("Ana", "remove_person", person="p2")
    table.room.people.removals = []
    table.crash()
    table.enter("Ana")
    table.do("Ana", "readmit", person="p2")
    table.enter("Bia")
    assert "Bia" in table.people


def test_a_lock_unlists_the_room_and_keeps_out_newcomers_only():
    table = Table.at("round_over", 4, public=True)
    table.enter("Eva")
    table.do("Davi", "leave")
    table.do("Ana", "lock", locked=True)
    assert not table.room.listed
    table.drop("Bia")
    table.wait(120 * SECOND)
    table.drop("Caio", "Eva")
    for name in ("Bia", "Caio", "Eva"):
        table.enter(name)
    for name in ("Davi", "Flor"):
        with refused("room_locked"):
            table.enter(name)
    table.do("Ana", "lock", locked=False)
    table.enter("Flor")
    assert table.room.listed


def test_a_caretaker_who_leaves_hands_on_no_more_than_they_had():
    table = nudged_away()
    table.do("Bia", "unseat", person="p1")
    table.do("Bia", "leave")
    assert table.host == "Caio"
    table.refuse("not_allowed", "Caio", "close")


def test_a_second_nudge_counts_if_the_first_nudger_has_gone():
    table = Table.at("round_over", 3)
    table.wait(HALF_GRACE)
    for name in ("Bia", "Caio"):
        table.do(name, "nudge", person="p1")
    table.drop("Bia")
    table.wait(TWICE_GRACE)
    assert table.host == "Caio"


def test_a_watcher_gets_past_a_host_who_idles_in_a_pause_at_a_deserted_table():
    table = Table.at("playing", 4)
    table.enter("Eva")
    table.do("Ana", "pause")
    table.drop("Bia", "Caio", "Davi")
    table.wait(HALF_GRACE)
    table.do("Eva", "nudge", person="p1")
    table.wait(TWICE_GRACE)
    table.do("Eva", "resume")
    assert not table.view["paused"]
