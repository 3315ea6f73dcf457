"""A network that sees all four hands and predicts each seat's cost from here on.

It tells the policy which moves were better than expected. It is used in training only.

    each seat's features ─► 64, four times ─► 128 ─► a cost for each seat, counted from the turn
"""

from engine.bots.hard.compiler import WIDTH, Floats, Ints, compiled, load, store, zeros
from engine.bots.hard.features import POSITION_FEATURES, POSITION_ROWS, describe_position
from engine.bots.hard.policy import dense, gather
from engine.bots.hard.table import PLAYS, TURN, copy, deliver
from training.gradients import back_dense, back_gather, push

SEEN = 0
JOINED = SEEN + POSITION_ROWS
COSTS = JOINED + 8 * WIDTH
BIAS = COSTS + 2 * WIDTH
ROWS = BIAS + 2

FEATURES_SHAPE = (4, POSITION_FEATURES)
_JOINED_LAYER, COSTS_LAYER, _SPARE = 4, 6, 7
LAYERS = 8


@compiled
def judge(weights: Floats, table: Ints, spare: Ints, features: Ints, layers: Floats) -> None:
    copy(table, spare)
    if table[PLAYS] < 0:
        deliver(spare)
    for ahead in range(4):
        describe_position(spare, (table[TURN] + ahead) % 4, features[ahead])
        store(layers, ahead, gather(zeros(), weights, SEEN, features[ahead], POSITION_FEATURES))
    costs = zeros()
    for half in range(2):
        joined = load(weights, BIAS + half)
        for ahead in range(4):
            joined = dense(joined, weights, JOINED + (2 * ahead + half) * WIDTH, layers, ahead)
        store(layers, _JOINED_LAYER + half, joined)
        costs = dense(costs, weights, COSTS + half * WIDTH, layers, _JOINED_LAYER + half)
    store(layers, COSTS_LAYER, costs)


@compiled
def back_judge(weights: Floats, gradient: Floats, features: Ints, layers: Floats) -> None:
    """The reverse of `judge`, with the loss's slopes in the place of the costs."""
    errors = load(layers, COSTS_LAYER)
    for half in range(2):
        first = COSTS + half * WIDTH
        joined = back_dense(weights, gradient, first, layers, _JOINED_LAYER + half, errors)
        push(gradient, BIAS + half, joined, 1.0)
        for ahead in range(4):
            store(layers, _SPARE, load(layers, ahead))
            first = JOINED + (2 * ahead + half) * WIDTH
            slope = back_dense(weights, gradient, first, layers, _SPARE, joined)
            back_gather(gradient, SEEN, features[ahead], POSITION_FEATURES, slope)
