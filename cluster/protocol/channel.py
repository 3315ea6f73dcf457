"""A TCP connection to a room actor: how it is opened, and how frames are written on it.

Moves go straight to the actor, because a Ray call costs as much as ten of them. Its address is in
the store. The secret that opens it is not, so only a member of its Ray cluster can connect.
"""

import asyncio
import hmac
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar, get_args

import msgspec
from msgspec import Raw, json, msgpack

from cluster.protocol import timing
from cluster.protocol.wire import (
    Ask,
    Attach,
    Detach,
    Input,
    Message,
    Reply,
    Request,
    Shown,
)

log = logging.getLogger(__name__)

T = TypeVar("T")

VERSION = 10
"""Raise it with any change to this package's messages, or to a command."""
BUFFER_BYTES = 2**20
MOST_FRAME_BYTES = 16 * 2**20
"""Room for a full batch of the longest commands, or a full reply of the largest states."""
_OUTPUTS_A_FRAME = 400


class Garbled(Exception):
    """A frame is too long or cannot be decoded. The text never quotes it, as it may hold cards."""


class NoAnswer(ConnectionError):
    """The actor is dead or out of reach, or its store is down. It may have acted all the same."""


@dataclass(frozen=True, slots=True)
class Address:
    host: str
    port: int
    secret: bytes = field(repr=False)
    """The first bytes on a connection."""
    version: int

    def __str__(self) -> str:
        return f"{self.host} port {self.port}"


class _Ask(Message):
    """An `Ask` on its way. Commands are dataclasses, which msgspec cannot tell apart by itself."""

    connection: int
    kind: str
    command: Raw


# JSON, because a command may hold any number that a client wrote, and MessagePack's are bounded.
_decode_batch = json.Decoder(list[Attach | _Ask | Detach]).decode
_decode_command: dict[str, Any] = {
    kind.__name__: json.Decoder(kind).decode for kind in get_args(Request)
}
_decode_reply = msgpack.Decoder(Reply).decode

BROKEN = (OSError, EOFError, TimeoutError)
"""How a channel ends when the other side is gone."""


def address(key: bytes, name: str, host: str, port: int, version: int = VERSION) -> Address:
    """The secret is good for that actor at that place alone. So whoever takes over a dead actor's
    port, or writes an address of their own into the store, is sent nothing of use."""
    secret = hmac.digest(key, f"{name} {host} {port}".encode(), "sha256")
    return Address(host, port, secret, version)


async def connect(to: Address) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    if to.version != VERSION:
        log_once(
            f"The room actor at {to} speaks version {to.version} of the link, and this process"
            f" version {VERSION}. Every node of a cluster must run the same Copas."
        )
        raise NoAnswer(str(to))
    reader, writer = await asyncio.open_connection(to.host, to.port, limit=BUFFER_BYTES)
    writer.write(to.secret)
    return reader, writer


async def knows_secret(reader: asyncio.StreamReader, secret: bytes) -> bool:
    async with asyncio.timeout(timing.PATIENCE):
        return hmac.compare_digest(await reader.readexactly(len(secret)), secret)


@lru_cache(maxsize=1024)
def log_once(message: str) -> None:
    """A link that fails is tried again several times a second."""
    log.error(message)


def write_batch(writer: asyncio.StreamWriter, inputs: list[Input]) -> None:
    batch = [
        _Ask(each.connection, type(each.command).__name__, Raw(json.encode(each.command)))
        if isinstance(each, Ask)
        else each
        for each in inputs
    ]
    write_frame(writer, json.encode(batch))


async def read_batch(reader: asyncio.StreamReader) -> list[Input]:
    return await read_frame(reader, _inputs_in)


def _inputs_in(frame: bytes) -> list[Input]:
    return [
        Ask(each.connection, _decode_command[each.kind](each.command))
        if isinstance(each, _Ask)
        else each
        for each in _decode_batch(frame)
    ]


def write_reply(writer: asyncio.StreamWriter, reply: Reply) -> None:
    """A long reply goes as several, of which the last answers the batch."""
    outputs = reply.outputs
    while len(outputs) > _OUTPUTS_A_FRAME:
        _write_reply(writer, Reply(outputs[:_OUTPUTS_A_FRAME], False, False, reply.stalled))
        outputs = outputs[_OUTPUTS_A_FRAME:]
    _write_reply(writer, Reply(outputs, reply.answers, reply.probe, reply.stalled))


def _write_reply(writer: asyncio.StreamWriter, reply: Reply) -> None:
    """The states of one table share their public part, so it is sent with the first alone."""
    room = b""
    for output in reply.outputs:
        if isinstance(output, Shown):
            room, output.room = output.room, b"" if output.room is room else output.room
    write_frame(writer, msgpack.encode(reply))


async def read_reply(reader: asyncio.StreamReader) -> Reply:
    reply, room = await read_frame(reader, _decode_reply), b""
    for output in reply.outputs:
        if isinstance(output, Shown):
            room = output.room = output.room or room
    return reply


def write_frame(writer: asyncio.StreamWriter, data: bytes) -> None:
    if not writer.is_closing():  # The reader learns of that, and ends the link.
        writer.write(len(data).to_bytes(4) + data)


async def read_frame(reader: asyncio.StreamReader, decode: Callable[[bytes], T]) -> T:
    size = int.from_bytes(await reader.readexactly(4))
    if size > MOST_FRAME_BYTES:
        raise Garbled(f"a frame of {size} bytes, over the limit of {MOST_FRAME_BYTES}")
    frame = await reader.readexactly(size)
    try:
        return decode(frame)
    except (msgspec.DecodeError, UnicodeError, KeyError) as error:
        raise Garbled(f"a frame that cannot be decoded ({type(error).__name__})") from None
