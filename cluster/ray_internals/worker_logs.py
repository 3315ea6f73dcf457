"""Actors' output, unless their node logs to standard error: Ray files it, and gateways print it."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ray

_OUR_ACTORS = ("Directory", "RoomActorProcess", "Thinker")
_MANY_ACTORS = "worker processes have been started on node"
"""Ray warns of more processes than cores, which is what an actor a room means."""


def print_ours() -> None:
    """Has a gateway print our actors' lines. Call it before `ray.init`.

    Ray would print only those of the actors that this gateway started, and ours outlive it.
    """
    insides: Any = ray._private.worker
    print_batch = insides.print_to_stdstream

    def print_if_ours(batch: dict[str, Any], **options: Any) -> None:
        ours = not batch.get("job") or batch["actor_name"] in _OUR_ACTORS  # Ray's own have no job.
        if ours and not any(_MANY_ACTORS in line for line in batch["lines"]):
            print_batch(batch, **options)

    insides.global_worker._filter_logs_by_job = False
    insides.print_to_stdstream = print_if_ours
    raylet: Any = ray._raylet
    raylet.GcsLogSubscriber = _resting(raylet.GcsLogSubscriber, lambda batch: batch["lines"])
    raylet.GcsErrorSubscriber = _resting(raylet.GcsErrorSubscriber, lambda answer: answer[1])


def _resting(subscriber: Any, news_in: Callable[[Any], object]) -> type:
    """While the head is away, each poll comes back empty at once, and would take a whole core."""

    def poll(self: object, *arguments: object) -> Any:
        answer = subscriber.poll(self, *arguments)
        if not (answer and news_in(answer)):
            time.sleep(0.5)
        return answer

    return type(subscriber.__name__, (subscriber,), {"poll": poll})


def delete_own_logs() -> None:
    """Unless they hold something of ours. Ray would keep them for ever, and fill the disk."""
    node: Any = ray._private.worker.global_worker.node
    logs = Path(node.get_logs_dir_path())
    errors = list(logs.glob(f"worker-*-{os.getpid()}.err"))
    said = [line for path in errors for line in path.read_text(errors="replace").splitlines()]
    if all(line.startswith(":") for line in said):  # Ray's own markers.
        for path in logs.rglob(f"*[-_]{os.getpid()}.*"):
            path.unlink(missing_ok=True)
