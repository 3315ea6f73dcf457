"""Bots mode: the server plays every seat, and its own counters say how late it was."""

import asyncio
import math
import random
import time
from collections import Counter
from contextlib import suppress
from typing import Any

import httpx

from copas.client import ApiError, Client
from copas.loadtest.closing import Closer, close_rooms, list_rooms
from copas.loadtest.plan import STALLED_SECONDS, CannotRun, Plan, Tally, microseconds
from copas.loadtest.preflight import rooms_may_share
from copas.loadtest.table import first_due

_MOST_CALLS = 250
_MOST_A_CALL = 1000
_CALLS_AT_ONCE = 4
_ROOMS_CHECKED = 50
_LOOK_SECONDS = 0.5
_COUNTER_DELAY_SECONDS = 3
"""Each actor reports its moves' lateness with its lease, which it renews more often than this."""
# The rooms of a generator that was killed end by themselves, this long after they should have.
_SPARE_LIFE_SECONDS = 3600
LONGEST_LIFE_SECONDS = 86_400
_LATE = "late_ms:"


def creation_times(calls: int, pace: float, ramp: float) -> list[float]:
    """Seconds from now. They span the ramp, and fall on evenly spaced points of the pace. So do the
    first N, roughly, since a ramp is measured too and a server may refuse the rest."""
    if not pace:
        return [ramp * call / calls for call in range(calls)]
    paces = max(1, round(ramp / pace))
    order = sorted(range(calls), key=lambda call: first_due(call, 1, 0))
    return sorted((call * paces // calls + n / calls) * pace for n, call in enumerate(order))


class BotRooms:
    def __init__(self, client: Client, plan: Plan, status: dict[str, Any]) -> None:
        self.codes: list[str] = []
        self._client = client
        self._plan = plan
        self._packed = rooms_may_share(status)
        self._counters = Counter[str](status["load_tests"].get(plan.name, {}))
        self._closer = Closer(client, plan.name)
        self._tally = Tally()
        self._creating: set[asyncio.Task[None]] = set()
        self._begun = 0.0

    async def resize(self, rooms: int, seconds: float | None = None) -> int:
        rooms = len(self._plan.numbers(rooms))
        ramp = self._plan.ramp if seconds is None else seconds
        if rooms < len(self.codes):
            random.shuffle(self.codes)  # Those that stay must still cover the whole pace.
            try:
                await self._closer.close(self.codes[rooms:])
            except (ApiError, httpx.TransportError, CannotRun) as error:
                self._tally.fail(error)  # They are tried again at the end.
            self._tally.opened -= len(self.codes) - rooms
            del self.codes[rooms:]
        missing = rooms - len(self.codes)
        # The rooms of one call move in step for ever after, so there are many small calls.
        size = min(_MOST_A_CALL, math.ceil(missing / _MOST_CALLS)) if self._packed else 1
        calls = math.ceil(missing / size) if missing else 0
        start = time.monotonic()
        for call, offset in enumerate(creation_times(calls, self._plan.pace, ramp)):
            await asyncio.sleep(start + offset - time.monotonic())
            while len(self._creating) >= _CALLS_AT_ONCE:
                await asyncio.wait(self._creating, return_when=asyncio.FIRST_COMPLETED)
            task = asyncio.create_task(self._create(min(size, missing - call * size)))
            self._creating.add(task)
            task.add_done_callback(self._creating.discard)
        await self._wait_for_creation()
        return len(self.codes)

    async def begin(self, seconds: float | None = None) -> None:
        self._begun = time.monotonic()

    async def take(self) -> Tally:
        tally, self._tally = self._tally, Tally()
        try:
            status = await self._client.request("GET", "/api/operator/status")
        except (ApiError, httpx.TransportError) as error:
            tally.fail(error)
            return tally
        counters = Counter[str](status["load_tests"].get(self._plan.name, {}))
        news, self._counters = counters - self._counters, counters
        tally.moves, tally.rounds = news["moves"], news["rounds"]
        for name, count in news.items():
            if name.startswith(_LATE):
                tally.latency[int(name.removeprefix(_LATE)) * 1000] += count
        if news["faults"]:
            tally.errors["room_fault"] += news["faults"]
        return tally

    async def finish(self) -> Tally:
        tally = Tally()
        # Between rounds a healthy room is still for a pace, and a short window is not worth that.
        if time.monotonic() - self._begun > 2 * self._plan.pace:
            await self._wait_for_a_move_each(tally)
        await asyncio.sleep(_COUNTER_DELAY_SECONDS)
        later = await self.take()
        tally.add(Tally(latency=later.latency, errors=later.errors))
        return tally

    async def _wait_for_a_move_each(self, tally: Tally) -> None:
        """A move that was due in the window shows its lateness only once it has been made.

        Each room must change twice, since one that was held up saves that fact before it moves.
        """
        ended, patience = time.monotonic(), 3 * self._plan.pace + STALLED_SECONDS
        still = set(sorted(self.codes)[:_ROOMS_CHECKED])  # Codes are random.
        tally.checked, first = len(still), dict[str, int]()
        while still and time.monotonic() < ended + patience:
            seqs = await self._seqs(max(still))
            still -= {code for code, seq in seqs.items() if seq > first.setdefault(code, seq) + 1}
            await asyncio.sleep(_LOOK_SECONDS if still else 0)
        tally.stalled = len(still)
        tally.latency.update([microseconds(STALLED_SECONDS)] * len(still))

    async def close(self) -> None:
        await self._wait_for_creation()
        await close_rooms(self._client, self.codes)
        await self._closer.close_all()
        self.codes = []

    async def _create(self, count: int) -> None:
        plan = self._plan
        steps = 2 * plan.rooms.bit_length() if plan.search_from else 1
        life = steps * plan.duration + _SPARE_LIFE_SECONDS
        request = {
            "name": plan.name,
            "count": count,
            "bot_only": True,
            "lifetime_seconds": min(life, LONGEST_LIFE_SECONDS),
            "bot_seconds": plan.pace,
            "collect_seconds": 0,
        }
        asked = time.monotonic()
        try:
            rooms = (await self._client.request("POST", "/api/operator/rooms", request))["rooms"]
        except (ApiError, httpx.TransportError) as error:
            self._tally.fail(error, count)
            self._closer.note_failed_creation(error)
            return
        if len(rooms) < count:
            self._closer.note_failed_creation()
        self.codes += [room["code"] for room in rooms]
        self._tally.opened += len(rooms)
        self._tally.creation[microseconds(time.monotonic() - asked)] += len(rooms)

    async def _wait_for_creation(self) -> None:
        if self._creating:  # Unlike `gather`, this leaves the calls running when it is cancelled.
            await asyncio.wait(self._creating)

    async def _seqs(self, last_code: str) -> dict[str, int]:
        with suppress(ApiError, httpx.TransportError):
            return {room["code"]: room["seq"] for room in await list_rooms(self._client, last_code)}
        return {}
