"""Which actor gets a room, and which node gets an actor: pure functions of the cluster's layout."""

import math
import sys
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from cluster.protocol.channel import Address
from cluster.protocol.config import ClusterConfig

ANY_NODE = ""
"""An actor started for no node stays pending, which is what makes Ray add one."""


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    address: str
    hostname: str
    cores: int
    slots: int
    """How many room actors it takes."""
    most_rooms: int
    draining: bool


@dataclass(slots=True, eq=False)
class ActorInfo:
    """A room actor, as the directory knows it."""

    name: str
    handle: Any
    node_id: str
    stored: int = 0
    """Its rooms in the store."""
    incoming: int = 0
    """Those on their way to it."""
    counted_at: float = 0.0
    """When `stored` was last known to be right, so that no older reading replaces it."""
    address: Address | None = None
    """None until it has held a lease."""
    doubted: bool = False
    """It has failed a call, or has just been found. It gets no rooms until it renews its lease."""
    report: bytes = b""
    """As it was last seen with its lease."""

    @property
    def rooms(self) -> int:
        return self.stored + self.incoming

    def count(self, stored: int, at: float) -> None:
        if at >= self.counted_at:
            self.stored, self.counted_at = max(0, stored), at


@dataclass(frozen=True, slots=True)
class Layout:
    config: ClusterConfig
    nodes: Mapping[str, Node]
    actors: Collection[ActorInfo]
    starting: Collection[str] = ()
    """The node of each actor that is starting."""
    shunned: Collection[str] = ()
    """Nodes that are nearly out of memory, or whose actors could not reach the store lately."""
    strained: Collection[str] = ()
    """Nodes that need their CPU or memory for the rooms, more than for further processes."""

    @property
    def open_nodes(self) -> list[Node]:
        return [node for node in self.nodes.values() if not node.draining]

    @property
    def draining(self) -> list[ActorInfo]:
        nodes = {node.id for node in self.nodes.values() if node.draining}
        return [actor for actor in self.actors if actor.node_id in nodes]

    @property
    def usable(self) -> list[ActorInfo]:
        draining = set(self.draining)
        return [actor for actor in self.actors if not (actor.doubted or actor in draining)]

    @property
    def spares(self) -> list[ActorInfo]:
        return [actor for actor in self.usable if not actor.rooms]

    @property
    def cores(self) -> int:
        return max(1, sum(node.cores for node in self.open_nodes))

    @property
    def capacity(self) -> int:
        nodes = self.open_nodes
        actors = max(1, sum(node.slots for node in nodes) - self.config.spare_actors)
        rooms = actors * self.config.rooms_per_actor + self._most_overflow
        return min(rooms, sum(node.most_rooms for node in nodes))

    @property
    def crowded(self) -> list[ActorInfo]:
        """Actors that overflow, the fullest first."""
        over = (actor for actor in self.actors if actor.rooms > self.config.rooms_per_actor)
        return sorted(over, key=lambda actor: -actor.rooms)

    @property
    def overflow_left(self) -> int:
        over = sum(actor.rooms - self.config.rooms_per_actor for actor in self.crowded)
        return self._most_overflow - over

    @property
    def _most_overflow(self) -> int:
        return sys.maxsize if self.config.overflow_rooms is None else self.config.overflow_rooms

    @property
    def load(self) -> Counter[str]:
        return Counter([*(actor.node_id for actor in self.actors), *self.starting])


def to_shun(shunned_until: Mapping[str, float], nodes: Collection[Node], now: float) -> set[str]:
    """If every open node has been at fault lately, the one that was first is trusted again.
    Otherwise the node that is at fault now could be tried over and over."""
    shunned = {node_id for node_id, until in shunned_until.items() if until > now}
    open_ = [node.id for node in nodes if not node.draining]
    if open_ and shunned.issuperset(open_):
        shunned.remove(min(open_, key=shunned_until.__getitem__))
    return shunned


def actor_for_room(layout: Layout, *, urgent: bool, people_wait: bool) -> ActorInfo | None:
    """None if the room must wait for an actor to start. An urgent room is one for people."""
    limit = layout.config.rooms_per_actor
    open_ = [actor for actor in layout.usable if 0 < actor.rooms < limit]
    spares = layout.spares
    if not urgent:
        # The last spare is kept for people, unless there will never be another.
        last = len(spares) == 1 and (layout.starting or _best_node(layout))
        spares = [] if people_wait or last else spares
    if spares and len(open_) < layout.cores:  # An actor uses one core, so each core gets one.
        busy = Counter(actor.node_id for actor in layout.actors if actor.rooms)
        return min(spares, key=lambda m: (m.node_id in layout.shunned, busy[m.node_id]))
    return min(open_, key=lambda actor: actor.rooms, default=None)


def actor_to_share(layout: Layout) -> ActorInfo | None:
    """For a room that would otherwise wait. As few actors overflow as keep every core in use."""
    in_use = [actor for actor in layout.usable if actor.rooms]
    if layout.overflow_left <= 0 or not in_use:
        return None
    fullest = sorted(in_use, key=lambda m: (m.node_id in layout.shunned, -m.rooms))
    return min(fullest[: layout.cores], key=lambda m: (m.node_id in layout.shunned, m.rooms))


def next_move(layout: Layout) -> tuple[ActorInfo, ActorInfo] | None:
    """The actor that rooms should leave now, and the spare for them. Only a full stock of spares
    gives one up, so the processes for these rooms start one at a time."""
    spares, crowded = layout.spares, [actor for actor in layout.crowded if not actor.doubted]
    if crowded and spares and len(spares) >= layout.config.spare_actors:
        return crowded[0], spares[0]
    return None


def node_for_spare(layout: Layout, waiting_rooms: int) -> str | None:
    """Where to start one more actor, or None if none should start now."""
    config, starting = layout.config, layout.starting
    wanted = config.spare_actors + math.ceil(waiting_rooms / config.rooms_per_actor)
    if len(layout.spares) + len(starting) >= wanted:
        return None
    if node_id := _best_node(layout):
        # While rooms are playing in shared actors and none waits, a core is left for them.
        at_once = max(1, layout.cores - bool(layout.crowded and not waiting_rooms))
        return node_id if sum(node != ANY_NODE for node in starting) < at_once else None
    most = math.ceil(config.max_rooms / config.rooms_per_actor) if config.max_rooms else math.inf
    may_grow = len(layout.usable) + len(starting) < most + config.spare_actors
    return ANY_NODE if config.room_resource and may_grow else None


def misplaced(layout: Layout) -> list[ActorInfo]:
    """Actors that should hand over and exit now."""
    draining = layout.draining
    idle = [actor for actor in draining if not actor.rooms]
    # No faster than spares can take over, so that no room waits for a process to start.
    busy = [actor for actor in draining if actor.rooms][: len(layout.spares)]
    if layout.config.room_resource and (best := _best_node(layout)):
        # Any actor keeps its node from being scaled away, so spares move to nodes in use.
        rank = _ranking(layout)
        alone = [spare for spare in layout.spares if rank(spare.node_id)[1]]
        idle += [spare for spare in alone if rank(best) < rank(spare.node_id)][:1]
    return idle + busy


def _best_node(layout: Layout) -> str | None:
    load = layout.load
    free = [node.id for node in layout.open_nodes if load[node.id] < _slots(layout, node)]
    return min(free, key=_ranking(layout), default=None)


def _slots(layout: Layout, node: Node) -> int:
    """A strained node keeps only the actors that sharing needs, if rooms can share. A room
    resource is an operator's word on what the node holds."""
    config = layout.config
    if node.id in layout.strained and layout.overflow_left > 0 and not config.room_resource:
        return min(node.slots, node.cores + config.spare_actors)
    return node.slots


def _ranking(layout: Layout) -> Callable[[str], tuple[bool, bool, float, str]]:
    """Least loaded first. An autoscaled cluster takes up its empty nodes last, one by one."""
    load, in_use = layout.load, {actor.node_id for actor in layout.actors if actor.rooms}

    def rank(node_id: str) -> tuple[bool, bool, float, str]:
        node, shunned = layout.nodes.get(node_id), node_id in layout.shunned
        if node is None or (layout.config.room_resource and node_id not in in_use):
            return shunned, True, 0.0, node_id
        return shunned, False, load[node_id] / max(1, node.slots), node_id

    return rank
