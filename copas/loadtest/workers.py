"""Runs the tables in processes of their own, where measuring and printing cannot delay a move."""

import asyncio
import gc
import itertools
import math
import pickle
import resource
import socket
import sys
from asyncio import StreamReader, StreamWriter
from asyncio.subprocess import Process
from contextlib import suppress
from typing import Any

import httpx
import uvloop

from cluster.protocol.channel import BROKEN, read_frame, write_frame
from copas.client import CopasError
from copas.loadtest.plan import CannotRun, Plan, Tally, Target
from copas.loadtest.players import Tables

_SPARE_FILES = 200
_CLOSE_SECONDS = 150


def _send(writer: StreamWriter, *message: object) -> None:
    """Pickles go over a socket pair, which only a parent and its child can reach."""
    write_frame(writer, pickle.dumps(message))


async def _receive(reader: StreamReader) -> Any:
    """None once the other end has gone."""
    with suppress(*BROKEN):
        return await read_frame(reader, pickle.loads)
    return None


class _Worker:
    def __init__(self, process: Process, reader: StreamReader, writer: StreamWriter) -> None:
        self.process, self.writer = process, writer
        self._ids = itertools.count()
        self._answers: dict[int, asyncio.Future[Any]] = {}
        self._listener = asyncio.create_task(self._listen(reader))

    async def call(self, method: str, *args: object) -> Any:
        number = next(self._ids)
        answer = self._answers[number] = asyncio.get_running_loop().create_future()
        _send(self.writer, number, method, args)
        await asyncio.wait([answer, self._listener], return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise CannotRun("a process of the load generator has died.")
        return answer.result()

    async def _listen(self, reader: StreamReader) -> None:
        while message := await _receive(reader):
            self._answers.pop(message[0]).set_result(message[1])


class Workers:
    """A `Load` that passes each call to every process, and adds up the answers."""

    def __init__(self, target: Target, plan: Plan, *, packed: bool) -> None:
        _allow_files(plan)
        self._setting = (target, plan, packed)
        self._count = plan.processes
        self._workers: list[_Worker] = []
        self._starting = asyncio.Lock()

    @property
    def pids(self) -> list[int]:
        return [worker.process.pid for worker in self._workers]

    async def resize(self, rooms: int, seconds: float | None = None) -> int:
        return sum(await self._call("resize", rooms, seconds))

    async def begin(self, seconds: float | None = None) -> None:
        await self._call("begin", seconds)

    async def take(self) -> Tally:
        return _sum(await self._call("take"))

    async def finish(self) -> Tally:
        return _sum(await self._call("finish"))

    async def close(self) -> None:
        # A worker closes its rooms when its channel ends, so it does that even if we are killed.
        for worker in self._workers:
            worker.writer.close()
        try:
            statuses = [await worker.process.wait() for worker in self._workers]
        finally:
            for worker in self._workers:
                with suppress(ProcessLookupError):
                    worker.process.kill()
        if any(statuses):
            raise CannotRun("a process of the load generator could not close its rooms.")

    async def _call(self, method: str, *args: object) -> list[Any]:
        async with self._starting:
            while len(self._workers) < self._count:
                await self._start_one()
        return await asyncio.gather(*(worker.call(method, *args) for worker in self._workers))

    async def _start_one(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-c", f"from {__name__} import main; main()"),
                stdin=theirs.fileno(),
                start_new_session=True,  # Ctrl-C is for the parent to act on.
            )
        reader, writer = await asyncio.open_connection(sock=ours)
        _send(writer, len(self._workers), *self._setting)
        self._workers.append(_Worker(process, reader, writer))


def main() -> None:
    gc.set_threshold(100_000)
    with suppress(CannotRun, CopasError, httpx.TransportError, TimeoutError):
        uvloop.run(_work())
        return
    sys.exit(1)


async def _work() -> None:
    reader, writer = await asyncio.open_connection(sock=socket.socket(fileno=0))
    if not (setting := await _receive(reader)):
        return
    share, target, plan, packed = setting

    async def answer(number: int, method: str, args: tuple[object, ...]) -> None:
        _send(writer, number, await getattr(tables, method)(*args))

    # A browser answers the server's pings, and sends none of that kind itself.
    async with target.client(ping_seconds=None) as client:
        tables = Tables(client, plan, share, packed=packed, operator=bool(target.operator_token))
        try:
            async with asyncio.TaskGroup() as group:
                calls: list[asyncio.Task[None]] = []
                while message := await _receive(reader):
                    calls = [call for call in calls if not call.done()]
                    calls.append(group.create_task(answer(*message)))
                for call in calls:
                    call.cancel()
        finally:
            async with asyncio.timeout(_CLOSE_SECONDS):
                await tables.close()


def _sum(tallies: list[Tally]) -> Tally:
    total = Tally()
    for tally in tallies:
        total.add(tally)
    return total


def _allow_files(plan: Plan) -> None:
    a_room = 5 if plan.churn else 4
    if plan.mode == "people":
        a_room += math.ceil(plan.scenario.people.lobby_watchers)
    needed = a_room * math.ceil(len(plan.numbers(plan.most_rooms)) / plan.processes) + _SPARE_FILES
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    try:
        if soft != resource.RLIM_INFINITY and soft < needed:
            resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))
    except (ValueError, OSError):
        raise CannotRun(
            f"each process would need {needed} open files, which is more than allowed. "
            "Raise `ulimit -n`, or use more --processes."
        ) from None
