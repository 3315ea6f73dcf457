"""The medium bot against a seat that goes for the moon."""

from random import Random

import pytest

from engine.bots import medium, quick
from engine.bots.moon import find_shooter
from engine.cards import DECK, points, rank, suit
from engine.round import winning
from tests.engine.bots.positions import OPENING, position
from tests.engine.bots.test_hard import decisions

BOLD = OPENING, "4: AD 2D 3D 4D", "4: KD 5D 6D 7D", "4: AS 2S 3S 4S"


def test_bold_leads_give_a_shooter_away_before_it_has_a_point():
    assert find_shooter(position("6C 9D", *BOLD[:3], "4: 8D")) is None
    assert find_shooter(position("6C 9D", *BOLD, "4: 8D")) == 4


def test_nobody_is_shooting_once_another_seat_has_a_point():
    assert find_shooter(position("6C 9D", *BOLD, "4: 6C AC 2H 7C", "1: 8D")) is None


def test_it_stops_a_shooter_that_has_the_queen_and_three_hearts():
    earlier = OPENING, "4: AS QS 2S 3S", "4: AD 2D 3D 2H", "4: AC 6C 3H 4H"
    assert medium.choose_play(position("5H AH 9D", *earlier, "4: KH 6H 7H")) == "AH"


def shoot(known, frugal: bool, hearts_last: bool) -> list[str]:
    cards = sorted(known.legal or known.hand, key=rank)
    if not known.legal:
        return cards[:3]
    if not known.trick:
        return [max(cards, key=lambda card: (hearts_last and suit(card) != "H", rank(card)))]
    best = winning(known.trick).card
    if winners := [card for card in cards if suit(card) == suit(best) and rank(card) > rank(best)]:
        return [winners[0 if frugal else -1]]
    return [min(cards, key=points)]


@pytest.mark.parametrize(
    ("best_of", "frugal", "hearts_last"),
    [(25, False, False), (25, True, False), (25, False, True), (100, False, True)],
)
def test_a_hand_of_high_cards_rarely_shoots_the_moon(best_of, frugal, hearts_last):
    chance, moons = Random(best_of), 0
    for number in range(1, 201):
        decks = (chance.sample(DECK, 52) for _ in range(best_of))
        deck = max(decks, key=lambda deck: sum(map(rank, deck[:13])))

        def choose(known):
            return shoot(known, frugal, hearts_last) if known.seat == 1 else quick.choose(known)

        *_, (round_, _) = decisions([deck[n : n + 13] for n in range(0, 52, 13)], number, choose)
        moons += round_.score().moon == 1
    assert moons < 0.15 * 200
