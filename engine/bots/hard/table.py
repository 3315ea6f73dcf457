"""A round as a few integers, so that it can be copied and played out in microseconds.

These are the rules of `engine.round` again, and a test holds the two together. Seats are 0 to 3.
A card is `16 * suit + rank`, and a set of cards has those bits. A pass is three moves of one card.
"""

import numpy as np

from engine.bots.hard.compiler import Ints, compiled, count_bits, lowest_bit

# A table's fields. The first four have an entry for each seat.
HAND, PASSED, VOIDS, POINTS = 0, 4, 8, 12
GONE = 16  # Cards played, the present trick's included.
PLAYS = 17  # How many. It counts up from -12 during the pass.
TURN = 18
PASS_STEP = 19
BEST, WINNER, STAKE = 20, 21, 22  # The trick so far: its best card, whose it is, and its points.
FIELDS = 23

HEARTS, SPADES = 2, 3
SUIT = (1 << 13) - 1
DECK = sum(SUIT << 16 * suit for suit in range(4))
ALL_HEARTS = SUIT << 16 * HEARTS
QUEEN = 16 * SPADES + 10
POINT_CARDS = ALL_HEARTS | 1 << QUEEN
TWO_OF_CLUBS = 1


def new_table() -> Ints:
    return np.zeros(FIELDS, np.int64)


@compiled
def copy(source: Ints, table: Ints) -> None:
    for field in range(FIELDS):
        table[field] = source[field]


@compiled
def begin(table: Ints) -> None:
    """Starts a round on a table that is empty but for its hands and its pass step."""
    if table[PASS_STEP]:
        table[PLAYS] = -12
    else:
        _open(table)


@compiled
def legal(table: Ints) -> int:
    hand: int = table[HAND + table[TURN]]
    plays = table[PLAYS]
    if plays < 0:
        return hand
    if plays == 0:
        return TWO_OF_CLUBS
    if plays % 4 == 0:
        return hand if table[GONE] & ALL_HEARTS else (hand & ~ALL_HEARTS or hand)
    following: int = hand & SUIT << (table[BEST] & 48)
    return following or (hand if plays > 4 else (hand & ~POINT_CARDS or hand))


@compiled
def alike(table: Ints, card: int) -> int:
    """The run of cards in hand that no other live card separates from this one."""
    if card == QUEEN:
        return 1 << card
    hand: int = table[HAND + table[TURN]] & ~(1 << QUEEN)
    between = DECK & ~table[GONE] & ~hand
    if table[PLAYS] > 0 and table[PLAYS] % 4:
        between |= 1 << table[BEST]
    run = 0
    for step in (-1, 1):
        other = card
        while other >= 0 and other & 15 < 13 and not between >> other & 1:
            run |= hand & 1 << other
            other += step
    return run


@compiled
def choices(table: Ints) -> int:
    """The legal cards, with only the highest of those that are alike."""
    rest, kept = legal(table), 0
    while rest:
        run = alike(table, lowest_bit(rest)) & rest
        rest &= ~run
        while run & run - 1:
            run &= run - 1
        kept |= run
    return kept


@compiled
def move(table: Ints, card: int) -> None:
    seat, plays, bit = table[TURN], table[PLAYS], 1 << card
    table[HAND + seat] &= ~bit
    table[PLAYS] += 1
    if plays < 0:
        table[PASSED + seat] |= bit
        table[TURN] = (plays + 13) // 3
        if plays == -1:
            deliver(table)
            _open(table)
        return
    table[GONE] |= bit
    table[STAKE] += 13 if card == QUEEN else count_bits(bit & ALL_HEARTS)
    led = table[BEST] >> 4
    if plays % 4 == 0 or (card >> 4 == led and card > table[BEST]):
        table[BEST], table[WINNER] = card, seat
    elif card >> 4 != led:
        table[VOIDS + seat] |= 1 << led
    table[TURN] = (seat + 1) % 4
    if plays % 4 == 3:
        table[POINTS + table[WINNER]] += table[STAKE]
        table[TURN], table[STAKE] = table[WINNER], 0


@compiled
def deliver(table: Ints) -> None:
    for seat in range(4):
        table[HAND + (seat + table[PASS_STEP]) % 4] |= table[PASSED + seat]


@compiled
def decided(table: Ints) -> bool:
    """Whether all 26 points have been collected."""
    return bool(table[GONE] & POINT_CARDS == POINT_CARDS and table[PLAYS] % 4 == 0)


@compiled
def score(table: Ints, seat: int) -> int:
    points: int = table[POINTS + seat]
    for other in range(4):
        if table[POINTS + other] == 26:
            return 26 - points
    return points


@compiled
def cost(table: Ints, seat: int) -> float:
    """A seat's score less the table's mean, so that a moon counts for what it does to a match."""
    total = score(table, 0) + score(table, 1) + score(table, 2) + score(table, 3)
    return score(table, seat) - total / 4


@compiled
def _open(table: Ints) -> None:
    for seat in range(4):
        if table[HAND + seat] & TWO_OF_CLUBS:
            table[TURN] = seat
