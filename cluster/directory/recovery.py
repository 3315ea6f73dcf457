"""Finds actors for orphans: at once for those that people wait for, the rest a few at a time."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from cluster.directory.actor_pool import Pool
from cluster.directory.delivery import Delivery
from cluster.protocol.calls import Adoption
from cluster.store import summaries
from cluster.store.interface import Located, Store, StoreDown
from cluster.tasks import Tasks
from engine.saving.snapshot import FORMAT

_UNATTENDED_CALLS = 4
_ADOPT_SECONDS = 30


class Recovery:
    def __init__(
        self, store: Store, pool: Pool, delivery: Delivery, look_now: Callable[[], None]
    ) -> None:
        self._store = store
        self._pool = pool
        self._delivery = delivery
        self._look_now = look_now
        self._under_way: set[str] = set()
        self._tasks = Tasks()

    async def look_for_orphans(self) -> None:
        if self._under_way:
            return
        most = self._delivery.rooms_a_call * _UNATTENDED_CALLS
        if orphans := await asyncio.to_thread(self._store.orphans, most, FORMAT):
            # A gateway's `hurry` is ignored for a room that has already been taken up here.
            attended = [room for room in orphans if _had_people(room)]
            self.begin(attended or orphans, urgent=bool(attended))

    def begin(self, orphans: list[Located], *, urgent: bool) -> None:
        """An owner that is still in the pool may yet renew its lease, or be ended."""
        owners = self._pool.actors
        if codes := {room.code for room in orphans if room.owner not in owners} - self._under_way:
            self._under_way |= codes
            self._tasks.spawn(self._recover(codes, urgent))

    async def _recover(self, codes: set[str], urgent: bool) -> None:
        try:
            with suppress(StoreDown):  # They are still orphans at the next look.
                found = await asyncio.to_thread(self._store.locate, list(codes))
                orphans = [  # What was read before may be old.
                    Adoption(room.code, room.epoch)
                    for room in found.values()
                    if isinstance(room, Located)
                    and not (room.leased or room.owner in self._pool.actors)
                ]
                if await self._delivery.adopt(orphans, urgent, _ADOPT_SECONDS):
                    self._look_now()
        finally:
            self._under_way -= codes


def _had_people(room: Located) -> bool:
    summary = summaries.read(room.summary)
    return summary is None or summary["people"] > 0
