"""The hard bot's rounds of each day's challenge. A thinker plays them once, for all who ask.

They follow from the day, so a new directory loses nothing by having them played again.
"""

import asyncio
import random
from contextlib import suppress

from ray.exceptions import RayError

from cluster.directory.thinker_pool import ThinkerPool
from cluster.store.interface import Store, StoreDown
from cluster.tasks import Tasks
from engine.round import RoundLog

_PATIENCE_SECONDS = 300
"""Enough for a thinker to start and compile, or for a busy one to get round to it."""
_AGAIN_SECONDS = 0.5


class Challenges:
    def __init__(self, store: Store, thinkers: ThinkerPool) -> None:
        self._store = store
        self._thinkers = thinkers
        self._played: dict[str, list[RoundLog] | None] = {}
        """None while it is being played. A day takes about 5 KB."""
        self._tasks = Tasks()

    def rounds(self, day: str, holder: str) -> list[RoundLog] | None:
        """None until they are ready. The first to ask for a day pays with their share of effort."""
        if day not in self._played:
            self._played[day] = None
            self._tasks.spawn(self._play(day, holder))
        return self._played[day]

    async def _play(self, day: str, holder: str) -> None:
        try:
            with suppress(TimeoutError, StoreDown):
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    self._played[day] = await self._ask_a_thinker(day, holder)
                await asyncio.to_thread(self._store.add, {"challenges": 1})
        finally:
            if not self._played[day]:
                del self._played[day]  # Whoever asks next has it tried again.

    async def _ask_a_thinker(self, day: str, holder: str) -> list[RoundLog]:
        while True:
            self._thinkers.want()
            if ready := [each.handle for each in self._thinkers.ready if each.status.compiled]:
                with suppress(RayError):
                    play = random.choice(ready).play_challenge
                    if rounds := await play.remote(day, holder, _PATIENCE_SECONDS):
                        return list(rounds)
            await asyncio.sleep(_AGAIN_SECONDS)
