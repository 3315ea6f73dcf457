"""Players or people, inside one process: its share of the tables."""

import asyncio
import gc
import math
import time

import httpx

from copas.client import Client, CopasError
from copas.loadtest.closing import Closer, close_as_host, uninterrupted
from copas.loadtest.people.table import PeopleTable
from copas.loadtest.plan import CannotRun, Plan, Tally, Window, microseconds
from copas.loadtest.table import Table

_SEATING_SECONDS = 120
_AT_ONCE_IN_A_STAGE = 64
_FAILURES = (CopasError, httpx.TransportError, TimeoutError)


class Tables:
    """Of its generator's rooms, holds `share`, `share + processes` and so on."""

    def __init__(self, client: Client, plan: Plan, share: int, *, packed: bool, operator: bool):
        self._client = client
        self._plan = plan
        self._share = share
        self._closer = Closer(client, plan.name) if operator else None
        # More at once would make moves late on a server that is also starting actors.
        self._at_once = 32 if packed else 4
        self._tables: dict[int, Table | PeopleTable] = {}
        self._playing: dict[int, asyncio.Task[None]] = {}
        self._tally = Tally()
        self._before_the_window: Tally | None = None
        self._window = Window()

    async def resize(self, rooms: int, seconds: float | None = None) -> int:
        plan, measured = self._plan, seconds is not None
        try:
            await self._close([number for number in self._tables if number >= rooms])
        except (*_FAILURES, CannotRun) as error:  # They are tried again at the end.
            self._tally.fail(error)
        mine = plan.numbers(rooms)[self._share :: plan.processes]
        missing = [number for number in mine if number not in self._tables]
        queue, start = enumerate(missing), time.monotonic()

        async def open_some() -> None:
            for place, number in queue:
                ramp = (plan.ramp if seconds is None else seconds) * place / len(missing)
                await asyncio.sleep(start + ramp - time.monotonic())
                await self._open(number)

        at_once = _AT_ONCE_IN_A_STAGE if measured else self._at_once
        async with asyncio.TaskGroup() as group:
            for _ in range(max(1, at_once // plan.processes)):
                group.create_task(open_some())
        # A collection that walked thousands of sockets would be measured as the server's latency.
        if not measured:
            gc.unfreeze()
            gc.collect()
            self._window.forgiven = time.monotonic()
        gc.freeze()
        return len(self._playing)

    async def begin(self, seconds: float | None = None) -> None:
        self._before_the_window = await self.take()
        if seconds and self._plan.mode == "players":
            self._window.start = time.monotonic()
            self._window.end = self._window.start + seconds

    async def take(self) -> Tally:
        if earlier := self._before_the_window:
            self._before_the_window = None
            return earlier
        tally, self._tally = self._tally, Tally()
        tally.socket_bytes, self._client.traffic.bytes = self._client.traffic.bytes, 0
        tally.people = sum(self._tables[number].people for number in self._playing)
        return tally

    async def finish(self) -> Tally:
        window, tables = self._window, [self._tables[number] for number in self._playing]
        while time.monotonic() < window.end + window.slack < math.inf:
            if all(table.due >= window.end or table.failed for table in tables):
                break
            await asyncio.sleep(0.02)
        window.start, window.end = -math.inf, math.inf
        tally, now = await self.take(), time.monotonic()
        tally.socket_bytes = 0  # They are mostly of moves after the window.
        for table in tables:
            table.account(tally, now)
        return tally

    async def close(self) -> None:
        await self._close(list(self._tables))
        if self._closer:
            await self._closer.close_all()

    async def _open(self, number: int) -> None:
        try:
            table = await uninterrupted(self._create(number))
            async with asyncio.timeout(_SEATING_SECONDS):
                await table.sit_down()
        except _FAILURES as error:
            self._tally.fail(error)
        else:
            self._playing[number] = asyncio.create_task(self._play(table))
            self._tally.opened += 1

    async def _create(self, number: int) -> Table | PeopleTable:
        client, plan, asked = self._client, self._plan, time.monotonic()
        table: Table | PeopleTable
        try:
            if plan.mode == "people":
                table = PeopleTable(client, plan, number, lambda: self._tally)
                await table.party.create_room()
            else:
                room = await client.create_room(name=plan.name, collect_seconds=0)
                self._tally.creation[microseconds(time.monotonic() - asked)] += 1
                table = Table(client, plan, number, room, lambda: self._tally, self._window)
        except _FAILURES as error:
            if self._closer:
                self._closer.note_failed_creation(error)
            raise
        self._tables[number] = table
        return table

    async def _play(self, table: Table | PeopleTable) -> None:
        try:
            await table.play()
        except Exception as error:
            self._tally.fail(error)
            table.failed = True

    async def _close(self, numbers: list[int]) -> None:
        playing = [task for number in numbers if (task := self._playing.pop(number, None))]
        self._tally.opened -= len(playing)
        for task in playing:
            task.cancel()
        await asyncio.gather(*playing, return_exceptions=True)
        tables = [self._tables[number] for number in numbers]
        try:
            if self._closer:
                await self._closer.close([table.room.code for table in tables])
            else:
                closing = (close_as_host(self._client, table.room) for table in tables)
                if any(await asyncio.gather(*closing, return_exceptions=True)):
                    raise CannotRun("some rooms could not be closed.")
            for number in numbers:
                del self._tables[number]
        finally:
            await asyncio.gather(*(table.disconnect() for table in tables))
