"""Tries the store every second, and ends the room actors that are frozen or cut off from it.

A lapsed lease alone proves nothing, because every lease lapses while the store is down. So the
directory makes a write of its own, and asks each actor that has no lease how it is.
"""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass

import ray

from cluster.directory.actor_pool import Pool
from cluster.directory.placement import ActorInfo
from cluster.protocol import calls
from cluster.protocol.wire import Health
from cluster.store.interface import Store, StoreDown
from cluster.tasks import Tasks

log = logging.getLogger(__name__)

_PROBE_MARK = "probe"
_LOOK_SECONDS = 0.5
_LOOKS_A_PROBE = 2
_LOOKS_A_SEARCH = 20
_OWN_PAUSE_SECONDS = 4.0
# Longer than any verdict waits. With no limit, a host that lost its power would keep a socket here.
_ASK_SECONDS = 15


def verdict(unleased: float, silent: float, store_works: float) -> str | None:
    """Why to end an actor with no lease. Each argument is the seconds for which that has held."""
    if silent >= 10:  # Whatever the store does: a frozen actor may be holding SQLite's lock.
        return "frozen"
    if silent >= 1 and store_works >= 3:
        return "frozen"
    if min(unleased, store_works) >= 4:
        return "cut off from the store"
    return None


@dataclass(slots=True)
class _Suspect:
    unleased_since: float
    asked_at: float | None = None
    """None once it has answered."""
    health: Health | None = None


class Watch:
    def __init__(self, store: Store, pool: Pool) -> None:
        self.store_fault: StoreDown | None = None
        """Why the latest write failed."""
        self._store = store
        self._pool = pool
        self._works_since = time.monotonic()
        self._suspects: dict[ActorInfo, _Suspect] = {}
        self._strays: set[str] = set()
        self._tasks = Tasks()

    @property
    def unleased(self) -> list[Health]:
        return [suspect.health for suspect in self._suspects.values() if suspect.health]

    async def probe(self) -> StoreDown | None:
        try:
            await asyncio.to_thread(self._store.mark, _PROBE_MARK, str(time.time()))
        except StoreDown as error:
            self.store_fault = error
        else:
            if self.store_fault:
                self._works_since = time.monotonic()
            self.store_fault = None
        return self.store_fault

    async def look_for_ever(self) -> None:
        looks = 0
        while True:
            began, looks = time.monotonic(), looks + 1
            await asyncio.sleep(_LOOK_SECONDS)
            if looks % _LOOKS_A_PROBE == 0:
                await self.probe()
            leased = await self._leased()
            if time.monotonic() - began > _OWN_PAUSE_SECONDS:
                # We were held up ourselves, perhaps with the whole machine.
                self._suspects.clear()
                self._works_since = time.monotonic()
            self._judge([m for m in self._pool.actors.values() if m.name not in leased])
            if looks % _LOOKS_A_SEARCH == 0 and not self.store_fault:
                await self._end_strays(leased)

    async def _leased(self) -> set[str]:
        try:
            owners = [] if self.store_fault else await asyncio.to_thread(self._store.owners)
        except StoreDown as error:
            owners, self.store_fault = [], error
        return {owner.name for owner in owners}

    def _judge(self, unleased: list[ActorInfo]) -> None:
        now = time.monotonic()
        works = 0 if self.store_fault else now - self._works_since
        self._suspects = {m: self._suspects.get(m) or _Suspect(now) for m in unleased}
        for actor, suspect in self._suspects.items():
            silent = now - (suspect.asked_at or now)
            if why := verdict(now - suspect.unleased_since, silent, works):
                log.warning("Room actor %s is %s, and will be replaced", actor.name, why)
                self._pool.replace(actor)
            elif suspect.asked_at is None:
                suspect.asked_at = now
                self._tasks.spawn(self._ask(actor, suspect))

    async def _ask(self, actor: ActorInfo, suspect: _Suspect) -> None:
        with suppress(calls.NoAnswer, TimeoutError):
            suspect.health = await calls.ask(actor.address, calls.GetHealth(), _ASK_SECONDS)
            suspect.asked_at = None

    async def _end_strays(self, leased: set[str]) -> None:
        """Actors that froze or lost the store before this directory could learn of them."""
        published = await calls.published()  # First, so that each of these was named by then.
        named = await asyncio.to_thread(ray.util.list_named_actors)
        ours = {str(name) for name in named if str(name).startswith(self._pool.prefix)}
        strays = {name for name in ours - leased if not self._pool.knows(name)}
        for name in strays & self._strays:
            log.warning("Room actor %s has had no lease for long, and is ended", name)
            with suppress(ValueError):  # It has just gone.
                await asyncio.to_thread(ray.kill, await asyncio.to_thread(ray.get_actor, name))
            await calls.withdraw(name)
        self._strays = strays
        for name in published - ours:  # It died while there was no directory.
            await calls.withdraw(name)
