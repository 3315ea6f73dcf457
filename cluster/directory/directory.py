"""The directory actor: places rooms and strangers, finds owners for orphans, and keeps thinkers.

No move passes through it, and it holds nothing that it cannot rebuild from Ray and the store, so
any gateway simply makes another when it dies.
"""

import asyncio
import os
import time
from collections import Counter
from contextlib import suppress
from typing import Any

import ray

from cluster.directory.activation import Activation
from cluster.directory.admission import Admission
from cluster.directory.challenges import Challenges
from cluster.directory.delivery import Delivery
from cluster.directory.history import History
from cluster.directory.matchmaker import Matchmaker
from cluster.directory.moving import Moves
from cluster.directory.nodes import survey
from cluster.directory.placement import misplaced
from cluster.directory.recovery import Recovery
from cluster.directory.shares import Shares
from cluster.directory.supervisor import Supervisor
from cluster.directory.thinker_pool import ThinkerPool
from cluster.directory.upkeep import Upkeep
from cluster.logs import configure_logs
from cluster.protocol import timing
from cluster.protocol.calls import RoomSpec, Seeker
from cluster.protocol.config import (
    ClusterConfig,
    Condition,
    DirectoryStatus,
    GatewayStatus,
    NodeStatus,
    Sample,
    Unavailable,
)
from cluster.ray_internals.memory import own_memory, take_kills
from cluster.store.interface import Located, StoreDown
from cluster.tasks import Tasks, failing_loops
from engine.round import RoundLog


class Directory:
    def __init__(self, config: ClusterConfig) -> None:
        configure_logs(config.log_format)
        store = self._store = config.open_store()
        self._look_now = asyncio.Event()
        self._activation = Activation(store, config.name)
        self._reading_marks = asyncio.Lock()
        self._supervisor = Supervisor(store, config, self._look_now.set)
        pool = self._pool = self._supervisor.pool
        self._thinkers = ThinkerPool(pool)
        self._challenges = Challenges(store, self._thinkers)
        self._delivery = Delivery(store, self._supervisor)
        self._recovery = Recovery(store, pool, self._delivery, self._look_now.set)
        self._moves = Moves(pool, self._delivery)
        self._matchmaker = Matchmaker(store, pool, self.create)
        self._history = History()
        self._admission = Admission(store, pool, self._history)
        self._gateways: dict[GatewayStatus, float] = {}
        self._shares = Shares(store)
        self._looked = asyncio.Event()
        self._tasks = Tasks()
        self._running = False

    async def start(self, config: ClusterConfig) -> None:
        """Called by each gateway as it connects. The latest settings win."""
        if config.store != self._pool.config.store:
            raise ValueError("This Ray cluster already serves Copas with another store.")
        self._pool.config, self._activation.name = config, config.name
        if not self._running:
            self._running = True
            self._tasks.keep("directory's watch", self._look_for_ever)
            self._tasks.keep("watch for pauses", self._supervisor.notice_pauses_for_ever)
            self._tasks.keep("measuring of the load", self._admission.measure_for_ever)
            self._tasks.keep("moving of rooms", self._moves.spread_for_ever)
            self._tasks.keep("counting of shares", self._keep_shares_for_ever)
            Upkeep(self._store).start(self._tasks)
        await self._looked.wait()

    async def status(self) -> DirectoryStatus:
        pool = self._pool
        rooms: Counter[str] = Counter()
        for actor in pool.actors.values():
            rooms[actor.node_id] += actor.rooms
        return DirectoryStatus(
            pid=os.getpid(),
            node_id=ray.get_runtime_context().get_node_id(),
            active_cluster=self._activation.active_cluster,
            nodes=[
                NodeStatus(node.id, node.address, node.hostname, node.draining, rooms[node.id])
                for node in pool.nodes.values()
            ],
            actors=sum(actor.rooms > 0 for actor in pool.actors.values()),
            spares=len(pool.spares),
            max_rooms=self._admission.most_rooms(for_people=True),
            max_bot_only_rooms=self._admission.most_rooms(for_people=False),
            thinkers=[thinker.status for thinker in self._thinkers.ready],
            shared_rooms=sum(actor.rooms for actor in pool.layout.crowded),
            refusal=self._admission.refusal,
            memory_bytes=own_memory(),
            nodes_memory_bytes=sum(memory.used for memory in pool.pressure.memory.values()),
            rival=self._activation.rival,
        )

    async def condition(self, gateway: GatewayStatus, lateness: Counter[int]) -> Condition:
        """A gateway asks every second, and tells how many people's moves took how many ms."""
        now = self._activation.gateway_heard_at = self._gateways[gateway] = time.monotonic()
        lately = now - timing.GATEWAY_GONE
        self._gateways = {each: at for each, at in self._gateways.items() if at > lately}
        self._admission.note_moves(lateness)
        fault = self._supervisor.store_fault
        return Condition(
            await self.status(),
            str(fault or ""),
            self._supervisor.unleased,
            failing_loops(),
            list(self._gateways),
        )

    async def history(self) -> list[Sample]:
        return list(self._history.samples)

    async def want_thinkers(self) -> list[Any]:
        """Those that are ready, which a room actor then calls by itself."""
        return self._thinkers.want()

    async def challenge(self, day: str, holder: str) -> list[RoundLog] | None:
        return self._challenges.rounds(day, holder)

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
        if created and (day := specs[0].options.challenge):
            self._challenges.rounds(day, specs[0].options.holder)  # In time for the first result.
        if not created and (fault := self._supervisor.store_fault):
            raise Unavailable(fault.for_visitors)
        return created

    async def find_place(self, seeker: Seeker, seconds: float) -> str:
        return await self._matchmaker.find(seeker, seconds)

    async def hurry(self, orphans: list[Located]) -> None:
        """People are waiting for these rooms."""
        if self._activation.active:
            self._recovery.begin(orphans, urgent=True)

    async def heed_marks(self) -> None:
        """Acts on the store's marks now, and not at the next look."""
        pool, activation = self._pool, self._activation
        async with self._reading_marks:  # Or an older reading could replace a newer one.
            draining = await asyncio.to_thread(activation.read)
            pool.nodes = await asyncio.to_thread(survey, pool.config.room_resource, draining)
        pool.refill()
        self._thinkers.refill()
        in_use = [] if activation.active else [a for a in pool.actors.values() if a.rooms]
        for actor in in_use + misplaced(pool.layout):
            self._moves.dismiss(actor, move_its_rooms=activation.active)
        if gone := draining - pool.nodes.keys():
            await asyncio.to_thread(activation.forget_nodes, gone)

    async def _look_for_ever(self) -> None:
        """The one loop that compares what is with what should be, and mends the difference."""
        while True:
            self._look_now.clear()
            next_look = asyncio.get_running_loop().time() + timing.LOOK
            try:
                await self._supervisor.look()
                with suppress(StoreDown):  # The supervisor has found that too.
                    await self.heed_marks()
                    if self._activation.active:
                        await self._recovery.look_for_orphans()
                    if kills := take_kills():
                        await asyncio.to_thread(self._store.add, kills)
            finally:
                self._looked.set()
            with suppress(TimeoutError):
                async with asyncio.timeout_at(next_look):
                    await self._look_now.wait()

    async def _keep_shares_for_ever(self) -> None:
        await self._looked.wait()
        await self._shares.keep_for_ever(lambda: self._activation.active)

    async def _check_available(self) -> None:
        if not self._activation.active:
            raise Unavailable("Another cluster is the active one.")
        if self._supervisor.store_fault and (fault := await self._supervisor.probe()):
            raise Unavailable(fault.for_visitors)
        if not self._pool.nodes:
            raise Unavailable("No node can hold rooms.")
