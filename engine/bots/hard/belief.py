"""Samples the hidden hands, in proportion to how well they explain what the other seats did.

Each pair of another seat and an unseen card has a weight. It is zero where the rules exclude the
pair, and otherwise the product of learned factors, one for each clue: that the seat ducked with a
lower card of the suit, say, or passed us high spades. A deal's chance is the product of its pairs'
weights, and deals are drawn from that exactly, by counting the ways to finish each.

The seat that is thinking is always `ME`, the last.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.bots.hard.compiler import Doubles, Floats, Ints, compiled, count_bits, lowest_bit
from engine.bots.hard.features import kind_of
from engine.bots.hard.table import (
    ALL_HEARTS,
    BEST,
    DECK,
    FIELDS,
    GONE,
    HAND,
    PASS_STEP,
    PASSED,
    PLAYS,
    POINT_CARDS,
    POINTS,
    QUEEN,
    STAKE,
    SUIT,
    TURN,
    move,
    new_table,
)

ME = 3
_SORTS, _MANNERS, _RELATIONS = 12, 16, 6
_RECEIVED = _MANNERS - 1
_ROLE_FACTORS = 4 * 4 * 3 * 13
FACTORS = _ROLE_FACTORS + _MANNERS * _SORTS * _SORTS * _RELATIONS
_MOST_CLUES = 1 + 3 + 13


class Belief(NamedTuple):
    """Working space. Cards are counted by their place among the unseen ones."""

    past: Ints
    possible: Ints
    """For each other seat, the cards that it may hold."""
    sizes: Ints
    clues: Ints
    """For each other seat and card, the factors that apply."""
    clue_counts: Ints
    weights: Doubles
    ways: Doubles
    """The weight of all ways to deal the cards from one on, given what two seats still lack."""


def new_belief() -> Belief:
    possible, sizes, counts = np.zeros((3, 4), np.int64)
    clues = np.zeros((3, 39, _MOST_CLUES), np.int64)
    return Belief(
        new_table(), possible, sizes, clues, counts, np.zeros((3, 39)), np.zeros((40, 15, 15))
    )


@compiled
def unseen_cards(table: Ints) -> int:
    return int(DECK & ~table[GONE] & ~table[HAND + ME])


@compiled
def infer(factors: Floats, table: Ints, opener: int, history: Ints, belief: Belief) -> None:
    """Of the table's hidden parts it reads only our hand, our pass, and the pass to us."""
    unseen, past = unseen_cards(table), belief.past
    for field in range(FIELDS):
        past[field] = 0
    past[TURN] = opener
    _note_passes(table, unseen, belief)
    for card in history:
        if past[TURN] != ME:
            _note_play(card, unseen, belief)
        move(past, card)
    cards = unseen
    for i in range(count_bits(unseen)):
        for seat in range(3):
            total = 0.0
            for clue in range(belief.clue_counts[seat]):
                total += factors[belief.clues[seat, i, clue]]
            possible = belief.possible[seat] >> lowest_bit(cards) & 1
            belief.weights[seat, i] = possible * math.exp(total)
        cards &= cards - 1
    _count_ways(count_bits(unseen), belief)


@compiled
def sample(table: Ints, belief: Belief, luck: Doubles, hands: Ints) -> None:
    """Fills in the three other hands. `luck` has a uniform number for each unseen card."""
    cards, ways, weights = unseen_cards(table), belief.ways, belief.weights
    first, second = belief.sizes[0] + 1, belief.sizes[1] + 1
    hands[0] = hands[1] = hands[2] = 0
    for i in range(count_bits(cards)):
        to_first = weights[0, i] * ways[i + 1, first - 1, second]
        to_second = weights[1, i] * ways[i + 1, first, second - 1]
        to_third = weights[2, i] * ways[i + 1, first, second]
        drawn = luck[i] * (to_first + to_second + to_third)
        seat = 0 if drawn < to_first else 1 if drawn < to_first + to_second else 2
        hands[seat] |= cards & -cards
        first -= seat == 0
        second -= seat == 1
        cards &= cards - 1


@compiled
def _count_ways(count: int, belief: Belief) -> None:
    # What a seat lacks is stored plus one, so that place 0 stands for "one too many".
    ways, weights = belief.ways, belief.weights
    for i in range(count, -1, -1):
        for first in range(1, belief.sizes[0] + 2):
            for second in range(1, belief.sizes[1] + 2):
                if i == count:
                    ways[i, first, second] = first == second == 1
                else:
                    ways[i, first, second] = (
                        weights[0, i] * ways[i + 1, first - 1, second]
                        + weights[1, i] * ways[i + 1, first, second - 1]
                        + weights[2, i] * ways[i + 1, first, second]
                    )


@compiled
def _note_passes(table: Ints, unseen: int, belief: Belief) -> None:
    step = table[PASS_STEP] if table[PLAYS] >= 0 else 0
    taker, giver = (ME + step) % 4, (ME - step) % 4
    for seat in range(3):
        belief.possible[seat] = DECK if seat == taker else ~table[PASSED + ME]
        belief.sizes[seat], belief.clue_counts[seat] = 13, 1
        received = table[PASSED + seat] if seat == giver else 0
        role = (seat == taker) + 2 * (seat == giver)
        cards = unseen
        for i in range(count_bits(unseen)):
            card = lowest_bit(cards)
            of_suit = count_bits(received & SUIT << (card & 48))
            kind = kind_of(belief.past, card >> 4)
            belief.clues[seat, i, 0] = ((role * 4 + of_suit) * 3 + kind) * 13 + card % 16
            cards &= cards - 1
        while received:
            _note(seat, _RECEIVED, lowest_bit(received), -1, unseen, belief)
            received &= received - 1


@compiled
def _note_play(card: int, unseen: int, belief: Belief) -> None:
    past = belief.past
    seat, plays, best, bit = past[TURN], past[PLAYS], past[BEST], 1 << card
    belief.sizes[seat] -= 1
    following = plays % 4 > 0 and card >> 4 == best >> 4
    if plays % 4 == 0:
        manner = 0
        if bit & ALL_HEARTS and not past[GONE] & ALL_HEARTS:
            belief.possible[seat] &= ALL_HEARTS
    elif following:
        manner = 1 if card < best else 2 if plays % 4 < 3 else 3
    else:
        manner = 4
        belief.possible[seat] &= ~(SUIT << (best & 48))
        if plays < 4 and bit & POINT_CARDS:
            belief.possible[seat] &= POINT_CARDS
    if plays < 4:
        manner += 10
    elif (past[STAKE] if plays % 4 else past[POINTS + seat]) > 0:
        manner += 5
    _note(seat, manner, card, best if following else -1, unseen, belief)


@compiled
def _note(seat: int, manner: int, shown: int, best: int, unseen: int, belief: Belief) -> None:
    """Adds a clue to every unseen card: how it stands to a card that the seat chose instead."""
    first = (manner * _SORTS + _sort(belief.past, shown)) * _SORTS
    for i in range(count_bits(unseen)):
        card = lowest_bit(unseen)
        if card >> 4 != shown >> 4:
            relation = int(card % 16 > shown % 16)
        else:
            relation = (
                2 + 2 * (card > shown) + (card > best if best >= 0 else abs(card - shown) > 2)
            )
        factor = _ROLE_FACTORS + (first + _sort(belief.past, card)) * _RELATIONS + relation
        belief.clues[seat, i, belief.clue_counts[seat]] = factor
        unseen &= unseen - 1
    belief.clue_counts[seat] += 1


@compiled
def _sort(past: Ints, card: int) -> int:
    kind, rank = kind_of(past, card >> 4), card % 16
    if kind == 2:
        return 8 + (rank > 4) + (card >= QUEEN) + (card > QUEEN)
    return 4 * kind + (rank > 3) + (rank > 6) + (rank > 9)
