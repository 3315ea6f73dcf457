"""The reason for a choice. The hard bot's playouts choose it, and a rule of thumb may word it."""

from collections.abc import Sequence

from engine.bots.advice import AnyReason, Difference, Outlook, Reason
from engine.bots.knowledge import Knowledge
from engine.cards import HEARTS, Card, Played, points, suit
from engine.coach.rules_of_thumb import (
    HEARTS_FOR_A_MOON,
    all_alike,
    explain,
    hearts_taken,
    sole_taker,
)
from engine.round import winning

_A_PLAN = 0.25
"""With this chance of a moon, it is what the bot is playing for."""
_A_THREAT = 0.05

_FEWER_TRICKS: set[Reason] = {
    *("pass_void", "pass_high_cards", "lead_low", "duck", "stay_low", "void_suit"),
    *("win_clean", "win_high", "first_trick", "shed_high", "shed_top"),
}
_WORDS: dict[Difference, set[Reason]] = {
    "less_queen": _FEWER_TRICKS
    | {"pass_queen", "pass_high_spades", "drop_queen", "draw_queen", "shed_high_spade"},
    "fewer_hearts": _FEWER_TRICKS | {"shed_heart"},
    "less_lead": {"lead_low", "duck", "stay_low"},
    "more_lead": {"win_clean", "win_high", "first_trick"},
    "less_moon": {"stop_moon"},
    "more_moon": set(),
}
"""The rules of thumb that are ways to bring each difference about."""


def reason_for(known: Knowledge, cards: Sequence[Card], outlook: Outlook | None) -> AnyReason:
    """With no playouts, or none that differ, it is whatever rule of thumb is true of the cards."""
    words = explain(known, cards)
    if words == "only_card":
        return words
    if outlook and outlook.own_moon >= _A_PLAN:
        return "try_moon"
    difference = outlook.odds["of"] if outlook and outlook.odds else None
    if difference != "less_moon" and _feeds_a_moon(known, cards[0], outlook):
        return "risk_moon"
    if difference and words not in _WORDS[difference]:
        return difference
    return "all_alike" if words == "best_odds" and all_alike(known) else words


def _feeds_a_moon(known: Knowledge, card: Card, outlook: Outlook | None) -> bool:
    shooter = sole_taker(known)
    if not (shooter and known.trick and points(card)):
        return False
    trick = [*known.trick, Played(known.seat, card)]
    winner = winning(trick).seat
    if winner == shooter and suit(card) == HEARTS:
        return True
    may_win = winner == shooter or all(play.seat != shooter for play in trick)
    feared = (
        outlook.others_moon >= _A_THREAT if outlook else hearts_taken(known) >= HEARTS_FOR_A_MOON
    )
    return may_win and winner != known.seat and feared
