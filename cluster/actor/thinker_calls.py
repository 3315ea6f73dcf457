"""A room actor's way to the thinkers. Every errand comes back in time, with an answer or not."""

import asyncio
import random
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

import ray
from ray.exceptions import RayError

from cluster.actor.errands import Choose, Cold, Compare, Errand, Findings, Judge, Progress, Wake
from cluster.protocol.config import DIRECTORY
from cluster.protocol.wire import PATIENCE_SECONDS
from cluster.store.interface import Store, StoreDown
from engine.bots.advice import Odds
from engine.cards import Card
from engine.coach import coaching
from engine.refusal import Refusal
from engine.saving import snapshot

_REVIEW_SECONDS = 20
_DIRECTORY_SECONDS = 0.75
_FRESH_SECONDS = 5.0
_FRESH_AFTER_FAILURE_SECONDS = 0.25


class ThinkerCalls:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._directory: Any = None
        self._thinkers: list[Any] = []
        self._doubted = True
        self._asked_at = -_FRESH_SECONDS
        self._asking: asyncio.Task[None] | None = None

    async def run(self, errand: Errand) -> Any:
        """None means that the thinkers are busy or dead, or not ready in time."""
        try:
            match errand:
                case Wake():
                    await self._find_thinkers()
                case Choose():
                    return await asyncio.wait_for(self._choose(errand), errand.seconds)
                case Compare():
                    return await asyncio.wait_for(self._compare(errand), errand.seconds)
                case Judge():
                    return await asyncio.wait_for(self._judge(errand), _REVIEW_SECONDS)
        except Refusal as refusal:
            return refusal
        except (RayError, TimeoutError, StoreDown):
            self._doubted = True
        return None

    async def _choose(self, errand: Choose) -> list[Card] | Cold | None:
        give_up = time.monotonic() + errand.seconds
        while (answer := await self._ask_each(errand, give_up)) == Cold() and errand.patient:  # noqa: ASYNC110
            await asyncio.sleep(_FRESH_AFTER_FAILURE_SECONDS)
        return answer

    async def _ask_each(self, errand: Choose, give_up: float) -> list[Card] | Cold | None:
        thinkers = await self._find_thinkers()
        attempts = [(thinker, False) for thinker in random.sample(thinkers, len(thinkers))]
        answer: list[Card] | Cold | None = Cold()
        # The first is the one that reviews, and is interrupted only if no other will do.
        for thinker, insist in [*attempts, *((first, True) for first in thinkers[:1])]:
            left = give_up - time.monotonic()
            try:
                if answer := await thinker.choose.remote(errand.known, left, insist, errand.hint):
                    break
            except RayError:
                self._doubted = True
        return answer

    async def _compare(self, errand: Compare) -> Odds | None:
        if not (thinkers := await self._find_thinkers()):
            return None
        asked = thinkers[-1].compare.remote(errand.known, errand.cards, errand.seconds)
        odds: Odds | None = await asked
        return odds

    async def _judge(self, errand: Judge) -> Findings | Progress | None:
        progress = errand.so_far or await self._read_round(errand)
        if left := progress.choices[len(progress.judgements) :]:
            thinkers = await self._find_thinkers()
            # Always the same thinker, which leaves the others free for games.
            judged = thinkers and await thinkers[0].review.remote(left[:1], _REVIEW_SECONDS)
            if not judged:
                return None
            progress = replace(progress, judgements=[*progress.judgements, *judged])
        if len(left) > 1:
            return progress
        decisions = coaching.costliest(progress.choices, progress.judgements)
        return Findings(progress.seat, decisions, len(progress.choices) + progress.followed)

    async def _read_round(self, errand: Judge) -> Progress:
        stored = await asyncio.to_thread(self._store.rounds, errand.code)
        # A new match may have begun meanwhile.
        rounds = {(each.match, each.number): each for each in map(snapshot.load_round, stored)}
        finished = rounds.get((errand.match, errand.round))
        if finished is None:
            raise Refusal("wrong_phase", "This match has no such finished round.")
        seat, choices = coaching.own_choices(finished, errand.person, errand.totals, errand.target)
        unaided = coaching.without_hints(finished, errand.person, choices)
        return Progress(seat, unaided, len(choices) - len(unaided), [])

    async def _find_thinkers(self) -> list[Any]:
        """Asking the directory is also what tells it that thinkers are wanted."""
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
                self._thinkers = await asyncio.wait_for(answer, PATIENCE_SECONDS)
                self._directory, self._doubted = directory, not self._thinkers
        finally:
            self._asking, self._asked_at = None, time.monotonic()
