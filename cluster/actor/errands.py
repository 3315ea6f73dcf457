"""What a room wants of the thinkers. `ThinkerCalls` runs an errand outside the actor's turns,
and `done` is then called in one, with the answer and the time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from engine.bots.advice import Decision, Odds
from engine.bots.knowledge import Knowledge
from engine.cards import Card
from engine.coach.coaching import Choice, Judgement
from engine.match import END_SCORE
from engine.refusal import Refusal


@dataclass(frozen=True, slots=True)
class Wake:
    """Thinkers will soon be needed."""


@dataclass(frozen=True, slots=True)
class Cold:
    """The answer when no thinker is ready: they are starting, or being replaced."""


@dataclass(frozen=True, slots=True)
class Choose:
    known: Knowledge
    seconds: float
    done: Callable[[list[Card] | Cold | None, int], None]
    patient: bool = False
    """Waits for a thinker to be ready, where it would be answered with `Cold`."""
    hint: bool = False
    """Goes ahead of the bots' moves, since a person is waiting."""


@dataclass(frozen=True, slots=True)
class Compare:
    """Find what speaks for a hint's cards."""

    known: Knowledge
    cards: list[Card]
    seconds: float
    done: Callable[[Odds | None, int], None]


@dataclass(frozen=True, slots=True)
class Progress:
    """A review that is under way."""

    seat: int
    choices: list[Choice]
    """Those to be judged. The others followed a hint."""
    followed: int
    judgements: list[Judgement]


@dataclass(frozen=True, slots=True)
class Findings:
    seat: int
    decisions: list[Decision]
    judged: int = 0


@dataclass(frozen=True, slots=True)
class Judge:
    """Take the review of a person's part in a stored round one decision further."""

    code: str
    match: int
    round: int
    person: str
    totals: list[int]
    done: Callable[[Findings | Progress | Refusal | None, int], None]
    target: int = END_SCORE
    so_far: Progress | None = None


Errand: TypeAlias = Wake | Choose | Compare | Judge
