"""Teaches a second network to play as the medium bot does: with care, and with no plan.

It stands for people and simpler bots, in training and in the hard bot's playouts.
"""

import sys

import numpy as np

from engine.bots import quick
from engine.bots.hard import policy
from engine.bots.hard.compiler import Floats, Ints, zero_rows
from engine.bots.hard.position import NUMBERS, cards_of
from engine.bots.hard.table import (
    HAND,
    PASS_STEP,
    TURN,
    alike,
    begin,
    choices,
    decided,
    move,
)
from engine.bots.knowledge import knowledge_of
from engine.cards import Card
from engine.match import Match
from engine.round import PASS_STEPS
from training.gradients import back_rate, descend
from training.self_play import deal_tables, draw

_BATCH = 16
_RATE = 0.002
_LOPSIDED = 0.15


class _Pupil:
    def __init__(self, weights: Floats) -> None:
        self.weights, self.gradient = zero_rows(policy.ROWS), zero_rows(policy.ROWS)
        self.weights[:] = weights
        self.squares = np.zeros(policy.ROWS)
        self.space = np.zeros(policy.FEATURES_SHAPE, np.int64), zero_rows(policy.LAYERS)
        self.guesses: list[bool] = []

    def watch(self, table: Ints, card: int) -> None:
        cards = choices(table)
        if (count := cards.bit_count()) > 1:
            place = (cards & (cards & alike(table, card)) - 1).bit_count()
            slopes = np.zeros(count)
            policy.rate(self.weights, table, cards, *self.space)
            draw(cards, self.space[1], 1.0, 0.0, slopes)
            self.guesses.append(slopes.argmax() == place)
            slopes[place] -= 1
            back_rate(self.weights, self.gradient, *self.space, slopes)


def train(weights: Floats, chance: np.random.Generator, rounds: int) -> Floats:
    """The policy in `weights` is where it starts, and has one seat, so that moons are tried."""
    pupil = _Pupil(weights)
    for done in range(0, rounds, _BATCH):
        for table in deal_tables(chance, _BATCH, _LOPSIDED):
            _watch_round(pupil, table, weights, int(chance.integers(4)))
        descend(pupil.weights, pupil.gradient, pupil.squares, _RATE * (1 - done / rounds))
    agreed = np.mean(pupil.guesses[-len(pupil.guesses) // 20 :])
    print(f"The imitation guesses {agreed:.1%} of medium's choices", file=sys.stderr)
    return pupil.weights


def _watch_round(pupil: _Pupil, table: Ints, weights: Floats, policys_seat: int) -> None:
    match = Match(first_round=1 + [1, 3, 2, 0].index(table[PASS_STEP]))
    round_ = match.deal([cards_of(int(bits)) for bits in table[HAND : HAND + 4]])
    assert PASS_STEPS[round_.pass_to] == table[PASS_STEP]
    begin(table)
    while not decided(table):
        seat, passing = int(table[TURN]) + 1, round_.phase == "passing"
        cards: list[Card] = []
        if seat - 1 == policys_seat:
            for _ in range(3 if passing else 1):
                card = policy.favourite(weights, table, *pupil.space)
                cards += cards_of(1 << card)
                move(table, card)
        else:
            cards = quick.choose(knowledge_of(match, seat))
            for name in reversed(cards):
                pupil.watch(table, NUMBERS[name])
                move(table, NUMBERS[name])
        if passing:
            round_.pass_cards(seat, cards)
        else:
            round_.play(seat, cards[0])
        if round_.phase == "collecting":
            match.collect()
