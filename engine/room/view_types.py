"""The shape of what a person is shown. `engine.room.views` fills it in."""

from typing import Literal, NotRequired, TypeAlias

from typing_extensions import TypedDict

from engine.cards import Card, Level
from engine.match import Phase
from engine.room.commands import Phrase
from engine.round import Duty, PassTo

EventKind: TypeAlias = Literal[
    "entered", "left", "removed", "absent", "timed_out", "host_changed", "new_match"
]
"""The manual promises that these will not grow. Add a signal."""
SignalKind: TypeAlias = Literal[
    "sat",
    "stood",
    "renamed",
    "resumed",
    "unseated",
    "said",
    "nudged",
    "locked",
    "unlocked",
    "readmitted",
    "owner_changed",
]


class SeatView(TypedDict):
    seat: int
    kind: Literal["free", "human", "bot"]
    name: str | None
    person: str | None
    """The public id of the person in this seat."""
    level: Level | None
    connected: bool
    """True for a bot, false for a free seat."""
    reserved_by: str | None
    """The name of whoever takes this seat at the result."""
    promised: NotRequired[bool]
    """There only while a quick join has sent a stranger who would get this seat."""
    leaving: bool
    """A bot that goes at the result: the host removed it, or it is a stand-in."""
    stand_in: bool
    """A bot that finishes the round for someone. It does not count toward the three."""
    passed: bool
    """Whether this seat has confirmed its pass in this round."""
    cards: int
    """How many cards the seat holds."""
    points: int
    """Points collected so far in this round."""
    total: int
    deadline_ms: int | None
    """Time left for a person's pass or play when the state was made. Frozen during a pause."""


class PersonView(TypedDict):
    id: str
    name: str
    seat: int | None
    reserved: int | None
    connected: bool
    host: bool


class PlayView(TypedDict):
    seat: int
    card: Card


class TrickView(TypedDict):
    cards: list[PlayView]
    winner: int


class ScoreView(TypedDict):
    points: list[int]
    """One entry a seat, after any moon."""
    moon: int | None


class PlayerView(TypedDict):
    """Whoever was dealt a seat's cards. They may since have moved or left."""

    name: str | None
    """As it was at the deal. Null if an earlier release finished the round."""
    person: str | None
    """Null for a bot."""
    finished_by_bot: bool


class ResultView(ScoreView):
    cards: list[list[Card]]
    """The point cards that each seat collected."""
    players: list[PlayerView]
    """The match's winner is the player of the `winner` seat here, whoever sits there now."""


class EventView(TypedDict):
    """Something that happened and cannot be read off the table."""

    seq: int
    """The state in which it happened. Events of one state share it."""
    kind: EventKind
    name: str
    """The person whom it concerns."""
    person: NotRequired[str]
    by_operator: NotRequired[bool]
    """With `removed`: it was the server's operator, and not the host."""


class SignalView(TypedDict):
    """Like an event, but there will be more kinds. Ignore those that you do not know."""

    seq: int
    kind: SignalKind
    name: str
    person: str
    seat: NotRequired[int]
    """The one that they took or gave up."""
    from_seat: NotRequired[int]
    old_name: NotRequired[str]
    phrase: NotRequired[Phrase]
    by: NotRequired[str]
    """Who nudged this person."""


class AwaitedView(TypedDict):
    person: str
    nudge_ms: int
    """Time left, when the room last changed, until they may be nudged."""


class RemovedView(TypedDict):
    id: str
    name: str
    seat: int | None
    """The one that they last had."""


class RoomView(TypedDict):
    """What everyone in the room may see."""

    code: str
    name: str
    public: bool
    locked: bool
    bot_only: bool
    challenge: str | None
    """The day whose four deals open this match, such as 2027-01-31."""
    target_score: int
    turn_seconds: int | None
    bot_seconds: float
    collect_seconds: float
    hints_allowed: bool
    """The host's choice."""
    hints: bool
    """Whether hints work now: the host allows them, or only one person is seated."""
    hard_fallback: NotRequired[bool]
    """There only once the medium bot has had to move for a hard one in this round. After a
    play, that is told with the result."""
    phase: Phase
    paused: bool
    pause_reason: Literal["host", "empty"] | None
    match: int
    """Counts the room's matches from 1."""
    match_id: str
    """Unlike `match`, it never repeats when the room is reopened."""
    round: int
    pass_to: PassTo
    turn: int | None
    hearts_broken: bool
    queen_taken_by: int | None
    """The seat that has collected the queen of spades in this round."""
    seats: list[SeatView]
    people: list[PersonView]
    """In order of entry."""
    awaited: list[AwaitedView]
    """The people on whom the table is waiting."""
    nudger: str | None
    """Who has nudged the host, and gets the hosting unless the host sends a command."""
    due_to_host: str | None
    """The owner, while someone else hosts for them."""
    trick: list[PlayView]
    trick_winner: int | None
    """Who takes the full trick on the table, while collecting."""
    tricks_collected: int
    last_trick: TrickView | None
    result: ResultView | None
    sheet: list[ScoreView]
    """The match's finished rounds."""
    winner: int | None
    events: list[EventView]
    """The latest few, oldest first."""
    signals: list[SignalView]
    """The latest few, oldest first."""


class YouView(TypedDict):
    """What only this person may see."""

    person: str
    seat: int | None
    host: bool
    reserved: int | None
    must: Duty | None
    hand: list[Card]
    """All 13 until the pass is delivered. A watcher's lists are empty."""
    legal: list[Card]
    passed: list[Card]
    """One's own confirmed pass in this round."""
    received: list[Card]
    may_autoplay: bool
    """Seated in a round whose 26 points have all been collected."""
    autoplay: bool
    """The server is playing this person's remaining cards."""
    creator: bool
    owner: bool
    """Alone may close, lock or hand over the room, remove or readmit, and abandon a match."""
    caretaker: bool
    """Hosts in the owner's place."""
    may_nudge: bool
    removed: NotRequired[list[RemovedView]]
    """For the host alone: those who were removed last, and can be readmitted."""
    may_resume: bool
    """Was dealt cards in the match under way."""
    devices: int
    """How many tokens this person has: one, and one more for each transfer."""
    offering: NotRequired[bool]
    """There only while the secret of this person's `transfer` can still be used."""
    missed_rounds: NotRequired[list[int]]
    """Those of this match in which the server made seven or more of their moves, if any."""


class Summary(TypedDict):
    """A room as the public list shows it. Asking for it does not keep the room alive."""

    code: str
    name: str
    phase: Phase
    people: int
    """People connected, watchers included."""
    free_seats: int
    """Seats that nobody holds, has reserved or was promised, counting those that a bot leaves at
    the result."""
    bot_seats: NotRequired[int]
    """Further seats that a newcomer could take from a bot."""
    turn_seconds: int | None
    target_score: NotRequired[int]
    locked: NotRequired[bool]
    paused: NotRequired[bool]
    """By the host, or since the match was resumed."""
    readmitted: NotRequired[list[str]]
    """The ids of those who were let back in and have yet to come. There only if there are any."""
    places: NotRequired[int]
    """How many strangers a quick join would send here now."""
