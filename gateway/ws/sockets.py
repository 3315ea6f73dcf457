"""The two websockets: a room's, and the lobby's. Reads and validates what clients send."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TypeAlias

import msgspec
from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import ValidationError

from cluster.tasks import Tasks
from engine.protocol.messages import (
    Error,
    ErrorCode,
    Hello,
    Notice,
    Ping,
    Pong,
    client_messages,
    describe,
)
from engine.protocol.sockets import CloseCode
from engine.room.commands import Command, Question
from gateway.context import Caller, Gateway, identify
from gateway.tokens import read_code
from gateway.ws.outbox import Outbox
from gateway.ws.visit import Visit

router = APIRouter()

_Message: TypeAlias = Hello | Command | Question

_PONG = Pong().model_dump_json()
_WELCOME_SECONDS = 30


class _Disconnected(Exception):
    pass


class _Connection:
    """A socket as a source of valid messages. It answers pings and bad frames by itself."""

    def __init__(self, socket: WebSocket, caller: Caller) -> None:
        self.caller = caller
        self.outbox = Outbox(socket)
        self._socket = socket
        self._permits = None if caller.operator else caller.gateway.limits.messages()
        self._notice: str | None = None
        """The last one sent, or None while it is too early for any."""

    def start_notices(self) -> None:
        self._notice = ""
        self.apply_moderation()

    def apply_moderation(self) -> None:
        notice = self.caller.gateway.moderation.notice
        if self.caller.blocked:
            self.outbox.close(CloseCode.REMOVED, "blocked")
        elif self._notice not in (None, notice):
            self._notice = notice
            self.outbox.put(Notice(text=notice).model_dump_json())

    async def next(self) -> _Message | None:
        """None for a frame that was refused."""
        while isinstance(message := self._read(await self._receive()), Ping):
            self.outbox.put(_PONG)
        return message

    async def carry(self, visit: Visit) -> None:
        """Gives the visit every command, until the socket closes."""
        while True:
            message = await self.next()
            if isinstance(message, Hello):
                self.refuse(None, "bad_message", "This socket has already said hello.")
            elif message:
                await visit.wait_while_busy()
                visit.ask(message)

    async def _receive(self) -> str | None:
        event = await self._socket.receive()
        if event["type"] == "websocket.disconnect" or self.outbox.closing:
            raise _Disconnected
        if self.outbox.overflowing:
            await asyncio.sleep(0.1)  # The writer may only need a turn.
        if self.outbox.overflowing:
            self.outbox.close(CloseCode.TRY_LATER)
            raise _Disconnected
        text: str | None = event.get("text")
        return text

    def _read(self, text: str | None) -> _Message | Ping | None:
        if self._permits and not self._permits.take():
            self.refuse(_id_in(text), "rate_limited", "Too many messages. Slow down.")
        elif text is None:
            self.refuse(None, "bad_message", "Messages are JSON in text frames.")
        else:
            try:
                return client_messages.validate_json(text, strict=True)
            except ValidationError as error:
                self.refuse(_id_in(text), "bad_message", describe(error.errors()))
        return None

    def refuse(self, id_: str | None, code: ErrorCode, message: str) -> None:
        self.caller.gateway.metrics.refusals.labels(code).inc()
        self.outbox.put(Error(id=id_, code=code, message=message).model_dump_json())


@router.websocket("/ws/rooms/{code}")
async def room_socket(socket: WebSocket, code: str) -> None:
    await _serve(socket, partial(_visit_room, read_code(code)))


@router.websocket("/ws/lobby")
async def lobby_socket(socket: WebSocket) -> None:
    await _serve(socket, _watch_lobby)


async def send_away_when_inactive(gateway: Gateway) -> None:
    """The rooms are moving to another cluster, whose gateways the clients will reach next."""
    while True:
        await asyncio.sleep(0.1)
        if not gateway.cluster.directory.active:
            for outbox in gateway.outboxes:
                outbox.close(CloseCode.RESTART)


async def _serve(socket: WebSocket, handle: Callable[[_Connection], Awaitable[None]]) -> None:
    caller = await identify(socket)
    gateway = caller.gateway
    with suppress(WebSocketDisconnect, OSError):
        await socket.accept()
        if not gateway.serving:
            await socket.close(CloseCode.RESTART)
            return
        if caller.blocked:
            await socket.close(CloseCode.REMOVED, "blocked")
            return
        if not (caller.operator or gateway.limits.open_socket(caller.address)):
            await socket.close(CloseCode.TOO_MANY)
            return
        connection, tasks = _Connection(socket, caller), Tasks()

        async def read() -> None:
            try:
                with suppress(_Disconnected):
                    await handle(connection)
            finally:
                connection.outbox.close(CloseCode.TRY_LATER)  # An earlier code stands.

        gateway.outboxes.add(connection.outbox)
        gateway.moderation.listeners.add(connection.apply_moderation)
        try:
            with gateway.metrics.connections.track_inprogress():
                tasks.spawn(read())
                await connection.outbox.write_until_closed()
        finally:
            gateway.outboxes.remove(connection.outbox)
            gateway.moderation.listeners.remove(connection.apply_moderation)
            tasks.cancel()
            if not caller.operator:
                gateway.limits.close_socket(caller.address)


async def _visit_room(code: str | None, connection: _Connection) -> None:
    gateway = connection.caller.gateway
    hello = await _await_hello(connection)
    if hello is None or code is None:
        connection.outbox.close(CloseCode.NO_ROOM if hello else CloseCode.BAD_HELLO)
        return
    visit = Visit(connection.caller, connection.outbox, code, hello)
    visit.on_welcome = connection.start_notices
    gateway.cluster.router.connect(visit)
    patience = asyncio.get_running_loop().call_later(
        _WELCOME_SECONDS, visit.give_up_unless_welcomed
    )
    try:
        await connection.carry(visit)
    finally:
        patience.cancel()
        gateway.cluster.router.disconnect(visit, outage=not gateway.serving)


async def _await_hello(connection: _Connection) -> Hello | None:
    try:
        async with asyncio.timeout(connection.caller.gateway.settings.hello_seconds):
            message = await connection.next()
    except TimeoutError:
        connection.refuse(None, "bad_message", "No hello came in time.")
        return None
    if message is None or isinstance(message, Hello):
        return message
    connection.refuse(message.id, "bad_message", "The first message must be a hello.")
    return None


async def _watch_lobby(connection: _Connection) -> None:
    public_list = connection.caller.gateway.public_list
    public_list.watch(connection.outbox.put_latest)
    connection.start_notices()
    try:
        while True:
            if await connection.next():
                connection.refuse(None, "bad_message", "The lobby's socket takes only pings.")
    finally:
        public_list.unwatch(connection.outbox.put_latest)


class _Identified(msgspec.Struct):
    id: str


def _id_in(text: str | None) -> str | None:
    """The id of a frame that is not a valid command, so that its sender can match the error."""
    try:
        return msgspec.json.decode(text or "", type=_Identified).id
    except (msgspec.DecodeError, RecursionError):
        return None
