"""The memory of a process and of its node.

Ray kills actors when a node's memory passes 95%, and says so only to whoever calls them next.
"""

import logging
from collections import Counter

import psutil
from ray._common.utils import get_system_memory
from ray._private.utils import get_used_memory
from ray.exceptions import OutOfMemoryError

log = logging.getLogger(__name__)

_uncounted: Counter[str] = Counter()


def own_memory() -> int:
    """This process's bytes, less the files that it shares with others, such as Python's code."""
    memory = psutil.Process().memory_info()
    return memory.rss - int(getattr(memory, "shared", 0))


def used_and_total() -> tuple[int, int]:
    """This node's memory as Ray counts it, which in a container is the container's."""
    return get_used_memory(), get_system_memory()  # type: ignore[no-untyped-call]


def note_death(who: str, error: Exception) -> None:
    """Give it the error of any call to an actor that has died."""
    if isinstance(error, OutOfMemoryError) or "running low on memory" in str(error):
        log.error(
            "Ray killed %s, because its node is nearly out of memory. Give the node more, lower"
            " max-rooms, or raise rooms-per-actor.",
            who,
        )
        _uncounted["memory_kills"] += 1


def take_kills() -> dict[str, int]:
    """This process's share of the store's counter, since the last call."""
    kills = dict(_uncounted)
    _uncounted.clear()
    return kills
