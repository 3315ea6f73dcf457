"""Plays each candidate to the end of the round, in each of many sampled deals."""

import numpy as np

from engine.bots.hard import policy
from engine.bots.hard.belief import ME, Belief, infer, new_belief, sample
from engine.bots.hard.compiler import Doubles, Floats, Ints, compiled, lowest_bit, zero_rows
from engine.bots.hard.model import Model
from engine.bots.hard.table import (
    HAND,
    PLAYS,
    TURN,
    copy,
    decided,
    move,
    new_table,
    score,
)


class Playouts:
    def __init__(self, model: Model, table: Ints, opener: int, history: Ints, seed: int) -> None:
        self._weights = model.policy
        self._table = table
        self._chance = np.random.default_rng(seed % 2**64)
        self._belief = new_belief()
        self._features = np.zeros(policy.FEATURES_SHAPE, np.int64)
        self._layers = zero_rows(policy.LAYERS)
        infer(model.belief, table, opener, history, self._belief)

    def scores(self, candidates: list[int], deals: int) -> Ints:
        """The round's scores by deal, candidate and seat. A candidate is a set of cards."""
        scores = np.zeros((deals, len(candidates), 4), np.int64)
        _play_out(
            self._weights,
            self._table,
            self._belief,
            self._chance.random((deals, 39)),
            np.array(candidates, np.int64),
            (new_table(), new_table(), self._features, self._layers),
            scores,
        )
        return scores


@compiled
def _play_out(
    weights: Floats,
    known: Ints,
    belief: Belief,
    luck: Doubles,
    candidates: Ints,
    space: tuple[Ints, Ints, Ints, Floats],
    scores: Ints,
) -> None:
    world, table, features, layers = space
    for deal in range(len(luck)):
        copy(known, world)
        sample(known, belief, luck[deal], world[HAND:])
        if world[PLAYS] < 0:  # The others pass first, since our choice cannot change theirs.
            world[PLAYS], world[TURN] = -12, 0
            while world[TURN] != ME:
                move(world, policy.favourite(weights, world, features, layers))
        for n in range(len(candidates)):
            copy(world, table)
            cards = candidates[n]
            while cards:
                move(table, lowest_bit(cards))
                cards &= cards - 1
            while not decided(table):
                move(table, policy.favourite(weights, table, features, layers))
            for seat in range(4):
                scores[deal, n, seat] = score(table, seat)
