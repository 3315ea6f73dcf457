"""Which Ray nodes are alive. Gateways and the directory both ask."""

from typing import Any

import ray

HEAD = "node:__internal_head__"
"""A resource that only the head has."""


def live_nodes() -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]


def spans_machines() -> bool:
    return len({node["NodeManagerAddress"] for node in live_nodes()}) > 1
