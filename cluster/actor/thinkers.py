"""A room actor's way to the thinkers. Each question comes back in time: with None if they are
missing, dead or too slow."""

import asyncio
import random
import time
from collections import Counter
from contextlib import suppress
from typing import Any

import ray
from ray.exceptions import RayError

from cluster.protocol import timing
from cluster.protocol.config import DIRECTORY
from engine.bots.advice import Judgement
from engine.bots.knowledge import Knowledge
from engine.cards import Card
from engine.coach.coaching import Advice, Choice
from engine.room.thinking import Thought

# How long a thinker may search. A bot's move takes most of its pause, within these limits.
_LEAST_SECONDS, _MOST_SECONDS, _SHARE_OF_PAUSE = 0.25, 2.0, 0.7
_HINT_SECONDS, _HINT_PATIENCE = 0.6, 3
_REVIEW_SECONDS = 20
_TRAVEL_SECONDS = 0.4
_START_SECONDS = 10
"""When there has been no thinker for this long, questions stop waiting for one."""
_DIRECTORY_SECONDS = 0.75
_FRESH_SECONDS = 5.0
_FRESH_AFTER_FAILURE_SECONDS = 0.1


class Thinkers:
    def __init__(self, counts: Counter[str]) -> None:
        self._counts = counts
        self._directory: Any = None
        self._thinkers: list[Any] = []
        self._doubted = True
        self._asked_at = -_FRESH_SECONDS
        self._asking: asyncio.Task[None] | None = None
        self._missed_since: float | None = None

    async def choose(self, thought: Thought, holder: str) -> list[Card] | None:
        seconds = min(max(_SHARE_OF_PAUSE * thought.pause_ms / 1000, _LEAST_SECONDS), _MOST_SECONDS)
        patience = thought.allowed_ms / 1000
        if not (answer := await self._ask("choose", thought.known, holder, seconds, patience)):
            return None
        cards, whole = answer
        self._counts["hard_hurried"] += not whole
        return list(cards)

    async def advise(self, known: Knowledge, holder: str) -> Advice | None:
        advice: Advice | None = await self._ask(
            "advise", known, holder, _HINT_SECONDS, _HINT_PATIENCE
        )
        return advice

    async def judge(self, choice: Choice, holder: str) -> Judgement | None:
        judgement: Judgement | None = await self._ask(
            "judge", choice, holder, _REVIEW_SECONDS, _REVIEW_SECONDS
        )
        return judgement

    async def _ask(
        self, method: str, about: object, holder: str, seconds: float, patience: float
    ) -> Any:
        give_up = time.monotonic() + patience
        try:
            async with asyncio.timeout(patience):
                while True:
                    thinkers, declined = await self.find(), False
                    for thinker in random.sample(thinkers, len(thinkers)):
                        left = min(seconds, give_up - time.monotonic() - _TRAVEL_SECONDS)
                        try:
                            if answer := await getattr(thinker, method).remote(about, holder, left):
                                return answer
                            declined = True
                        except RayError:
                            self._doubted = True
                    if declined:
                        return None
                    self._missed_since = self._missed_since or time.monotonic()
                    if time.monotonic() - self._missed_since > _START_SECONDS:
                        return None
                    await asyncio.sleep(_FRESH_AFTER_FAILURE_SECONDS)
        except TimeoutError:
            self._doubted = True
            return None

    async def find(self) -> list[Any]:
        """Those that are ready. Asking the directory is also what tells it that they are wanted."""
        fresh = _FRESH_AFTER_FAILURE_SECONDS if self._doubted else _FRESH_SECONDS
        if self._asking is None and time.monotonic() - self._asked_at > fresh:
            self._asking = asyncio.create_task(self._ask_directory())
        if self._asking and (self._doubted or not self._thinkers):
            await asyncio.wait([self._asking], timeout=_DIRECTORY_SECONDS)
        return self._thinkers

    async def _ask_directory(self) -> None:
        directory, self._directory = self._directory, None
        try:
            with suppress(RayError, TimeoutError, ValueError):  # ValueError: there is none now.
                directory = directory or await asyncio.to_thread(ray.get_actor, DIRECTORY)
                answer = directory.want_thinkers.remote()
                self._thinkers = await asyncio.wait_for(answer, timing.PATIENCE)
                self._directory, self._doubted = directory, not self._thinkers
                if self._thinkers:
                    self._missed_since = None
        finally:
            self._asking, self._asked_at = None, time.monotonic()
