"""The room remembers whose seat each one was, and chooses seats by that."""

import pytest

from engine.room import views
from engine.room.people import REMEMBERED_AFTER_GOING
from tests.engine.table import SECOND, Table

ABSENCE = 120 * SECOND


def leaves(table: Table, name: str) -> None:
    table.do(name, "leave")


def stands(table: Table, name: str) -> None:
    table.do(name, "stand")


def is_unseated(table: Table, name: str) -> None:
    table.do("Ana", "unseat", person=table.ids[name])


def is_removed_and_readmitted(table: Table, name: str) -> None:
    table.do("Ana", "remove_person", person=table.ids[name])
    table.do("Ana", "readmit", person=table.ids[name])


def is_absent(table: Table, name: str) -> None:
    table.drop(name)
    table.wait(ABSENCE)


ON_PURPOSE = [leaves, stands, is_unseated, is_removed_and_readmitted]
WAYS = [*ON_PURPOSE, is_absent]


def asks_for_a_seat(table: Table, name: str) -> int | None:
    table.enter(name)
    table.do(name, "sit")
    return table.place(name)


@pytest.mark.parametrize("phase", ["passing", "round_over", "match_over"])
@pytest.mark.parametrize("goes", WAYS)
def test_friends_get_their_own_seats_in_any_order_and_a_newcomer_gets_neither(goes, phase):
    table = Table.at(phase, people=3)
    goes(table, "Bia")
    goes(table, "Caio")
    table.crash()
    table.enter("Ana")
    assert [asks_for_a_seat(table, name) for name in ("Eva", "Caio", "Bia")] == [4, 3, 2]


def test_anothers_seat_is_given_only_when_there_is_no_other_and_then_none():
    table = Table.at("round_over", people=3)
    leaves(table, "Bia")
    assert [asks_for_a_seat(table, name) for name in ("Eva", "Flor")] == [4, 2]
    table.enter("Bia")
    table.refuse("seat_taken", "Bia", "sit")


def test_a_stranger_from_a_quick_join_gets_a_bots_seat_before_a_friends_free_one():
    table = Table.at("round_over", people=3, public=True, turn_ms=30 * SECOND)
    leaves(table, "Bia")
    table.room.promise_place("token-Eva", table.now)
    assert [seat.get("promised", False) for seat in table.view["seats"]] == [False] * 3 + [True]
    assert (views.summary(table.room)["free_seats"], views.summary(table.room)["bot_seats"]) == (
        1,
        0,
    )
    table.enter("Eva")
    assert table.place("Eva") == 4


def test_a_seat_is_its_players_again_once_whoever_tried_it_has_moved_on():
    table = Table.at("round_over", people=2)
    leaves(table, "Bia")
    table.enter("Eva")
    table.do("Eva", "sit", seat=2)
    table.do("Eva", "sit", seat=3)
    assert [asks_for_a_seat(table, name) for name in ("Flor", "Bia")] == [4, 2]


def test_asking_for_any_seat_moves_nobody_who_has_one():
    table = Table.at("round_over")
    table.do("Bia", "sit")
    assert table.place("Bia") == 2


def test_a_seat_is_remembered_however_many_pass_through_and_only_for_its_match():
    table = Table.at("round_over", people=4)
    leaves(table, "Caio")
    leaves(table, "Davi")
    for number in range(2 * REMEMBERED_AFTER_GOING):
        table.enter(f"Visitor {number}")
        leaves(table, f"Visitor {number}")
    assert asks_for_a_seat(table, "Davi") == 4
    leaves(table, "Davi")
    table.do("Ana", "new_match")
    assert asks_for_a_seat(table, "Davi") == 3


# A resumed match


def stopped_early(phase: str = "playing", people: int = 3) -> Table:
    """Ana has been gone for two and a half minutes."""
    table = Table.at(phase, people)
    table.drop("Ana")
    table.wait(150 * SECOND)
    assert table.seat(1)["kind"] == "bot"
    return table


@pytest.mark.parametrize("phase", ["playing", "round_over"])
def test_whoever_stopped_first_is_waited_for_and_gets_the_seat_with_the_cards_it_now_holds(phase):
    table = stopped_early(phase, people=2)
    held = list(table.room.match.round.hands[1])
    table.resume("Bia")
    table.wait(600 * SECOND)
    assert table.view["pause_reason"] == "host"
    assert (table.seat(1)["name"], table.seat(1)["connected"]) == ("Ana", False)
    assert asks_for_a_seat(table, "Eva") == 3
    table.enter("Ana")
    table.do("Ana", "resume")
    assert (table.you("Ana")["seat"], table.you("Ana")["hand"]) == (1, held)


def test_a_round_that_she_finishes_after_all_is_hers():
    table = stopped_early()
    table.play_until_turn_of("Bia")
    table.wait(SECOND)
    table.play_until("collecting")
    table.play_until_turn_of("Caio")
    assert table.room.players[0].finished_by_bot
    table.resume("Bia")
    for name in ("Ana", "Caio"):
        table.enter(name)
    table.do("Ana", "resume")
    table.play_until("round_over")
    assert table.view["result"]["players"][0] == {
        "name": "Ana",
        "person": "p1",
        "finished_by_bot": False,
    }


def test_whoever_stopped_first_may_be_the_one_to_resume():
    table = stopped_early()
    table.resume("Ana")
    assert (table.you("Ana")["seat"], table.view["paused"]) == (1, True)


def test_once_the_match_goes_on_the_same_bot_plays_and_the_latecomer_waits_for_the_next_round():
    table = stopped_early()
    table.do("Bia", "set_bot", seat=1, level="easy")
    table.resume("Bia")
    table.do("Bia", "resume")
    assert table.seat(1)["level"] == "easy"
    table.enter("Ana")
    assert (table.you("Ana")["seat"], table.you("Ana")["reserved"]) == (None, 1)


def test_the_seat_still_waits_after_a_crash_and_a_second_expiry():
    table = stopped_early()
    table.resume("Bia")
    table.crash()
    table.resume("Caio")
    table.enter("Ana")
    assert table.you("Ana")["seat"] == 1


def test_a_newcomer_who_had_only_reserved_the_seat_gets_another():
    table = stopped_early()
    table.enter("Eva")
    table.do("Eva", "sit", seat=1)
    table.resume("Bia")
    assert (table.seat(1)["name"], table.you("Eva")["reserved"]) == ("Ana", 4)


@pytest.mark.parametrize("goes", ON_PURPOSE)
def test_a_seat_that_was_not_lost_by_absence_alone_is_not_given_back(goes):
    table = Table.at("playing", people=3)
    is_absent(table, "Caio")
    table.enter("Caio")
    goes(table, "Caio")
    table.resume("Ana")
    assert table.seat(3)["kind"] == "bot"


def test_a_seat_that_another_person_has_had_since_is_not_given_back():
    table = stopped_early("round_over")
    table.do("Bia", "sit", seat=1)
    table.do("Bia", "sit", seat=2)
    table.resume("Bia")
    assert table.seat(1)["kind"] == "free"


def test_in_a_room_that_never_expired_coming_back_only_reserves_the_seat():
    table = stopped_early()
    table.do("Bia", "pause")
    table.enter("Ana")
    assert (table.you("Ana")["seat"], table.you("Ana")["reserved"]) == (None, 1)


def test_whoever_resumes_gets_in_though_the_seats_that_were_given_back_fill_the_room():
    table = Table.at("round_over", people=2, max_people=2)
    table.do("Bia", "stand")
    is_absent(table, "Bia")
    asks_for_a_seat(table, "Eva")
    is_absent(table, "Eva")
    table.resume("Bia")
    assert table.people == ["Ana", "Eva", "Bia"]
