"""Cards and seats.

A card is a rank and a suit, such as `2C`, `TH` or `QS`. Seats are 1 to 4, in turn order.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

Card: TypeAlias = str
Level: TypeAlias = Literal["easy", "medium", "hard"]

RANKS = "23456789TJQKA"
SUITS = "CDHS"
CLUBS, DIAMONDS, HEARTS, SPADES = "C", "D", "H", "S"
DECK: tuple[Card, ...] = tuple(rank + suit for suit in SUITS for rank in RANKS)
TWO_OF_CLUBS: Card = "2C"
QUEEN_OF_SPADES: Card = "QS"
SEATS = (1, 2, 3, 4)
ALL_POINTS = 26

_ORDER = {card: place for place, card in enumerate(DECK)}
_POINTS = {card: 1 for card in DECK if card[1] == HEARTS} | {QUEEN_OF_SPADES: 13}


class Played(NamedTuple):
    seat: int
    card: Card


def suit(card: Card) -> str:
    return card[1]


def rank(card: Card) -> int:
    """From 0 for a two to 12 for an ace."""
    return _ORDER[card] % 13


def points(card: Card) -> int:
    return _POINTS.get(card, 0)


def by_suit(cards: Iterable[Card]) -> list[Card]:
    return sorted(cards, key=_ORDER.__getitem__)


def seat_after(seat: int, steps: int = 1) -> int:
    return (seat - 1 + steps) % 4 + 1
