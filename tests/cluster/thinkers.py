"""Thinkers whose answers the test gives, and the turns that a room's thinking waits for."""

import asyncio
from dataclasses import dataclass

import pytest


@dataclass
class Question:
    kind: str
    about: object
    holder: str
    answer: asyncio.Future


class HeldThinkers:
    def __init__(self):
        self.woken = 0
        self._asked = []

    @property
    def open(self) -> list[Question]:
        self._asked = [question for question in self._asked if not question.answer.done()]
        return self._asked

    async def find(self):
        self.woken += 1

    async def choose(self, thought, holder):
        return await self._ask("choose", thought.known, holder)

    async def advise(self, known, holder):
        return await self._ask("advise", known, holder)

    async def judge(self, choice, holder):
        return await self._ask("judge", choice, holder)

    def _ask(self, *question):
        self._asked.append(Question(*question, asyncio.get_running_loop().create_future()))
        return self._asked[-1].answer


async def think(room_set) -> None:
    """Takes the actor's turns until all thinking waits for a thinker, or is done."""

    async def at_once(work, *arguments):
        return work(*arguments)

    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(asyncio, "to_thread", at_once)
        quiet = 0
        while quiet < 4:  # The longest chain of tasks that wake each other.
            quiet = 0 if room_set.turns.awaited else quiet + 1
            await room_set.turns.let_in()
            room_set.save()
            room_set.turns.end(None)
            await asyncio.sleep(0)
