"""The directory's room actors: starts spares, and chooses the actor for each room."""

import asyncio
import logging
import math
import secrets
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import ActorUnavailableError, RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from cluster.actor import RoomActor
from cluster.config import ClusterConfig
from cluster.tasks import Tasks

log = logging.getLogger(__name__)

# Measured costs, with some headroom. They set how many rooms a node is trusted to hold.
_BYTES_AN_ACTOR = 70 * 2**20
_BYTES_A_PACKED_ROOM = 100 * 2**10
_ACTORS_A_CORE = 170
_PACKED_ROOMS_A_CORE = 6_000
_START_SECONDS = 60

_RemoteRoomActor = ray.remote(RoomActor)


@dataclass(frozen=True, slots=True)
class Node:
    cores: int
    memory: int

    @property
    def slots(self) -> int:
        return min(self.cores * _ACTORS_A_CORE, self.memory // _BYTES_AN_ACTOR)


@dataclass(slots=True, eq=False)
class Member:
    name: str
    handle: Any
    node_id: str
    rooms: int = 0
    """Those it holds, and those on their way to it."""
    used: bool = False
    placing: int = 0
    placed_at: float = 0.0


class Pool:
    def __init__(self, config: ClusterConfig, on_death: Callable[[str], Awaitable[None]]) -> None:
        self.config = config
        self.members: dict[str, Member] = {}
        self.nodes: dict[str, Node] = {}
        # An actor's name says which Ray cluster it was in: in this one, Ray knows if it is dead.
        self.prefix = f"room-{ray.get_runtime_context().get_session_name()[8:]}-"
        self._on_death = on_death
        self._starting: dict[str, str] = {}
        self._waiting: Counter[bool] = Counter()
        self._changed = asyncio.Event()
        self._tasks = Tasks()

    @property
    def spares(self) -> list[Member]:
        return [member for member in self.members.values() if not member.used]

    @property
    def capacity(self) -> int:
        nodes = self.nodes.values()
        actors = max(1, sum(node.slots for node in nodes) - self.config.spare_actors)
        most = sum(
            min(node.cores * _PACKED_ROOMS_A_CORE, node.memory // _BYTES_A_PACKED_ROOM)
            for node in nodes
        )
        return min(actors * self.config.rooms_per_actor, most)

    async def survey(self) -> None:
        """Nodes without CPUs, such as a head or a gateway's, are given no rooms."""
        self.nodes = {
            node["NodeID"]: Node(math.ceil(cores), int(node["Resources"].get("memory", 0)))
            for node in await asyncio.to_thread(ray.nodes)
            if node["Alive"] and (cores := node["Resources"].get("CPU"))
        }
        self.refill()

    async def reserve(self, rooms: int, *, urgent: bool) -> tuple[Member, int]:
        """Waits for an actor with space, and says how many of the rooms it will take."""
        self._waiting[urgent] += rooms
        try:
            while (member := self._choose(urgent)) is None:
                self._start_spares()
                await self._changed.wait()
        finally:
            self._waiting[urgent] -= rooms
        taken = min(rooms, self.config.rooms_per_actor - member.rooms)
        member.rooms += taken
        member.placing += 1
        member.used = True
        return member, taken

    def release(self, member: Member, unused: int) -> None:
        member.rooms -= unused
        member.placing -= 1
        member.placed_at = asyncio.get_running_loop().time()
        # Only now, because starting a process would have slowed the call that was waiting.
        self.refill()

    def refill(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
        self._start_spares()

    def knows(self, name: str) -> bool:
        return name in self.members or name in self._starting

    def add(self, member: Member) -> None:
        self.members[member.name] = member
        self._tasks.spawn(self._await_death(member))
        self.refill()

    def discard(self, name: str) -> None:
        if self.members.pop(name, None):
            self.refill()

    def _choose(self, urgent: bool) -> Member | None:
        limit = self.config.rooms_per_actor
        open_ = [member for member in self.members.values() if 0 < member.rooms < limit]
        spares = self.spares
        # The last spare is kept for people, unless there will never be another.
        if not urgent and (self._waiting[True] or (len(spares) == 1 and self._may_grow())):
            spares = []
        cores = sum(node.cores for node in self.nodes.values())
        if spares and len(open_) < cores:
            busy = Counter(member.node_id for member in self.members.values() if member.used)
            return min(spares, key=lambda member: busy[member.node_id])
        return min(open_, key=lambda member: member.rooms, default=None)

    def _may_grow(self) -> bool:
        return bool(self._starting) or self._roomiest_node() is not None

    def _roomiest_node(self) -> str | None:
        load = Counter(member.node_id for member in self.members.values())
        load.update(self._starting.values())
        free = [name for name, node in self.nodes.items() if load[name] < node.slots]
        return min(free, key=lambda name: load[name] / self.nodes[name].cores, default=None)

    def _start_spares(self) -> None:
        awaited = math.ceil(self._waiting.total() / self.config.rooms_per_actor)
        missing = self.config.spare_actors + awaited - len(self.spares) - len(self._starting)
        at_once = sum(node.cores for node in self.nodes.values())
        for _ in range(min(missing, at_once - len(self._starting))):
            if node_id := self._roomiest_node():
                name = self.prefix + secrets.token_hex(5)
                self._starting[name] = node_id
                self._tasks.spawn(self._start(name, node_id))

    async def _start(self, name: str, node_id: str) -> None:
        actor: Any = _RemoteRoomActor.options(
            name=name,
            lifetime="detached",
            num_cpus=0,
            scheduling_strategy=NodeAffinitySchedulingStrategy(node_id, soft=False),
        )
        handle, config = None, self.config
        try:
            handle = await asyncio.to_thread(
                actor.remote, name, config.store, config.rooms_per_actor
            )
            await asyncio.wait_for(handle.start.remote(), _START_SECONDS)
        except (RayError, TimeoutError) as error:
            log.warning("A room actor did not start: %s", type(error).__name__)
            if handle:
                await asyncio.to_thread(ray.kill, handle)
            return  # The next survey tries again.
        finally:
            del self._starting[name]
        self.add(Member(name, handle, node_id))

    async def _await_death(self, member: Member) -> None:
        with suppress(RayError):
            while True:
                with suppress(ActorUnavailableError):
                    await member.handle.outlive.remote()
                await asyncio.sleep(0.02)
        self.discard(member.name)
        await self._on_death(member.name)
