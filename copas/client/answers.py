"""The answers that come to the asker alone. A reason is text, since a newer server may add more."""

from msgspec import Struct

from engine.cards import Card


class Odds(Struct, frozen=True):
    """What differed in the hard bot's playouts: a chance from 0 to 1, or a number of hearts."""

    of: str
    suggested: float
    other: float
    other_cards: list[Card]


class Hint(Struct, frozen=True):
    cards: list[Card]
    reason: str
    level: str
    """The bot that chose the cards."""
    odds: Odds | None = None
    moon: float | None = None
    """The chance of the moon that the reason speaks of."""


class Decision(Struct, frozen=True, omit_defaults=True):
    play: int | None
    """The card's place among the round's 52, from 1, or None for the pass."""
    chosen: list[Card]
    better: list[Card]
    points: float
    """How many more points `chosen` is expected to cost, give or take `noise`."""
    noise: float
    reason: str
    odds: Odds | None = None


class Review(Struct, frozen=True):
    round: int
    seat: int
    decisions: list[Decision]
    judged: int


class Transfer(Struct, frozen=True):
    secret: str
    seconds: int

    def __repr__(self) -> str:
        return f"Transfer(seconds={self.seconds})"


ANSWERS: dict[str, type[Struct]] = {"hint": Hint, "review": Review, "transfer": Transfer}
