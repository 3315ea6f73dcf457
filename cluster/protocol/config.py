"""What the directory is told by the gateways, and what it tells them."""

from dataclasses import dataclass, field

from cluster.logs import LogFormat
from cluster.protocol.reports import Health
from cluster.store.interface import Store
from cluster.store.opening import open_store

DIRECTORY = "directory"
"""The directory actor's name."""
DRAIN_MARK = "drain:"
"""Followed by a node's id. Its value names the node's cluster."""
OPERATOR = "operator"
"""The holder of the rooms that are made with the operator token. It has no limits."""


@dataclass(frozen=True, slots=True)
class ClusterConfig:
    store: str = field(repr=False)
    """A path, or a URL that may hold a password."""
    rooms_per_actor: int = 1
    max_rooms: int | None = None
    spare_actors: int = 2
    name: str = "default"
    room_resource: str | None = None
    log_format: LogFormat = "text"
    thinkers: int = 2
    thinker_resource: str | None = None
    thinker_idle_seconds: float = 900
    saved_match_seconds: float = 0
    max_saved_matches: int = 0
    overflow_rooms: int | None = 0
    """None for as many as the nodes can hold."""
    rooms_per_address: int = 100
    lossy_store: bool = False

    def open_store(self) -> Store:
        """`copas serve` has created it, so a file that is missing now has been deleted."""
        return open_store(self.store, lossy=self.lossy_store, create=False)


@dataclass(frozen=True, slots=True)
class NodeStatus:
    id: str
    address: str
    hostname: str
    draining: bool
    rooms: int


@dataclass(frozen=True, slots=True)
class ThinkerStatus:
    pid: int
    node_id: str
    compiled: bool = True
    """Until then, the hard bot is its network alone, and gives no review."""


@dataclass(frozen=True, slots=True)
class GatewayStatus:
    hostname: str
    pid: int
    version: str
    commit: str | None
    started_at: int
    """In seconds since 1970."""


@dataclass(frozen=True, slots=True)
class Sample:
    """The whole cluster, over a couple of seconds."""

    at: float
    """In seconds since 1970."""
    people: int
    rooms: int
    moves_per_s: float
    p50_ms: int | None
    p99_ms: int | None
    """Of people's moves in the gateways, and of timers' moves in the actors."""


@dataclass(frozen=True, slots=True)
class DirectoryStatus:
    pid: int
    node_id: str
    active_cluster: str
    nodes: list[NodeStatus]
    """Those that hold rooms, or could."""
    actors: int
    """Room actors that hold rooms."""
    spares: int
    max_rooms: int
    max_bot_only_rooms: int
    """Bot-only rooms are refused once there are this many rooms of any kind."""
    thinkers: list[ThinkerStatus]
    """Those that answer."""
    shared_rooms: int = 0
    """In actors that hold more than `rooms_per_actor`."""
    refusal: str = ""
    """What has been measured that keeps new rooms out now, if anything."""
    memory_bytes: int = 0
    """The directory's own."""
    nodes_memory_bytes: int = 0
    """In use on the nodes that have room actors, by any program."""
    rival: bool = False
    """Another Ray cluster has the lease on this one's name, so this one stands by."""


@dataclass(frozen=True, slots=True)
class Condition:
    """The directory's status, and what ails the cluster."""

    status: DirectoryStatus
    store_fault: str
    """Why the store takes no writes, or nothing if it does."""
    unleased: list[Health]
    """From the actors that cannot report through the store."""
    failing_loops: list[str]
    gateways: list[GatewayStatus]


class ClusterFull(Exception):
    """These rooms would pass `max-rooms`, or moves are late, or memory is short."""


class TooManyRooms(Exception):
    """The address has its whole share of the rooms."""


class TooFast(TooManyRooms):
    """It has opened too many lately."""


class Maintenance(Exception):
    def __str__(self) -> str:
        return "The server is under maintenance, and opens no new rooms. Games go on."


class Unavailable(Exception):
    """The cluster or its store cannot do that now, but may soon."""
