"""Whether there is space for new rooms: by `max-rooms` if it is set, and else by measurement.

Only new rooms come this way. A room that is recovered, and a person who reconnects, never do.
"""

import asyncio
import math
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from cluster.directory.actor_pool import Pool
from cluster.directory.history import History
from cluster.directory.placement import ActorInfo
from cluster.protocol import calls
from cluster.protocol.channel import NoAnswer
from cluster.protocol.config import ClusterFull
from cluster.protocol.reports import read_report
from cluster.store.interface import Store, StoreDown, count_with, histogram

_SHARE_KEPT_FOR_PEOPLE = 0.1
_READING_SECONDS = 1.0


class Admission:
    def __init__(self, store: Store, pool: Pool, history: History) -> None:
        self._history = history
        self._store = store
        self._pool = pool
        self._counting = asyncio.Lock()
        self._creating: Counter[str] = Counter()
        self._timed_before: Counter[int] | None = None

    def most_rooms(self, *, for_people: bool) -> int:
        most = self._pool.config.max_rooms or self._pool.capacity
        return most if for_people else most - math.ceil(most * _SHARE_KEPT_FOR_PEOPLE)

    @property
    def refusal(self) -> str:
        """What has been measured that keeps new rooms out now, if anything."""
        pool = self._pool
        nodes = [node.id for node in pool.nodes.values() if not node.draining]
        return "" if pool.config.max_rooms else pool.pressure.refusal(nodes)

    @asynccontextmanager
    async def space_for(self, codes: Counter[str], *, for_people: bool) -> AsyncIterator[None]:
        """Holds it while the rooms are created. Raises `ClusterFull`."""
        if cause := self.refusal:
            raise ClusterFull(cause)
        self._pool.pressure.note_new_rooms(len(codes))
        most = self.most_rooms(for_people=for_people)
        async with self._counting:
            creating = list(self._creating)
            held = len(creating) + await asyncio.to_thread(self._store.count)
            if held + len(codes) > most and creating:  # Some may have been counted twice.
                held = await asyncio.to_thread(count_with, self._store, creating)
            if held + len(codes) > most:
                raise ClusterFull(f"The server has space for {max(0, most - held)} more rooms.")
            self._creating += codes
        try:
            yield
        finally:
            self._creating -= codes

    def note_moves(self, lateness: Counter[int]) -> None:
        self._pool.pressure.note_moves(lateness)
        self._history.note_moves(lateness)

    async def measure_for_ever(self) -> None:
        while True:
            await asyncio.gather(self._read_lateness(), asyncio.sleep(_READING_SECONDS))
            # Any actor can tell of its node's memory.
            witnesses = {actor.node_id: actor for actor in self._pool.actors.values()}
            await asyncio.gather(*map(self._read_memory, witnesses.values()))
            for gone in self._pool.pressure.memory.keys() - witnesses.keys():
                del self._pool.pressure.memory[gone]

    async def _read_lateness(self) -> None:
        """Of the moves that actors make by their timers. Gateways bring those of people."""
        pool = self._pool
        rooms = sum(actor.rooms for actor in pool.actors.values())
        with suppress(StoreDown):
            counters = await asyncio.to_thread(self._store.counters)
            timed = histogram(counters, "late_ms")
            if self._timed_before is not None:
                self.note_moves(timed - self._timed_before)
            self._timed_before = timed
            if self._history.is_due(now := time.time()):
                people = sum(read_report(actor.report).people for actor in pool.actors.values())
                self._history.take_sample(now, people, rooms, counters.get("moves", 0))
        pool.pressure.take_reading(rooms, pool.cores)

    async def _read_memory(self, actor: ActorInfo) -> None:
        with suppress(NoAnswer, TimeoutError):
            health = await calls.ask(actor.address, calls.GetHealth(), _READING_SECONDS / 2)
            self._pool.pressure.memory[actor.node_id] = health.node_memory
