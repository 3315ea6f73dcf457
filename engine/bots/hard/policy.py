"""A small network that rates the cards of the seat in turn. It moves every seat in a playout.

    position's features ─► 128 ─► 64 ─┐
                                      + ─► 64 ─► rating
    a card's features ──────────► 64 ─┘

All its weights are rows of one matrix. A layer's values are kept from before its ReLU.
"""

from engine.bots.hard.compiler import (
    WIDTH,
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
from engine.bots.hard.features import (
    CARD_FEATURES,
    CARD_ROWS,
    POSITION_FEATURES,
    POSITION_ROWS,
    describe_card,
    describe_position,
)
from engine.bots.hard.table import TURN, choices

# Where each part of the weights starts.
POSITION = 0
CARD = POSITION + 2 * POSITION_ROWS
CONTEXT = CARD + CARD_ROWS
HIDDEN = CONTEXT + 2 * WIDTH
HIDDEN_BIAS = HIDDEN + WIDTH
RATING = HIDDEN_BIAS + 1
ROWS = RATING + 1

# The working space. `features` has a line for each card, then the position's. `layers` has two
# rows for each card, then the position's two, then the ratings.
MOST_CARDS = 13
FEATURES_SHAPE = (MOST_CARDS + 1, POSITION_FEATURES)
POSITION_LAYER = 2 * MOST_CARDS
RATINGS = POSITION_LAYER + 2
LAYERS = RATINGS + 1


@compiled
def rate(weights: Floats, table: Ints, cards: int, features: Ints, layers: Floats) -> None:
    """Leaves the cards' ratings, which are logits, in `layers[RATINGS]`, lowest card first."""
    position = features[MOST_CARDS]
    describe_position(table, table[TURN], position)
    context = zeros()
    for half in range(2):
        first = POSITION + half * POSITION_ROWS
        seen = gather(zeros(), weights, first, position, POSITION_FEATURES)
        store(layers, POSITION_LAYER + half, seen)
        context = dense(context, weights, CONTEXT + half * WIDTH, layers, POSITION_LAYER + half)
    n = 0
    while cards:
        describe_card(table, lowest_bit(cards), features[n])
        store(layers, 2 * n, gather(context, weights, CARD, features[n], CARD_FEATURES))
        hidden = dense(load(weights, HIDDEN_BIAS), weights, HIDDEN, layers, 2 * n)
        store(layers, 2 * n + 1, hidden)
        layers[RATINGS, n] = dot(where_positive(hidden, hidden), load(weights, RATING))
        cards &= cards - 1
        n += 1


@compiled
def favourite(weights: Floats, table: Ints, features: Ints, layers: Floats) -> int:
    cards = choices(table)
    best = lowest_bit(cards)
    if cards & cards - 1:
        rate(weights, table, cards, features, layers)
        n, top = 0, layers[RATINGS, 0]
        while cards:
            if layers[RATINGS, n] > top:
                best, top = lowest_bit(cards), layers[RATINGS, n]
            cards &= cards - 1
            n += 1
    return best


@compiled
def gather(total: Row, weights: Floats, first: int, features: Ints, count: int) -> Row:
    for i in range(count):
        total = add_scaled(total, load(weights, first + features[i]), 1.0)
    return total


@compiled
def dense(total: Row, weights: Floats, first: int, layers: Floats, layer: int) -> Row:
    """Adds a layer, after its ReLU, times a square of weights."""
    active = positives(load(layers, layer))
    while active:
        i = lowest_bit(active)
        total = add_scaled(total, load(weights, first + i), layers[layer, i])
        active &= active - 1
    return total
