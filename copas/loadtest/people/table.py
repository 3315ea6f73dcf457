"""One room's worth of people: a party after another, and the passers-by that go with them."""

import asyncio
import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

from copas.client import Client, NewRoom
from copas.loadtest.closing import close_as_host, uninterrupted
from copas.loadtest.people.party import Party
from copas.loadtest.people.passers_by import Stranger, watch_the_lobby
from copas.loadtest.people.person import exponential
from copas.loadtest.people.stopwatch import Stopwatch
from copas.loadtest.plan import STALLED_SECONDS, Plan, Tally

_AGAIN_SECONDS = 5


class PeopleTable:
    """`Tables` runs it as it runs a `Table`."""

    failed = False
    due = math.inf
    """People have no schedule to fall behind."""

    def __init__(self, client: Client, plan: Plan, number: int, tally: Callable[[], Tally]) -> None:
        self._client = client
        self._habits = habits = plan.scenario.people
        self._stopwatch = Stopwatch(tally)
        seeds = (f"{habits.seed}/{number}/{sitting}" for sitting in itertools.count())
        self._parties = (Party(client, plan, self._stopwatch, seed) for seed in seeds)
        self.party = next(self._parties)
        self._strangers: set[Stranger] = set()
        # Rounded so that any run of numbers has its true share.
        each = habits.lobby_watchers
        self._watchers = int(each * (number + 1)) - int(each * number)

    @property
    def room(self) -> NewRoom:
        return self.party.room

    @property
    def people(self) -> int:
        return len(self.party.people) + sum(bool(each.player) for each in self._strangers)

    async def sit_down(self) -> None:
        await self.party.sit_down()

    async def play(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._seat_parties())
            for _ in range(self._watchers):
                group.create_task(self._watch())
            while self._habits.quick_joins_an_hour:
                await asyncio.sleep(exponential(3600 / self._habits.quick_joins_an_hour))
                group.create_task(self._quick_join())

    def account(self, tally: Tally, now: float) -> None:
        unanswered = self._stopwatch.account(tally, now)
        tally.checked += 1
        tally.stalled += unanswered or self.party.waited_for_the_server(now) > STALLED_SECONDS

    async def disconnect(self) -> None:
        await self.party.disconnect()

    async def _seat_parties(self) -> NoReturn:
        while True:
            with self._counting_errors(broken_table=True):
                await self.party.play()
            with self._counting_errors():
                try:
                    await close_as_host(self._client, self.room)
                finally:
                    await self.disconnect()
            await self._seat_the_next()

    async def _seat_the_next(self) -> None:
        async def create() -> None:
            party = next(self._parties)
            await party.create_room()
            self.party = party

        while True:
            with self._counting_errors():
                await uninterrupted(create())
                with self._counting_errors():
                    return await self.sit_down()
                await self.disconnect()
                await close_as_host(self._client, self.room)
            await asyncio.sleep(exponential(_AGAIN_SECONDS))

    async def _quick_join(self) -> None:
        self._strangers.add(stranger := Stranger(self._client, self._habits, self._stopwatch))
        with self._counting_errors():
            await stranger.visit()
        self._strangers.remove(stranger)

    async def _watch(self) -> NoReturn:
        while True:
            with self._counting_errors():
                await watch_the_lobby(self._client, self._stopwatch)
            await asyncio.sleep(1)

    @contextmanager
    def _counting_errors(self, *, broken_table: bool = False) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            task = asyncio.current_task()
            if task and task.cancelling():  # The cleaning up failed, and hid the cancellation.
                raise asyncio.CancelledError from error
            self._stopwatch.tally().fail(error)
            self._stopwatch.tally().stalled += broken_table
