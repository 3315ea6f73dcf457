"""What passes between a gateway and a room actor. The gateway numbers its connections."""

from typing import Literal, TypeAlias

from msgspec import Struct

from engine.advice import Decision, Reason
from engine.cards import Card
from engine.commands import AskHint, AskReview, Command
from engine.refusal import RefusalCode
from engine.state import Options

Farewell: TypeAlias = Literal[
    "left", "removed", "room_full", "closed", "expired", "no_room", "no_transfer"
]


class Seed(Struct):
    """A room to be created."""

    code: str
    options: Options
    creator_credential: str
    remains: bytes | None = None
    """To reopen an expired room: its tombstone's data."""


class Attach(Struct):
    connection: int
    code: str
    credentials: list[str]
    name: str
    watch: bool
    resuming: bool
    """The socket was welcomed before, over a link that has since failed. It is no new hello."""
    known_only: bool = False
    """Treat a stranger as if there were no such room."""
    transfer: str | None = None
    """The hash of a transfer's secret."""


class OfferTransfer(Struct):
    """Stands in for a client's `transfer`. The gateway draws the secret and keeps it."""

    id: str
    secret_hash: str
    type: Literal["transfer"] = "transfer"


Request: TypeAlias = Command | AskHint | AskReview | OfferTransfer


class Ask(Struct):
    connection: int
    command: Request


class Detach(Struct):
    connection: int
    outage: bool
    """The gateway is going away, and not the person."""


Input: TypeAlias = Attach | Ask | Detach


class Admitted(Struct):
    connection: int
    credential: str
    """Which of the offered credentials is this person's."""


class Shown(Struct):
    """A state. Its parts are already JSON, and `room` is one object shared by the whole table."""

    connection: int
    seq: int
    acks: list[str]
    room: bytes
    you: bytes


class Refused(Struct):
    connection: int
    id: str
    code: RefusalCode | Literal["internal_error"]
    message: str


class Hinted(Struct):
    connection: int
    id: str
    cards: list[Card]
    reason: Reason


class Reviewed(Struct):
    connection: int
    id: str
    round: int
    seat: int
    decisions: list[Decision]


class Offered(Struct):
    """The transfer is saved, so its secret may be told."""

    connection: int
    id: str
    secret_hash: str


class Dismissed(Struct):
    connection: int
    reason: Farewell


class Moved(Struct):
    """The room is not here. Ask the store where it is, and attach again."""

    connection: int


Answer: TypeAlias = Hinted | Reviewed | Offered
Told: TypeAlias = Admitted | Shown | Refused | Answer | Dismissed
Output: TypeAlias = Told | Moved


class Batch(Struct):
    """Batches and replies travel as plain pickles: Ray's own run Python code for each object."""

    link_id: str
    first: bool
    inputs: list[Input]


class Reply(Struct):
    number: int
    """Ray may deliver replies out of order, so they count from 0 on each link."""
    outputs: list[Output]
    stalled: bool
    """The store is down, and every room of this actor holds still."""


class Report(Struct):
    """What an actor says of itself each time it renews its lease."""

    actor_id: str
    node_id: str
    pid: int
    rooms: dict[str, dict[str, int]]
    """By kind, then by phase."""
    people: int


# A link costs one Ray call in each of these periods when nothing happens.
POLL_SECONDS = 3.0
# How long past its due time a call, or the next call, may be before the other end is given up on.
PATIENCE_SECONDS = 3.0


def batching_seconds(members: int) -> float:
    """How long to gather work. A Ray call or a save costs far more than a move, so a busy actor
    or link waits a little and does many moves at once, while a lone room never waits."""
    return min(0.040, members * 0.000_08) if members > 32 else 0.0
