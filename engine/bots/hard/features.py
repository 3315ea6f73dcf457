"""A position as one seat sees it, in the terms that a player would use.

A feature is a number below 64, usually two or three small counts joined, and selects one row of
the network's weights. Ranks are relative to the cards still out, and clubs and diamonds share
their rows. Nothing here reads another seat's hand or pass, so a playout cannot peek either.
Any change to this file needs a newly trained model.
"""

from engine.bots.hard.compiler import Ints, compiled, count_bits, highest_bit, lowest_bit
from engine.bots.hard.table import (
    ALL_HEARTS,
    BEST,
    DECK,
    GONE,
    HAND,
    HEARTS,
    PASS_STEP,
    PASSED,
    PLAYS,
    POINTS,
    QUEEN,
    SPADES,
    STAKE,
    SUIT,
    TURN,
    VOIDS,
    WINNER,
)

_SUIT_FEATURES, _ROUND_FEATURES, CARD_FEATURES = 8, 13, 15
POSITION_FEATURES = 4 * _SUIT_FEATURES + _ROUND_FEATURES
_KINDS, _MODES = 3, 5
POSITION_ROWS = 64 * (_KINDS * _SUIT_FEATURES + _ROUND_FEATURES)
CARD_ROWS = 64 * _MODES * _KINDS * CARD_FEATURES

_PASS, _LEAD, _DUCK, _OVERTAKE, _DISCARD = range(_MODES)
# Where the queen is. From _UNSEEN + 1 on, she is known to be that many seats ahead.
_COLLECTED, _MINE, _ON_TABLE, _UNSEEN = range(4)
# Who has every point so far. From _ME + 1 on, it is the seat that many ahead.
_NOBODY, _ME, _SPLIT = 0, 1, 5
_NONE = 7
_GUARDS = (1 << 10) - 1 << 16 * SPADES
_CATCHERS = 3 << QUEEN + 1


@compiled
def kind_of(table: Ints, suit: int) -> int:
    """Hearts, spades while the queen is to come, or a plain suit."""
    return 1 if suit == HEARTS else 2 if suit == SPADES and not table[GONE] >> QUEEN & 1 else 0


@compiled
def describe_position(table: Ints, seat: int, features: Ints) -> None:
    hand, plays, step = table[HAND + seat], table[PLAYS], table[PASS_STEP]
    unseen = DECK & ~hand & ~table[GONE]
    place = max(plays, 0) % 4
    losers = heart_losers = height = 0
    for suit in range(4):
        held, out = hand >> 16 * suit & SUIT, unseen >> 16 * suit & SUIT
        given = table[PASSED + seat] >> 16 * suit & out
        length, outside = count_bits(held), count_bits(out)
        low, high = _lowest(held, out), _highest(held, out)
        led = place > 0 and table[BEST] >> 4 == suit
        values = (
            min(length, 4) * 12 + min(outside, 11),
            min(length, 7) * 8 + low[0],
            low[0] * 8 + low[1],
            low[2] * 8 + min(length, 7),
            min(length, 7) * 8 + high[0],
            high[1] * 8 + high[2],
            _voids(table, seat, suit) * 8 + min(length, 3) * 2 + led,
            step * 16 + count_bits(given & (held & -held) - 1) * 4 + count_bits(given),
        )
        first = kind_of(table, suit) * _SUIT_FEATURES
        for i in range(_SUIT_FEATURES):
            features[suit * _SUIT_FEATURES + i] = 64 * (first + i) + values[i]
        masters = count_bits(held >> highest_bit(out) + 1)
        beaten = 0 if masters >= outside else length - masters
        losers += beaten
        heart_losers += beaten if suit == HEARTS else 0
        height += _height(held, out)
    queen, moon = _queen(table, seat), _moon(table, seat)
    threat = 3 if moon == _SPLIT else min(moon, 2)
    winner = (table[WINNER] - seat) % 4 if place else 0
    led_kind = kind_of(table, table[BEST] >> 4) if place else 0
    facts = (
        plays if plays >= 0 else 52 + (plays + 12) % 3 * 3 + step - 1,
        queen * 8 + min(count_bits(hand & _GUARDS), 7),
        queen * 9 + count_bits(hand & _CATCHERS) * 3 + count_bits(unseen & _CATCHERS),
        queen * 8 + min(count_bits(unseen & _GUARDS), 7),
        threat * 14 + count_bits(table[GONE] & ALL_HEARTS),
        moon * 8 + queen,
        moon * 8 + place * 2 + (place > 0 and winner + _ME == moon),
        place * 16 + winner * 4 + led_kind,
        _stake(table) * 4 + place,
        threat * 14 + min(losers, 13),
        moon * 8 + min(heart_losers, 7),
        threat * 16 + min(height * 4 // max(count_bits(unseen), 1), 15),
        (table[TURN] - seat) % 4 * 16 + (max(plays, -4) + 4) // 4,
    )
    for i in range(_ROUND_FEATURES):
        features[4 * _SUIT_FEATURES + i] = 64 * (_KINDS * _SUIT_FEATURES + i) + facts[i]


@compiled
def describe_card(table: Ints, card: int, features: Ints) -> None:
    """What it would mean for the seat in turn to pass or play this card."""
    seat, plays, step, suit = table[TURN], table[PLAYS], table[PASS_STEP], card >> 4
    hand, under = table[HAND + seat], (1 << (card & 15)) - 1
    held = hand >> 16 * suit & SUIT
    out = ~table[GONE] >> 16 * suit & SUIT & ~held
    given = table[PASSED + seat] >> 16 * suit & out
    length, outside = count_bits(held), count_bits(out)
    beats, beaten_by = count_bits(out & under), count_bits(out & ~under)
    lower = count_bits(held & under)
    low, high = _lowest(held, out), _highest(held, out)
    place, kind = max(plays, 0) % 4, kind_of(table, suit)
    if place == 0:
        mode = _PASS if plays < 0 else _LEAD
    else:
        mode = _DISCARD if table[BEST] >> 4 != suit else _DUCK if card < table[BEST] else _OVERTAKE
    behind = (1 << 3 - place) - 1
    holders = ~_voids(table, seat, suit) & 7 if out else 0
    rivals = count_bits(holders & behind)
    queen, moon = _queen(table, seat), _moon(table, seat)
    if queen > _UNSEEN:
        queen = _UNSEEN if behind >> queen - _UNSEEN - 1 & 1 else _COLLECTED
    honour = 0 if kind != 2 or card < QUEEN else 1 if card == QUEEN else 2
    shooter_wins = place > 0 and (table[WINNER] - seat) % 4 + _ME == moon
    values = (
        min(beats, 7) * 8 + min(beaten_by, 7),
        min(lower, 7) * 8 + min(length - lower - 1, 7),
        min(length, 4) * 12 + min(outside, 11),
        low[0] * 8 + low[1],
        low[2] * 8 + high[1],
        high[0] * 8 + min(length, 7),
        honour * 16 + (step if plays < 0 else place) * 4 + queen,
        honour * 16 + (queen == _MINE) * 8 + min(count_bits(hand & _GUARDS), 7),
        rivals * 16 + (3 - place - rivals) * 4 + min(beaten_by, 3),
        rivals * 16 + count_bits(holders) * 4 + min(beats, 3),
        moon * 8 + min(beaten_by, 3) * 2 + shooter_wins,
        _stake(table) * 8 + place * 2 + (lower == length - 1),
        min(lower, 3) * 16 + beats,
        (0 < step < 4 - place) * 16 + count_bits(given & under) * 4 + count_bits(given & ~under),
        (plays // 4 if plays >= 0 else (plays + 12) % 3) * 4 + min(length, 4) - 1,
    )
    first = (mode * _KINDS + kind) * CARD_FEATURES
    for i in range(CARD_FEATURES):
        features[i] = 64 * (first + i) + values[i]


@compiled
def _height(held: int, out: int) -> int:
    total = 0
    while held:
        total += count_bits(out & (held & -held) - 1)
        held &= held - 1
    return total


@compiled
def _lowest(held: int, out: int) -> tuple[int, int, int]:
    """How many cards each of the three lowest beats."""
    second = held & held - 1
    return _beats(held, out), _beats(second, out), _beats(second & second - 1, out)


@compiled
def _beats(held: int, out: int) -> int:
    return min(count_bits(out & (1 << lowest_bit(held)) - 1), 6) if held else _NONE


@compiled
def _highest(held: int, out: int) -> tuple[int, int, int]:
    """How many cards beat each of the three highest."""
    second = held & ~(1 << highest_bit(held | 1))
    third = second & ~(1 << highest_bit(second | 1))
    return _beaten_by(held, out), _beaten_by(second, out), _beaten_by(third, out)


@compiled
def _beaten_by(held: int, out: int) -> int:
    return min(count_bits(out >> highest_bit(held)), 6) if held else _NONE


@compiled
def _voids(table: Ints, seat: int, suit: int) -> int:
    """A bit for each of the next three seats that has failed to follow this suit."""
    bits = 0
    for ahead in range(3):
        bits |= (table[VOIDS + (seat + ahead + 1) % 4] >> suit & 1) << ahead
    return bits


@compiled
def _queen(table: Ints, seat: int) -> int:
    if table[GONE] >> QUEEN & 1:
        return _ON_TABLE if table[STAKE] >= 13 else _COLLECTED
    if table[HAND + seat] >> QUEEN & 1:
        return _MINE
    if table[PASSED + seat] >> QUEEN & 1:
        return _UNSEEN + int(table[PASS_STEP])
    holders = ~_voids(table, seat, SPADES) & 7
    return _UNSEEN + (lowest_bit(holders) + 1 if count_bits(holders) == 1 else 0)


@compiled
def _moon(table: Ints, seat: int) -> int:
    moon = _NOBODY
    for ahead in range(4):
        if table[POINTS + (seat + ahead) % 4]:
            moon = _ME + ahead if moon == _NOBODY else _SPLIT
    return moon


@compiled
def _stake(table: Ints) -> int:
    stake: int = table[STAKE]
    return stake if stake < 13 else stake - 9
