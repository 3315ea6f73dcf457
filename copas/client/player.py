"""One person's connection to a room."""

import asyncio
import itertools
import random
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from typing import Any, Self, TypeAlias, cast

import msgspec
from websockets.exceptions import ConnectionClosed, InvalidHandshake

from copas.client.answers import ANSWERS, Hint, Review, Transfer
from copas.client.errors import Closed, CommandError
from copas.client.memory import Memory
from copas.client.socket import Socket
from engine.bots.knowledge import Knowledge
from engine.cards import Card, Level
from engine.protocol.sockets import MOST_BYTES, CloseCode
from engine.room.commands import Phrase
from engine.room.view_types import RoomView, YouView

_WELCOME_SECONDS = 30
_FINAL = {
    CloseCode.NORMAL,
    CloseCode.BAD_HELLO,
    CloseCode.NO_TRANSFER,
    CloseCode.REMOVED,
    CloseCode.NO_ROOM,
    CloseCode.ROOM_FULL,
    CloseCode.ROOM_CLOSED,
}


class _Frame(msgspec.Struct, gc=False):
    """Any message from the server. Unknown types and fields are a newer server's, and ignored."""

    type: str
    seq: int = 0
    acks: list[str] = []
    room: msgspec.Raw = msgspec.Raw(b"null")
    you: msgspec.Raw = msgspec.Raw(b"null")
    token: str = ""
    id: str | None = None
    code: str = ""
    message: str = ""
    stalled: bool = False
    text: str = ""


_decode = msgspec.json.Decoder(_Frame).decode


class State:
    """The whole room as one person sees it."""

    __slots__ = ("_frame", "_room", "_you", "acks", "seq")

    def __init__(self, frame: _Frame) -> None:
        self.seq = frame.seq
        self.acks = frame.acks
        # A bot looks into few of its states, so their two views are decoded on demand.
        self._frame = frame
        self._room: RoomView | None = None
        self._you: YouView | None = None

    @property
    def room(self) -> RoomView:
        if self._room is None:
            self._room = cast(RoomView, msgspec.json.decode(self._frame.room))
        return self._room

    @property
    def you(self) -> YouView:
        if self._you is None:
            self._you = cast(YouView, msgspec.json.decode(self._frame.you))
        return self._you

    @property
    def in_round(self) -> bool:
        return self.room["phase"] in ("passing", "playing", "collecting")

    @property
    def my_turn(self) -> bool:
        """Whether a pass or play of this person's would be taken now."""
        return self.you["must"] is not None and not self.room["paused"]

    def __repr__(self) -> str:
        return f"State(seq={self.seq}, acks={self.acks}, room={self.room}, you={self.you})"


Condition: TypeAlias = Callable[[State], object]


class Player:
    """Made by `Client.connect`.

    A command returns the state that acknowledges it, or raises `CommandError`. Whatever is waiting
    when the socket closes for good raises `Closed`.
    """

    state: State
    """The latest state."""

    def __init__(
        self,
        dial: Callable[[], Awaitable[Socket]],
        hello: dict[str, Any],
        reconnect_seconds: float,
        on_state: Callable[[State], object] | None,
    ) -> None:
        self.token = ""
        """Connect with this to be the same person again."""
        self.stalled = False
        """The server says that the room is holding still."""
        self.notice = ""
        self.reconnections = 0
        self.closed: Closed | None = None
        self._dial = dial
        self._memory: Memory | None = None
        self._hello = hello
        self._reconnect_seconds = reconnect_seconds
        self._on_state = on_state
        # Ids must differ from those of the same person's other connections, past and present.
        self._ids = map(f"{secrets.token_urlsafe(6)}{{}}".format, itertools.count())
        self._unanswered: dict[str, tuple[bytes, asyncio.Future[Any]]] = {}
        self._waiting: dict[asyncio.Future[State], Condition] = {}

    # Commands

    async def sit(self, seat: int | None = None) -> State:
        return await self.command("sit", seat=seat)

    async def stand(self) -> State:
        return await self.command("stand")

    async def rename(self, name: str) -> State:
        state = await self.command("rename", name=name)
        self._hello["name"] = name  # For entering again after a long absence.
        return state

    async def say(self, phrase: Phrase) -> State:
        return await self.command("say", phrase=phrase)

    async def nudge(self, person: str) -> State:
        return await self.command("nudge", person=person)

    async def add_bot(self, seat: int, level: Level | None = None) -> State:
        return await self.command("add_bot", seat=seat, level=level)

    async def set_bot(self, seat: int, level: Level) -> State:
        return await self.command("set_bot", seat=seat, level=level)

    async def remove_bot(self, seat: int) -> State:
        return await self.command("remove_bot", seat=seat)

    async def remove_person(self, person: str) -> State:
        return await self.command("remove_person", person=person)

    async def readmit(self, person: str) -> State:
        return await self.command("readmit", person=person)

    async def hand_over(self, person: str) -> State:
        return await self.command("hand_over", person=person)

    async def unseat(self, person: str) -> State:
        return await self.command("unseat", person=person)

    async def lock(self, locked: bool = True) -> State:
        return await self.command("lock", locked=locked)

    async def allow_hints(self, allowed: bool = True) -> State:
        return await self.command("allow_hints", allowed=allowed)

    async def start(self) -> State:
        return await self.command("start")

    async def pause(self) -> State:
        return await self.command("pause")

    async def resume(self) -> State:
        return await self.command("resume")

    async def new_match(self) -> State:
        return await self.command("new_match")

    async def pass_cards(self, cards: Iterable[Card], seq: int | None = None) -> State:
        return await self.command("pass", cards=list(cards), seq=seq)

    async def play(self, card: Card, seq: int | None = None) -> State:
        return await self.command("play", card=card, seq=seq)

    async def autoplay(self, on: bool = True) -> State:
        return await self.command("autoplay", on=on)

    async def hint(self) -> Hint:
        return cast(Hint, await self._ask("hint", None, {}))

    async def review(self, round: int) -> Review:
        return cast(Review, await self._ask("review", None, {"round": round}))

    async def transfer(self) -> Transfer:
        return cast(Transfer, await self._ask("transfer", None, {}))

    async def leave(self) -> None:
        await self._command_that_closes("leave", CloseCode.NORMAL)

    async def close_room(self) -> None:
        await self._command_that_closes("close", CloseCode.ROOM_CLOSED)

    async def command(self, type: str, *, id: str | None = None, **fields: object) -> State:
        """Sends any command that a state acknowledges, leaving out fields that are None."""
        return cast(State, await self._ask(type, id, fields))

    async def _ask(self, type: str, id: str | None, fields: dict[str, object]) -> object:
        self._check_open()
        id = id or next(self._ids)
        given = {name: value for name, value in fields.items() if value is not None}
        frame = msgspec.json.encode({"type": type, "id": id, **given})
        if len(frame) > MOST_BYTES:
            raise ValueError(f"A command takes at most {MOST_BYTES} bytes.")
        if id in self._unanswered:
            raise ValueError(f"The command {id} is still waiting for its answer.")
        answer: asyncio.Future[object] = asyncio.get_running_loop().create_future()
        self._unanswered[id] = frame, answer
        try:
            self._socket.send_now(frame)  # If it has closed, the reader resends or gives up.
            return await answer
        finally:
            del self._unanswered[id]

    async def _command_that_closes(self, type: str, code: CloseCode) -> None:
        try:
            # The answer is the close. An acknowledgement means that the command was resent after
            # a reconnection, which entered the room anew.
            while True:
                await self.command(type)
        except Closed as closed:
            if closed.code not in (code, CloseCode.NO_ROOM):
                raise

    # Waiting

    async def wait_for(self, condition: Condition) -> State:
        """The latest state if it meets the condition, else the first to arrive that does."""
        if condition(self.state):
            return self.state
        self._check_open()
        found: asyncio.Future[State] = asyncio.get_running_loop().create_future()
        self._waiting[found] = condition
        try:
            return await found
        finally:
            del self._waiting[found]

    async def turns(self, until: Condition = lambda state: False) -> AsyncIterator[State]:
        """Yields a state whenever this person must pass or play.

        Ends at a state that meets `until`, or when the person leaves or the room closes.
        """
        seen = -1

        def news(state: State) -> object:
            return until(state) or (state.seq > seen and state.my_turn)

        try:
            while not until(state := await self.wait_for(news)):
                # Several states may have come at once, and only the latest is worth a move.
                if self.state.my_turn:
                    state = self.state
                    yield state
                seen = state.seq
        except Closed as closed:
            if closed.code not in (CloseCode.NORMAL, CloseCode.ROOM_CLOSED):
                raise

    def knowledge(self) -> Knowledge | None:
        """What a bot of the arena would be given now. None if there is no move to make, or if a
        trick of this round went by unseen. Tricks are remembered from the first call on."""
        self._memory = self._memory or Memory()
        return self._memory.knowledge(self.state.room, self.state.you)

    async def wait_closed(self) -> int:
        """Waits until the socket has closed for good, and gives its close code."""
        await asyncio.wait([self._reader])
        return self.closed.code if self.closed else CloseCode.LOST

    # The connection

    async def disconnect(self) -> None:
        """Closes the socket. The person keeps their seat, as when a tab is closed."""
        self._end(Closed(CloseCode.NORMAL))
        self._reader.cancel()
        await asyncio.wait([self._reader])
        await self._socket.close()

    def drop(self) -> None:
        """Cuts the socket as a failing network would."""
        self._socket.abort()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.disconnect()

    async def open(self, on_end: Callable[[], object]) -> None:
        await self._connect(_FINAL)
        self._reader = asyncio.create_task(self._read())
        self._reader.add_done_callback(lambda task: on_end())

    async def _connect(self, final: set[CloseCode]) -> None:
        give_up, delay = time.monotonic() + self._reconnect_seconds, 0.05
        while True:
            try:
                return await self._say_hello()
            except Closed as closed:
                if closed.code in final or time.monotonic() >= give_up:
                    raise
            # The jitter keeps a restarted server's clients from all returning at once.
            await asyncio.sleep(delay * random.uniform(0.5, 1.5))
            delay = min(delay * 2, 2)

    async def _say_hello(self) -> None:
        try:
            socket = await self._dial()
        except (OSError, EOFError, InvalidHandshake) as error:
            raise Closed(CloseCode.LOST, str(error) or repr(error)) from error
        try:
            async with asyncio.timeout(_WELCOME_SECONDS):
                await socket.send(msgspec.json.encode(self._hello), text=True)
                self.stalled = False
                while self._receive(await socket.recv(decode=False)) != "state":
                    pass
        except ConnectionClosed as error:
            raise _closed_by(error) from None
        except BaseException as error:
            socket.abort()
            if isinstance(error, TimeoutError):
                raise Closed(CloseCode.LOST, "no answer to hello") from None
            raise
        self._socket = socket

    async def _read(self) -> None:
        try:
            while True:
                try:
                    self._receive(await self._socket.recv(decode=False))
                except ConnectionClosed as error:
                    await self._reconnect(_closed_by(error))
        except Closed as closed:
            self._end(closed)
        except Exception as error:
            self._socket.abort()
            self._end(Closed(CloseCode.LOST, repr(error)))
            raise

    async def _reconnect(self, cause: Closed) -> None:
        if cause.code in _FINAL or not self._reconnect_seconds:
            raise cause
        await self._connect(_FINAL - {CloseCode.BAD_HELLO})  # It was good once, so it was late.
        self.reconnections += 1
        # With their old ids, so that one which did reach the room is not applied twice.
        for frame, answer in list(self._unanswered.values()):
            if not answer.done():
                self._socket.send_now(frame)

    def _receive(self, data: bytes) -> str:
        frame = _decode(data)
        match frame.type:
            case "state":
                self._show(State(frame))
            case "error":
                if answer := self._answer_to(frame.id):
                    answer.set_exception(CommandError(frame.code, frame.message))
            case "welcome":
                self.token = self._hello["token"] = frame.token
                self._hello.pop("transfer", None)
                self.notice = ""
            case "notice":
                self.notice = frame.text
            case "status":
                self.stalled = frame.stalled
            case kind if kind in ANSWERS:
                if answer := self._answer_to(frame.id):
                    answer.set_result(msgspec.json.decode(data, type=ANSWERS[kind]))
        return frame.type

    def _show(self, state: State) -> None:
        self.state = state
        if self._memory:
            self._memory.note(state.room, state.you)
        if self._on_state:
            self._on_state(state)
        for id in state.acks:
            if answer := self._answer_to(id):
                answer.set_result(state)
        for found, condition in self._waiting.items():
            try:
                if not found.done() and condition(state):
                    found.set_result(state)
            except Exception as error:
                found.set_exception(error)

    def _answer_to(self, id: str | None) -> asyncio.Future[Any] | None:
        _, answer = self._unanswered.get(id or "", (None, None))
        return answer if answer and not answer.done() else None

    def _end(self, closed: Closed) -> None:
        self.closed = self.closed or closed
        for future in [*self._waiting, *(answer for _, answer in self._unanswered.values())]:
            if not future.done():
                future.set_exception(Closed(self.closed.code, self.closed.reason))

    def _check_open(self) -> None:
        if self.closed:
            raise Closed(self.closed.code, self.closed.reason)


def _closed_by(error: ConnectionClosed) -> Closed:
    if error.rcvd:
        return Closed(error.rcvd.code, error.rcvd.reason)
    return Closed(CloseCode.LOST, str(error))
