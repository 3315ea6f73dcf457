"""A gateway's link to one room actor: batches of inputs out, replies back.

One batch is in flight at a time, which bounds what an actor must queue and lets a busy link
gather more. What timers and other gateways cause comes unasked. A link is never repaired: after
any failure its sockets attach over a new one and ask again, which is safe because a repeated
command is not applied twice.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Protocol

from cluster.protocol import calls, channel, timing
from cluster.protocol.channel import Address
from cluster.protocol.wire import (
    INPUTS_A_BATCH,
    Ask,
    Attach,
    Detach,
    Dismissed,
    Input,
    Moved,
    Reply,
    Request,
    Shown,
    Told,
    batching_seconds,
)
from cluster.tasks import Tasks


class Socket(Protocol):
    """One connection to a room, as its gateway keeps it."""

    number: int
    code: str

    def hello(self) -> Attach: ...

    def unanswered(self) -> list[Request]: ...

    def show(self, state: Shown) -> None: ...

    def receive(self, output: Told) -> None: ...

    def set_stalled(self, stalled: bool) -> None: ...


class Link:
    def __init__(
        self,
        owner: str,
        on_moved: Callable[[Socket], None],
        on_end: Callable[["Link"], None],
        find: Callable[[str], Awaitable[Address]],
    ) -> None:
        self.owner = owner
        self.sockets: dict[int, Socket] = {}
        self.ended = asyncio.Event()
        self.address: Address | None = None
        self.reached = False
        """Whether the actor has ever replied on it."""
        self._on_moved = on_moved
        self._on_end = on_end
        self._inputs: list[Input] = []
        self._send_now = asyncio.Event()
        self._answered = asyncio.Event()
        self._stalled = False
        self._tasks = Tasks()
        self._tasks.spawn(self._run(find))

    def attach(self, socket: Socket) -> None:
        self.sockets[socket.number] = socket
        self._send(socket.hello())
        for command in socket.unanswered():
            self.ask(socket, command)
        if self._stalled:
            socket.set_stalled(True)

    def ask(self, socket: Socket, command: Request) -> None:
        self._send(Ask(socket.number, command))

    def detach(self, socket: Socket, *, outage: bool) -> None:
        del self.sockets[socket.number]
        if self._stalled and self._is_unannounced(socket):
            # Or a long outage would pile up the hellos of all who came and gave up.
            self._inputs = [each for each in self._inputs if each.connection != socket.number]
        else:
            self._send(Detach(socket.number, outage))

    def end(self) -> None:
        if self.ended.is_set():
            return
        self.ended.set()
        self._tasks.cancel()
        self._on_end(self)
        for socket in self.sockets.values():
            self._on_moved(socket)

    def _is_unannounced(self, socket: Socket) -> bool:
        return any(isinstance(i, Attach) and i.connection == socket.number for i in self._inputs)

    def _send(self, message: Input) -> None:
        self._inputs.append(message)
        self._send_now.set()

    async def _run(self, find: Callable[[str], Awaitable[Address]]) -> None:
        try:
            with suppress(*channel.BROKEN):
                self.address = await find(self.owner)
                _, reader, writer = await calls.begin(self.address, calls.OpenLink())
                try:
                    self._tasks.spawn(self._take_replies(reader))
                    await self._send_batches(writer)
                finally:
                    writer.transport.abort()
        finally:
            self.end()

    async def _send_batches(self, writer: asyncio.StreamWriter) -> None:
        loop = asyncio.get_running_loop()
        while self.sockets or self._inputs:
            size = 0 if self._stalled else INPUTS_A_BATCH
            batch, self._inputs[:size] = self._inputs[:size], []
            if self._stalled or not self._inputs:
                self._send_now.clear()
            next_batch = loop.time() + batching_seconds(len(self.sockets) // 4)
            self._answered.clear()
            channel.write_batch(writer, batch)
            async with asyncio.timeout(timing.PATIENCE):
                await self._answered.wait()
            if next_batch > loop.time() and len(self._inputs) < INPUTS_A_BATCH:
                await asyncio.sleep(next_batch - loop.time())
            if (self.sockets or self._inputs) and not self._send_now.is_set():
                beat = loop.call_later(timing.BEAT, self._send_now.set)
                await self._send_now.wait()
                beat.cancel()

    async def _take_replies(self, reader: asyncio.StreamReader) -> None:
        try:
            with suppress(*channel.BROKEN):
                while True:
                    self._deliver(await channel.read_reply(reader))
        except channel.Garbled as error:
            channel.log_once(f"Room actor {self.owner} sent {error}, so its link is ended")
        finally:
            self.end()

    def _deliver(self, reply: Reply) -> None:
        self.reached = True
        for output in reply.outputs:
            socket = self.sockets.get(output.connection)
            if socket is None:
                continue
            if isinstance(output, Shown):
                socket.show(output)
                continue
            if isinstance(output, Moved | Dismissed):
                del self.sockets[socket.number]
                self._send_now.set()  # So that an emptied link ends.
            if isinstance(output, Moved):
                self._on_moved(socket)
            else:
                socket.receive(output)
        if reply.answers:
            self._answered.set()
        if reply.probe:
            self._send_now.set()
        if reply.stalled != self._stalled:
            self._stalled = reply.stalled
            self._send_now.set()
            for socket in self.sockets.values():
                socket.set_stalled(reply.stalled)
