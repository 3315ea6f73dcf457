"""The directory's thinkers: started when a room first wants one, and stopped when none has lately.

They belong to the directory and die with it, so none can be leaked. Rooms go on without them.
"""

import asyncio
import logging
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from cluster.directory.actor_pool import Pool
from cluster.protocol.config import ThinkerStatus
from cluster.ray_internals.memory import note_death
from cluster.tasks import Tasks
from cluster.thinkers.thinker import Thinker

log = logging.getLogger(__name__)

_START_SECONDS = 300  # Long enough for a new pod.
_RETRY_SECONDS = 5
_CHECK_SECONDS = 1
_FROZEN_SECONDS = 5
_BYTES = 240 * 10**6

_RemoteThinker = ray.remote(Thinker)


@dataclass(slots=True, eq=False)
class Ready:
    handle: Any
    status: ThinkerStatus


class ThinkerPool:
    def __init__(self, rooms: Pool) -> None:
        self.ready: list[Ready] = []
        self._rooms = rooms
        self._wanted_until = 0.0
        self._starting = False
        self._tasks = Tasks()

    def want(self) -> list[Any]:
        self._wanted_until = time.monotonic() + self._rooms.config.thinker_idle_seconds
        self.refill()
        return [thinker.handle for thinker in self.ready]

    def refill(self) -> None:
        config, grown = self._rooms.config, sum(each.status.compiled for each in self.ready)
        missing = 0 if config.thinker_resource else config.thinkers - grown
        self._rooms.pressure.reserved_bytes = missing * _BYTES
        # One at a time, so that the first compiles the hard bot and the others load it.
        busy = self._starting or grown < len(self.ready)
        if not busy and len(self.ready) < self._size and (place := self._place()):
            self._starting = True
            self._tasks.spawn(self._keep_one(place))

    @property
    def _size(self) -> int:
        return self._rooms.config.thinkers if time.monotonic() < self._wanted_until else 0

    def _place(self) -> dict[str, Any] | None:
        if resource := self._rooms.config.thinker_resource:
            return {"resources": {resource: 1}}
        held = Counter(thinker.status.node_id for thinker in self.ready)
        nodes = [node for node in self._rooms.nodes.values() if not node.draining]
        if self.ready:  # The first is needed, and the others only add effort.
            nodes = [node for node in nodes if self._rooms.pressure.has_free(node.id, _BYTES)]
        if not nodes:
            return None
        best = min(nodes, key=lambda node: held[node.id] / max(1, node.cores))
        return {"scheduling_strategy": NodeAffinitySchedulingStrategy(best.id, soft=False)}

    async def _keep_one(self, place: dict[str, Any]) -> None:
        actor: Any = _RemoteThinker.options(num_cpus=0, **place)
        handle = None
        try:
            handle = await asyncio.to_thread(actor.remote, self._rooms.config.log_format)
            status = await asyncio.wait_for(handle.start.remote(), _START_SECONDS)
        except (RayError, TimeoutError) as error:
            note_death("a thinker", error)
            log.warning("A thinker did not start: %s %s", type(error).__name__, error)
            if handle:
                await asyncio.to_thread(ray.kill, handle)
            await asyncio.sleep(_RETRY_SECONDS)
            return  # The next look tries again.
        finally:
            self._starting = False
        thinker = Ready(handle, status)
        self.ready.append(thinker)
        self.refill()
        while self._belongs(thinker) and await self._is_sound(thinker):  # noqa: ASYNC110
            await asyncio.sleep(_CHECK_SECONDS)
        self.ready.remove(thinker)
        await asyncio.to_thread(ray.kill, handle)
        self.refill()

    def _belongs(self, thinker: Ready) -> bool:
        node = self._rooms.nodes.get(thinker.status.node_id)
        if node and node.draining and not self._rooms.config.thinker_resource:
            return False
        return self.ready.index(thinker) < self._size

    async def _is_sound(self, thinker: Ready) -> bool:
        try:
            if status := await asyncio.wait_for(thinker.handle.status.remote(), _FROZEN_SECONDS):
                thinker.status = status
                return True
        except (RayError, TimeoutError) as error:
            note_death("a thinker", error)
        log.warning("A thinker is dead or frozen, and will be replaced")
        return False
