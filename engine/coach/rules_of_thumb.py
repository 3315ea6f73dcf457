"""Names something true of a choice, whichever bot made it. The meanings are in `bots.advice`."""

from collections.abc import Sequence

from engine.bots.advice import Reason
from engine.bots.counting import Count
from engine.bots.knowledge import Knowledge
from engine.cards import (
    ALL_POINTS,
    HEARTS,
    QUEEN_CATCHERS,
    QUEEN_OF_SPADES,
    SPADES,
    Card,
    points,
    rank,
    suit,
)
from engine.round import winning

_LOWEST_HIGH_RANK = rank("TC")
HEARTS_FOR_A_MOON = 4
"""With fewer, holding every point so far is more likely bad luck than a plan."""


def explain(known: Knowledge, cards: Sequence[Card]) -> Reason:
    if not known.legal:
        return _pass(known, cards)
    if len(known.legal) == 1:
        return "only_card"
    card, count = cards[0], Count(known)
    if _stops_a_moon(known, card, count):
        return "stop_moon"
    if not known.trick:
        return _lead(known, card, count)
    if card == QUEEN_OF_SPADES and not _beats(known, card):
        return "drop_queen"
    if suit(card) == suit(known.trick[0].card):
        return _follow(known, card, count)
    return _discard(known, card, count)


def all_alike(known: Knowledge) -> bool:
    """Whether the scores must come out the same whichever card is played."""
    if sum(known.points) == ALL_POINTS:
        return True
    if len({suit(card) for card in known.legal}) != 1 or QUEEN_OF_SPADES in known.legal:
        return False
    low, high = known.legal[0], known.legal[-1]
    split = known.trick and _beats(known, low) != _beats(known, high)
    below = Count(known).below
    return below[low] == below[high] and not split


def sole_taker(known: Knowledge) -> int | None:
    """Another seat that has every point so far, with more to come."""
    taken = sum(known.points)
    seat = known.points.index(taken) + 1 if taken in known.points else None
    return seat if 0 < taken < ALL_POINTS and seat != known.seat else None


def hearts_taken(known: Knowledge) -> int:
    collected = known.plays[: len(known.plays) - len(known.trick)]
    return sum(suit(play.card) == HEARTS for play in collected)


def _pass(known: Knowledge, cards: Sequence[Card]) -> Reason:
    if QUEEN_OF_SPADES in cards:
        return "pass_queen"
    if QUEEN_OF_SPADES not in known.hand and any(card in QUEEN_CATCHERS for card in cards):
        return "pass_high_spades"
    if _empties_a_suit(known, cards):
        return "pass_void"
    high = sum(rank(card) >= _LOWEST_HIGH_RANK for card in cards)
    return "pass_high_cards" if high >= 2 else "best_odds"


def _stops_a_moon(known: Knowledge, card: Card, count: Count) -> bool:
    shooter = sole_taker(known)
    if not shooter or hearts_taken(known) < HEARTS_FOR_A_MOON:
        return False
    unbeatable = len(known.trick) == 3 or count.below[card] == count.out[suit(card)]
    if unbeatable and (not known.trick or _beats(known, card)):
        return bool(points(card) or _on_table(known))
    beaten = shooter in (play.seat for play in known.trick) and winning(known.trick).seat != shooter
    return bool(beaten and points(card))


def _lead(known: Knowledge, card: Card, count: Count) -> Reason:
    if suit(card) == SPADES and rank(card) < rank(QUEEN_OF_SPADES) and count.queen_suspects:
        return "draw_queen"
    low = rank(card) < min(_LOWEST_HIGH_RANK, max(map(rank, known.legal)))
    if low and count.chance_to_hold(card, count.others) < 0.5:
        return "lead_low"
    return "void_suit" if _makes_a_void(known, card, count) else "best_odds"


def _follow(known: Knowledge, card: Card, count: Count) -> Reason:
    if not _beats(known, card):
        return "duck"
    if len(known.trick) == 3 and not points(card) and not _on_table(known):
        return "win_clean"
    if len(known.plays) < 4 and not _on_table(known) and rank(card) >= _LOWEST_HIGH_RANK:
        return "first_trick"
    if not all(_beats(known, other) for other in known.legal):
        return "best_odds"
    spare = [other for other in known.legal if other != QUEEN_OF_SPADES]
    if card == spare[0] or (card in spare[:-1] and count.below[card] == count.below[spare[0]]):
        beatable = len(known.trick) < 3 and count.below[card] < count.out[suit(card)]
        return "stay_low" if beatable else "best_odds"
    return "win_high" if card == spare[-1] else "best_odds"


def _discard(known: Knowledge, card: Card, count: Count) -> Reason:
    if card in QUEEN_CATCHERS and count.queen_suspects:
        return "shed_high_spade"
    if points(card):
        return "shed_heart"
    if rank(card) >= _LOWEST_HIGH_RANK:
        return "shed_high"
    held = [each for each in known.hand if suit(each) == suit(card)]
    if held[0] != card == held[-1] and count.out[suit(card)]:
        return "shed_top"
    return "void_suit" if _makes_a_void(known, card, count) else "best_odds"


def _beats(known: Knowledge, card: Card) -> bool:
    best = winning(known.trick).card
    return suit(card) == suit(best) and rank(card) > rank(best)


def _on_table(known: Knowledge) -> int:
    return sum(points(play.card) for play in known.trick)


def _empties_a_suit(known: Knowledge, cards: Sequence[Card]) -> bool:
    kept = {suit(card) for card in known.hand if card not in cards}
    return any(suit(card) not in kept for card in cards)


def _makes_a_void(known: Knowledge, card: Card, count: Count) -> bool:
    """A void is of use only while someone else can lead the suit."""
    return _empties_a_suit(known, [card]) and bool(count.out[suit(card)])
