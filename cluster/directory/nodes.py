"""The Ray nodes that may hold rooms, and how many each is trusted with."""

import math
from collections.abc import Collection

from cluster.directory.placement import Node
from cluster.ray_internals.nodes import live_nodes

# Measured costs, with some headroom.
_BYTES_AN_ACTOR = 70 * 2**20
_BYTES_A_PACKED_ROOM = 100 * 2**10
# What a fast core might hold. A load test finds the real figure, for `max-rooms`.
_ACTORS_A_CORE = 170
_PACKED_ROOMS_A_CORE = 6_000


def survey(room_resource: str | None, draining: Collection[str]) -> dict[str, Node]:
    """The live nodes that have the room resource, or if there is none, those that have CPUs."""
    nodes = {}
    for node in live_nodes():
        resources, node_id = node["Resources"], node["NodeID"]
        if not resources.get(room_resource or "CPU"):
            continue
        cores, memory = math.ceil(resources.get("CPU", 1)), int(resources.get("memory", 0))
        slots = min(cores * _ACTORS_A_CORE, memory // _BYTES_AN_ACTOR)
        nodes[node_id] = Node(
            id=node_id,
            address=node["NodeManagerAddress"],
            hostname=node["NodeManagerHostname"],
            cores=cores,
            slots=int(resources[room_resource]) if room_resource else slots,
            most_rooms=min(cores * _PACKED_ROOMS_A_CORE, memory // _BYTES_A_PACKED_ROOM),
            draining=node_id in draining,
        )
    return nodes
