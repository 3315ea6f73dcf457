"""The server's own failures count against nobody."""

import pytest

from tests.engine.table import SECOND, Table


@pytest.fixture(params=["the room crashes", "the gateway goes away"])
def fail(request):
    def fail(table: Table) -> None:
        if request.param == "the room crashes":
            table.crash(down_for=3_600 * SECOND)
        else:
            table.room.outage(list(table.room.connected), table.now)

    return fail


@pytest.mark.parametrize(("used", "left"), [(10, 20), (25, 5), (29, 5)])
def test_a_deadline_keeps_its_remainder_and_at_least_five_seconds(fail, used, left):
    table = Table.at("playing", turn_ms=30 * SECOND)
    table.wait(used * SECOND)
    fail(table)
    table.wait(100 * SECOND)
    table.enter("Ana")
    assert table.seat(1)["deadline_ms"] == left * SECOND


def test_someone_cut_off_gets_five_seconds_even_where_the_grace_is_shorter(fail):
    table = Table.at("playing", grace_ms=SECOND)
    fail(table)
    table.enter("Bia")
    assert table.seat(1)["deadline_ms"] == 5 * SECOND


def test_the_absence_clocks_restart(fail):
    table = Table.seated()
    table.drop("Bia")
    table.wait(119 * SECOND)
    fail(table)
    table.enter("Ana")
    table.wait(120 * SECOND - 1)
    assert table.seat(2)["name"] == "Bia"
    table.wait(1)
    assert table.seat(2)["kind"] == "free"


def test_the_room_waits_five_times_the_usual_expiry(fail):
    table = Table.at("playing")
    fail(table)
    table.wait(600 * SECOND - 1)
    assert (table.room.ended, table.view["pause_reason"]) == (None, "empty")
    table.wait(1)
    assert table.room.ended == "expired"


def test_the_long_wait_holds_while_anyone_who_was_cut_off_has_not_returned(fail):
    table = Table.at("playing")
    fail(table)
    table.enter("Ana")
    table.drop("Ana")
    assert table.room.deadline() == table.now + 600 * SECOND


def test_once_everyone_is_back_the_expiry_is_the_usual_one(fail):
    table = Table.at("playing")
    fail(table)
    table.enter("Ana")
    table.enter("Bia")
    table.drop("Ana", "Bia")
    assert table.room.deadline() == table.now + 120 * SECOND


def test_people_find_the_room_as_they_left_it(fail):
    table = Table.at("playing")
    table.move("Ana")
    before = table.view, table.you("Ana"), table.you("Bia")
    fail(table)
    table.wait(599 * SECOND)
    table.enter("Bia")
    table.enter("Ana")
    assert (table.view, table.you("Ana"), table.you("Bia")) == before


def test_the_hosts_pause_outlasts_an_outage(fail):
    table = Table.at("playing")
    table.do("Ana", "pause")
    fail(table)
    table.enter("Ana")
    assert table.view["pause_reason"] == "host"


def test_a_recovered_room_that_nobody_was_in_also_waits_and_then_expires():
    table = Table.seated(1)
    table.do("Ana", "leave")
    table.crash()
    assert table.room.deadline() == table.now + 600 * SECOND
    table.wait(600 * SECOND)
    assert table.room.ended == "expired"


def test_people_on_another_gateway_play_on():
    table = Table.at("playing")
    table.cut_off("Bia")
    table.move("Ana")
    assert table.seats("connected") == [True, False, True, True]
    assert table.seat(2)["deadline_ms"] == 30 * SECOND


def test_time_in_which_the_room_stood_still_is_not_counted():
    table = Table.at("playing", turn_ms=30 * SECOND)
    table.wait(10 * SECOND)
    table.now += 500 * SECOND
    table.cut_off()
    assert table.seat(1)["deadline_ms"] == 20 * SECOND


def test_a_move_chosen_before_a_crash_is_still_good_after_it():
    table = Table.at("playing")
    seq = table.room.seq
    table.crash()
    assert table.room.seq > seq
    table.enter("Ana")
    table.move("Ana", seq=seq)
    assert table.view["trick"] == [{"seat": 1, "card": "2C"}]


def test_a_move_saved_before_a_crash_is_not_applied_again():
    table = Table.at("playing")
    table.move("Ana", id="once")
    table.crash()
    table.enter("Ana")
    table.do("Ana", "play", card="2C", id="once")
    assert table.view["trick"] == [{"seat": 1, "card": "2C"}]
