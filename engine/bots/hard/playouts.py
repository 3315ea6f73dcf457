"""Plays each candidate to the end of the round, in each of many sampled deals."""

from typing import NamedTuple

import numpy as np

from engine.bots.hard import policy
from engine.bots.hard.belief import ME
from engine.bots.hard.compiler import Floats, Ints, compiled, lowest_bit, zero_rows
from engine.bots.hard.model import Model
from engine.bots.hard.reading import Reader
from engine.bots.hard.table import (
    HAND,
    PLAYS,
    POINTS,
    TURN,
    copy,
    decided,
    move,
    new_table,
    score,
)


class Outcomes(NamedTuple):
    """Each is by deal and candidate."""

    scores: Ints
    """And then by seat."""
    hearts: Ints
    """How many we took from here on."""
    queen: Ints
    """Whether we took her from here on."""
    lead: Ints
    """Whether we took the trick that the candidate was played to."""


class Playouts:
    def __init__(
        self, model: Model, table: Ints, opener: int, history: Ints, seed: int, reads: bool = True
    ) -> None:
        self._minds = model.minds
        self._table = table
        self._reader = Reader(model, table, opener, history, seed, reads)
        self._features = np.zeros(policy.FEATURES_SHAPE, np.int64)
        self._layers = zero_rows(policy.LAYERS)

    def scores(self, candidates: list[int], deals: int) -> Ints:
        """The round's scores by deal, candidate and seat. A candidate is a set of cards."""
        return self.outcomes(candidates, deals).scores

    def outcomes(self, candidates: list[int], deals: int) -> Outcomes:
        shape = deals, len(candidates)
        found = Outcomes(np.zeros((*shape, 4), np.int64), *np.zeros((3, *shape), np.int64))
        _play_out(
            self._minds,
            self._table,
            *self._reader.deals(deals),
            np.array(candidates, np.int64),
            (new_table(), new_table(), self._features, self._layers),
            found,
        )
        return found


@compiled
def _play_out(
    minds: tuple[Floats, Floats],
    known: Ints,
    hands: Ints,
    seated: Ints,
    candidates: Ints,
    space: tuple[Ints, Ints, Ints, Floats],
    found: Outcomes,
) -> None:
    world, table, features, layers = space
    for deal in range(len(hands)):
        copy(known, world)
        for seat in range(3):
            world[HAND + seat] = hands[deal, seat]
        if world[PLAYS] < 0:  # The others pass first, since our choice cannot change theirs.
            world[PLAYS], world[TURN] = -12, 0
            while world[TURN] != ME:
                mind = minds[seated[deal, world[TURN]]]
                move(world, policy.favourite(mind, world, features, layers))
        for n in range(len(candidates)):
            copy(world, table)
            cards = candidates[n]
            while not decided(table):
                if cards:
                    card = lowest_bit(cards)
                    cards &= cards - 1
                else:
                    mind = minds[seated[deal, table[TURN]]]
                    card = policy.favourite(mind, table, features, layers)
                before = table[POINTS + ME]
                move(table, card)
                taken = table[POINTS + ME] - before
                found.hearts[deal, n] += taken % 13
                found.queen[deal, n] += taken // 13
                if known[PLAYS] >= 0 and table[PLAYS] == known[PLAYS] // 4 * 4 + 4:
                    found.lead[deal, n] = table[TURN] == ME
            for seat in range(4):
                found.scores[deal, n, seat] = score(table, seat)
