"""Teaches the policy by self-play: an actor-critic method with generalised advantages."""

import math
import sys
from typing import NamedTuple

import numpy as np

from engine.bots.hard import policy
from engine.bots.hard.compiler import (
    WIDTH,
    Doubles,
    Floats,
    Ints,
    compiled,
    count_bits,
    zero_rows,
)
from engine.bots.hard.features import POSITION_ROWS
from engine.bots.hard.table import POINTS, TURN, begin, choices, cost, decided, move, new_table
from training import critic
from training.gradients import back_rate, descend
from training.self_play import deal_tables, draw, nth

BATCH = 128
_MOST_MOVES = 64
_UNIT = 10.0  # Points, in which the critic counts.
_TRACE = 0.92
_LOPSIDED = 0.15


class Learner(NamedTuple):
    weights: Floats
    gradient: Floats
    squares: Doubles
    features: Ints
    """For each decision of a round, as are the layers."""
    layers: Floats


class Diary(NamedTuple):
    """A round's decisions."""

    seats: Ints
    counts: Ints
    places: Ints
    odds: Doubles
    expected: Doubles
    """Each seat's cost at the end, in the critic's view."""
    surprise: Doubles
    """How much more than that each seat's cost came to be, with later changes counting less."""


def learners(chance: np.random.Generator) -> tuple[Learner, Learner]:
    def learner(rows: int, shape: tuple[int, int], layers: int) -> Learner:
        features = np.zeros((_MOST_MOVES, *shape), np.int64)
        kept = zero_rows(_MOST_MOVES * layers).reshape(_MOST_MOVES, layers, WIDTH)
        return Learner(zero_rows(rows), zero_rows(rows), np.zeros(rows), features, kept)

    def scatter(weights: Floats, spread: float) -> None:
        weights[:] = chance.normal(0, spread, weights.shape)

    player = learner(policy.ROWS, policy.FEATURES_SHAPE, policy.LAYERS)
    judge = learner(critic.ROWS, critic.FEATURES_SHAPE, critic.LAYERS)
    # Rows of features start at zero, so that one never met says nothing. One feature that every
    # position has gets the layers going.
    for first in (policy.POSITION, policy.POSITION + POSITION_ROWS):
        scatter(player.weights[first + POSITION_ROWS - 64 :][:64], 0.1)
    scatter(judge.weights[critic.JOINED - 64 : critic.JOINED], 0.1)
    scatter(player.weights[policy.CONTEXT : policy.HIDDEN_BIAS], 0.14)
    scatter(player.weights[policy.RATING :], 0.1)
    scatter(judge.weights[critic.JOINED : critic.COSTS], 0.09)
    scatter(judge.weights[critic.COSTS : critic.BIAS, :4], 0.05)
    return player, judge


def train(
    player: Learner, judge: Learner, chance: np.random.Generator, rounds: int, span: range
) -> None:
    """Runs these batches of a course of so many rounds."""
    seats, counts, places = np.zeros((3, _MOST_MOVES), np.int64)
    diary = Diary(
        seats,
        counts,
        places,
        np.zeros((_MOST_MOVES, policy.MOST_CARDS)),
        np.zeros((_MOST_MOVES + 1, 4)),
        np.zeros(4),
    )
    spare, moons, error = new_table(), 0, 0.0
    for batch in span:
        left = 1 - batch * BATCH / rounds
        rate = min(1, (batch + 1) / 100) * (0.00003 + 0.001 * left)
        tables = deal_tables(chance, BATCH, _LOPSIDED)
        luck = chance.random((BATCH, _MOST_MOVES))
        error += _learn(player, judge, diary, tables, spare, luck, 0.003 + 0.012 * left)
        moons += int((tables[:, POINTS : POINTS + 4] == 26).sum())
        descend(player.weights, player.gradient, player.squares, rate)
        descend(judge.weights, judge.gradient, judge.squares, rate / 2)
    played = len(span) * BATCH
    print(
        f"{span.stop * BATCH:,} rounds: {moons / played:.1%} moons, "
        f"critic's error at the deal {math.sqrt(error / played / 4):.2f} points",
        file=sys.stderr,
    )


@compiled
def _learn(
    player: Learner,
    judge: Learner,
    diary: Diary,
    tables: Ints,
    spare: Ints,
    luck: Doubles,
    curiosity: float,
) -> float:
    error = 0.0
    for n in range(len(tables)):
        decisions = _play(player, judge, diary, tables[n], spare, luck[n])
        for seat in range(4):
            error += (diary.expected[0, seat] - diary.expected[decisions, seat]) ** 2
        _look_back(player, judge, diary, decisions, curiosity)
    return error


@compiled
def _play(
    player: Learner, judge: Learner, diary: Diary, table: Ints, spare: Ints, luck: Doubles
) -> int:
    begin(table)
    t = 0
    while not decided(table):
        cards, place = choices(table), 0
        if count_bits(cards) > 1:
            policy.rate(player.weights, table, cards, player.features[t], player.layers[t])
            place = draw(cards, player.layers[t], 1.0, luck[t], diary.odds[t])
            critic.judge(judge.weights, table, spare, judge.features[t], judge.layers[t])
            diary.seats[t], diary.counts[t], diary.places[t] = table[TURN], count_bits(cards), place
            for ahead in range(4):
                seat = (table[TURN] + ahead) % 4
                to_come = _UNIT * judge.layers[t, critic.COSTS_LAYER, ahead]
                diary.expected[t, seat] = cost(table, seat) + to_come
            t += 1
        move(table, nth(cards, place))
    for seat in range(4):
        diary.expected[t, seat] = cost(table, seat)
    return t


@compiled
def _look_back(
    player: Learner, judge: Learner, diary: Diary, decisions: int, curiosity: float
) -> None:
    surprise = diary.surprise
    for seat in range(4):
        surprise[seat] = 0
    for t in range(decisions - 1, -1, -1):
        for ahead in range(4):
            seat = (diary.seats[t] + ahead) % 4
            change = (diary.expected[t + 1, seat] - diary.expected[t, seat]) / _UNIT
            surprise[seat] = change + _TRACE * surprise[seat]
            judge.layers[t, critic.COSTS_LAYER, ahead] = -surprise[seat]
        critic.back_judge(judge.weights, judge.gradient, judge.features[t], judge.layers[t])
        slopes, entropy = diary.odds[t, : diary.counts[t]], 0.0
        for odds in slopes:
            entropy -= odds * math.log(odds)
        for n in range(len(slopes)):
            odds = slopes[n]
            slopes[n] = surprise[diary.seats[t]] * ((n == diary.places[t]) - odds)
            slopes[n] += curiosity * odds * (math.log(odds) + entropy)
        back_rate(player.weights, player.gradient, player.features[t], player.layers[t], slopes)
