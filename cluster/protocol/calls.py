"""What the directory and the gateways ask of a room actor, besides moves.

A room actor takes no Ray call once it runs (see `cluster.actor.process`). So each call here is one
TCP connection: the actor's secret, the call, and then its answer. The actor leaves its address in
Ray's key-value store, which only members of the cluster can read.
"""

import asyncio
import logging
import secrets
from contextlib import suppress
from functools import partial
from types import NoneType
from typing import Any, ClassVar, Generic, TypeVar

import msgspec
from msgspec import Struct, msgpack
from ray.exceptions import RayError
from ray.experimental import internal_kv

from cluster.protocol import channel
from cluster.protocol.channel import Address
from cluster.protocol.wire import PATIENCE_SECONDS, Health, Memory, RoomSpec
from cluster.store.interface import StoreDown
from engine.room.view_types import RoomView

log = logging.getLogger(__name__)

T = TypeVar("T")

_NAMESPACE = "copas"


class NoAnswer(ConnectionError):
    """The actor is dead or out of reach, or its store is down. It may have acted all the same."""


class Call(Struct, Generic[T]):
    """The tag is the name of a `RoomActor` method, and the fields are its arguments."""

    answer: ClassVar[Any] = NoneType


class Create(Call[list[str] | None], tag="create"):
    answer = list[str] | None
    specs: list[RoomSpec]


class Adopt(Call[list[str] | None], tag="adopt"):
    answer = list[str] | None
    epochs: dict[str, int]
    moving: bool = False


class PromisePlace(Call[bool], tag="promise_place"):
    answer = bool
    code: str
    credential: str


class RoomsToMove(Call[dict[str, int]], tag="rooms_to_move"):
    answer = dict[str, int]
    share: int


class LetGo(Call[None], tag="let_go"):
    epochs: dict[str, int]


class HandOver(Call[None], tag="hand_over"):
    pass


class Close(Call[None], tag="close"):
    codes: list[str]


class Inspect(Call[RoomView | None], tag="inspect"):
    answer = dict[str, Any] | None
    code: str


class Unlist(Call[bool | None], tag="unlist"):
    answer = bool | None
    code: str


class Expel(Call[bool | None], tag="expel"):
    answer = bool | None
    code: str
    person: str


class GetAddresses(Call[dict[str, str] | None], tag="addresses"):
    answer = dict[str, str] | None
    code: str


class GetHealth(Call[Health], tag="health"):
    answer = Health


class GetMemory(Call[Memory], tag="memory"):
    answer = Memory


class GetLinkAddress(Call[Address], tag="address"):
    answer = Address


_decode_call = msgpack.Decoder(
    (Create | Adopt | PromisePlace | RoomsToMove | LetGo | HandOver | Close | Inspect)
    | (Unlist | Expel | GetAddresses)
    | (GetHealth | GetMemory | GetLinkAddress)
).decode


async def ask(address: Address, call: Call[T], seconds: float = PATIENCE_SECONDS) -> T:
    """Raises `NoAnswer` or `TimeoutError`."""
    async with asyncio.timeout(seconds):
        try:
            reader, writer = await asyncio.open_connection(address.host, address.port)
            try:
                writer.write(address.secret)
                channel.write_frame(writer, msgpack.encode(call))
                answer: T = await channel.read_frame(reader, partial(_decode, call.answer))
                return answer
            finally:
                writer.close()
        except (*channel.BROKEN, channel.Garbled) as error:
            raise NoAnswer(f"{address.host} port {address.port}") from error


async def answer_calls(actor: object, host: str) -> tuple[asyncio.Server, Address]:
    secret = secrets.token_bytes(32)

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(*channel.BROKEN, StoreDown):
                if await channel.knows_secret(reader, secret):
                    call = await channel.read_frame(reader, _decode_call)
                    method = getattr(actor, call.__struct_config__.tag)
                    answer = await method(**msgspec.structs.asdict(call))
                    channel.write_frame(writer, msgpack.encode(answer))
        except Exception:
            log.exception("A room actor could not answer a call")
        finally:
            writer.close()

    server = await asyncio.start_server(serve, host, 0, backlog=1024)
    return server, Address(host, server.sockets[0].getsockname()[1], secret, channel.VERSION)


async def publish(name: str, address: Address) -> None:
    data = msgpack.encode(address)
    await asyncio.to_thread(internal_kv._internal_kv_put, name, data, namespace=_NAMESPACE)


async def withdraw(name: str) -> None:
    with suppress(RayError):
        await asyncio.to_thread(internal_kv._internal_kv_del, name, namespace=_NAMESPACE)


async def published() -> set[str]:
    names = await asyncio.to_thread(internal_kv._internal_kv_list, "", namespace=_NAMESPACE)
    return {name.decode() for name in names}


async def find(name: str) -> Address:
    """Raises `NoAnswer` if this Ray cluster has no such actor."""
    with suppress(RayError):
        if data := await asyncio.to_thread(
            internal_kv._internal_kv_get, name, namespace=_NAMESPACE
        ):
            return msgpack.decode(data, type=Address)
    raise NoAnswer(name)


def _decode(kind: Any, frame: bytes) -> Any:
    return msgpack.decode(frame, type=kind)
