"""Ends a worker that is given no actor. Ray imports this in each, if the environment names it.

When the head dies while an actor is starting, the next head forgets that actor's process.
"""

import os
import threading
from typing import Any

import ray

_SECONDS = 90
"""Longer than the directory waits for a room actor to start."""


def _exit_if_unused() -> None:
    worker: Any = ray._private.worker.global_worker
    if worker.actor_id.is_nil():
        os._exit(0)


_timer = threading.Timer(_SECONDS, _exit_if_unused)
_timer.daemon = True
_timer.start()
