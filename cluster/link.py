"""A gateway's link to one room actor: batches of inputs out, numbered replies back.

One batch is in flight at a time, which keeps inputs in order and lets a busy link gather more.
Beside it a long poll collects what timers and other gateways cause. A link is never repaired:
after any failure its guests attach over a new one and ask again, which is safe because a
repeated command is not applied twice.
"""

import asyncio
import pickle
import secrets
from collections.abc import Callable
from typing import Any, Protocol

import ray
from ray.exceptions import RayError

from cluster.tasks import Tasks
from cluster.wire import (
    PATIENCE_SECONDS,
    POLL_SECONDS,
    Ask,
    Attach,
    Batch,
    Detach,
    Dismissed,
    Input,
    Moved,
    Reply,
    Request,
    Told,
    batching_seconds,
)

_INPUTS_A_BATCH = 400


class Guest(Protocol):
    """One connection to a room, as its gateway keeps it."""

    number: int
    code: str

    def hello(self) -> Attach: ...

    def unanswered(self) -> list[Request]: ...

    def receive(self, output: Told) -> None: ...

    def set_stalled(self, stalled: bool) -> None: ...


class _GivenUp(Exception):
    """The actor no longer knows this link."""


class Link:
    def __init__(
        self, owner: str, on_moved: Callable[[Guest], None], on_end: Callable[["Link"], None]
    ) -> None:
        self.owner = owner
        self.guests: dict[int, Guest] = {}
        self.ended = asyncio.Event()
        self._on_moved = on_moved
        self._on_end = on_end
        self._id = secrets.token_hex(8)
        self._inputs: list[Input] = []
        self._has_inputs = asyncio.Event()
        self._early: dict[int, Reply] = {}
        self._next_reply = 0
        self._stalled = False
        self._tasks = Tasks()
        self._tasks.spawn(self._send_batches())

    def attach(self, guest: Guest) -> None:
        self.guests[guest.number] = guest
        self._send(guest.hello())
        for command in guest.unanswered():
            self.ask(guest, command)
        if self._stalled:
            guest.set_stalled(True)

    def ask(self, guest: Guest, command: Request) -> None:
        self._send(Ask(guest.number, command))

    def detach(self, guest: Guest, *, outage: bool) -> None:
        del self.guests[guest.number]
        self._send(Detach(guest.number, outage))

    def end(self) -> None:
        if self.ended.is_set():
            return
        self.ended.set()
        self._tasks.cancel()
        self._on_end(self)
        for guest in self.guests.values():
            self._on_moved(guest)

    def _send(self, message: Input) -> None:
        self._inputs.append(message)
        self._has_inputs.set()

    async def _send_batches(self) -> None:
        loop, first = asyncio.get_running_loop(), True
        try:
            actor = await asyncio.to_thread(ray.get_actor, self.owner)
            while self.guests or self._inputs:
                await self._has_inputs.wait()
                batch, self._inputs[:_INPUTS_A_BATCH] = self._inputs[:_INPUTS_A_BATCH], []
                if not self._inputs:
                    self._has_inputs.clear()
                if not batch:
                    continue
                next_batch = loop.time() + batching_seconds(len(self.guests) // 4)
                pickled = pickle.dumps(Batch(self._id, first, batch))
                await self._call(actor.send.remote(pickled), PATIENCE_SECONDS)
                if first:
                    first = False
                    self._tasks.spawn(self._poll(actor))
                if next_batch > loop.time():
                    await asyncio.sleep(next_batch - loop.time())
        except (RayError, TimeoutError, _GivenUp, ValueError):
            pass  # The ValueError is Ray's way to say that no actor has that name.
        finally:
            self.end()

    async def _poll(self, actor: Any) -> None:
        try:
            while True:
                await self._call(actor.poll.remote(self._id), POLL_SECONDS + PATIENCE_SECONDS)
        except (RayError, TimeoutError, _GivenUp):
            pass
        finally:
            self.end()

    async def _call(self, answer: Any, seconds: float) -> None:
        async with asyncio.timeout(seconds):
            pickled: bytes | None = await answer
        if pickled is None:
            raise _GivenUp
        reply: Reply = pickle.loads(pickled)
        self._early[reply.number] = reply
        while self._next_reply in self._early:
            self._deliver(self._early.pop(self._next_reply))
            self._next_reply += 1

    def _deliver(self, reply: Reply) -> None:
        for output in reply.outputs:
            guest = self.guests.get(output.connection)
            if guest is None:
                continue
            if isinstance(output, Moved | Dismissed):
                del self.guests[guest.number]
                self._has_inputs.set()  # So that an emptied link ends.
            if isinstance(output, Moved):
                self._on_moved(guest)
            else:
                guest.receive(output)
        if reply.stalled != self._stalled:
            self._stalled = reply.stalled
            for guest in self.guests.values():
                guest.set_stalled(reply.stalled)
