"""Whose room it is, and what someone who hosts in their place may do."""

import pytest

from engine.room.people import NO_CREATOR, REMEMBERED_AFTER_GOING
from engine.room.room import Room
from engine.room.state import Options
from engine.saving import snapshot
from tests.engine.table import SECOND, Table, refused

DESTRUCTIVE = [
    ("close", {}),
    ("new_match", {}),
    ("lock", {"locked": True}),
    ("remove_person", {"person": "p3"}),
    ("readmit", {"person": "p3"}),
    ("hand_over", {"person": "p3"}),
]


def goes_offline(table: Table) -> None:
    table.drop("Ana")
    table.wait(30 * SECOND)


def ignores_a_nudge(table: Table) -> None:
    table.wait(15 * SECOND)
    table.do("Bia", "nudge", person="p1")
    table.wait(60 * SECOND)


def comes_late_to_a_resumed_match(table: Table) -> None:
    table.resume("Bia")
    table.enter("Caio")


WAYS = [goes_offline, ignores_a_nudge, comes_late_to_a_resumed_match]


def strangers(*names: str) -> Table:
    table = Table()
    options = Options(public=True, turn_ms=30 * SECOND)
    table.room = Room("ABCDEF", options, NO_CREATOR, table.deal, table.now)
    for name in names:
        table.room.promise_place(f"token-{name}", table.now)
        table.enter(name)
    return table


@pytest.mark.parametrize(("kind", "fields"), DESTRUCTIVE)
@pytest.mark.parametrize("the_owner", WAYS)
def test_whoever_hosts_in_the_owners_place_can_destroy_nothing(the_owner, kind, fields):
    table = Table.at("round_over", people=3)
    the_owner(table)
    assert (table.host, table.owner, table.you("Bia")["caretaker"]) == ("Bia", "Ana", True)
    table.refuse("not_allowed", "Bia", kind, **fields)


@pytest.mark.parametrize("the_owner", WAYS)
def test_a_caretaker_keeps_the_game_going_and_begins_a_new_match_once_it_is_over(the_owner):
    table = Table.at("round_over", people=3)
    the_owner(table)
    table.do("Bia", "pause")
    table.do("Bia", "resume")
    table.do("Bia", "unseat", person="p1")
    table.do("Bia", "add_bot", seat=1)
    table.play_until("match_over")
    table.do("Bia", "new_match")
    assert (table.view["phase"], table.owner) == ("lobby", "Ana")


def test_a_watcher_who_hosts_for_a_creator_who_is_sending_the_link_cannot_close_the_room():
    table = Table()
    table.enter("Eva")
    table.wait(30 * SECOND)
    table.refuse("not_allowed", "Eva", "close")


def test_the_first_to_enter_a_table_of_strangers_owns_it_and_gets_the_hosting_back():
    table = strangers("Bia", "Caio")
    table.drop("Bia")
    table.wait(30 * SECOND)
    assert (table.host, table.view["due_to_host"]) == ("Caio", table.ids["Bia"])
    table.refuse("not_allowed", "Caio", "close")
    table.enter("Bia")
    assert (table.host, table.owner, table.you("Bia")["creator"]) == ("Bia", "Bia", False)


def test_the_owner_hands_the_room_over_for_good_and_everyone_is_told():
    table = Table.at("playing")
    table.do("Ana", "hand_over", person="p2")
    assert (table.host, table.owner, table.view["due_to_host"]) == ("Bia", "Bia", None)
    assert [(each["kind"], each["name"]) for each in table.view["signals"]] == [
        ("owner_changed", "Bia")
    ]
    table.drop("Ana")
    table.enter("Ana")
    table.refuse("not_host", "Ana", "close")
    table.do("Bia", "remove_person", person="p1")


@pytest.mark.parametrize("person", ["p1", "p2", "p99"])
def test_the_room_is_handed_only_to_another_person_who_is_connected(person):
    table = Table.seated()
    table.drop("Bia")
    table.refuse("no_person", "Ana", "hand_over", person=person)


@pytest.mark.parametrize("away", [0, 600])
@pytest.mark.parametrize("by_operator", [False, True])
def test_a_room_whose_owner_goes_passes_to_a_player_who_is_away_before_a_watcher(away, by_operator):
    table = Table.at("round_over")
    table.enter("Eva")
    table.drop("Bia")
    table.wait(away * SECOND)
    table.room.expel("p1", table.now) if by_operator else table.do("Ana", "leave")
    assert (table.host, table.owner) == ("Eva", "Bia")
    table.refuse("not_allowed", "Eva", "new_match")


def test_a_room_whose_last_player_leaves_passes_to_the_next_to_come():
    table = Table.at("playing", people=1)
    table.do("Ana", "leave")
    assert table.owner is None
    table.enter("Eva")
    assert (table.host, table.owner) == ("Eva", "Eva")


def test_an_absent_owner_gets_into_a_full_and_locked_room_however_many_have_passed_through():
    table = Table.seated(max_people=3)
    table.do("Ana", "hand_over", person="p2")
    table.drop("Bia")
    table.wait(600 * SECOND)
    for number in range(2 * REMEMBERED_AFTER_GOING):
        table.enter(f"Visitor {number}")
        table.do(f"Visitor {number}", "leave")
    table.enter("Eva")
    table.enter("Flor")
    table.enter("Bia")
    assert (table.host, table.ids["Bia"]) == ("Bia", "p2")


def reopened(table: Table) -> Table:
    table.expire()
    expired = snapshot.load_expired(snapshot.dump_expired(table.room, 1))
    table.room, table.ids = snapshot.reopen("ABCDEF", expired, table.deal, table.now), {}
    return table


def test_only_the_owner_reopens_a_room_and_a_creator_whom_they_removed_stays_another_person():
    table = Table.seated()
    table.do("Ana", "hand_over", person="p2")
    table.do("Bia", "remove_person", person="p1")
    reopened(table).enter("Bia")
    with refused("removed"):
        table.enter("Ana")
    table.do("Bia", "readmit", person=table.you("Bia")["removed"][0]["id"])
    table.enter("Ana")
    assert (table.people, table.owner) == (["Bia", "Ana"], "Bia")


def test_an_owner_who_left_an_empty_room_can_still_reopen_it():
    table = Table.seated(1)
    table.do("Ana", "leave")
    reopened(table).enter("Ana")
    assert table.owner == "Ana"


def test_a_lock_voids_the_places_that_were_promised_and_is_announced():
    table = strangers("Bia")
    table.room.promise_place("token-Eva", table.now)
    table.do("Bia", "lock", locked=True)
    with refused("room_locked"):
        table.enter("Eva")
    table.do("Bia", "lock", locked=False)
    assert [each["kind"] for each in table.view["signals"]][-2:] == ["locked", "unlocked"]
