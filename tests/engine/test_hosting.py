"""What the host controls, and who the host is."""

import pytest

from engine.room.people import REMEMBERED_AFTER_GOING
from tests.engine.table import SECOND, Table, refused

PHASES = ["lobby", "passing", "playing", "collecting", "round_over", "match_over"]


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        *((kind, {}) for kind in ("start", "pause", "resume", "new_match", "close")),
        ("add_bot", {"seat": 3}),
        ("remove_bot", {"seat": 3}),
        ("remove_person", {"person": "p1"}),
    ],
)
def test_only_the_host_controls_the_room_its_bots_and_its_people(kind, fields):
    Table.seated().refuse("not_host", "Bia", kind, **fields)


def test_the_next_round_never_starts_by_itself():
    table = Table.at("round_over", turn_ms=15 * SECOND)
    table.wait(3_600 * SECOND)
    assert (table.view["phase"], table.view["round"]) == ("round_over", 1)
    table.do("Ana", "start")
    assert [table.view[field] for field in ("phase", "round", "pass_to")] == ["passing", 2, "right"]


@pytest.mark.parametrize("phase", ["passing", "playing", "collecting", "match_over"])
def test_no_round_starts_during_another_or_after_the_match(phase):
    Table.at(phase).refuse("wrong_phase", "Ana", "start")


@pytest.mark.parametrize("phase", PHASES)
def test_the_host_pauses_and_resumes_in_any_phase(phase):
    table = Table.at(phase)
    before = table.view
    table.do("Ana", "pause")
    assert table.view == before | {
        "paused": True,
        "pause_reason": "host",
        "awaited": [{"person": "p1", "nudge_ms": 15 * SECOND}],
    }
    table.do("Ana", "resume")
    assert table.view == before


def test_no_round_starts_during_a_pause():
    table = Table.seated()
    table.do("Ana", "pause")
    table.refuse("paused", "Ana", "start")


def test_a_closed_room_has_ended_is_unlisted_and_runs_no_clock():
    table = Table.at("passing", public=True)
    table.do("Ana", "close")
    assert (table.room.ended, table.room.listed, table.room.deadline()) == ("closed", False, None)


# A new match


@pytest.mark.parametrize("phase", PHASES)
def test_a_new_match_returns_to_the_lobby_at_any_time(phase):
    table = Table.at(phase)
    table.do("Ana", "new_match")
    table.wait(60 * SECOND)
    view = table.view
    assert (view["phase"], view["round"], view["trick"], view["sheet"]) == ("lobby", 0, [], [])
    assert (view["result"], view["winner"], view["last_trick"]) == (None, None, None)
    assert (table.you("Ana")["seat"], table.you("Ana")["hand"]) == (1, [])


def test_a_new_match_zeroes_all_totals():
    table = Table.at("round_over")
    assert sum(table.seats("total")) > 0
    table.do("Ana", "new_match")
    assert table.seats("total") == [0, 0, 0, 0]


def test_a_new_match_ends_a_pause():
    table = Table.at("playing")
    table.do("Ana", "pause")
    table.do("Ana", "new_match")
    assert not table.view["paused"]


def test_a_new_match_applies_pending_seat_changes():
    table = Table.at("playing")
    table.enter("Eva")
    table.do("Bia", "leave")
    table.do("Ana", "remove_bot", seat=4)
    table.do("Ana", "new_match")
    assert table.seats("name") == ["Ana", None, "Eva", None]


def test_a_new_match_restarts_the_pass_cycle():
    table = Table.at("round_over")
    table.do("Ana", "new_match")
    table.do("Ana", "start")
    assert [table.view[field] for field in ("match", "round", "pass_to")] == [2, 1, "left"]


# Who hosts


def test_when_the_host_leaves_the_connected_person_who_entered_first_hosts():
    table = Table.seated(4)
    table.drop("Bia")
    table.do("Ana", "leave")
    assert table.host == "Caio"
    assert (table.you("Caio")["host"], table.you("Davi")["host"]) == (True, False)


def test_reconnecting_keeps_ones_place_in_the_order_of_entry_and_leaving_does_not():
    table = Table.seated(4)
    table.do("Bia", "leave")
    table.enter("Bia")
    table.do("Bia", "sit", seat=2)
    table.drop("Caio")
    table.enter("Caio")
    table.do("Ana", "leave")
    assert table.host == "Caio"


def test_seated_people_host_before_watchers():
    table = Table.seated(3)
    table.do("Bia", "stand")
    table.do("Ana", "leave")
    assert table.host == "Caio"


def test_with_nobody_connected_the_next_to_connect_hosts():
    table = Table.seated()
    table.drop("Bia")
    table.do("Ana", "leave")
    table.enter("Eva")
    table.enter("Bia")
    assert table.host == "Eva"


@pytest.mark.parametrize("control", ["pause", "resume"])
def test_hosting_moves_after_thirty_seconds_of_disconnection_paused_or_not(control):
    table = Table.seated()
    table.do("Ana", control)
    table.drop("Ana")
    table.wait(30 * SECOND - 1)
    assert table.host == "Ana"
    table.wait(1)
    assert table.host == "Bia"


def test_a_host_who_returns_in_time_stops_the_count():
    table = Table.seated()
    for _ in range(2):
        table.drop("Ana")
        table.wait(29 * SECOND)
        assert table.host == "Ana"
        table.enter("Ana")


def test_the_thirty_seconds_count_only_while_another_person_is_connected():
    table = Table.seated()
    table.drop("Ana", "Bia")
    table.wait(60 * SECOND)
    table.enter("Bia")
    table.wait(30 * SECOND - 1)
    assert table.host == "Ana"
    table.wait(1)
    assert table.host == "Bia"


def test_a_creator_who_has_not_entered_counts_as_disconnected():
    table = Table()
    table.enter("Bia")
    table.wait(30 * SECOND - 1)
    assert not table.you("Bia")["host"]
    table.wait(1)
    assert table.you("Bia")["host"]


@pytest.mark.parametrize("seconds", [31, 600])
def test_a_creator_who_lost_the_hosting_by_disconnection_gets_it_back(seconds):
    table = Table.seated()
    table.drop("Ana")
    table.wait(seconds * SECOND)
    table.enter("Ana")
    assert (table.host, table.you("Bia")["host"]) == ("Ana", False)


def test_a_creator_who_left_does_not_get_the_hosting_back():
    table = Table.seated()
    table.do("Ana", "leave")
    table.enter("Ana")
    assert table.host == "Bia"


def test_no_caretaker_gets_the_hosting_back():
    table = Table.seated(3)
    for name in ("Ana", "Bia"):
        table.drop(name)
        table.wait(30 * SECOND)
    table.enter("Bia")
    assert table.host == "Caio"


# People


def test_a_second_tab_is_the_same_person_in_the_same_seat():
    table = Table.at("playing")
    before = table.view
    person = table.room.enter(["token-Bia"], "Another name", table.now)
    assert (person.id, table.view) == (table.ids["Bia"], before)


def test_the_first_known_credential_finds_the_person_and_else_the_last_makes_one():
    table = Table.seated()
    assert table.room.enter(["unknown", "token-Bia", "fresh"], "Bia", table.now).id == "p2"
    assert table.room.enter(["unknown", "fresh"], "Bia", table.now).credential == "fresh"
    assert table.people == ["Ana", "Bia", "Bia"]


def test_a_removed_person_is_treated_as_having_left():
    table = Table.at("playing")
    table.do("Ana", "remove_person", person=table.ids["Bia"])
    assert (table.people, table.seat(2)["stand_in"]) == (["Ana"], True)


def test_a_removed_persons_token_is_refused():
    table = Table.seated()
    table.do("Ana", "remove_person", person=table.ids["Bia"])
    with refused("removed"):
        table.room.enter(["token-Bia", "fresh"], "Bia", table.now)
    assert table.people == ["Ana"]


@pytest.mark.parametrize("person", ["p1", "p2", "p99"])
def test_the_host_removes_only_another_person_who_is_in_the_room(person):
    table = Table.seated()
    table.do("Bia", "leave")
    table.refuse("no_person", "Ana", "remove_person", person=person)


def test_a_command_that_arrives_after_its_sender_has_gone_seats_nobody():
    table = Table.seated(3)
    table.do("Bia", "leave")
    table.do("Ana", "remove_person", person=table.ids["Caio"])
    table.ids["Eva"] = "p99"
    for name in ("Bia", "Caio", "Eva"):
        table.refuse("no_person", name, "sit", seat=2)


def test_a_full_room_refuses_newcomers_but_not_its_creator_or_a_reconnection():
    table = Table(max_people=2)
    table.enter("Bia")
    table.enter("Caio")
    table.do("Bia", "sit", seat=1)
    table.drop("Bia")
    with refused("room_full"):
        table.enter("Eva")
    table.enter("Ana")
    table.enter("Bia")
    assert table.people == ["Bia", "Caio", "Ana"]


def test_a_stream_of_visitors_does_not_grow_the_room():
    table = Table.seated()
    for number in range(200):
        table.enter(f"Visitor {number}")
        table.do(f"Visitor {number}", "leave")
    assert len(table.room.people.by_id) <= REMEMBERED_AFTER_GOING + 3
    assert (table.people, len(set(table.ids.values()))) == (["Ana", "Bia"], 202)
