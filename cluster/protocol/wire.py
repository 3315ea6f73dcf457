"""What passes between a gateway and a room actor. The gateway numbers its connections."""

from typing import Any, Literal, TypeAlias

from msgspec import Struct

from engine.refusal import RefusalCode
from engine.room.commands import AskHint, AskReview, Command
from engine.room.state import Ticket

Farewell: TypeAlias = Literal[
    "left",
    "removed",
    "expelled",
    "room_full",
    "room_locked",
    "closed",
    "expired",
    "no_room",
    "no_transfer",
    "fault",
]


class Message(Struct, tag=True, array_like=True, gc=False):
    pass


class Attach(Message):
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
    address: str = ""
    """The visitor's, for an operator who must block it."""


class OfferTransfer(Struct):
    """Stands in for a client's `transfer`. The gateway draws the secret and keeps it."""

    id: str
    secret_hash: str
    type: Literal["transfer"] = "transfer"
    ticket: Ticket | None = None


Request: TypeAlias = Command | AskHint | AskReview | OfferTransfer


class Ask(Message):
    connection: int
    command: Request


class Detach(Message):
    connection: int
    outage: bool
    """The gateway is going away, and not the person."""


Input: TypeAlias = Attach | Ask | Detach


class Admitted(Message):
    connection: int
    credential: str
    """Which of the offered credentials is this person's."""


class Shown(Message):
    """A state. Its parts are already JSON, and `room` is one object shared by the whole table."""

    connection: int
    seq: int
    acks: list[str]
    room: bytes
    you: bytes


class ErrorReply(Message):
    connection: int
    id: str
    code: RefusalCode | Literal["internal_error"]
    message: str


class Answer(Message):
    """A hint or a review, as the fields of the message that the client is sent."""

    connection: int
    id: str
    kind: Literal["hint", "review"]
    fields: dict[str, Any]


class Judging(Message):
    """A review is under way."""

    connection: int
    round: int
    judged: int
    total: int


class Offered(Message):
    """The transfer is saved, so its secret may be told."""

    connection: int
    id: str
    secret_hash: str


class Dismissed(Message):
    connection: int
    reason: Farewell


class Moved(Message):
    """The room is not here. Ask the store where it is, and attach again."""

    connection: int


Told: TypeAlias = Admitted | ErrorReply | Answer | Offered | Judging | Dismissed
Output: TypeAlias = Shown | Told | Moved


class Reply(Struct):
    outputs: list[Output]
    answers: bool
    """The batch in flight has arrived, so the next may be sent."""
    probe: bool
    """Send a batch now, even an empty one, to show that the gateway is alive."""
    stalled: bool
    """The store is down, and every room of this actor holds still. Send only empty batches."""


INPUTS_A_BATCH = 400


def batching_seconds(rooms: int) -> float:
    """How long to gather work. Waking up and saving cost more than a move, so a busy actor or
    link waits a little and does many moves at once, while a lone room never waits."""
    return min(0.03, rooms * 0.000_08) if rooms > 32 else 0.0
