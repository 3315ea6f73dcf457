"""What a room wants of the thinkers: a hard bot's move, a hint and a review.

Each is a coroutine that runs beside the actor's turns, and is cancelled when the room leaves the
actor. It may read the room at any time, but changes it only just after `await next_turn()`.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeAlias

from cluster.actor.thinkers import Thinkers
from cluster.store.interface import Store, StoreDown
from engine.bots import quick
from engine.bots.knowledge import Knowledge
from engine.coach import coaching, memory
from engine.coach.coaching import Advice
from engine.coach.memory import CoachMemory, Findings, Review
from engine.refusal import Refusal
from engine.room.room import Room
from engine.room.state import FinishedRound
from engine.room.thinking import Thought, is_allowed, is_forced
from engine.saving import snapshot

Progress: TypeAlias = Callable[[str, int, int, int], None]
"""Takes a person, a round, and how many of how many decisions are judged."""


class Thinking:
    def __init__(
        self,
        room: Room,
        coach: CoachMemory,
        thinkers: Thinkers,
        store: Store,
        next_turn: Callable[[], Awaitable[int]],
    ) -> None:
        self.next_turn = next_turn
        """Gives the time."""
        self._room = room
        self._coach = coach
        self._thinkers = thinkers
        self._store = store
        self._advising: dict[Knowledge, asyncio.Task[Advice]] = {}
        self._reviewing: dict[str, tuple[tuple[int, int], asyncio.Task[Findings]]] = {}
        """By person: the match and the round, and the work on it."""

    async def wake_thinkers(self) -> None:
        await self._thinkers.find()

    async def bot_move(self, thought: Thought) -> None:
        cards = await self._thinkers.choose(thought, self._room.options.holder)
        self._room.conclude(thought, cards, await self.next_turn())

    async def hint(self, known: Knowledge) -> Advice:
        """It is worked out once, for all who ask."""
        if (latest := self._coach.hints.get(known.seat)) and latest.known == known:
            return latest
        if known in self._advising:
            return await self._advising[known]
        self._room.counts["hints"] += 1
        self._advising[known] = asyncio.create_task(self._advise(known))
        advice = self._coach.hints[known.seat] = await self._advising[known]
        del self._advising[known]
        return advice

    async def review(self, person: str, number: int, tell: Progress) -> Findings:
        now, match = await self.next_turn(), self._room.match_number
        totals = coaching.totals_before(self._room.match, number)
        review = self._coach.reviews_of(match).get((person, number))
        if review and review.findings:
            return review.findings
        if person not in self._reviewing:
            self._coach.check_limits(person, now)
            work = asyncio.create_task(self._try_review(person, match, number, totals, tell))
            self._reviewing[person] = (match, number), work
        under_way, work = self._reviewing[person]
        if under_way != (match, number):
            raise memory.too_many()
        return await work

    async def _advise(self, known: Knowledge) -> Advice:
        if is_forced(known):
            return Advice(known, list(known.legal), "hard")
        advice = await self._thinkers.advise(known, self._room.options.holder)
        if advice and is_allowed(known, advice.cards):
            return advice
        return Advice(known, quick.choose(known), "medium")

    async def _try_review(
        self, person: str, match: int, number: int, totals: list[int], tell: Progress
    ) -> Findings:
        outcome: Findings | Refusal
        try:
            outcome = await self._judge(person, await self._read_round(match, number), totals, tell)
        except Refusal as refusal:
            outcome = refusal
        found_busy = isinstance(outcome, Refusal) and outcome.code == "busy"
        self._coach.note_try(person, await self.next_turn(), found_busy=found_busy)
        del self._reviewing[person]
        if isinstance(outcome, Refusal):
            raise outcome
        self._room.counts["reviews"] += 1
        return outcome

    async def _read_round(self, match: int, number: int) -> FinishedRound:
        try:
            stored = await asyncio.to_thread(self._store.rounds, self._room.code)
        except StoreDown:
            raise memory.busy() from None
        for data in stored if match == self._room.match_number else ():  # A new one may have begun.
            with suppress(snapshot.Unreadable):  # A damaged round costs only its own review.
                finished = snapshot.load_round(data)
                if (finished.match, finished.number) == (match, number):
                    return finished
        raise coaching.no_such_round()

    async def _judge(
        self, person: str, finished: FinishedRound, totals: list[int], tell: Progress
    ) -> Findings:
        seat, own = coaching.own_choices(finished, person, totals, self._room.match.target)
        choices = coaching.without_hints(finished, person, own)
        reviews = self._coach.reviews_of(finished.match)
        review = reviews.setdefault((person, finished.number), Review())
        for choice in choices[len(review.judgements) :]:
            judgement = await self._thinkers.judge(choice, self._room.options.holder)
            if judgement is None:
                raise memory.busy()
            await self.next_turn()
            review.judgements.append(judgement)
            if left := len(choices) - len(review.judgements):
                tell(person, finished.number, len(own) - left, len(own))
        review.findings = Findings(seat, coaching.costliest(choices, review.judgements), len(own))
        return review.findings
