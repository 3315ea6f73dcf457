"""Knows which room actors are alive. Each `look` compares what Ray and the store say of them.

    Ray has it   it has a lease   so
    yes          yes              It is sound, and the store says how many rooms it holds.
    yes          no               It is asked how it is, and `verdict` may end it.
    no           yes              It is dead. Its lease is ended, which makes its rooms orphans.

A lapsed lease alone proves nothing, because every lease lapses while the store is down. So each
look begins with a write of the directory's own.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import ray
from ray.exceptions import ActorUnavailableError, RayError

from cluster.directory.actor_pool import Pool
from cluster.directory.placement import ActorInfo
from cluster.protocol import calls, timing
from cluster.protocol.addresses import address_in, name_prefix
from cluster.protocol.channel import NoAnswer
from cluster.protocol.config import ClusterConfig
from cluster.protocol.reports import Health, Report, read_report
from cluster.ray_internals.memory import note_death
from cluster.store.interface import Owner, Store, StoreDown
from cluster.tasks import Tasks

log = logging.getLogger(__name__)

_PROBE_MARK = "probe"


def verdict(unleased: float, silent: float, store_works: float) -> str | None:
    """Why to end an actor with no lease. Each argument is the seconds for which that has held."""
    if silent >= timing.FROZEN:  # Whatever the store does: it may be holding SQLite's lock.
        return "frozen"
    if silent >= timing.SILENT and store_works >= timing.STORE_TRUSTED:
        return "frozen"
    if min(unleased, store_works) >= timing.CUT_OFF:
        return "cut off from the store"
    return None


@dataclass(slots=True)
class _Suspect:
    unleased_since: float
    asked_at: float | None = None
    """None once it has answered."""
    health: Health | None = None


class Supervisor:
    def __init__(self, store: Store, config: ClusterConfig, look_now: Callable[[], None]) -> None:
        self.pool = Pool(config, self._add)
        self.store_fault: StoreDown | None = None
        """Why the latest write failed."""
        self._store = store
        self._look_now = look_now
        self._works_since = self._awake_at = time.monotonic()
        self._suspects: dict[ActorInfo, _Suspect] = {}
        self._ended: set[str] = set()
        """Those that Ray may go on naming for a while."""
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

    async def look(self) -> None:
        await self.probe()
        read_at, known = time.monotonic(), set(self.pool.actors)
        leases = await self._leases()  # First, so that Ray had named each of these by then.
        named = set(map(str, await asyncio.to_thread(ray.util.list_named_actors)))
        self._ended &= named
        alive = {name for name in named - self._ended if name.startswith(name_prefix())}
        for name in alive - known:
            await self._meet(name)
        for name in leases.keys() - alive:
            await self._retire(name)
        for name, actor in self.pool.actors.items():
            if lease := leases.get(name):
                note_lease(actor, lease, read_at)
        self._judge([each for name, each in self.pool.actors.items() if name not in leases])

    async def notice_pauses_for_ever(self) -> None:
        """Apart from the looks, which a locked store makes slow although the directory is well."""
        while True:
            self._notice_a_pause()
            await asyncio.sleep(timing.LOOK / 2)

    def _notice_a_pause(self) -> float:
        now = time.monotonic()
        if now - self._awake_at > timing.OWN_PAUSE:
            self._suspects, self._works_since = {}, now
        self._awake_at = now
        return now

    async def _leases(self) -> dict[str, Owner]:
        try:
            owners = [] if self.store_fault else await asyncio.to_thread(self._store.owners)
        except StoreDown as error:
            owners, self.store_fault = [], error
        return {owner.name: owner for owner in owners if owner.name.startswith(name_prefix())}

    async def _meet(self, name: str) -> None:
        """An actor that an earlier directory started."""
        if self.pool.knows(name):
            return
        with suppress(ValueError):  # It has just gone.
            actor = ActorInfo(name, await asyncio.to_thread(ray.get_actor, name), "", doubted=True)
            with suppress(StoreDown):
                _note_report(actor, read_report(await asyncio.to_thread(self._store.report, name)))
            self._add(actor)

    def _judge(self, unleased: list[ActorInfo]) -> None:
        now = self._notice_a_pause()
        works = 0 if self.store_fault else now - self._works_since
        self._suspects = {each: self._suspects.get(each) or _Suspect(now) for each in unleased}
        for actor, suspect in self._suspects.items():
            silent = now - (suspect.asked_at or now)
            if why := verdict(now - suspect.unleased_since, silent, works):
                log.warning("Room actor %s is %s, and will be replaced", actor.name, why)
                self.pool.shun(actor.node_id)
                self._remove(actor)
                self._tasks.spawn(asyncio.to_thread(ray.kill, actor.handle))
            elif suspect.asked_at is None and actor.address:
                suspect.asked_at = now
                self._tasks.spawn(self._ask(actor, suspect))

    async def _ask(self, actor: ActorInfo, suspect: _Suspect) -> None:
        # With no limit, a host that lost its power would keep a socket here.
        with suppress(NoAnswer, TimeoutError):
            suspect.health = await calls.ask(actor.address, calls.GetHealth(), 2 * timing.FROZEN)
            suspect.asked_at = None

    def _add(self, actor: ActorInfo) -> None:
        self.pool.actors[actor.name] = actor
        self._tasks.spawn(self._await_death(actor))

    def _remove(self, actor: ActorInfo) -> None:
        self._ended.add(actor.name)
        self.pool.actors.pop(actor.name, None)
        self.pool.refill()

    async def _await_death(self, actor: ActorInfo) -> None:
        """Ray fails this call at once, so that no table waits for the next look."""
        try:
            while True:
                with suppress(ActorUnavailableError):
                    await actor.handle.outlive.remote()
                await asyncio.sleep(0.02)
        except RayError as error:
            note_death("a room actor", error)
        self._remove(actor)
        await self._retire(actor.name)
        self._look_now()

    async def _retire(self, name: str) -> None:
        with suppress(StoreDown):  # Then a later look does it, or it lapses.
            await asyncio.to_thread(self._store.retire, name)


def note_lease(actor: ActorInfo, lease: Owner, read_at: float) -> None:
    if actor.address is None:
        _note_report(actor, read_report(lease.report))
    if actor.address and lease.report != actor.report:
        actor.doubted, actor.report = False, lease.report
    if not actor.incoming:  # Or some could be counted twice.
        actor.count(lease.rooms, read_at)


def _note_report(actor: ActorInfo, report: Report) -> None:
    actor.node_id, actor.address = report.node_id, address_in(report, actor.name)
