"""What a person can ask of a room. The gateway validates these with Pydantic."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from annotated_types import Interval, Len, MaxLen, Predicate

from engine.cards import DECK, Card, Level
from engine.room.names import person_name

_CARDS = frozenset(DECK)


def is_a_card(text: str) -> bool:
    return text in _CARDS


RealCard: TypeAlias = Annotated[Card, Predicate(is_a_card)]
SeatNumber: TypeAlias = Annotated[int, Interval(ge=1, le=4)]
PersonId: TypeAlias = Annotated[str, MaxLen(64)]
Phrase: TypeAlias = Literal[
    "hello", "good_luck", "well_played", "oops", "thanks", "one_moment", "good_game", "back"
]


@dataclass(frozen=True, kw_only=True)
class _Command:
    id: Annotated[str, Len(1, 64)]
    """Unique for this person. A repeat of a recent one is acknowledged and not applied again.
    A room remembers 32, and a saved match only 4 of those who neither host nor have a seat."""


@dataclass(frozen=True, kw_only=True)
class Sit(_Command):
    """Take a seat, or during a round reserve it for the next."""

    type: Literal["sit"] = "sit"
    seat: SeatNumber | None = None
    """Without it the room chooses: the seat that was last yours in this match, then one that was
    nobody's, and then another's. If you have a seat or a reservation, nothing changes."""


@dataclass(frozen=True, kw_only=True)
class Stand(_Command):
    """Give up the seat or reservation, and stay to watch."""

    type: Literal["stand"] = "stand"


@dataclass(frozen=True, kw_only=True)
class Leave(_Command):
    type: Literal["leave"] = "leave"


@dataclass(frozen=True, kw_only=True)
class Rename(_Command):
    """Between rounds, and at most once a minute."""

    type: Literal["rename"] = "rename"
    name: str
    """1 to 24 characters once trimmed and normalised."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", person_name(self.name))


@dataclass(frozen=True, kw_only=True)
class Say(_Command):
    """At most one every three seconds."""

    type: Literal["say"] = "say"
    phrase: Phrase


@dataclass(frozen=True, kw_only=True)
class Nudge(_Command):
    """Call someone on whom the table is waiting. A host who does not answer loses the hosting.

    The waits of 15 s to nudge, 60 s for the host's answer, and 75 s until a slow move makes the
    host awaited too, are 0.5, 2 and 2.5 times the server's `grace-seconds`.
    """

    type: Literal["nudge"] = "nudge"
    person: PersonId


@dataclass(frozen=True, kw_only=True)
class AddBot(_Command):
    type: Literal["add_bot"] = "add_bot"
    seat: SeatNumber
    level: Level | None = None


@dataclass(frozen=True, kw_only=True)
class SetBot(_Command):
    """Change a seated bot's level, at any time."""

    type: Literal["set_bot"] = "set_bot"
    seat: SeatNumber
    level: Level


@dataclass(frozen=True, kw_only=True)
class RemoveBot(_Command):
    type: Literal["remove_bot"] = "remove_bot"
    seat: SeatNumber


@dataclass(frozen=True, kw_only=True)
class RemovePerson(_Command):
    """Shut someone out, on all their devices.

    A room remembers the last 64 removed devices, or twice `people-per-room` if that is more, and
    as many again for operators.
    """

    type: Literal["remove_person"] = "remove_person"
    person: PersonId


@dataclass(frozen=True, kw_only=True)
class Readmit(_Command):
    """Undo a removal."""

    type: Literal["readmit"] = "readmit"
    person: PersonId


@dataclass(frozen=True, kw_only=True)
class HandOver(_Command):
    """Make someone who is connected the room's owner, and its host."""

    type: Literal["hand_over"] = "hand_over"
    person: PersonId


@dataclass(frozen=True, kw_only=True)
class Unseat(_Command):
    """Take someone's seat or reservation. They stay in the room, and may sit again."""

    type: Literal["unseat"] = "unseat"
    person: PersonId


@dataclass(frozen=True, kw_only=True)
class Lock(_Command):
    """A locked room is not listed, and takes no newcomers, not even from a quick join."""

    type: Literal["lock"] = "lock"
    locked: bool


@dataclass(frozen=True, kw_only=True)
class AllowHints(_Command):
    """The host's choice. Someone who is the only person seated has hints whatever it is."""

    type: Literal["allow_hints"] = "allow_hints"
    allowed: bool


@dataclass(frozen=True, kw_only=True)
class Control(_Command):
    """The host's controls over the match and the room."""

    type: Literal["start", "pause", "resume", "new_match", "close"]


@dataclass(frozen=True, kw_only=True)
class Pass(_Command):
    type: Literal["pass"] = "pass"
    cards: Annotated[list[RealCard], MaxLen(52)]
    seq: int | None = None
    """The state in which the cards were chosen."""


@dataclass(frozen=True, kw_only=True)
class Play(_Command):
    type: Literal["play"] = "play"
    card: RealCard
    seq: int | None = None
    """The state in which the card was chosen."""


@dataclass(frozen=True, kw_only=True)
class Autoplay(_Command):
    """Once all 26 points are taken, have one's remaining cards played, until the round ends."""

    type: Literal["autoplay"] = "autoplay"
    on: bool


@dataclass(frozen=True, kw_only=True)
class AskHint(_Command):
    """Answered by a `hint` for one's pending pass or play."""

    type: Literal["hint"] = "hint"


@dataclass(frozen=True, kw_only=True)
class AskReview(_Command):
    """Answered by a `review` of one's own decisions in a finished round of the current match.

    One that is refused with `not_seated` counts among the six a minute, and one that gets `busy`
    does not. After 10 of those in 20 s, the answer is `busy` without the thinkers being asked.
    """

    type: Literal["review"] = "review"
    round: Annotated[int, Interval(ge=1, le=10_000)]


@dataclass(frozen=True, kw_only=True)
class AskTransfer(_Command):
    """Answered by a `transfer`, whose secret lets another device be this person."""

    type: Literal["transfer"] = "transfer"


ForOwner: TypeAlias = RemovePerson | Readmit | HandOver | Lock
ForHost: TypeAlias = ForOwner | AddBot | SetBot | RemoveBot | Unseat | AllowHints | Control
Command: TypeAlias = Sit | Stand | Leave | Rename | Say | Nudge | ForHost | Pass | Play | Autoplay
"""Changes the room, and is acknowledged in a state."""
Question: TypeAlias = AskHint | AskReview | AskTransfer
"""Has an answer of its own, for the asker alone."""
