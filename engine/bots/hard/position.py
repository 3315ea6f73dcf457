"""A seat's `Knowledge` as a table, on which it sits last and the other hands are empty."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from engine.bots.hard import policy
from engine.bots.hard.belief import ME
from engine.bots.hard.compiler import Floats, Ints, zero_rows
from engine.bots.hard.table import (
    HAND,
    PASS_STEP,
    PASSED,
    PLAYS,
    TURN,
    choices,
    move,
    new_table,
)
from engine.bots.knowledge import Knowledge
from engine.cards import DECK, SUITS, Card, rank, suit
from engine.round import PASS_STEPS

NUMBERS = {card: 16 * SUITS.index(suit(card)) + rank(card) for card in DECK}
_PASS_BEAM = 12


def bits_of(cards: Iterable[Card]) -> int:
    return sum(1 << NUMBERS[card] for card in cards)


def cards_of(bits: int) -> list[Card]:
    return [card for card, number in NUMBERS.items() if bits >> number & 1]


class Position:
    def __init__(self, known: Knowledge, move: Callable[[Ints, int], None] = move) -> None:
        self.passing = not known.legal
        self.totals = np.roll(known.totals, -known.seat)
        self.history = np.array([NUMBERS[card] for _, card in known.plays], np.int64)
        self.opener = (known.plays[0].seat - known.seat + ME) % 4 if known.plays else ME
        table = self.table = new_table()
        table[TURN], table[PASS_STEP] = self.opener, PASS_STEPS[known.pass_to]
        for card in self.history:
            move(table, card)
        table[HAND + ME] = bits_of(known.hand)
        table[PASSED + (ME - table[PASS_STEP]) % 4] = bits_of(known.received)
        table[PASSED + ME] = bits_of(known.passed)
        if self.passing:
            table[PLAYS] = -3

    def instincts(self, weights: Floats) -> list[tuple[int, float]]:
        """The policy's passes or plays with the chance of each, likeliest first."""
        found: list[tuple[int, float]] = [(0, 1.0)]
        for _ in range(3 if self.passing else 1):
            longer: dict[int, float] = defaultdict(float)
            for chosen, chance in found[:_PASS_BEAM]:
                table = self.table.copy()
                for card in cards_of(chosen):
                    move(table, NUMBERS[card])
                for card, odds in _odds(weights, table):
                    longer[chosen | 1 << NUMBERS[card]] += chance * odds
            found = sorted(longer.items(), key=lambda item: -item[1])
        return found


def _odds(weights: Floats, table: Ints) -> Iterable[tuple[Card, float]]:
    bits, layers = choices(table), zero_rows(policy.LAYERS)
    policy.rate(weights, table, bits, np.zeros(policy.FEATURES_SHAPE, np.int64), layers)
    cards = cards_of(bits)
    ratings = layers[policy.RATINGS, : len(cards)].astype(float)
    odds = np.exp(np.maximum(ratings - ratings.max(), -30))
    return zip(cards, odds / odds.sum(), strict=True)
