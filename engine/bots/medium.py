"""A heuristic player: shed danger, and duck whatever can be ducked."""

from engine.bots.knowledge import Knowledge
from engine.cards import SPADES, Card, points, rank, suit
from engine.round import winning


def choose_pass(known: Knowledge) -> list[Card]:
    return sorted(known.hand, key=_danger)[-3:]


def choose_play(known: Knowledge) -> Card:
    if not known.trick:
        return min(known.legal, key=_danger)
    best = winning(known.trick).card
    losing = [c for c in known.legal if suit(c) != suit(best) or rank(c) < rank(best)]
    return max(losing, key=_danger) if losing else min(known.legal, key=_danger)


def _danger(card: Card) -> int:
    high_spade = suit(card) == SPADES and rank(card) >= rank("QS")
    return rank(card) + points(card) + 10 * high_spade
