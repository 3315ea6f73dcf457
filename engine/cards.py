"""Cards and seats.

A card is a rank and a suit, such as `2C`, `TH` or `QS`. Seats are 1 to 4, in turn order.
"""

from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import Literal, NamedTuple, TypeAlias

Card: TypeAlias = str
Level: TypeAlias = Literal["easy", "medium", "hard"]

RANKS = "23456789TJQKA"
SUITS = "CDHS"
CLUBS, DIAMONDS, HEARTS, SPADES = "C", "D", "H", "S"
DECK: tuple[Card, ...] = tuple(rank + suit for suit in SUITS for rank in RANKS)
TWO_OF_CLUBS: Card = "2C"
QUEEN_OF_SPADES: Card = "QS"
QUEEN_CATCHERS = ("KS", "AS")
SEATS = (1, 2, 3, 4)
ALL_POINTS = 26

_ORDER = {card: place for place, card in enumerate(DECK)}
_RANK = {card: RANKS.index(card[0]) for card in DECK}
_POINTS = {card: int(card[1] == HEARTS) for card in DECK} | {QUEEN_OF_SPADES: 13}

# Plain lookups, because a bot's move makes about a hundred of them.
suit: Callable[[Card], str] = itemgetter(1)
rank: Callable[[Card], int] = _RANK.__getitem__
"""From 0 for a two to 12 for an ace."""
points: Callable[[Card], int] = _POINTS.__getitem__


class Played(NamedTuple):
    seat: int
    card: Card


def by_suit(cards: Iterable[Card]) -> list[Card]:
    return sorted(cards, key=_ORDER.__getitem__)


def seat_after(seat: int, steps: int = 1) -> int:
    return (seat - 1 + steps) % 4 + 1
