"""The reasons that come from the hard bot's playouts."""

from collections import Counter
from random import Random

import pytest

from engine.bots import quick
from engine.bots.hard import player
from engine.bots.hard.contrast import measures
from engine.bots.hard.model import shipped
from engine.bots.hard.playouts import Playouts
from engine.bots.hard.position import Position, bits_of
from engine.bots.steps import finish
from engine.coach.coaching import Advice, Choice, costliest
from engine.coach.rules_of_thumb import all_alike
from engine.match import shuffled_hands
from tests.engine.bots.positions import MOON_UNDER_WAY, OPENING, position
from tests.engine.bots.test_hard import decisions

# Seat 2 has every point so far, and the last diamond.
TWO_TRICKS_LEFT = (
    *MOON_UNDER_WAY,
    *("2: AC 6C 9C 2D", "2: QC TC JC 3D", "2: KS 4S 5S 6S", "2: JS 7S 8S 9S"),
    *("2: AD 4D 5D 6D", "2: KD 7D 8D 9D", "2: QD 9H TH TD"),
)


def measured(known, choices, deals):
    seen = Position(known)
    playouts = Playouts(shipped(), seen.table, seen.opener, seen.history, 99)
    found = measures(playouts.outcomes([bits_of(cards) for cards in choices], deals))
    return {name: each.mean(axis=0).tolist() for name, each in found.items()}


def hint_for(known, cards):
    return Advice(known, cards, "hard", finish(player.foresee(known, cards, 0)))


def test_a_hand_that_plays_for_the_moon_says_so_from_its_pass_on():
    strong = "AC KC AD KD QD AS KS QS AH KH QH JH TH"
    leading = position(strong.replace("AC KC", "KC"), "1: 2C 3C AC 4C", "3:", pass_to="none")
    for known in position(strong.replace("AC KC AD KD QD", "AC AD 2D 3C 9H")), leading:
        hint = hint_for(known, player.choose(known, 0))
        assert (hint.reason, hint.moon > 0.4) == ("try_moon", True)


def test_holding_every_point_by_bad_luck_is_no_plan():
    known = position("AH 6H 2D 3D 4D 4S 5S 6C 9C", *MOON_UNDER_WAY, "2:", pass_to="none")
    hint = hint_for(known, ["AH"])
    assert (hint.outlook.own_moon < 0.1, "moon" in hint.reason) == (True, False)


def test_it_counts_what_is_sure_to_happen():
    known = position("4S JS AS 7C 9C 2D 5D 9D JD 3H 7H TH", OPENING, "4: 5S QS 2S", pass_to="none")
    found = measured(known, [["JS"], ["AS"]], 50)
    assert found["less_queen"] == found["less_lead"] == [0, 1]
    odds = finish(player.weigh(known, ["AS"], 0)).outlook.odds
    assert odds == {"of": "less_queen", "suggested": 0, "other": 1, "other_cards": ["AS"]}

    known = position("6H AH", *TWO_TRICKS_LEFT, "2: KH 7H 8H", pass_to="none")
    found = measured(known, [["AH"], ["6H"]], 50)
    assert (found["less_moon"], found["more_moon"]) == ([0, 1], [0, 0])
    assert (found["fewer_hearts"][0] >= 4, found["fewer_hearts"][1]) == (True, 0)
    assert hint_for(known, ["AH"]).outlook.odds["of"] == "less_moon"


@pytest.mark.parametrize(
    ("hand", "trick", "alike"),
    [
        ("3D 4D 2H", "4: 9D", True),
        ("3D 5D 2H", "4: 9D", False),
        ("3D 5D 2H", "4: 4D", False),
        ("3D 5D 2H", "4: 9D 4D", True),
        ("JS QS", "4: 2S", False),
        ("JS KS", "4: AS QS", True),
        ("6C 2H", "4: 9D", False),
    ],
)
def test_cards_are_alike_only_if_nothing_can_come_between_them(hand, trick, alike):
    assert all_alike(position(hand, OPENING, trick)) is alike


@pytest.mark.long
def test_few_reasons_are_empty_and_the_figures_hold_in_other_deals():
    empty, given, checked = Counter(), Counter(), 0
    for number in range(1, 26):
        for _, known in decisions(shuffled_hands(Random(number)), number, quick.choose):
            if known.seat != 1 or len(known.legal) == 1:
                continue
            made = quick.choose(known, "easy")
            verdict = finish(player.weigh(known, made, 0))
            hint = hint_for(known, verdict.best)
            reviewed = costliest([Choice(known, made)], [verdict])
            for kind, reason in [
                ("hint", hint.reason),
                *(("review", d["reason"]) for d in reviewed),
            ]:
                given[kind] += 1
                empty[kind] += reason == "best_odds"
            for odds in filter(None, (hint.odds, *(each.get("odds") for each in reviewed))):
                ours, theirs = measured(known, [hint.cards, odds["other_cards"]], 2000)[odds["of"]]
                assert (ours > theirs) == odds["of"].startswith("more")
                assert (ours > theirs) == (odds["suggested"] > odds["other"])
                assert odds["suggested"] == pytest.approx(ours, abs=0.1, rel=0.2)
                checked += 1
    assert min(checked, *given.values()) > 40
    assert all(empty[kind] < given[kind] / 10 for kind in given), (empty, given)
