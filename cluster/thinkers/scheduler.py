"""Shares one thread between jobs that improve step by step, and stops each when its time is up.

Jobs belong to flows. Flows take turns, a step at a time, and a flow does its jobs in order. So a
flow with a thousand jobs gets no more steps than a flow with one.
"""

import asyncio
import os
import time
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from cluster.tasks import Tasks
from engine.bots.steps import Job

T = TypeVar("T")

_USUAL_STEP_SECONDS = 0.02
"""On a busy machine. One that took longer says nothing of the next."""
_NICENESS = 15
"""Moves come before thinking. On Linux this lowers the one thread alone."""


@dataclass(slots=True)
class _Flow:
    weight: int
    served: float
    """Its steps over its weight, counted from where the others stood when it began."""
    waiting: deque[tuple[Job[Any], float, asyncio.Future[None]]] = field(default_factory=deque)


class Scheduler:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.stepping_since: float | None = None
        self._clock = clock
        self._flows: dict[Hashable, _Flow] = {}
        self._thread = ThreadPoolExecutor(1, initializer=os.nice, initargs=(_NICENESS,))
        self._step_seconds = 0.0
        self._running = False
        self._tasks = Tasks()

    def waiting(self, flow: Hashable) -> int:
        return len(self._flows[flow].waiting) if flow in self._flows else 0

    async def run(self, job: Job[T], seconds: float, flow: Hashable, weight: int = 1) -> T:
        """Gives the job's best answer in time. Raises what a step raises."""
        if job.finished:
            return job.answer
        level = min((each.served for each in self._flows.values()), default=0)
        waiting = self._flows.setdefault(flow, _Flow(weight, level)).waiting
        ended = asyncio.get_running_loop().create_future()
        waiting.append(entry := (job, self._clock() + seconds, ended))
        if not self._running:
            self._running = True
            self._tasks.spawn(self._serve())
        try:
            await asyncio.wait([ended], timeout=seconds)
        finally:
            waiting.remove(entry)
            if not waiting:
                del self._flows[flow]
            ended.cancel()
        if not ended.cancelled():
            ended.result()
        return job.answer

    async def _serve(self) -> None:
        while self._flows:
            flow = min(self._flows.values(), key=lambda each: each.served + 1 / each.weight)
            job, deadline, ended = flow.waiting[0]
            if not ended.done():
                if job.finished or self._clock() + self._step_seconds >= deadline:
                    ended.set_result(None)
                else:
                    flow.served += 1 / flow.weight
                    await self._step(job, ended)
                    continue
            await asyncio.sleep(0)  # For `run` to take it away.
        self._running = False

    async def _step(self, job: Job[Any], ended: asyncio.Future[None]) -> None:
        self.stepping_since = self._clock()
        try:
            await asyncio.get_running_loop().run_in_executor(self._thread, job.step)
        except Exception as error:
            if not ended.done():
                ended.set_exception(error)
        else:
            if job.finished and not ended.done():
                ended.set_result(None)
        self._step_seconds = min(self._clock() - self.stepping_since, _USUAL_STEP_SECONDS)
        self.stepping_since = None
