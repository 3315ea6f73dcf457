"""The thinker actor: runs the hard bot for any room, with as much effort as there is time for.

Every question has the network's answer at once. The search then improves on it in the time that is
left, which is shared between the addresses that made the rooms. Only this process imports the hard
bot, and its answers hold none of that package's types.
"""

import asyncio
import logging
import math
import os
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import ray

from cluster.logs import LogFormat, configure_logs
from cluster.protocol.config import ThinkerStatus
from cluster.tasks import Tasks
from cluster.thinkers.scheduler import Scheduler
from engine import challenge
from engine.bots.advice import Judgement, Outlook
from engine.bots.knowledge import Knowledge, seed_of
from engine.bots.steps import Job
from engine.cards import Card
from engine.coach.coaching import Advice, Choice
from engine.round import RoundLog

log = logging.getLogger(__name__)

MOST_REVIEWS = 16
"""Of one address. A review takes full effort or none, so one that would be late must not begin."""
_STUCK_SECONDS = 30
_COMPILE_SECONDS = 300
"""One that has failed is replaced only after this, since its network still plays."""
_AWAITED_WEIGHT = 8
"""Someone is waiting for a hint or a review, while a bot's move has its pause."""


class Thinker:
    def __init__(self, log_format: LogFormat) -> None:
        configure_logs(log_format)
        from engine.bots.hard import player

        self._player = player
        self._scheduler = Scheduler()
        self._compile_by = time.monotonic() + _COMPILE_SECONDS
        self._tasks = Tasks()

    @property
    def _compiled(self) -> bool:
        return self._compile_by == math.inf

    async def start(self) -> ThinkerStatus | None:
        self._tasks.spawn(self._compile())
        return await self.status()

    async def status(self) -> ThinkerStatus | None:
        """None if it is stuck, or could not compile."""
        now, since = time.monotonic(), self._scheduler.stepping_since
        if now > self._compile_by or (since is not None and now - since > _STUCK_SECONDS):
            return None
        node = ray.get_runtime_context().get_node_id()
        return ThinkerStatus(os.getpid(), node, self._compiled)

    async def choose(
        self, known: Knowledge, holder: str, seconds: float
    ) -> tuple[list[Card], bool] | None:
        """The cards, and whether they had the whole search."""
        with _logging_failure():
            return await self._choose(known, seconds, (holder, "move"))
        return None

    async def advise(self, known: Knowledge, holder: str, seconds: float) -> Advice | None:
        """Half of the time is for the cards, and the rest for the reason."""
        end, flow, outlook = time.monotonic() + seconds, (holder, "hint"), None
        with _logging_failure():
            cards, _ = await self._choose(known, seconds / 2, flow, _AWAITED_WEIGHT)
            if self._compiled:
                job = Job[Outlook | None](self._player.foresee(known, cards, seed_of(known)), None)
                left = end - time.monotonic()
                outlook = await self._scheduler.run(job, left, flow, _AWAITED_WEIGHT)
            return Advice(known, cards, "hard", outlook)
        return None

    async def judge(self, choice: Choice, holder: str, seconds: float) -> Judgement | None:
        """One decision of a review. None if there is no time for it."""
        flow, known = (holder, "review"), choice.known
        if self._compiled and self._scheduler.waiting(flow) < MOST_REVIEWS:
            with _logging_failure():
                job = Job(self._player.weigh(known, choice.cards, seed_of(known)), None)
                return await self._scheduler.run(job, seconds, flow, _AWAITED_WEIGHT)
        return None

    async def play_challenge(self, day: str, holder: str, seconds: float) -> list[RoundLog] | None:
        """At full effort, or not at all."""
        if self._compiled:
            with _logging_failure():
                job = Job(challenge.play(day, self._player.search), [])
                return await self._scheduler.run(job, seconds, (holder, "challenge")) or None
        return None

    async def _choose(
        self, known: Knowledge, seconds: float, flow: tuple[str, str], weight: int = 1
    ) -> tuple[list[Card], bool]:
        if not self._compiled:
            return self._player.choose_uncompiled(known), False
        job = Job(self._player.search(known, seed_of(known)), [])
        job.step()
        return await self._scheduler.run(job, seconds, flow, weight), job.finished

    async def _compile(self) -> None:
        await asyncio.to_thread(self._player.warm_up)
        self._compile_by = math.inf


@contextmanager
def _logging_failure() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # The error's own text could hold a hidden card.
        trace = "".join(traceback.format_tb(error.__traceback__))
        log.error("The hard bot failed with %s\n%s", type(error).__name__, trace)
