from random import Random

import pytest
from pydantic import TypeAdapter

from engine.bots.knowledge import knowledge_of
from engine.cards import points
from engine.room import views
from engine.room.view_types import RoomView, YouView
from tests.engine.deals import cards, one_suit_each
from tests.engine.table import NAMES, SEAT_ONE_OPENS, SECOND, Table

NOTHING = {"must": None, "hand": [], "legal": [], "passed": [], "received": []}


def part(view, *fields):
    return tuple(view[field] for field in fields)


@pytest.mark.parametrize(
    "phase", ["lobby", "passing", "playing", "collecting", "round_over", "match_over"]
)
def test_views_have_exactly_their_declared_shape(phase):
    table = Table.at(phase)
    for shape, view in ((RoomView, table.view), (YouView, table.you("Ana"))):
        assert TypeAdapter(shape).validate_python(view, strict=True) == view
    assert table.view["phase"] == phase
    assert table.view["turn"] == (1 if phase == "playing" else None)


def test_the_lobby_is_round_zero_with_nothing_on_the_table():
    table = Table.seated()
    assert part(table.view, "code", "round", "paused", "trick") == ("ABCDEF", 0, False, [])
    assert part(table.view, "last_trick", "result", "winner") == (None, None, None)
    assert table.you("Bia").items() >= NOTHING.items()


def test_a_seat_shows_who_plays_it():
    table = Table.seated()
    table.do("Ana", "remove_bot", seat=4)
    table.drop("Bia")
    assert [part(seat, "seat", "kind", "name", "connected") for seat in table.view["seats"]] == [
        (1, "human", "Ana", True),
        (2, "human", "Bia", False),
        (3, "bot", "Sabiá", True),
        (4, "free", None, False),
    ]


def test_the_hand_keeps_its_thirteen_cards_until_the_pass_is_delivered():
    table = Table.at("passing")
    assert part(table.you("Ana"), "must", "legal") == ("pass", [])
    table.move("Ana")
    assert table.you("Ana")["hand"] == SEAT_ONE_OPENS[0]
    assert part(table.you("Ana"), "must", "passed") == (None, cards("3S 4S 5S"))
    assert table.you("Bia")["received"] == []


def test_received_cards_are_marked_until_the_first_trick_is_collected():
    table = Table.at("playing")
    assert table.you("Bia")["received"] == cards("3S 4S 5S")
    table.play_until("collecting")
    assert table.you("Bia")["received"] == cards("3S 4S 5S")
    table.play_until("playing")
    assert table.you("Bia")["received"] == []


def test_legal_plays_are_shown_only_to_whoever_must_play():
    table = Table.at("playing")
    assert part(table.you("Ana"), "must", "legal") == ("play", ["2C"])
    assert part(table.you("Bia"), "must", "legal") == (None, [])


def test_a_trick_is_shown_in_order_and_becomes_the_last_trick_with_its_winner():
    table = Table.at("collecting", 4)
    trick = [{"seat": n, "card": card} for n, card in enumerate(cards("2C 5C 8C JC"), 1)]
    assert part(table.view, "trick", "trick_winner", "last_trick") == (trick, 4, None)
    table.step()
    assert part(table.view, "trick", "last_trick") == ([], {"cards": trick, "winner": 4})


def test_the_table_is_told_when_hearts_are_broken():
    table = Table.at("playing")
    while not any(play["card"][1] == "H" for play in table.view["trick"]):
        assert not table.view["hearts_broken"]
        table.step()
    assert table.view["hearts_broken"]


def test_the_table_is_told_who_has_collected_the_queen():
    table = Table.at("playing")
    while not (trick := table.view["last_trick"]) or "QS" not in str(trick["cards"]):
        assert table.view["queen_taken_by"] is None
        table.step()
    assert table.view["queen_taken_by"] == trick["winner"]


def test_the_result_shows_each_seats_point_cards_until_the_next_deal():
    table = Table.at("round_over", 4)
    result = table.view["result"]
    worth = [sum(map(points, taken)) for taken in result["cards"]]
    assert (sum(map(len, result["cards"])), worth) == (14, table.seats("points"))
    assert result["points"] == table.seats("total") == table.view["sheet"][0]["points"]
    table.do("Ana", "start")
    assert table.view["result"] is None


def test_the_result_shows_a_moon_with_the_points_after_it():
    table = Table.seated(4)
    table.room.match.round_number = 3
    table.deals = [one_suit_each("DCHS")]
    table.play_until("round_over")
    result = table.view["result"]
    assert part(result, "points", "moon") == ([26, 0, 26, 26], 2)
    assert [len(taken) for taken in result["cards"]] == [0, 14, 0, 0]


def test_the_end_of_the_match_shows_the_winner_and_the_last_result():
    table = Table.at("match_over")
    totals = table.seats("total")
    assert table.view["winner"] == totals.index(min(totals)) + 1
    assert table.view["result"]["points"] == table.view["sheet"][-1]["points"]


@pytest.mark.parametrize("watch", [True, False])
def test_someone_without_a_seat_sees_public_information_only(watch):
    table = Table.at("playing")
    table.enter("Eva", watch=watch)
    assert table.you("Eva").items() >= (NOTHING | {"seat": None}).items()


def test_someone_who_stands_up_stops_seeing_the_hand():
    table = Table.at("playing")
    table.do("Bia", "stand")
    assert table.you("Bia").items() >= NOTHING.items()


def test_whoever_takes_a_seat_at_the_result_does_not_learn_its_pass():
    table = Table.at("playing")
    table.enter("Eva")
    table.play_until("round_over")
    assert table.you("Eva").items() >= (NOTHING | {"seat": 3}).items()


@pytest.mark.parametrize("seed", range(5))
def test_neither_a_view_nor_a_bots_knowledge_depends_on_hidden_cards_or_passes(seed):
    def seen_from_seat_one(hands):
        table = Table.seated(4)
        table.deals = [hands]
        table.do("Ana", "start")
        seen = []
        for name in reversed(NAMES):
            table.move(name)
            seen.append((table.view, table.you("Ana"), knowledge_of(table.room.match, 1)))
        return seen

    own, second, third, giver = SEAT_ONE_OPENS
    hidden = Random(seed).sample(second + third, 26)
    assert seen_from_seat_one([own, hidden[:13], hidden[13:], giver]) == seen_from_seat_one(
        SEAT_ONE_OPENS
    )


def test_events_tell_what_cannot_be_read_off_the_table():
    table = Table.seated()
    table.enter("Eva")
    table.do("Ana", "leave")
    seq = table.room.seq
    assert [part(event, "seq", "kind", "name") for event in table.view["events"]] == [
        (seq - 1, "entered", "Eva"),
        (seq, "left", "Ana"),
        (seq, "host_changed", "Bia"),
    ]


def test_the_summary_counts_the_bots_seats_that_nobody_has_reserved():
    table = Table.at("playing", 1)
    table.enter("Eva")
    assert [views.summary(table.room)[key] for key in ("free_seats", "bot_seats")] == [0, 2]


def test_the_summary_counts_connected_people_and_seats_still_to_be_had():
    table = Table.at("playing", name="Sexta", turn_ms=15 * SECOND)
    table.do("Ana", "remove_bot", seat=3)
    table.do("Ana", "remove_bot", seat=4)
    table.enter("Eva")
    table.drop("Bia")
    assert views.summary(table.room) == {
        "target_score": 100,
        "locked": False,
        "paused": False,
        "places": 0,
        "code": "ABCDEF",
        "name": "Sexta",
        "phase": "playing",
        "people": 2,
        "free_seats": 1,
        "bot_seats": 0,
        "turn_seconds": 15,
    }
