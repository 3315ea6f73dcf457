from random import Random
from typing import get_args

import pytest

from engine.bots.advice import Outlook, Reason
from engine.bots.knowledge import knowledge_of
from engine.cards import points, suit
from engine.coach.reasons import reason_for
from engine.coach.rules_of_thumb import explain
from engine.match import Match
from engine.round import Round, winning
from tests.engine.bots.test_medium import MOON_UNDER_WAY, OPENING, position
from tests.engine.deals import any_hands, cards

DEALT = "2C 5C 7C AC 3D 6D 8D 2H QH KH 2S 3S AS"
CASES = [
    ("pass_queen", "QS 2C 5C", DEALT.replace("3S", "QS"), ()),
    ("pass_high_spades", "AS 2C 5C", DEALT, ()),
    ("pass_void", "3D 6D 8D", DEALT, ()),
    ("pass_high_cards", "AC QH KH", DEALT, ()),
    ("best_odds", "2C 3D AC", DEALT, ()),
    ("best_odds", "AS 2C 3D", DEALT.replace("3S", "QS"), ()),
    ("only_card", "QS", "QS 2D", (OPENING, "4: 5S")),
    ("drop_queen", "QS", "QS 3S", (OPENING, "4: AS")),
    ("drop_queen", "QS", "QS 3S", (OPENING, "4: 5D")),
    ("best_odds", "QS", "QS 3S", (OPENING, "4: 5S 6S 7S")),
    ("stop_moon", "AH", "AH 2D", (*MOON_UNDER_WAY, "2: 3D AD 4D 5D", "3:")),
    ("stop_moon", "6H", "6H KS", (*MOON_UNDER_WAY, "2: 3D AD 4D")),
    ("shed_heart", "6H", "6H KS", (*MOON_UNDER_WAY, "2: AD 3D 4D")),
    ("best_odds", "AH", "AH KH 2D", (*MOON_UNDER_WAY, "2:")),
    ("best_odds", "5D", "2D 5D 4S", (*MOON_UNDER_WAY, "2:")),
    ("lead_low", "2D", "AH 2D", (*MOON_UNDER_WAY, "2:")),
    ("draw_queen", "4S", "4S 2D", (OPENING, "4:")),
    ("lead_low", "4S", "4S QS 2D", (OPENING, "4:")),
    ("duck", "9D", "9D KD", (OPENING, "4: TD")),
    ("win_clean", "KD", "9D KD", (OPENING, "4: TD 2D 3D")),
    ("best_odds", "KD", "9D KD", (OPENING, "4: TD 2H 3D")),
    ("first_trick", "AC", "3C AC", ("1: 2C",)),
    ("stay_low", "JD", "JD KD", (OPENING, "4: TD")),
    ("win_high", "KD", "QD KD", (OPENING, "4: TD")),
    ("best_odds", "QS", "JS QS", (OPENING, "4: TS")),
    ("win_high", "KD", "JD KD", (OPENING, "4: TD")),
    ("best_odds", "JD", "JD KD", (OPENING, "4: TD 2H 3D")),
    ("shed_high_spade", "AS", "AS 2H", (OPENING, "4: TD")),
    ("shed_high", "AS", "AS QS 2H", (OPENING, "4: TD")),
    ("shed_top", "8C", "6C 8C", (OPENING, "4: TD")),
    ("void_suit", "6C", "6C 2H", (OPENING, "4: TD")),
    ("best_odds", "6C", "6C 7C", (OPENING, "4: TD")),
]


@pytest.mark.parametrize(("reason", "chosen", "hand", "tricks"), CASES)
def test_the_reason_for(reason, chosen, hand, tricks):
    assert explain(position(hand, *tricks), cards(chosen)) == reason


LEADING = ("4S 2D", OPENING, "4:")
# Seat 2 has every point, and is winning this trick or is still to play to it.
FEEDING = ("6H QS KS", *MOON_UNDER_WAY, "2: AD 3D 4D")
BEFORE_IT = ("6H KS", *MOON_UNDER_WAY, "2: 3D AD 4D 5D", "3: 9D")
ONE_HEART = ("6H QS KS", OPENING, "4: AD 2H 3D 4D", "4: KD")
FROM_PLAYOUTS = [
    ("draw_queen", "4S", LEADING, 0.2, 0, "less_queen"),
    ("try_moon", "4S", LEADING, 0.3, 0, "less_queen"),
    ("more_lead", "4S", LEADING, 0, 0, "more_lead"),
    ("draw_queen", "4S", LEADING, 0, 0, None),
    ("only_card", "QS", ("QS 2D", OPENING, "4: 5S"), 0.9, 0, None),
    ("risk_moon", "6H", FEEDING, 0, 0.01, "fewer_hearts"),
    ("less_moon", "6H", FEEDING, 0, 0.3, "less_moon"),
    ("risk_moon", "6H", BEFORE_IT, 0, 0.3, None),
    ("shed_heart", "6H", BEFORE_IT, 0, 0.01, None),
    ("risk_moon", "QS", ONE_HEART, 0, 0.2, "less_queen"),
    ("drop_queen", "QS", ONE_HEART, 0, 0.01, "less_queen"),
]


@pytest.mark.parametrize(("reason", "card", "seen", "own", "others", "of"), FROM_PLAYOUTS)
def test_the_playouts_choose_the_reason(reason, card, seen, own, others, of):
    assert reason_for(position(*seen), [card], Outlook(own, others, of and {"of": of})) == reason


def test_with_no_playouts_no_moon_is_promised_but_one_is_still_feared():
    assert reason_for(position("AH KH 2D", *MOON_UNDER_WAY, "2:"), ["AH"], None) == "best_odds"
    assert reason_for(position(*BEFORE_IT), ["6H"], None) == "risk_moon"


def test_every_reason_has_a_case():
    assert {case[0] for case in (*CASES, *FROM_PLAYOUTS)} >= set(get_args(Reason))


def test_what_a_reason_promises_comes_true_whoever_chose_the_card():
    chance, seen = Random(1), set()
    for _ in range(150):
        match = Match()
        round_: Round = match.deal(any_hands(chance), already_passed=True)
        while match.in_round:
            before, said = list(round_.points.values()), {}
            while seat := round_.turn:
                card = chance.choice(round_.legal(seat))
                said[seat] = card, explain(knowledge_of(match, seat), [card])
                round_.play(seat, card)
            taker, cost = winning(round_.trick).seat, sum(points(c) for _, c in round_.trick)
            for seat, (card, reason) in said.items():
                seen.add(reason)
                if reason in ("duck", "drop_queen") or reason.startswith("shed"):
                    assert taker != seat
                assert reason != "shed_heart" or suit(card) == "H"
                assert reason != "win_clean" or (taker, cost) == (seat, 0)
                assert reason != "stop_moon" or (cost > 0 and before[taker - 1] == 0)
            match.collect()
    assert seen >= {reason for reason, *_ in CASES if not reason.startswith("pass")}
