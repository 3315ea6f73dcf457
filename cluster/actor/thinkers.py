"""A room actor's way to the thinkers. Each question comes back in time: with None if they are
busy, dead or too slow."""

import asyncio
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import ray
from ray.exceptions import RayError

from cluster.protocol import timing
from cluster.protocol.config import DIRECTORY
from engine.bots.advice import Odds
from engine.bots.knowledge import Knowledge
from engine.cards import Card
from engine.coach.coaching import Choice, Judgement

_REVIEW_SECONDS = 20
_DIRECTORY_SECONDS = 0.75
_FRESH_SECONDS = 5.0
_FRESH_AFTER_FAILURE_SECONDS = 0.25


class NoThinker(Exception):
    """They are starting, or being replaced."""


class Thinkers:
    def __init__(self) -> None:
        self._directory: Any = None
        self._thinkers: list[Any] = []
        self._doubted = True
        self._asked_at = -_FRESH_SECONDS
        self._asking: asyncio.Task[None] | None = None

    async def choose(
        self, known: Knowledge, seconds: float, *, hint: bool = False, patient: bool = False
    ) -> list[Card] | None:
        """A hint goes ahead of the bots' moves. Raises `NoThinker`, unless `patient`."""
        give_up = time.monotonic() + seconds
        async with self._within(seconds):
            while True:
                try:
                    return await self._ask_each(known, give_up, hint)
                except NoThinker:
                    if not patient:
                        raise
                await asyncio.sleep(_FRESH_AFTER_FAILURE_SECONDS)
        return None

    async def compare(self, known: Knowledge, cards: list[Card], seconds: float) -> Odds | None:
        """What speaks for a hint's cards."""
        odds: Odds | None = None
        async with self._within(seconds):
            if thinkers := await self.find():
                odds = await thinkers[-1].compare.remote(known, cards, seconds)
        return odds

    async def judge(self, choice: Choice) -> Judgement | None:
        """Always by the same thinker, which leaves the others free for games."""
        judgement: Judgement | None = None
        async with self._within(_REVIEW_SECONDS):
            if thinkers := await self.find():
                judgement = await thinkers[0].judge.remote(choice, _REVIEW_SECONDS)
        return judgement

    async def _ask_each(self, known: Knowledge, give_up: float, hint: bool) -> list[Card] | None:
        thinkers, reached = await self.find(), False
        attempts = [(thinker, False) for thinker in random.sample(thinkers, len(thinkers))]
        # The first is the one that reviews, and is interrupted only if no other will do.
        for thinker, insist in [*attempts, *((first, True) for first in thinkers[:1])]:
            left = give_up - time.monotonic()
            try:
                if cards := await thinker.choose.remote(known, left, insist, hint):
                    return list(cards)
                reached = True
            except RayError:
                self._doubted = True
        if not reached:
            raise NoThinker
        return None

    @asynccontextmanager
    async def _within(self, seconds: float) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(seconds):
                yield
        except (RayError, TimeoutError):
            self._doubted = True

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
        finally:
            self._asking, self._asked_at = None, time.monotonic()
