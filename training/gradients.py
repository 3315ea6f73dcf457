"""The backward pass of the policy's layers, and the step that applies it."""

import math

from engine.bots.hard.compiler import (
    WIDTH,
    Doubles,
    Floats,
    Ints,
    Row,
    add_scaled,
    compiled,
    dot,
    load,
    lowest_bit,
    positives,
    store,
    where_positive,
    zeros,
)
from engine.bots.hard.features import CARD_FEATURES, POSITION_FEATURES, POSITION_ROWS
from engine.bots.hard.policy import (
    CARD,
    CONTEXT,
    HIDDEN,
    HIDDEN_BIAS,
    MOST_CARDS,
    POSITION,
    POSITION_LAYER,
    RATING,
)


@compiled
def push(gradient: Floats, index: int, slope: Row, scale: float) -> None:
    store(gradient, index, add_scaled(load(gradient, index), slope, scale))


@compiled
def back_gather(gradient: Floats, first: int, features: Ints, count: int, slope: Row) -> None:
    for i in range(count):
        push(gradient, first + features[i], slope, 1.0)


@compiled
def back_dense(
    weights: Floats, gradient: Floats, first: int, layers: Floats, layer: int, slope: Row
) -> Row:
    """Gives the slope at the layer's input, and leaves it in the layer's place."""
    values = load(layers, layer)
    active = positives(values)
    while active:
        i = lowest_bit(active)
        push(gradient, first + i, slope, layers[layer, i])
        layers[layer, i] = dot(load(weights, first + i), slope)
        active &= active - 1
    return where_positive(values, load(layers, layer))


@compiled
def back_rate(
    weights: Floats, gradient: Floats, features: Ints, layers: Floats, slopes: Doubles
) -> None:
    """The reverse of `policy.rate`, given the loss's slope at each rating."""
    context = zeros()
    for n in range(len(slopes)):
        hidden = load(layers, 2 * n + 1)
        push(gradient, RATING, where_positive(hidden, hidden), slopes[n])
        slope = where_positive(hidden, add_scaled(zeros(), load(weights, RATING), slopes[n]))
        push(gradient, HIDDEN_BIAS, slope, 1.0)
        slope = back_dense(weights, gradient, HIDDEN, layers, 2 * n, slope)
        back_gather(gradient, CARD, features[n], CARD_FEATURES, slope)
        context = add_scaled(context, slope, 1.0)
    for half in range(2):
        first = CONTEXT + half * WIDTH
        slope = back_dense(weights, gradient, first, layers, POSITION_LAYER + half, context)
        first = POSITION + half * POSITION_ROWS
        back_gather(gradient, first, features[MOST_CARDS], POSITION_FEATURES, slope)


@compiled
def descend(weights: Floats, gradient: Floats, squares: Doubles, rate: float) -> None:
    """RMSProp with one scale a row, over the rows that were used. It clears the gradient."""
    for index in range(len(weights)):
        slope = load(gradient, index)
        square = dot(slope, slope) / WIDTH
        if square > 0:
            squares[index] += (square - squares[index]) * (0.01 if squares[index] else 1.0)
            # The constant keeps a rare feature's faint slope from becoming a full step.
            step = -rate / (math.sqrt(squares[index]) + 0.01)
            store(weights, index, add_scaled(load(weights, index), slope, step))
            store(gradient, index, zeros())
