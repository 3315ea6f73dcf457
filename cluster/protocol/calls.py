"""What the directory and the gateways ask of a room actor.

A room actor takes no Ray call once it runs (see `cluster.actor.process`). Each call here is one
connection to its port: the call, and then its answer. After `OpenLink` it stays open, as a link.
"""

import asyncio
from functools import partial
from types import NoneType
from typing import Any, ClassVar, Generic, Literal, TypeAlias, TypeVar

from msgspec import Struct, msgpack

from cluster.protocol import channel, timing
from cluster.protocol.channel import Address, NoAnswer
from cluster.protocol.reports import Health
from engine.coach.memory import CoachMemory
from engine.room.overview import Overview
from engine.room.room_state import LiveState
from engine.room.state import Options

T = TypeVar("T")


class Resume(Struct):
    saved_match: bytes
    opener: str


class RoomSpec(Struct):
    """A room to be opened."""

    code: str
    options: Options
    creator_credential: str
    tombstone: bytes | None = None
    """To reopen an expired room: its tombstone's data."""
    resume: Resume | None = None
    """With `tombstone`, to go on with its match."""


class Seeker(Struct):
    """A stranger who wants a place at a public table."""

    credential: str
    avoid: list[str]
    new_table: RoomSpec | None
    """To open if no table has a place. None during maintenance."""


class Handover(Struct):
    """All that an actor knew of a room besides its last save, when it released the room."""

    seq: int
    at: int
    """By that actor's clock."""
    live: LiveState
    sockets: list[str]
    """The person at each."""
    addresses: dict[str, str]
    coach: CoachMemory


class Adoption(Struct):
    """A stored room for an actor to take over, if it is still at this epoch."""

    code: str
    epoch: int
    handover: Handover | None = None
    """None for an orphan."""


class Inspection(Struct):
    view: dict[str, Any]
    """A `RoomView`."""
    addresses: dict[str, str]
    """Where each person last connected from."""
    overview: dict[str, Any]
    gone: dict[str, str]
    """The names of those who have been here, by their ids."""


class Call(Struct, Generic[T], tag=True):
    answer: ClassVar[Any] = NoneType


class OpenLink(Call[None]):
    pass


class GetHealth(Call[Health]):
    answer = Health


class Survey(Call[dict[str, Overview]]):
    """Up to `most` of an actor's rooms, by code. It waits for no turn, and changes nothing."""

    answer = dict[str, dict[str, Any]]
    text: str
    """What they must hold, folded (`engine.room.overview.is_found`)."""
    after: str
    by_wait: bool
    """Those that have waited longest, and not the first in the order of their codes."""
    most: int


class Create(Call[list[str] | None]):
    """Gives the codes that are now rooms here, or None if the actor has no space."""

    answer = list[str] | None
    specs: list[RoomSpec]


class Adopt(Call[list[str] | None]):
    """Answered as `Create` is."""

    answer = list[str] | None
    rooms: list[Adoption]
    counter: Literal["recoveries", "room_moves"] = "recoveries"


class Released(Struct):
    rooms: list[Adoption]
    left: int


class Release(Call[Released]):
    """Saves and stops up to `most` rooms, for another actor to adopt, but leaves `keep`."""

    answer = Released
    most: int
    keep: int


class Close(Call[None]):
    """If the store is down, the rooms close when it is back."""

    codes: list[str]


class Exit(Call[None]):
    """Leaves any rooms in the store, as orphans."""


class RoomCall(Call[T | None]):
    """Answered once the room is saved, or with None if it does not run in that actor."""

    answer = bool | None
    code: str


class Inspect(RoomCall[Inspection]):
    answer = Inspection | None


class KeepOpen(RoomCall[bool]):
    """Someone has been told that the room is there."""


class PromisePlace(RoomCall[bool]):
    """Says whether the room now keeps a place for this credential."""

    credential: str


class Unlist(RoomCall[bool]):
    pass


class Expel(RoomCall[bool]):
    """Says whether the room had that person."""

    person: str


class ReplaceName(RoomCall[bool]):
    """A person's, or with none the room's. Says whether the room knows that person."""

    person: str | None
    name: str


AnyRoomCall: TypeAlias = Inspect | KeepOpen | PromisePlace | Unlist | Expel | ReplaceName
AnyCall: TypeAlias = GetHealth | Survey | Create | Adopt | Release | Close | Exit | AnyRoomCall

decode_call = msgpack.Decoder(OpenLink | AnyCall).decode


async def ask(address: Address | None, call: Call[T], seconds: float = timing.PATIENCE) -> T:
    """Raises `NoAnswer` or `TimeoutError`."""
    answer, _, writer = await begin(address, call, seconds)
    writer.close()
    return answer


async def begin(
    address: Address | None, call: Call[T], seconds: float = timing.PATIENCE
) -> tuple[T, asyncio.StreamReader, asyncio.StreamWriter]:
    """Like `ask`, but leaves the connection open."""
    if address is None:
        raise NoAnswer("Its address is not known.")
    async with asyncio.timeout(seconds):
        try:
            reader, writer = await channel.connect(address)
            try:
                channel.write_frame(writer, msgpack.encode(call))
                decode = partial(msgpack.decode, type=call.answer)
                return await channel.read_frame(reader, decode), reader, writer
            except BaseException:
                writer.transport.abort()
                raise
        except (*channel.BROKEN, channel.Garbled) as error:
            raise NoAnswer(str(address)) from error
