"""Places that a public room keeps for strangers."""

import pytest

from engine.room import views
from engine.room.people import NO_CREATOR
from engine.room.room import Room
from engine.room.state import Options
from engine.saving import snapshot
from tests.engine.table import SECOND, Table

PUBLIC = {"public": True, "turn_ms": 30 * SECOND}


def promise(table, *names):
    for name in names:
        table.room.promise_place(f"token-{name}", table.now)


def places(table):
    return views.summary(table.room)["places"]


def test_at_a_table_with_no_creator_the_first_to_enter_hosts_in_full_and_may_reopen():
    table = Table()
    table.room = Room("ABCDEF", Options(**PUBLIC), NO_CREATOR, table.deal, table.now)
    promise(table, "Ana", "Bia")
    table.crash()
    table.enter("Bia")
    table.enter("Ana")
    assert (table.host, table.seats("name")) == ("Bia", ["Bia", "Ana", None, None])
    assert not table.you("Bia")["creator"]
    table.do("Bia", "remove_person", person=table.ids["Ana"])
    table.expire()
    assert snapshot.load_expired(snapshot.dump_expired(table.room, 1)).credentials == ["token-Bia"]


def test_a_promised_place_is_kept_from_others_through_bots_a_deal_and_a_full_room():
    table = Table.seated(3, max_people=4, **PUBLIC)
    table.do("Ana", "remove_bot", seat=4)
    promise(table, "Davi", "Flor")
    assert list(table.room.people.promised_ms) == ["token-Davi"]
    table.enter("Eva")
    table.refuse("seat_taken", "Eva", "sit", seat=4)
    table.do("Eva", "leave")
    table.do("Ana", "add_bot", seat=4)
    table.do("Ana", "start")
    table.enter("Eva")
    table.enter("Davi")
    assert (table.you("Eva")["reserved"], table.you("Davi")["reserved"]) == (None, 4)


def test_a_stranger_takes_a_free_seat_before_a_bots():
    table = Table.at("round_over", 1, **PUBLIC)
    table.do("Ana", "remove_bot", seat=3)
    promise(table, "Bia", "Caio")
    table.enter("Bia")
    table.enter("Caio")
    assert table.seats("name") == ["Ana", "Caio", "Bia", "Tatu"]


def test_a_promise_lasts_ten_seconds_and_its_room_does_not_expire_meanwhile():
    table = Table(**PUBLIC)
    table.wait(119 * SECOND)
    promise(table, "Bia")
    table.wait(10 * SECOND - 1)
    assert (places(table), table.room.ended) == (3, None)
    table.wait(1)
    table.enter("Bia")
    assert (places(table), table.you("Bia")["seat"]) == (4, None)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda table: table.do("Ana", "lock", locked=True),
        lambda table: table.do("Ana", "pause"),
        lambda table: table.drop("Ana"),
    ],
    ids=["locked", "paused", "deserted"],
)
def test_no_place_is_offered_in_a_room_that_is(spoil):
    table = Table.at("playing", 1, **PUBLIC)
    assert places(table) == 3
    spoil(table)
    assert places(table) == 0


@pytest.mark.parametrize("options", [{"public": True}, {"turn_ms": 30 * SECOND}])
def test_places_need_a_public_room_with_a_time_limit(options):
    assert places(Table.seated(1, **options)) == 0


@pytest.mark.parametrize(("target", "highest"), [(100, 73), (50, 23)])
def test_no_place_is_offered_if_one_round_could_end_the_match(target, highest):
    table = Table.at("playing", 1, target=target, **PUBLIC)
    table.room.match.totals = [0, highest, 0, 0]
    assert places(table) == 3
    table.room.match.totals = [0, highest + 1, 0, 0]
    assert places(table) == 0


def test_a_seat_is_left_for_a_creator_who_has_yet_to_sit():
    table = Table(**PUBLIC)
    table.enter("Ana")
    promise(table, "Bia", "Caio", "Davi", "Eva")
    table.do("Ana", "sit", seat=2)
    assert (len(table.room.people.promised_ms), places(table)) == (3, 0)
