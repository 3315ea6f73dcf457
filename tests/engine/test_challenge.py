"""The day's challenge: its deals, its limits, and the bot that plays it for comparison."""

import json

import pytest

from engine import challenge
from engine.bots import quick
from engine.bots.steps import finish
from engine.cards import DECK, by_suit
from engine.room import views
from engine.saving import saved_match, snapshot
from tests.engine.table import Table

DAY = "2026-12-31"
# The first three hands, which leave the fourth. No release may change them.
PINNED = {
    ("2026-01-01", 1): (
        "6C TC QC 4D TD 2H 4H 6H 7H QH 7S 8S 9S",
        "JC KC 2D 6D 8D 9D 3H 9H JH AH 4S TS QS",
        "2C 7C 8C 9C 7D QD AD 5H TH 3S 5S JS KS",
    ),
    ("2026-12-31", 2): (
        "4C 5C AC 4D 8D 9D QD AH 5S 9S JS QS AS",
        "2C 7C JC 4H 8H 9H TH JH KH 2S 4S 8S KS",
        "3C 6C 8C 9C QC KC 6D TD JD 5H 3S 6S 7S",
    ),
    ("2027-01-31", 4): (
        "3C 5C QC AC 4D 3H 4H 6H 9H QH 2S 3S 8S",
        "2C 6C JC KC 5D 6D TD 7H TH KH AH 4S TS",
        "7C 9C TC 2D 3D JD KD 2H 8H JH 6S 9S AS",
    ),
}


def begun(day: str = DAY) -> Table:
    table = Table(challenge=day)
    table.enter("Ana")
    table.do("Ana", "start")
    return table


def play_rounds(table: Table, count: int) -> None:
    while len(table.room.match.sheet) < count:
        table.step()


@pytest.mark.parametrize(("day", "number"), PINNED)
def test_a_days_deals_never_change(day, number):
    hands = challenge.hands(day, number)
    assert tuple(" ".join(by_suit(hand)) for hand in hands[:3]) == PINNED[day, number]
    assert by_suit(card for hand in hands for card in hand) == list(DECK)


def test_the_creator_has_the_first_seat_against_three_medium_bots():
    table = Table(challenge=DAY)
    table.enter("Bia")
    table.enter("Ana")
    assert table.seats("name")[0] == "Ana"
    assert (table.seats("level"), table.view["challenge"]) == ([None, *["medium"] * 3], DAY)


def test_the_same_choices_give_the_same_game_through_a_crash_and_a_resume():
    calm, troubled = begun(), begun()
    play_rounds(calm, 4)
    play_rounds(troubled, 1)
    troubled.crash()
    troubled.enter("Ana")
    troubled.play_until_turn_of("Ana")
    troubled.resume("Ana")
    play_rounds(troubled, 4)
    assert troubled.view["sheet"] == calm.view["sheet"]
    assert troubled.room.match.round.log() == calm.room.match.round.log()
    dealt = [finished.log.hands for finished in calm.room.finished_rounds]
    assert dealt == [list(map(by_suit, challenge.hands(DAY, n))) for n in (1, 2, 3, 4)]


def test_nobody_else_sits_and_there_are_no_hints_and_no_other_bots():
    table = begun()
    table.enter("Bia")
    assert (table.place("Bia"), table.view["hints"]) == (None, False)
    assert views.summary(table.room)["bot_seats"] == 0
    play_rounds(table, 3)
    table.refuse("not_allowed", "Ana", "sit", seat=2)
    table.refuse("not_allowed", "Ana", "set_bot", seat=2, level="easy")
    table.refuse("not_allowed", "Ana", "remove_bot", seat=2)
    table.refuse("not_allowed", "Ana", "allow_hints", allowed=True)
    table.do("Ana", "stand")
    for seat in (None, 1, 2):
        table.refuse("not_allowed", "Bia", "sit", seat=seat)
    table.do("Ana", "sit")
    assert table.place("Ana") == 1


def test_the_limits_end_with_the_fourth_round_and_the_fifth_deal_is_the_dealers():
    table = begun()
    play_rounds(table, 4)
    assert (table.view["hints"], table.view["challenge"], len(table.deals)) == (True, DAY, 1)
    table.enter("Bia")
    table.do("Bia", "sit", seat=2)
    table.do("Ana", "start")
    assert table.deals == []


def test_a_match_left_at_the_days_result_is_the_first_unfinished_one_to_give_way():
    table = begun()
    play_rounds(table, 4)
    assert saved_match.worth(table.room) == 0
    table.do("Ana", "start")
    assert saved_match.worth(table.room) == 4 * 52


def test_they_also_end_with_a_new_match():
    table = begun()
    table.do("Ana", "new_match")
    table.do("Ana", "start")
    assert (table.view["hints"], table.view["challenge"], table.deals) == (True, None, [])


@pytest.mark.parametrize("dealt", [False, True])
def test_a_reopened_room_is_still_the_challenge_only_if_it_had_no_deal(dealt):
    table = begun() if dealt else Table(challenge=DAY)
    table.expire()
    stored = snapshot.dump_expired(table.room, 1)
    # The last release would deal at random, so it must find both too new to touch.
    assert json.loads(stored)["format"] == json.loads(snapshot.dump(table.room))["format"] == 3
    room = snapshot.reopen("ABCDEF", snapshot.load_expired(stored), table.deal, 0)
    assert room.options.challenge == (None if dealt else DAY)


def test_the_bot_for_comparison_knows_what_the_person_knows_and_meets_the_same_bots():
    asked = []

    def search(known, seed):
        asked.append(known)
        yield []
        return quick.choose(known)

    logs, table = finish(challenge.play(DAY, search)), begun()
    for known in asked:
        while not table.you("Ana")["must"]:
            table.step()
        assert (known.seat, list(known.hand)) == (1, table.you("Ana")["hand"])
        cards = quick.choose(known)
        table.do("Ana", "play", card=cards[0]) if known.legal else table.do(
            "Ana", "pass", cards=cards
        )
    play_rounds(table, 4)
    assert logs == [finished.log for finished in table.room.finished_rounds]
