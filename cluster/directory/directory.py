"""The directory actor: places rooms and strangers, finds owners for orphans, and keeps thinkers.

No move passes through it, and it holds nothing that it cannot rebuild from Ray and the store, so
any gateway simply makes another when it dies.
"""

import asyncio
import logging
import os
import time
from collections import Counter
from contextlib import suppress
from itertools import count
from typing import Any

import ray

from cluster.directory.actor_pool import Pool
from cluster.directory.admission import Admission
from cluster.directory.delivery import Delivery
from cluster.directory.matchmaker import Matchmaker
from cluster.directory.moving import move_rooms_for_ever
from cluster.directory.nodes import survey
from cluster.directory.placement import ActorInfo
from cluster.directory.shares import Shares
from cluster.directory.thinker_pool import ThinkerPool
from cluster.directory.upkeep import Upkeep
from cluster.directory.watch import Watch
from cluster.logs import configure_logs
from cluster.protocol import calls
from cluster.protocol.config import (
    CLUSTER_LEASE_SECONDS,
    DRAIN_MARK,
    ClusterConfig,
    Condition,
    DirectoryStatus,
    NodeStatus,
    Unavailable,
)
from cluster.protocol.wire import RoomSpec, Seeker, read_report
from cluster.ray_internals.memory import own_memory, take_kills
from cluster.store import summaries
from cluster.store.identity import marks_in_use
from cluster.store.interface import ACTIVE_MARK, Located, Owner, StoreDown
from cluster.tasks import Tasks, failing_loops
from engine.saving.snapshot import FORMAT

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 1.0
_FORGET_SHARES_SECONDS = 300
_GATEWAY_SECONDS = 3.0
_UNATTENDED_CALLS = 4


def _had_people(room: Located) -> bool:
    summary = summaries.read(room.summary)
    return summary is None or summary["people"] > 0


class Directory:
    def __init__(self, config: ClusterConfig) -> None:
        configure_logs(config.log_format)
        self._active_cluster = config.name
        self._session = ray.get_runtime_context().get_session_name()
        self._rival = False
        self._gateway_heard_at = time.monotonic()
        self._leaving: set[str] = set()
        self._store = config.open_store()
        self._pool = Pool(config, self._bury)
        self._thinkers = ThinkerPool(self._pool)
        self._watch = Watch(self._store, self._pool)
        self._delivery = Delivery(self._store, self._pool, self._watch)
        self._matchmaker = Matchmaker(self._store, self._pool, self.create)
        self._admission = Admission(self._store, self._pool)
        self._shares = Shares(self._store)
        self._reviving: set[str] = set()
        self._sweep_now = asyncio.Event()
        self._started = asyncio.Event()
        self._tasks = Tasks()
        self._sweeping = False

    async def start(self, config: ClusterConfig) -> None:
        """Called by each gateway as it connects. The latest settings win."""
        if config.store != self._pool.config.store:
            raise ValueError("This Ray cluster already serves Copas with another store.")
        self._pool.config = config
        if not self._sweeping:
            self._sweeping = True
            self._tasks.keep("directory's sweep", self._sweep_for_ever)
            self._tasks.keep("directory's watch", self._watch.look_for_ever)
            self._tasks.keep("measuring of the load", self._admission.measure_for_ever)
            self._tasks.keep("moving of rooms", lambda: move_rooms_for_ever(self._pool))
            self._tasks.keep("counting of shares", self._keep_shares_for_ever)
            Upkeep(self._store).start(self._tasks)
        await self._started.wait()

    async def status(self) -> DirectoryStatus:
        pool = self._pool
        rooms: Counter[str] = Counter()
        for actor in pool.actors.values():
            rooms[actor.node_id] += actor.rooms
        return DirectoryStatus(
            pid=os.getpid(),
            node_id=ray.get_runtime_context().get_node_id(),
            active_cluster=self._active_cluster,
            nodes=[
                NodeStatus(node.id, node.address, node.hostname, node.draining, rooms[node.id])
                for node in pool.nodes.values()
            ],
            actors=sum(actor.used for actor in pool.actors.values()),
            spares=len(pool.spares),
            max_rooms=self._admission.most_rooms(for_people=True),
            max_bot_only_rooms=self._admission.most_rooms(for_people=False),
            thinkers=[thinker.status for thinker in self._thinkers.ready],
            shared_rooms=sum(actor.rooms for actor in pool.layout.crowded),
            refusal=self._admission.refusal,
            memory_bytes=own_memory(),
            nodes_memory_bytes=sum(memory.used for memory in pool.pressure.memory.values()),
            rival=self._rival,
        )

    async def condition(self, lateness: dict[int, int]) -> Condition:
        """A gateway asks every second, and tells how many people's moves took how many ms."""
        self._gateway_heard_at = time.monotonic()
        self._pool.pressure.note_moves(lateness)
        fault = self._watch.store_fault
        return Condition(
            await self.status(), str(fault or ""), self._watch.unleased, failing_loops()
        )

    async def want_thinkers(self) -> list[Any]:
        """Those that are ready, which a room actor then calls by itself."""
        return self._thinkers.want()

    async def create(self, specs: list[RoomSpec], seconds: float) -> list[str]:
        """The codes that became rooms. The others were taken, or found no actor in time."""
        for_people = not any(spec.options.bot_only for spec in specs)
        codes = Counter(spec.code for spec in specs)
        await self._check_available()
        async with (
            # Only an operator creates several at once.
            self._shares.space_for(specs[0], self._pool.config),
            self._admission.space_for(codes, for_people=for_people),
        ):
            created = await self._delivery.create(specs, for_people, seconds)
        if not created and (fault := self._watch.store_fault):
            raise Unavailable(fault.for_visitors)
        return created

    async def find_place(self, seeker: Seeker, seconds: float) -> str:
        return await self._matchmaker.find(seeker, seconds)

    async def hurry(self, orphans: list[Located]) -> None:
        """People are waiting for these rooms."""
        self._tasks.spawn(self._revive(orphans, urgent=True))

    async def heed_marks(self) -> None:
        """Acts on the store's marks now, and not at the next sweep."""
        pool = self._pool
        await self._renew_lease()
        marks = await asyncio.to_thread(marks_in_use, self._store, time.time())
        if ACTIVE_MARK not in marks:
            await asyncio.to_thread(
                self._store.mark, ACTIVE_MARK, pool.config.name, overwrite=False
            )
            marks = await asyncio.to_thread(self._store.marks)
        self._active_cluster = marks[ACTIVE_MARK]
        draining = {
            name.removeprefix(DRAIN_MARK)
            for name, cluster in marks.items()
            if name.startswith(DRAIN_MARK) and cluster == pool.config.name
        }
        pool.nodes = await asyncio.to_thread(survey, pool.config.room_resource, draining)
        pool.refill()
        self._thinkers.refill()
        for gone in () if self._rival else draining - pool.nodes.keys():  # A rival's are not gone.
            await asyncio.to_thread(self._store.mark, DRAIN_MARK + gone, None)
        leaving = pool.misplaced()
        if not self._active:
            leaving += [actor for actor in pool.actors.values() if actor.used]
        for actor in leaving:
            if actor.name not in self._leaving:
                self._leaving.add(actor.name)
                self._tasks.spawn(self._send_off(actor))

    @property
    def _active(self) -> bool:
        return self._active_cluster == self._pool.config.name and not self._rival

    async def _renew_lease(self) -> None:
        """A cluster with no gateway serves nobody, so it lets another have its name."""
        served = time.monotonic() - self._gateway_heard_at < _GATEWAY_SECONDS
        lease = (self._pool.config.name, self._session, CLUSTER_LEASE_SECONDS * served)
        with suppress(StoreDown):  # A store that is full can still be read.
            holder = await asyncio.to_thread(self._store.lease_cluster, *lease)
            self._rival = holder != self._session

    async def _send_off(self, actor: ActorInfo) -> None:
        try:
            with suppress(calls.NoAnswer, TimeoutError):
                await calls.ask(actor.address, calls.HandOver())
                self._pool.discard(actor.name)
                self._sweep_now.set()
        finally:
            self._leaving.remove(actor.name)

    async def _check_available(self) -> None:
        if not self._active:
            raise Unavailable("Another cluster is the active one.")
        if self._watch.store_fault and (fault := await self._watch.probe()):
            raise Unavailable(fault.for_visitors)
        if not self._pool.nodes:
            raise Unavailable("No node can hold rooms.")

    async def _revive(self, orphans: list[Located], *, urgent: bool) -> None:
        """An owner that is still in the pool may yet renew its lease. If not, `Watch` ends it."""
        actors = self._pool.actors
        codes = {room.code for room in orphans if room.owner not in actors} - self._reviving
        if not (codes and self._active):
            return
        self._reviving |= codes
        try:
            # What was read may be old, and a failed claim would waste a spare.
            found = await asyncio.to_thread(self._store.locate, list(codes))
            epochs = {
                room.code: room.epoch
                for room in found.values()
                if isinstance(room, Located) and not room.leased and room.owner not in actors
            }
            if await self._delivery.adopt(epochs, urgent, 30):
                self._sweep_now.set()
        except StoreDown:
            pass  # They are still orphans at the next sweep.
        finally:
            self._reviving -= codes

    async def _bury(self, name: str) -> None:
        with suppress(StoreDown):  # Then its lease lapses by itself.
            await asyncio.to_thread(self._store.retire, name)
        self._sweep_now.set()
        await calls.withdraw(name)

    async def _sweep_for_ever(self) -> None:
        while True:
            self._sweep_now.clear()
            try:
                with suppress(StoreDown):  # `Watch` says so, and the next sweep is a second away.
                    await self._sweep()
            finally:
                self._started.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._sweep_now.wait(), _SWEEP_SECONDS)

    async def _keep_shares_for_ever(self) -> None:
        """While this cluster stands by, it is another that opens the rooms."""
        await self._started.wait()
        counted = False
        for seconds in count(1):
            with suppress(StoreDown):
                if (active := self._active) and not counted:
                    await self._shares.recount()
                counted = active
                if seconds % _FORGET_SHARES_SECONDS == 0:
                    await self._shares.forget_the_idle()
            await asyncio.sleep(1)

    async def _sweep(self) -> None:
        await self._count_actors()
        await self.heed_marks()
        size = self._delivery.rooms_a_call
        if self._active and not self._reviving:
            orphans = await asyncio.to_thread(self._store.orphans, size * _UNATTENDED_CALLS, FORMAT)
            # A gateway's `hurry` is ignored for a room that the sweep has already taken up.
            attended = [room for room in orphans if _had_people(room)]
            if orphans:
                self._tasks.spawn(self._revive(attended or orphans, urgent=bool(attended)))
        if kills := take_kills():
            await asyncio.to_thread(self._store.add, kills)

    async def _count_actors(self) -> None:
        pool, asked_at = self._pool, asyncio.get_running_loop().time()
        owners = {owner.name: owner for owner in await asyncio.to_thread(self._store.owners)}
        for name, owner in owners.items():
            if name.startswith(pool.prefix) and not pool.knows(name):
                await self._meet(owner)
        for actor in pool.actors.values():
            if actor.name in owners and not actor.placing and actor.placed_at < asked_at:
                actor.rooms = owners[actor.name].rooms

    async def _meet(self, owner: Owner) -> None:
        """An actor that an earlier directory started."""
        try:
            handle = await asyncio.to_thread(ray.get_actor, owner.name)
            address = await calls.find(owner.name)
        except (ValueError, calls.NoAnswer):
            await self._bury(owner.name)
            return
        node_id = read_report(owner.report).node_id
        if node_id and not self._pool.knows(owner.name):
            used = owner.rooms > 0
            self._pool.add(
                ActorInfo(owner.name, handle, node_id, owner.rooms, used, address=address)
            )
