"""A casual player. It ducks and sheds high cards, but counts nothing and is sometimes careless.

Its slips cost a heart or a tempo. It never takes the queen of spades when it can see her coming
and has a way out, which is the mistake that makes a bot look broken.
"""

from random import Random

from engine.bots.knowledge import Knowledge
from engine.cards import QUEEN_OF_SPADES, Card, by_suit, points, rank, suit
from engine.round import winning

CARELESSNESS = 0.2
"""How often it plays any card that is not plainly a blunder."""
PASS_CHOICE = 5
"""It passes three of its highest few cards."""
LEAD_CHOICE = 3
"""It leads one of its lowest few."""

_HIGH_SPADES = (QUEEN_OF_SPADES, "KS", "AS")


def choose_pass(known: Knowledge, chance: Random) -> list[Card]:
    return by_suit(chance.sample(sorted(known.hand, key=_dread)[-PASS_CHOICE:], 3))


def choose_play(known: Knowledge, chance: Random) -> Card:
    careless = chance.random() < CARELESSNESS
    if not known.trick:
        cards = sorted(_without_high_spades(known.legal), key=rank)
        return chance.choice(cards if careless else cards[:LEAD_CHOICE])
    best = winning(known.trick).card
    if suit(known.legal[0]) != suit(best):
        return chance.choice(known.legal) if careless else max(known.legal, key=_dread)
    under = [card for card in known.legal if rank(card) < rank(best)]
    queen_in_sight = any(play.card == QUEEN_OF_SPADES for play in known.trick)
    if under and (queen_in_sight or not careless):
        return max(under, key=_dread)
    cards = _without_high_spades(known.legal)
    if careless:
        return chance.choice(cards)
    return cards[-1] if len(known.trick) == 3 else cards[0]


def _dread(card: Card) -> tuple[bool, bool, int, int]:
    return card == QUEEN_OF_SPADES, card in _HIGH_SPADES, rank(card), points(card)


def _without_high_spades(cards: tuple[Card, ...]) -> list[Card]:
    """Failing that, without the queen, and failing that, all of them."""
    return (
        [card for card in cards if card not in _HIGH_SPADES]
        or [card for card in cards if card != QUEEN_OF_SPADES]
        or list(cards)
    )
