"""The hard bot's decisions, which are made outside the room and may never come back.

A `Thought` starts with the bot's pause. If the pause is shorter than `patience_ms`, the seat's
clock is stretched to that until the answer, or word that there will be none, arrives. Whenever
the clock runs out the bot moves: with the answer if there is one, and as `medium` if not.
Thoughts are not saved. A recovered room thinks again.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.bots.knowledge import Knowledge
from engine.cards import Card
from engine.room.state import Seat


def patience_ms(known: Knowledge) -> int:
    """A pass rarely keeps anyone waiting."""
    return 3_000 if known.legal else 5_000


def is_forced(known: Knowledge) -> bool:
    return len(known.legal) == 1


def is_allowed(known: Knowledge, cards: Sequence[Card]) -> bool:
    count, among = (1, known.legal) if known.legal else (3, known.hand)
    return len(cards) == len(set(cards) & set(among)) == count


@dataclass(slots=True, eq=False)
class Thought:
    known: Knowledge
    allowed_ms: int
    """How long an answer is of use."""
    stretch_ms: int
    cards: list[Card] | None = None

    @property
    def pause_ms(self) -> int:
        """How long an answer keeps nobody waiting."""
        return self.allowed_ms - self.stretch_ms

    @classmethod
    def begin(cls, known: Knowledge, seat: Seat) -> "Thought":
        pause = seat.clock_ms or 0
        seat.clock_ms = max(pause, patience_ms(known))
        return cls(known, seat.clock_ms, seat.clock_ms - pause)

    def conclude(self, cards: list[Card] | None, seat: Seat) -> None:
        seat.clock_ms = max(0, (seat.clock_ms or 0) - self.stretch_ms)
        self.stretch_ms = 0
        if cards and is_allowed(self.known, cards):
            self.cards = cards
