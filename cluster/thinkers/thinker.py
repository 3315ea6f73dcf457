"""The thinker actor: runs the hard bot for any room, one decision at a time. It keeps no state.

Only its own process imports the hard bot, and its answers hold none of that package's types.
"""

import asyncio
import logging
import os
import time
import traceback
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial
from typing import TypeVar

import ray

from cluster.logs import LogFormat, configure_logs
from cluster.protocol.config import ThinkerStatus
from engine.bots.advice import Odds
from engine.bots.knowledge import Knowledge, seed_of
from engine.cards import Card
from engine.coach.coaching import Choice, Judgement

log = logging.getLogger(__name__)

T = TypeVar("T")

MOST_REVIEWS = 4
_STUCK_SECONDS = 30
_ANSWER_SECONDS = 0.4


class Thinker:
    def __init__(self, log_format: LogFormat) -> None:
        configure_logs(log_format)
        from engine.bots.hard import player

        self._player = player
        self._mind = asyncio.Lock()
        self._one_move = asyncio.Lock()
        """Bots' moves queue here first, so that a hint waits for one of them at most."""
        self._busy_since: float | None = None
        self._live = 0
        self._nothing_live = asyncio.Event()
        self._reviews = 0
        self._one_review = asyncio.Lock()

    async def start(self) -> ThinkerStatus:
        await asyncio.to_thread(self._player.warm_up)
        return ThinkerStatus(os.getpid(), ray.get_runtime_context().get_node_id())

    async def is_sound(self) -> bool:
        return self._busy_since is None or time.monotonic() - self._busy_since < _STUCK_SECONDS

    async def choose(
        self, known: Knowledge, seconds: float, insist: bool, hint: bool = False
    ) -> list[Card] | None:
        """None when it is too busy to answer in time, or without `insist`, is reviewing."""
        if self._reviews and not insist:
            return None
        locks = [self._mind] if hint else [self._one_move, self._mind]
        work = partial(self._player.choose, known, seed_of(known))
        return await self._think_for_a_game(work, locks, seconds)

    async def compare(self, known: Knowledge, cards: list[Card], seconds: float) -> Odds | None:
        work = partial(self._player.compare, known, cards, seed_of(known))
        return await self._think_for_a_game(work, [self._mind], seconds)

    async def judge(self, choice: Choice, seconds: float) -> Judgement | None:
        """One decision of a review, and only while no game waits. None if there is no time."""
        if self._reviews >= MOST_REVIEWS:
            return None
        self._reviews += 1
        give_up, known = time.monotonic() + seconds, choice.known
        weigh = partial(self._player.weigh, known, choice.cards, seed_of(known))
        try:
            async with self._one_review:
                while self._live:
                    self._nothing_live.clear()
                    await self._nothing_live.wait()
                async with self._mind:
                    found = await self._think(weigh) if time.monotonic() <= give_up else None
        finally:
            self._reviews -= 1
        return Judgement(found.best, found.points, found.noise, found.odds) if found else None

    async def _think_for_a_game(
        self, work: Callable[[], T], locks: list[asyncio.Lock], seconds: float
    ) -> T | None:
        """None if its turn does not come in time. Reviews hold back meanwhile."""
        self._live += 1
        try:
            async with AsyncExitStack() as held:
                # Work begun at the last moment would be late, and under load all of it would be.
                async with asyncio.timeout(seconds - _ANSWER_SECONDS):
                    for lock in locks:
                        await held.enter_async_context(lock)
                return await self._think(work)
        except TimeoutError:
            return None
        finally:
            self._live -= 1
            if not self._live:
                self._nothing_live.set()

    async def _think(self, work: Callable[[], T]) -> T | None:
        self._busy_since = time.monotonic()
        try:
            return await asyncio.to_thread(work)
        except Exception as error:
            # The error's own text could hold a hidden card.
            trace = "".join(traceback.format_tb(error.__traceback__))
            log.error("The hard bot failed with %s\n%s", type(error).__name__, trace)
            return None
        finally:
            self._busy_since = None
