"""A heuristic player that counts cards and voids, never tries for the moon, and guards against it.

Each card is weighed as the points it may cost in this trick, less the trouble it would cause if
kept. The queen of spades and the moon have rules of their own, which come first. The weights were
tuned by playing seeded deals against other versions of this player.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from math import inf

from engine.bots import moon
from engine.bots.counting import Count
from engine.bots.knowledge import Knowledge
from engine.cards import (
    HEARTS,
    QUEEN_CATCHERS,
    QUEEN_OF_SPADES,
    SEATS,
    SPADES,
    SUITS,
    Card,
    by_suit,
    points,
    rank,
    seat_after,
    suit,
)
from engine.round import winning

QUEEN_POINTS = points(QUEEN_OF_SPADES)
MOON_ALARM_WITH_QUEEN = moon.MOON_ALARM_WITH_QUEEN
MOON_ALARM_WITHOUT_QUEEN = moon.MOON_ALARM_WITHOUT_QUEEN

# Trouble is counted in points, roughly.
BARE_QUEEN_TROUBLE = 12
BARE_CATCHER_TROUBLE = 4
SAFE_GUARDS = 4
"""With this many other spades, the queen or a catcher need never be played against one's will."""
SHELTER = 0.15
VOID_VALUE = 0.3
SMOKING_OUT_VALUE = 0.8
LOW_SPADE_VALUE = 0.1
LATER_WEIGHT = 0.7
"""What a point of trouble counts for, against a point in this trick."""

_AFTER = {seat: [seat_after(seat, step) for step in (1, 2, 3)] for seat in SEATS}
# Every way to take three cards from four suits, as the number from each.
_SPLITS = [
    [chosen.count(place) for place in range(4)]
    for chosen in combinations_with_replacement(range(4), 3)
]


def choose_pass(known: Knowledge) -> list[Card]:
    """Gives away the three cards that leave the least troublesome hand."""
    count = Count(known)
    # The queen is the first spade to go. In any other case it is the highest card of a suit.
    suits = [
        sorted(_of_suit(known.hand, name), key=lambda card: card == QUEEN_OF_SPADES)
        for name in SUITS
    ]
    trouble_left = [
        [_trouble(held[: len(held) - n], count) if n <= len(held) else inf for n in range(4)]
        for held in suits
    ]
    best = min(_SPLITS, key=lambda split: sum(map(list.__getitem__, trouble_left, split)))
    return by_suit(
        card for held, n in zip(suits, best, strict=True) for card in held[len(held) - n :]
    )


def choose_play(known: Knowledge) -> Card:
    if len(known.legal) == 1:
        return known.legal[0]
    count = Count(known)
    if (shooter := moon.find_shooter(known)) and (card := moon.defend(shooter, known, count)):
        return card
    if not (trick := known.trick):
        return _lead(known, count)
    following = suit(known.legal[0]) == suit(trick[0].card)
    return _follow(known, count) if following else _discard(known, count)


def _lead(known: Knowledge, count: Count) -> Card:
    # A suit that nobody else holds wins the trick, collects every discard, and keeps the lead.
    cards = [card for card in known.legal if count.out[suit(card)]] or known.legal
    stake = {name: _stake(name, count.others, count) for name in set(map(suit, cards))}
    exposed = any(map(known.hand.__contains__, (QUEEN_OF_SPADES, *QUEEN_CATCHERS)))
    relief = _reliefs(cards, known, count)

    def cost(card: Card) -> float:
        risk = _risk(card, stake[suit(card)], count.others, count)
        if suit(card) == SPADES and count.queen_suspects and not exposed:
            risk -= SMOKING_OUT_VALUE  # Low spades drive the queen out, and cannot catch her.
        return risk - LATER_WEIGHT * relief[card]

    return min(cards, key=cost)


def _follow(known: Knowledge, count: Count) -> Card:
    trick = known.trick
    best = winning(trick).card
    if QUEEN_OF_SPADES in known.legal and best in QUEEN_CATCHERS:
        return QUEEN_OF_SPADES
    cards = [card for card in known.legal if card != QUEEN_OF_SPADES]
    behind = _AFTER[known.seat][: 3 - len(trick)]
    stake: float = sum([points(card) for _, card in trick])
    # Points are all but barred from the first trick, and are no risk to a card that cannot win.
    if len(known.plays) >= 4 and rank(cards[-1]) > rank(best):
        stake += _stake(suit(best), behind, count)
    relief = _reliefs(cards, known, count)

    def cost(card: Card) -> float:
        risk = _risk(card, stake, behind, count) if rank(card) > rank(best) else 0
        return round(risk - LATER_WEIGHT * relief[card], 6)

    # Of cards that cost the same, rounding errors aside, the highest goes.
    return min(reversed(cards), key=cost)


def _discard(known: Knowledge, count: Count) -> Card:
    if QUEEN_OF_SPADES in known.legal:
        return QUEEN_OF_SPADES
    relief = _reliefs(known.legal, known, count)
    return max(known.legal, key=lambda card: (round(relief[card], 6), points(card), rank(card)))


def _stake(led: str, behind: list[int], count: Count) -> float:
    """The points that the seats still to play are expected to add to this trick."""
    total = 0.0
    for seat in behind:
        void = count.chance_void(seat, led)
        if led == HEARTS:
            total += 1 - void
        elif count.out[HEARTS] and seat not in count.voids[HEARTS]:
            total += void
        if led != SPADES and seat in count.queen_suspects:
            total += void * QUEEN_POINTS / len(count.queen_suspects)
    return total


def _risk(card: Card, stake: float, behind: list[int], count: Count) -> float:
    """The points expected from playing a card that is winning the trick so far."""
    stake += points(card)
    if card in QUEEN_CATCHERS and (suspects := count.queen_suspects):
        return stake + QUEEN_POINTS * sum(seat in suspects for seat in behind) / len(suspects)
    return stake * count.chance_to_hold(card, behind)


def _reliefs(cards: Sequence[Card], known: Knowledge, count: Count) -> dict[Card, float]:
    """How much less trouble the hand is without each of these cards."""
    reliefs = {}
    for name in set(map(suit, cards)):
        held = _of_suit(known.hand, name)
        now = _trouble(held, count)
        for index, card in enumerate(held):
            reliefs[card] = now - _trouble(held[:index] + held[index + 1 :], count)
    return reliefs


def _trouble(held: list[Card], count: Count) -> float:
    """The points that one suit of a hand, lowest card first, may go on to cost."""
    if not held:
        return -VOID_VALUE
    if QUEEN_OF_SPADES in held:
        return BARE_QUEEN_TROUBLE * max(0, 1 - (len(held) - 1) / SAFE_GUARDS)
    name = suit(held[0])
    if name == SPADES and not count.queen_played:
        catchers = sum(map(held.count, QUEEN_CATCHERS))
        guards = len(held) - catchers
        exposure = catchers * max(0, 1 - guards / SAFE_GUARDS)
        return BARE_CATCHER_TROUBLE * exposure - LOW_SPADE_VALUE * guards
    out = count.out[name] or 1
    # Each lower card ducks one round of the suit, and so shelters the cards above it.
    trouble = 0.0
    for lower, card in enumerate(held):
        if (exposure := count.below[card] / out - SHELTER * lower) > 0:
            trouble += exposure
    return trouble


def _of_suit(cards: Sequence[Card], name: str) -> list[Card]:
    return [card for card in cards if suit(card) == name]
