"""How a gateway gets logs and errors from Ray's head. Call both functions before `ray.init`."""

import time
from collections.abc import Callable
from typing import Any

import ray

_OUR_ACTORS = ("Directory", "RoomActorProcess", "Thinker")
_MANY_ACTORS = "worker processes have been started on node"
"""Ray warns of more processes than cores, which is what an actor a room means."""


def print_our_actors_lines() -> None:
    """Ray would print only those of the actors that this gateway started, and ours outlive it."""
    insides: Any = ray._private.worker
    print_batch = insides.print_to_stdstream

    def print_if_ours(batch: dict[str, Any], **options: Any) -> None:
        ours = not batch.get("job") or batch["actor_name"] in _OUR_ACTORS  # Ray's own have no job.
        if ours and not any(_MANY_ACTORS in line for line in batch["lines"]):
            print_batch(batch, **options)

    insides.global_worker._filter_logs_by_job = False
    insides.print_to_stdstream = print_if_ours


def rest_between_empty_polls() -> None:
    """While the head is away, each poll comes back empty at once, and would take a whole core."""
    raylet: Any = ray._raylet
    raylet.GcsLogSubscriber = _resting(raylet.GcsLogSubscriber, lambda batch: batch["lines"])
    raylet.GcsErrorSubscriber = _resting(raylet.GcsErrorSubscriber, lambda answer: answer[1])


def _resting(subscriber: Any, news_in: Callable[[Any], object]) -> type:
    def poll(self: object, *arguments: object) -> Any:
        answer = subscriber.poll(self, *arguments)
        if not (answer and news_in(answer)):
            time.sleep(0.5)
        return answer

    return type(subscriber.__name__, (subscriber,), {"poll": poll})
