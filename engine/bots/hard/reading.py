"""Reads the other seats from their plays: how each of them plays, and what it holds.

`belief` draws deals quickly from simple clues. Here the round so far is replayed in each such
deal, to see how likely a network would have been to play the cards that were played. That tells
which of `Model.minds` a seat resembles, and which of a few deals fits best.
"""

import math

import numpy as np

from engine.bots.hard import policy
from engine.bots.hard.belief import ME, Belief, infer, new_belief, sample
from engine.bots.hard.compiler import Doubles, Floats, Ints, compiled, count_bits, zero_rows
from engine.bots.hard.model import Model
from engine.bots.hard.table import (
    HAND,
    PASS_STEP,
    PASSED,
    TURN,
    alike,
    choices,
    copy,
    move,
    new_table,
)

CASUAL_SHARE = 0.6
"""The chance that a seat plays casually, before it has played."""
DRAWS_A_DEAL = 4
_DEALS_A_STYLE = 24
_HEAT, _WHIM = 1.5, 0.08
"""Nobody plays just as a network does: its odds are flattened, and this share is pure chance."""


class Reader:
    """With `reads` off, it draws any deal that the rules allow. That is for measuring its worth."""

    def __init__(
        self, model: Model, table: Ints, opener: int, history: Ints, seed: int, reads: bool = True
    ) -> None:
        self._minds, self._table = model.minds, table
        self._history = history if reads else history[:0]
        self._chance = np.random.default_rng(seed % 2**64)
        self._space = (
            new_table(),
            np.zeros(policy.FEATURES_SHAPE, np.int64),
            zero_rows(policy.LAYERS),
        )
        self._belief = new_belief()
        infer(model.belief * np.float32(reads), table, opener, history, self._belief)
        self._start = _start(table, opener, history)
        hands = self._draw(_DEALS_A_STYLE)
        sharp, casual = (
            share * np.exp(self._fits(hands, np.full((len(hands), 4), mind, np.int64)))
            for mind, share in enumerate((1 - CASUAL_SHARE, CASUAL_SHARE))
        )
        self.casual: Doubles = (casual / (sharp + casual)).mean(axis=0)
        """For each seat, the chance that it plays casually."""
        self.casual[ME] = 0

    def deals(self, count: int) -> tuple[Ints, Ints]:
        """For each deal, the three other hands, and which mind plays each seat."""
        seated = (self._chance.random((count, 4)) < self.casual).astype(np.int64)
        hands = self._draw(count * DRAWS_A_DEAL)
        fits = self._fits(hands, seated.repeat(DRAWS_A_DEAL, axis=0))
        # Adding Gumbel's noise picks each draw in proportion to its likelihood.
        luck = self._chance.gumbel(size=(count, DRAWS_A_DEAL))
        picked = (fits.sum(axis=1).reshape(count, -1) + luck).argmax(axis=1)
        return hands[np.arange(count) * DRAWS_A_DEAL + picked], seated

    def _draw(self, count: int) -> Ints:
        hands = np.zeros((count, 3), np.int64)
        _sample_all(self._table, self._belief, self._chance.random((count, 39)), hands)
        return hands

    def _fits(self, hands: Ints, seated: Ints) -> Doubles:
        fits = np.zeros((len(hands), 4))
        _replay(self._minds, seated, self._start, hands, self._history, self._space, fits)
        return fits


def _start(table: Ints, opener: int, history: Ints) -> Ints:
    """The table before the first card. Each hand has only the cards since played from it."""
    start, past = new_table(), new_table()
    start[TURN] = past[TURN] = opener
    start[PASS_STEP], start[PASSED : PASSED + 4] = table[PASS_STEP], table[PASSED : PASSED + 4]
    for card in history:
        start[HAND + past[TURN]] |= 1 << card
        move(past, card)
    return start


@compiled
def _sample_all(table: Ints, belief: Belief, luck: Doubles, hands: Ints) -> None:
    for deal in range(len(hands)):
        sample(table, belief, luck[deal], hands[deal])


@compiled
def _replay(
    minds: tuple[Floats, Floats],
    seated: Ints,
    start: Ints,
    hands: Ints,
    history: Ints,
    space: tuple[Ints, Ints, Floats],
    fits: Doubles,
) -> None:
    """Adds up, for each deal and seat, the logarithm of the chance of its plays."""
    table, features, layers = space
    for deal in range(len(hands)):
        copy(start, table)
        for seat in range(3):
            table[HAND + seat] |= hands[deal, seat]
        for card in history:
            seat = table[TURN]
            cards = 0 if seat == ME else choices(table)
            if count_bits(cards) > 1:
                policy.rate(minds[seated[deal, seat]], table, cards, features, layers)
                place = count_bits(cards & (cards & alike(table, card)) - 1)
                fits[deal, seat] += math.log(_chance_of(place, count_bits(cards), layers))
            move(table, card)


@compiled
def _chance_of(place: int, count: int, layers: Floats) -> float:
    ratings, total = layers[policy.RATINGS], 0.0
    for n in range(count):
        total += math.exp(min((ratings[n] - ratings[place]) / _HEAT, 30.0))
    return (1 - _WHIM) / total + _WHIM / count
