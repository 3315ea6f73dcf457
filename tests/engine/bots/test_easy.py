from random import Random

import pytest

from engine.bots import easy, quick
from engine.bots.knowledge import knowledge_of
from engine.cards import SEATS
from engine.match import Match, shuffled_hands
from tests.engine.bots.test_medium import OPENING, position
from tests.engine.deals import any_hands


def plays(hand: str, *tricks: str) -> set[str]:
    return {easy.choose_play(position(hand, *tricks), Random(seed)) for seed in range(100)}


def test_it_always_ducks_a_queen_that_it_can_see():
    assert plays("4S JS AS 2D", OPENING, "4: 5S QS 2S") == {"JS"}


def test_it_never_wins_with_its_own_queen_or_leads_her_while_it_has_another_card():
    assert plays("QS KS 2D", OPENING, "4: 5S 9S 2S") == {"KS"}
    assert plays("QS 2D AD", OPENING, "4:") == {"2D", "AD"}


def test_it_is_sometimes_careless_with_a_heart():
    assert plays("2D 9D KD", OPENING, "4: TD 5H 3D") == {"2D", "9D", "KD"}


def test_it_passes_high_cards():
    hand = position("2C 5C 7C AC 3D 6D 8D 2H 4H KH 2S QS AS")
    passed = {card for seed in range(50) for card in easy.choose_pass(hand, Random(seed))}
    assert passed == {"QS", "AS", "AC", "KH", "8D"}


def totals_of(hands, number: int, levels, chance: Random) -> list[int]:
    def choose(seat: int) -> list[str]:
        known = knowledge_of(match, seat)
        if levels[seat - 1] != "random":
            return quick.choose(known, levels[seat - 1])
        return [chance.choice(known.legal)] if known.legal else chance.sample(known.hand, 3)

    match = Match(number)
    round_ = match.deal(hands)
    for seat in SEATS if round_.phase == "passing" else ():
        round_.pass_cards(seat, choose(seat))
    while match.in_round:
        round_.play(round_.turn, *choose(round_.turn))
        if round_.phase == "collecting":
            match.collect()
    return match.totals


def test_every_choice_is_legal_even_with_lopsided_hands():
    chance = Random(1)
    for number in range(1, 101):
        assert sum(totals_of(any_hands(chance), number, ["easy"] * 4, chance)) in (26, 78)


@pytest.mark.parametrize(("better", "worse"), [("easy", "random"), ("medium", "easy")])
def test_it_is_points_a_round_from_the_players_on_either_side(better, worse):
    chance, lead, deals = Random(1), 0, 80
    for number in range(1, deals + 1):
        hands = shuffled_hands(chance)
        for levels in ([better, worse] * 2, [worse, better] * 2):
            totals = zip(levels, totals_of(hands, number, levels, chance), strict=True)
            lead += sum(points if level == worse else -points for level, points in totals)
    assert lead / (4 * deals) > 2
