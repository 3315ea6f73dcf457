"""The TCP stream under a link: how it is opened, and how batches and replies are written on it.

Moves go straight to the actor, because a Ray call costs as much as ten of them. Its address and its
secret can be had only through Ray, so only a member of the cluster can open a channel.
"""

import asyncio
from collections.abc import Callable
from hmac import compare_digest
from typing import Any, TypeVar, get_args

import msgspec
from msgspec import Raw, Struct, json, msgpack

from cluster.protocol.wire import (
    PATIENCE_SECONDS,
    Ask,
    Attach,
    Detach,
    Input,
    Message,
    Reply,
    Request,
    Shown,
)

T = TypeVar("T")

VERSION = 8
"""Raise it with any change to this package's messages, or to a command."""
BUFFER_BYTES = 2**20
MOST_FRAME_BYTES = 16 * 2**20
"""Room for a full batch of the longest commands, or a full reply of the largest states."""
_OUTPUTS_A_FRAME = 400


class Garbled(Exception):
    """A frame is too long or cannot be decoded. The text never quotes it, as it may hold cards."""


class Address(Struct):
    host: str
    port: int
    secret: bytes
    """The first bytes on the stream."""
    version: int = 1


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


async def knows_secret(reader: asyncio.StreamReader, secret: bytes) -> bool:
    async with asyncio.timeout(PATIENCE_SECONDS):
        return compare_digest(await reader.readexactly(len(secret)), secret)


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
