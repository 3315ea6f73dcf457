"""Who gets a thinker's steps. Each step takes a second on a clock that only steps move."""

import asyncio
from collections import Counter

import pytest

from cluster.thinkers.scheduler import Scheduler
from engine.bots.steps import Job

AMPLE = 600


class Work:
    def __init__(self):
        self.done = []
        self.scheduler = Scheduler(lambda: len(self.done))

    def run(self, flow, steps=8, seconds=AMPLE, weight=1):
        """Its answer is how many steps it had."""

        def count():
            for step in range(1, steps):
                self.done.append(flow)
                yield step
            self.done.append(flow)
            return steps

        return self.scheduler.run(Job(count(), 0), seconds, flow, weight)


async def test_with_time_enough_every_job_is_finished():
    work = Work()
    assert await asyncio.gather(*(work.run(flow) for flow in "aab")) == [8, 8, 8]
    assert await work.run("a", steps=1) == 1


async def test_a_job_gives_its_best_answer_so_far_and_gets_no_step_after_its_time():
    work = Work()
    answers = await asyncio.gather(*(work.run("a", seconds=20) for _ in range(5)))
    assert (answers, len(work.done)) == ([8, 8, 4, 0, 0], 20)


async def test_an_address_with_many_jobs_takes_no_more_steps_than_one_with_a_single_job():
    work = Work()
    crowd = [work.run("greedy", seconds=30) for _ in range(100)]
    *_, ana, bia = await asyncio.gather(*crowd, *(work.run(who, seconds=30) for who in "AB"))
    assert (ana, bia) == (8, 8)
    assert Counter(work.done[:24]) == {"greedy": 8, "A": 8, "B": 8}


async def test_a_flow_that_comes_late_is_owed_nothing_and_a_heavier_one_gets_more():
    work = Work()
    first = asyncio.create_task(work.run("first", steps=10))
    rest = asyncio.create_task(work.run("first", steps=50))
    await first
    await work.run("late", steps=10)
    assert work.done[work.done.index("late") :].count("first") >= 9
    await work.run("hint", steps=8, weight=8)
    assert work.done[work.done.index("hint") :].count("first") <= 2
    assert await rest == 50


async def test_a_step_that_fails_or_a_caller_who_goes_stops_only_their_own_job():
    def broken():
        yield 1 / 0

    work = Work()
    gone = asyncio.create_task(work.run("gone", steps=10_000))
    other = asyncio.create_task(work.run("a"))
    with pytest.raises(ZeroDivisionError):
        await work.scheduler.run(Job(broken(), 0), AMPLE, "a")
    gone.cancel()
    assert await other == await work.run("a") == 8
    assert (work.done[-4:], work.scheduler.waiting("gone")) == (["a"] * 4, 0)


async def test_a_heavier_flow_goes_ahead_of_a_crowd_of_addresses():
    work = Work()
    crowd = [work.run(address, seconds=20) for address in range(100)]
    *_, hint = await asyncio.gather(*crowd, work.run("hint", steps=7, seconds=20, weight=8))
    assert hint == 7
