"""Fits the belief's factors to play among both networks, by maximum likelihood.

The likelihood's slope at a factor is how often it applies to the true deal, less how often it
applies to a deal drawn from the belief.
"""

import math

import numpy as np

from engine.bots.hard import policy
from engine.bots.hard.belief import FACTORS, ME, Belief, infer, new_belief, sample, unseen_cards
from engine.bots.hard.compiler import (
    Doubles,
    Floats,
    Ints,
    compiled,
    count_bits,
    lowest_bit,
    zero_rows,
)
from engine.bots.hard.reading import CASUAL_SHARE
from engine.bots.hard.table import HAND, PLAYS, TURN, alike, begin, choices, decided, legal, move
from training.self_play import deal_tables, draw, nth

_BATCH = 1000
_HEAT = 2.0  # Other players are less predictable than our models of them.
_RATE = 0.15


def train(
    weights: Floats, chance: np.random.Generator, rounds: int, casual: Floats | None = None
) -> Floats:
    minds = weights, weights if casual is None else casual
    factors, squares = np.zeros(FACTORS, np.float32), np.full(FACTORS, 20.0)
    belief, history, drawn = new_belief(), np.zeros(52, np.int64), np.zeros(3, np.int64)
    space = np.zeros(policy.FEATURES_SHAPE, np.int64), zero_rows(policy.LAYERS), np.zeros(13)
    for _ in range(math.ceil(rounds / _BATCH)):
        for table in deal_tables(chance, _BATCH):
            luck = chance.random((15, 64))
            seated = (chance.random(4) < CASUAL_SHARE).astype(np.int64)
            seated[ME] = 0
            _learn(minds, seated, factors, squares, table, history, drawn, belief, space, luck)
    return factors


@compiled
def _learn(
    minds: tuple[Floats, Floats],
    seated: Ints,
    factors: Floats,
    squares: Doubles,
    table: Ints,
    history: Ints,
    drawn: Ints,
    belief: Belief,
    space: tuple[Ints, Floats, Doubles],
    luck: Doubles,
) -> None:
    features, layers, odds = space
    begin(table)
    opener = 0
    while not decided(table):
        plays = table[PLAYS]
        if plays == 0:
            opener = table[TURN]
        if plays >= 0 and table[TURN] == ME:
            infer(factors, table, opener, history[:plays], belief)
            sample(table, belief, luck[2 + plays // 4], drawn)
            _nudge(factors, squares, table, drawn, belief)
        cards = choices(table)
        policy.rate(minds[seated[table[TURN]]], table, cards, features, layers)
        # Any of the cards that are alike, as a person would.
        liked = nth(cards, draw(cards, layers, _HEAT, luck[0, plays + 12], odds))
        run = alike(table, liked) & legal(table)
        card = nth(run, int(luck[1, plays + 12] * count_bits(run)))
        if plays >= 0:
            history[plays] = card
        move(table, card)


@compiled
def _nudge(factors: Floats, squares: Doubles, table: Ints, drawn: Ints, belief: Belief) -> None:
    cards = unseen_cards(table)
    for i in range(count_bits(cards)):
        card = lowest_bit(cards)
        for seat in range(3):
            slope = (table[HAND + seat] >> card & 1) - (drawn[seat] >> card & 1)
            if slope:
                for clue in range(belief.clue_counts[seat]):
                    factor = belief.clues[seat, i, clue]
                    squares[factor] += 1
                    factors[factor] += _RATE * slope / math.sqrt(squares[factor])
        cards &= cards - 1
