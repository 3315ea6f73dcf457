"""The directory's room actors: starts spares, and reserves space for rooms."""

import asyncio
import logging
import secrets
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from cluster.actor.process import RoomActorProcess
from cluster.directory.placement import (
    ActorInfo,
    Layout,
    Node,
    actor_for_room,
    actor_to_share,
    node_for_spare,
    to_shun,
)
from cluster.directory.pressure import Pressure
from cluster.protocol.addresses import address_in, name_prefix
from cluster.protocol.config import ClusterConfig
from cluster.ray_internals.memory import note_death
from cluster.tasks import Tasks

log = logging.getLogger(__name__)

_START_SECONDS = 60
_SHUN_SECONDS = 60

_RemoteRoomActor = ray.remote(RoomActorProcess)


class Pool:
    def __init__(self, config: ClusterConfig, on_start: Callable[[ActorInfo], None]) -> None:
        self.config = config
        self.actors: dict[str, ActorInfo] = {}
        self.nodes: dict[str, Node] = {}
        self.pressure = Pressure()
        self._on_start = on_start
        self._starting: dict[str, str] = {}
        self._shunned_until: dict[str, float] = {}
        self._waiting: Counter[bool] = Counter()
        self._changed = asyncio.Event()
        self._tasks = Tasks()

    @property
    def layout(self) -> Layout:
        shunned = to_shun(self._shunned_until, self.nodes.values(), time.monotonic())
        actors, starting = self.actors.values(), self._starting.values()
        shunned |= self.pressure.out_of_memory
        strained = self.pressure.strained(self.nodes)
        return Layout(self.config, self.nodes, actors, starting, shunned, strained)

    @property
    def spares(self) -> list[ActorInfo]:
        return self.layout.spares

    @property
    def cores(self) -> int:
        return self.layout.cores

    @property
    def capacity(self) -> int:
        return self.layout.capacity

    async def reserve(self, rooms: int, *, urgent: bool) -> tuple[ActorInfo, int]:
        """Waits for an actor with space, and says how many of the rooms are now `incoming`."""
        self._waiting[urgent] += rooms
        try:
            while (actor := self._choose(urgent)) is None:
                self._start_spares()
                await self._changed.wait()
        finally:
            self._waiting[urgent] -= rooms
        space = self.config.rooms_per_actor - actor.rooms
        taken = min(rooms, space if space > 0 else self.layout.overflow_left)
        actor.incoming += taken
        return actor, taken

    async def changed(self) -> None:
        """Returns at the next change of the layout, or at the directory's next look."""
        await self._changed.wait()

    def refill(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
        self._start_spares()

    def knows(self, name: str) -> bool:
        return name in self.actors or name in self._starting

    def doubt(self, actor: ActorInfo) -> None:
        """It also goes to the back of the line, in case it renews but cannot be reached."""
        actor.doubted = True
        if self.actors.pop(actor.name, None):
            self.actors[actor.name] = actor
        self.refill()

    def shun(self, node_id: str) -> None:
        """It may be at fault, so for a while new actors start elsewhere."""
        still = {node: until for node, until in self._shunned_until.items() if node in self.nodes}
        self._shunned_until = still | {node_id: time.monotonic() + _SHUN_SECONDS}

    def _choose(self, urgent: bool) -> ActorInfo | None:
        layout = self.layout
        own = actor_for_room(layout, urgent=urgent, people_wait=self._waiting[True] > 0)
        return own or actor_to_share(layout)

    def _start_spares(self) -> None:
        while (node_id := node_for_spare(self.layout, self._waiting.total())) is not None:
            name = name_prefix() + secrets.token_hex(5)
            self._starting[name] = node_id
            self._tasks.spawn(self._start(name, node_id))

    async def _start(self, name: str, node_id: str) -> None:
        options: dict[str, Any] = {"name": name, "lifetime": "detached", "num_cpus": 0}
        if resource := self.config.room_resource:
            options["resources"] = {resource: 1}
        if node_id:
            options["scheduling_strategy"] = NodeAffinitySchedulingStrategy(node_id, soft=False)
        elif draining := [node.id for node in self.nodes.values() if node.draining]:
            options["label_selector"] = {"ray.io/node-id": f"!in({','.join(draining)})"}
        remote: Any = _RemoteRoomActor.options(**options)
        handle, actor, why = None, None, "it could not reach the store"
        try:
            handle = await asyncio.to_thread(remote.remote, name, self.config)
            if report := await asyncio.wait_for(handle.start.remote(), _START_SECONDS):
                actor = ActorInfo(name, handle, report.node_id, address=address_in(report, name))
        except (RayError, TimeoutError) as error:
            note_death("a room actor", error)
            why = type(error).__name__
        finally:
            del self._starting[name]
        if actor:
            self._on_start(actor)
            self.refill()
            return
        log.warning("A room actor did not start: %s", why)  # The next look tries again.
        self.shun(node_id)
        if handle:
            await asyncio.to_thread(ray.kill, handle)
