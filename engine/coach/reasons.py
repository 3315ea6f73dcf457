"""Names something true of a choice, whichever bot made it. The meanings are in `bots.advice`."""

from collections.abc import Sequence

from engine.bots.advice import Reason
from engine.bots.counting import Count
from engine.bots.knowledge import Knowledge
from engine.cards import (
    ALL_POINTS,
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
_HEARTS_FOR_A_MOON = 4
"""With fewer, holding every point so far is more likely bad luck than a plan."""


def explain(known: Knowledge, cards: Sequence[Card]) -> Reason:
    if not known.legal:
        return _pass(known, cards)
    if len(known.legal) == 1:
        return "only_card"
    card, count = cards[0], Count(known)
    if reason := _moon(known, card, count):
        return reason
    if not known.trick:
        return _lead(known, card, count)
    if card == QUEEN_OF_SPADES and not _beats(known, card):
        return "drop_queen"
    if suit(card) == suit(known.trick[0].card):
        return _follow(known, card)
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


def _pass(known: Knowledge, cards: Sequence[Card]) -> Reason:
    if QUEEN_OF_SPADES in cards:
        return "pass_queen"
    if QUEEN_OF_SPADES not in known.hand and any(card in QUEEN_CATCHERS for card in cards):
        return "pass_high_spades"
    if _empties_a_suit(known, cards):
        return "pass_void"
    high = sum(rank(card) >= _LOWEST_HIGH_RANK for card in cards)
    return "pass_high_cards" if high >= 2 else "best_odds"


def _moon(known: Knowledge, card: Card, count: Count) -> Reason | None:
    taken = sum(known.points)
    collected = known.plays[: len(known.plays) - len(known.trick)]
    queen_taken = any(play.card == QUEEN_OF_SPADES for play in collected)
    hearts = taken - queen_taken * points(QUEEN_OF_SPADES)
    if taken not in known.points or taken == ALL_POINTS or hearts < _HEARTS_FOR_A_MOON:
        return None
    shooter = known.points.index(taken) + 1
    unbeatable = len(known.trick) == 3 or count.below[card] == count.out[suit(card)]
    takes_it = unbeatable and (not known.trick or _beats(known, card))
    if shooter == known.seat:
        could_duck = any(not _beats(known, other) for other in known.legal) if known.trick else True
        return "try_moon" if takes_it and could_duck else None
    if takes_it and (points(card) or _on_table(known)):
        return "stop_moon"
    beaten = shooter in (play.seat for play in known.trick) and winning(known.trick).seat != shooter
    return "stop_moon" if beaten and points(card) else None


def _lead(known: Knowledge, card: Card, count: Count) -> Reason:
    if suit(card) == SPADES and rank(card) < rank(QUEEN_OF_SPADES) and count.queen_suspects:
        return "draw_queen"
    if rank(card) < _LOWEST_HIGH_RANK and count.chance_to_hold(card, count.others) < 0.5:
        return "lead_low"
    return "void_suit" if _makes_a_void(known, card, count) else "best_odds"


def _follow(known: Knowledge, card: Card) -> Reason:
    if not _beats(known, card):
        return "duck"
    if len(known.trick) == 3 and not points(card) and not _on_table(known):
        return "win_clean"
    if len(known.plays) < 4 and not _on_table(known) and rank(card) >= _LOWEST_HIGH_RANK:
        return "first_trick"
    return "cannot_duck" if all(_beats(known, other) for other in known.legal) else "best_odds"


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
