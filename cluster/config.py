"""What the directory is told by the gateways, and what it tells them."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ClusterConfig:
    store: str
    rooms_per_actor: int = 1
    max_rooms: int | None = None
    spare_actors: int = 2


@dataclass(frozen=True, slots=True)
class DirectoryStatus:
    pid: int
    node_id: str
    nodes: int
    actors: int
    """Room actors that hold rooms."""
    spares: int
    max_rooms: int
    max_bot_only_rooms: int
    """Bot-only rooms are refused once there are this many rooms of any kind."""


class ClusterFull(Exception):
    """Creating these rooms would pass `max-rooms`."""


class Unavailable(Exception):
    """The cluster or its store cannot do that now, but may soon."""
