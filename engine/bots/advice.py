"""The shape of a hint's reason and of a review. `engine.coach.reasons` picks the reason."""

from dataclasses import dataclass
from typing import Literal, NotRequired, TypeAlias

from typing_extensions import TypedDict

from engine.cards import Card

Reason: TypeAlias = Literal[
    "pass_queen",
    "pass_high_spades",
    "pass_void",
    "pass_high_cards",
    "only_card",
    "drop_queen",
    "stop_moon",
    "try_moon",
    "risk_moon",
    "draw_queen",
    "lead_low",
    "duck",
    "win_clean",
    "first_trick",
    "win_high",
    "stay_low",
    "shed_high_spade",
    "shed_heart",
    "shed_high",
    "shed_top",
    "void_suit",
    "best_odds",
]
"""Why a pass or play is good, as far as its own seat can tell.

pass_queen        The pass gives away the queen of spades.
pass_high_spades  The pass gives away the ace or king of spades, which could catch the queen.
pass_void         The pass empties a suit, so that one can discard when it is led.
pass_high_cards   The pass gives away high cards, which would win tricks.
only_card         No other card may be played.
drop_queen        The queen of spades goes on a trick that someone else will take.
stop_moon         Another seat has all the points so far, and this card can put some elsewhere.
try_moon          One takes all the points in a quarter of the playouts or more. A pass or a play.
risk_moon         The card costs least, though it can give points to the seat that has them all.
draw_queen        A spade below the queen is led, to drive her out of another hand.
lead_low          A low card is led in place of a higher one, and someone else should beat it.
duck              The card stays under the one that is winning, so it cannot take the trick.
win_clean         Last to play, one takes a trick that holds no points.
first_trick       The first trick all but never holds points, so a high card goes safely.
win_high          No card stays under the one that is winning, so the highest is spent.
stay_low          No card stays under it, and the lowest leaves most room for those still to play.
shed_high_spade   The ace or king of spades is discarded before it can catch the queen.
shed_heart        A heart is discarded, and its point goes to someone else.
shed_high         A high card is discarded before it can win a trick.
shed_top          The highest of a suit is discarded, and lower ones are kept to duck with.
void_suit         It is the last card of its suit, so that one can discard when that is led.
best_odds         Nothing so simple applies: it just looks the cheapest. For a pass or a play.
"""

Difference: TypeAlias = Literal[
    "less_queen", "less_moon", "more_moon", "fewer_hearts", "less_lead", "more_lead"
]
"""How a choice did better than another in the hard bot's playouts.

less_queen        One takes the queen of spades less often.
less_moon         Another seat shoots the moon less often.
more_moon         One shoots the moon more often.
fewer_hearts      One takes fewer hearts in the rest of the round.
less_lead         One takes this trick, and so must lead, less often.
more_lead         One takes this trick, and so picks the next suit, more often.
"""

AnyReason: TypeAlias = Reason | Difference | Literal["all_alike"]
"""With `all_alike`, no legal card can give other scores than another."""


class Odds(TypedDict):
    """One thing that differs between two choices, played out in the same imagined deals."""

    of: Difference
    suggested: float
    """Its chance with the suggested cards, from 0 to 1, or for hearts their mean number."""
    other: float
    """The same with `other_cards`."""
    other_cards: list[Card]


@dataclass(frozen=True, slots=True)
class Outlook:
    """What the hard bot's playouts say of a choice."""

    own_moon: float
    """The chance of taking every point."""
    others_moon: float
    """The chance that another seat does."""
    odds: Odds | None = None
    """What speaks most for it, against another choice."""


@dataclass(frozen=True, slots=True)
class Judgement:
    """The hard bot's opinion of a choice that someone made."""

    best: list[Card]
    points: float
    """How many more the chosen cards are expected to cost."""
    noise: float
    """The half-width of that estimate's 95% interval."""
    outlook: Outlook | None = None
    """Of the best cards, against the chosen ones."""


class Decision(TypedDict):
    """A pass or play that cost more than another would have, judged by what its seat knew."""

    play: int | None
    """The card's place among the round's 52, from 1, or null for the pass."""
    chosen: list[Card]
    better: list[Card]
    points: float
    """How many more points `chosen` is expected to cost than `better`."""
    noise: float
    """The 95% half-width of `points`, and always less than it."""
    reason: AnyReason
    """Why `better`."""
    odds: NotRequired[Odds]
