"""Deals, and the policy's chance moves, for both kinds of training."""

import math

import numpy as np

from engine.bots.hard.compiler import Doubles, Floats, Ints, compiled, count_bits, lowest_bit
from engine.bots.hard.policy import RATINGS
from engine.bots.hard.table import FIELDS, HAND, PASS_STEP

_CARDS = np.array([16 * suit + rank for suit in range(4) for rank in range(13)])


def deal_tables(chance: np.random.Generator, count: int, lopsided: float = 0) -> Ints:
    """In the lopsided share one seat draws high cards, which is how the moon is discovered."""
    keys = chance.random((count, 52))
    keys -= (chance.random((count, 1)) < lopsided) * chance.random((count, 1)) * (_CARDS % 16) / 12
    shuffled = _CARDS[np.argsort(keys)]
    # Only the first hand keeps its bias.
    shuffled[:, 13:] = chance.permuted(shuffled[:, 13:], axis=1)
    tables = np.zeros((count, FIELDS), np.int64)
    hands = (1 << shuffled).reshape(count, 4, 13).sum(axis=2)
    tables[:, HAND : HAND + 4] = chance.permuted(hands, axis=1)
    tables[:, PASS_STEP] = chance.integers(4, size=count)
    return tables


@compiled
def draw(cards: int, layers: Floats, heat: float, luck: float, odds: Doubles) -> int:
    """Fills `odds` from the ratings, and gives the place of the card that `luck` falls on."""
    count, top, total = count_bits(cards), -math.inf, 0.0
    for n in range(count):
        top = max(top, layers[RATINGS, n])
    for n in range(count):
        odds[n] = math.exp(max((layers[RATINGS, n] - top) / heat, -30.0))
        total += odds[n]
    place = 0
    for n in range(count):
        odds[n] /= total
        luck -= odds[n]
        place += luck > 0
    return min(place, count - 1)


@compiled
def nth(cards: int, place: int) -> int:
    for _ in range(place):
        cards &= cards - 1
    return lowest_bit(cards)
