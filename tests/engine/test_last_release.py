"""Owners, claims and later signals, as they pass to and from a release that has none."""

import json

import pytest

from engine.saving import snapshot
from tests.engine.table import SECOND, Table


def through_the_last_release(table: Table) -> None:
    """It keeps only the fields that it knows."""
    stored = json.loads(snapshot.dump(table.room))
    del stored["people"]["owner"], stored["later_signals"]
    stored["seating"] = {"seats": stored["seating"]["seats"]}
    table.room = snapshot.recover(json.dumps(stored).encode(), table.deal, table.now)


def test_signals_that_it_would_take_for_damage_are_stored_apart_and_come_back_in_order():
    table = Table.at("round_over")
    table.do("Bia", "stand")
    table.do("Ana", "lock", locked=True)
    table.do("Bia", "sit")
    before = table.view["signals"]
    stored = json.loads(snapshot.dump(table.room))
    assert [each["kind"] for each in stored["signals"]] == ["stood", "sat"]
    table.crash()
    assert table.view["signals"] == before


def test_a_creator_still_owns_the_room_for_which_another_hosts():
    table = Table.at("playing")
    table.drop("Ana")
    table.wait(30 * SECOND)
    through_the_last_release(table)
    assert (table.host, table.owner) == ("Bia", "Ana")


def test_a_creator_who_handed_the_room_over_does_not_get_it_back():
    table = Table.at("playing")
    table.do("Ana", "hand_over", person="p2")
    through_the_last_release(table)
    table.enter("Ana")
    assert (table.host, table.owner) == ("Bia", "Bia")


@pytest.mark.parametrize("stored_by_us", [True, False])
def test_a_watcher_who_hosts_does_not_become_the_owner(stored_by_us):
    table = Table.at("playing", people=3)
    table.enter("Eva", watch=True)
    table.do("Ana", "hand_over", person="p3")
    table.do("Ana", "leave")
    table.drop("Bia", "Caio")
    table.wait(30 * SECOND)
    if not stored_by_us:
        table.room.people.successor = None
    through_the_last_release(table)
    assert (table.host, table.owner) == ("Eva", "Caio" if stored_by_us else "Bia")


def test_former_seats_become_claims_and_one_lost_by_absence_is_given_back():
    table = Table.at("round_over", people=4)
    table.do("Davi", "leave")
    table.drop("Bia")
    table.wait(120 * SECOND)
    table.do("Caio", "leave")
    through_the_last_release(table)
    table.resume("Ana")
    table.enter("Davi")
    table.do("Davi", "sit")
    assert table.seats("name") == ["Ana", "Bia", None, "Davi"]
