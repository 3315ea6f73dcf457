"""The class that Ray runs for each room actor. It keeps Ray's main thread asleep.

Between calls, that thread wakes a hundred times a second to look for signals, which costs several
times the CPU of a room at play. So the `RoomActor` runs on a thread of its own, and the main thread
is given one call that never returns. Every other call comes by `cluster.protocol.calls`.
"""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

import uvloop

from cluster.actor.room_actor import RoomActor
from cluster.protocol.config import ClusterConfig
from cluster.protocol.reports import Report

T = TypeVar("T")


class RoomActorProcess:
    """With even one `async` method, Ray would keep the main thread for itself."""

    def __init__(self, name: str, config: ClusterConfig) -> None:
        async def make() -> RoomActor:
            return RoomActor(name, config)

        self._loop = uvloop.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="rooms", daemon=True).start()
        self._actor = self._await(make())

    def start(self) -> Report | None:
        return self._await(self._actor.start())

    def outlive(self) -> None:
        self._await(self._actor.outlive())

    def _await(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()
