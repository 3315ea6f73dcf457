"""Every websocket message and HTTP body. `gateway.schema` turns these into JSON Schema."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, model_validator

from engine.bots.advice import AnyReason, Decision, Odds
from engine.cards import Card, Level
from engine.match import Target
from engine.refusal import RefusalCode
from engine.room.commands import Command, Question
from engine.room.names import clean_name, person_name
from engine.room.view_types import RoomView, Summary, YouView

PROTOCOL = 1


PersonName: TypeAlias = Annotated[str, AfterValidator(person_name)]
RoomName: TypeAlias = Annotated[str, AfterValidator(lambda text: clean_name(text, 40))]
Secret: TypeAlias = Annotated[str, Field(max_length=256)]
Pause: TypeAlias = Annotated[float, Field(ge=0, le=60)]

ErrorCode: TypeAlias = RefusalCode | Literal["bad_message", "internal_error"]
ProblemCode: TypeAlias = Literal[
    "bad_request",
    "unauthorized",
    "forbidden",
    "blocked",
    "no_public_rooms",
    "not_found",
    "no_room",
    "room_expired",
    "room_closed",
    "cannot_restore",
    "no_saved_match",
    "too_large",
    "rate_limited",
    "too_many_rooms",
    "server_full",
    "maintenance",
    "unavailable",
]


class Model(BaseModel):
    model_config = ConfigDict(strict=True, use_attribute_docstrings=True, hide_input_in_errors=True)


class Hello(Model):
    """The first message on a room's socket. Frames are text.

    In a full room, a newcomer takes the place of a watcher who is not connected. The owner always
    gets in, and so does anyone who has a seat or a reservation, or lost one by absence in this
    match. A locked room also admits the match's other players, and those who were readmitted.
    """

    type: Literal["hello"]
    name: PersonName
    """1 to 24 characters after trimming, NFC, and dropping control and direction characters."""
    token: Secret | None = Field(default=None, repr=False)
    """Makes you that person again. With none that the room knows, you are a new person."""
    key: Annotated[str, Field(min_length=16, max_length=256)] | None = Field(
        default=None, repr=False
    )
    """A random secret of the client's. A repeated first hello with it finds the same person."""
    watch: bool = False
    """Enter without reserving a seat."""
    transfer: Secret | None = Field(default=None, repr=False)
    """The secret from a `transfer`: be that person, with a token of one's own. Send `key` too, so
    that the same hello works again if the welcome is lost."""


class Ping(Model):
    """Answered by a pong, so that a browser can notice a dead link.

    The server itself sends a websocket ping after 7 silent seconds, and waits 7 more.
    """

    type: Literal["ping"]


ClientMessage: TypeAlias = Annotated[Hello | Ping | Command | Question, Field(discriminator="type")]
client_messages: TypeAdapter[Hello | Ping | Command | Question] = TypeAdapter(ClientMessage)


class Welcome(Model):
    type: Literal["welcome"] = "welcome"
    protocol: int = PROTOCOL
    token: str = Field(repr=False)
    """Say hello with this to be the same person again."""
    saved_match_seconds: float
    """How long this server keeps the unfinished match of a room that expires."""


class State(Model):
    """The whole room as one person sees it.

    When 16 are waiting for a client that does not read, only the latest is kept, with all their
    `acks`. No other message is skipped.
    """

    type: Literal["state"] = "state"
    seq: int
    """It never falls, and repeats only to acknowledge a repeated command. A move that names a
    number which was skipped in a recovery is refused as `stale`."""
    acks: list[str]
    room: RoomView
    you: YouView


class Error(Model):
    """A command was refused, and nothing changed."""

    type: Literal["error"] = "error"
    id: str | None
    code: ErrorCode
    message: str


class Hint(Model):
    """A suggested pass or play, from what the asker's seat knows.

    It is the same however often one asks.
    """

    type: Literal["hint"] = "hint"
    id: str
    cards: list[Card]
    reason: AnyReason
    level: Level = "hard"
    """The bot that chose the cards."""
    odds: Odds | None = None
    """The figures behind a reason that is a difference between two choices."""
    moon: float | None = None
    """The chance of one's own moon with `try_moon`, or of another's with `risk_moon`."""


class ReviewProgress(Model):
    """So many of the decisions in a review that was asked for have been judged."""

    type: Literal["review_progress"] = "review_progress"
    round: int
    judged: int
    total: int


class Review(Model):
    """The asker's costliest decisions in a finished round.

    Moves that the server made for the asker are left out. A move that was a hint counts as judged,
    but is never faulted.
    """

    type: Literal["review"] = "review"
    id: str
    round: int
    seat: int
    decisions: list[Decision]
    """Costliest first. At most three, and maybe none."""
    judged: int
    """How many decisions were the asker's own, and could have gone another way."""


class Transfer(Model):
    """A secret for one hello from another device. It replaces any earlier one.

    Leaving cancels it. If it is used to resume a match, the first hello with the answer's token
    uses it up.
    """

    type: Literal["transfer"] = "transfer"
    id: str
    secret: str = Field(repr=False)
    seconds: int
    """How long it lasts."""


class Status(Model):
    """The room is holding still because it cannot be saved or reached, or is going on again."""

    type: Literal["status"] = "status"
    stalled: bool


class Notice(Model):
    """A line from the server's operator, for every open page."""

    type: Literal["notice"] = "notice"
    text: str
    """Empty when there is none any more."""


class Pong(Model):
    type: Literal["pong"] = "pong"


ServerMessage: TypeAlias = Annotated[
    Welcome | State | Error | Hint | Review | ReviewProgress | Transfer | Status | Notice | Pong,
    Field(discriminator="type"),
]


class Reopen(Model):
    """Counts against the same limits as a new room, and keeps out whoever had been removed.

    Lobbies, bot-only rooms and closed rooms keep no match. Resuming a room with no match under
    way gives `no_saved_match`.
    """

    code: Annotated[str, Field(max_length=16)]
    token: Secret | None = Field(default=None, repr=False)
    """The owner's, or with `resume`, that of anyone who was dealt cards in the match."""
    resume: bool = False
    """Go on with the saved match. Without this the room opens empty, and the match is dropped."""
    transfer: Secret | None = Field(default=None, repr=False)
    """With `resume`, a transfer's secret may stand in for `token`."""

    @model_validator(mode="after")
    def _says_who_asks(self) -> "Reopen":
        if self.token is None and not (self.resume and self.transfer is not None):
            raise ValueError("token is needed, or else transfer together with resume")
        return self


class NewRoom(Model):
    # A misspelt option would otherwise make a room that differs silently from the one asked for.
    model_config = ConfigDict(extra="forbid")

    name: RoomName | None = None
    """Up to 40 characters."""
    public: bool = False
    turn_seconds: Annotated[int, Field(ge=5, le=300)] | None = None
    bot_seconds: Pause | None = None
    collect_seconds: Pause | None = None
    """With 0, the fourth card's state has the trick as `last_trick`, unless the room is paused."""
    hints: bool = False
    """Allow hints even when several people are seated."""
    target_score: Target | None = None
    """50 for a short match. The default is 100."""
    bot_only: bool = False
    """Needs the operator token and `lifetime_seconds`."""
    lifetime_seconds: Annotated[float, Field(gt=0, le=86_400)] | None = None
    challenge: Annotated[str, Field(max_length=32)] | None = None
    """A day from 2026-01-01 to today in São Paulo, such as 2027-01-31. The creator has seat 1,
    against three medium bots, and the first four deals are that day's."""
    reopen: Reopen | None = None
    """Opens an expired room's code again, with its options. Goes with no other field."""

    @model_validator(mode="after")
    def _reopen_goes_alone(self) -> "NewRoom":
        if self.reopen and self.model_fields_set != {"reopen"}:
            raise ValueError("a reopened room keeps its options, so reopen goes alone")
        return self

    @model_validator(mode="after")
    def _a_challenge_is_the_same_for_all(self) -> "NewRoom":
        differs = self.public or self.hints or self.bot_only or self.target_score == 50
        if self.challenge is not None and differs:
            raise ValueError("a challenge is private, for one person, to 100, and has no hints")
        return self

    @model_validator(mode="after")
    def _lifetime_goes_with_bot_only(self) -> "NewRoom":
        if self.bot_only != (self.lifetime_seconds is not None):
            raise ValueError("bot_only and lifetime_seconds go together")
        return self


class QuickJoin(Model):
    """Asks for a place, which nobody else can take for 10 seconds.

    A match is offered while its highest total is under 74, or 24 in a short match. Before the
    first deal, a seat is left for an owner who has not sat down. A new table has 30 s a move.
    """

    model_config = ConfigDict(extra="forbid")

    avoid: Annotated[list[Annotated[str, Field(max_length=16)]], Field(max_length=200)] = []
    """The codes of rooms not to be sent to."""


class CreatedRoom(Model):
    code: str
    token: str = Field(repr=False)
    """Say hello with this. In a new room, it makes you the host, and after a quick join it
    takes up your place."""


class RoomList(Model):
    """A page of public rooms, those with a free seat first. `/ws/lobby` pushes the first page.

    Next come those with a bot's seat to take. The socket sends about 2,400 bytes a second at most.
    """

    type: Literal["rooms"] = "rooms"
    rooms: list[Summary]
    next: str | None
    people: int
    """How many are connected to listed rooms, on all pages. With several, it is up to 5 s old."""


class MatchResult(Model):
    """A finished match, as anyone in its room saw it end."""

    room: RoomView
    missed_rounds: dict[str, list[int]]
    """By person: what `you.missed_rounds` told them."""


class Problem(Model):
    """The body of every HTTP error."""

    code: ProblemCode
    message: str
    resumable: bool | None = None
    """With `room_expired` only: whether its match is saved. Asking counts as no guess."""
    finished: bool | None = None
    """With `room_expired` only, and only if true: its match is over, and the result is kept."""


def describe(errors: Sequence[Mapping[str, Any]]) -> str:
    """The first few of Pydantic's errors as one line, with no value that the sender wrote."""
    lines = []
    for error in errors[:3]:
        where = ".".join(str(part) for part in error["loc"] if part != "body")
        what = "unknown message type" if error["type"] == "union_tag_invalid" else error["msg"]
        lines.append(f"{where}: {what}" if where else what)
    return "; ".join(lines).encode(errors="replace").decode()[:400]
