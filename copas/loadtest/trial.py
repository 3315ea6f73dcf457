"""Runs a load test: one measured window, the steps of a search, or the stages of a scenario."""

import asyncio
import platform
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

import httpx
import psutil

from copas.client import ApiError, Client
from copas.loadtest import figures, results, verdict
from copas.loadtest.bots import BotRooms
from copas.loadtest.metrics import Metrics
from copas.loadtest.plan import CannotRun, Load, Plan, Tally, Target
from copas.loadtest.preflight import first_status
from copas.loadtest.progress import Progress
from copas.loadtest.results import ROOMS_LEFT, Point, Report, Step
from copas.loadtest.sampler import Sampler
from copas.loadtest.scenario import Stage
from copas.loadtest.timeline import growth_mb
from copas.loadtest.usage import Usage, stolen_seconds
from copas.loadtest.workers import Workers
from gateway.release import COMMIT, release

_SEARCH_PRECISION = 0.1
_MOST_STRETCH = 5
_REQUEST_SECONDS = 130


class Trial:
    """Made by `open_trial`. Rooms stay from one `measure` to the next."""

    def __init__(
        self,
        client: Client,
        target: Target,
        plan: Plan,
        status: dict[str, Any] | None,
        on_point: Callable[[Point], object],
    ) -> None:
        self.client = client
        self.plan = plan
        self.steps: list[Step] = []
        self.reports: list[Report] = []
        self.usage = Usage.of_server(target.url, status) if status else None
        self.metrics = Metrics(target)
        self.load: Load
        if status and plan.mode == "bots":
            self.load = BotRooms(client, plan, status)
        else:
            self.load = Workers(target, plan, packed=bool(status and status["rooms_per_actor"] > 1))
        self._sampler = Sampler(self.load, self.usage, self.metrics, on_point)
        self.timeline = self._sampler.timeline
        self._status = status
        self._idle_memory = self.usage.memory_bytes() if self.usage else 0
        self._started_at = datetime.now(UTC)
        self._progress = Progress(len(plan.numbers(plan.rooms)))

    async def run(self) -> Report:
        plan = self.plan
        if plan.start_at:
            await self.load.resize(0)  # Starts the generator's processes.
            await asyncio.sleep(plan.start_at - time.time())
            self._started_at = datetime.now(UTC)
            self._sampler.restart()
        if plan.scenario.stages:
            await self._run_stages()
            return self.report(verdict.of_stages(self.steps, plan))
        if plan.search_from is None:
            return self.report(await self.measure(plan.rooms))
        too_small = partial(verdict.lacks_only_samples, limits=plan.limits)
        report = self.report(await search(self.measure, plan.search_from, plan.rooms, too_small))
        report.at_least = report.passed and report.result.rooms == plan.rooms
        return report

    async def measure(self, rooms: int, stage: Stage | None = None) -> Step:
        """Opens or closes rooms, lets them warm up, and only then measures."""
        plan, sampler = self.plan, self._sampler
        so_far = self._progress = Progress(len(plan.numbers(rooms)), stage)
        if self.steps:
            await sampler.sample()
        began = time.monotonic()
        resizing = asyncio.ensure_future(self.load.resize(rooms))
        try:
            async for tally in sampler.until(resizing, "ramp"):
                so_far.before.add(tally)
                so_far.rooms, so_far.ramp_seconds = sampler.rooms, time.monotonic() - began
        finally:
            resizing.cancel()
        so_far.rooms = resizing.result()
        # Generators open their windows together, however long each took to open its rooms.
        ahead = plan.ramp - so_far.ramp_seconds if plan.start_at else 0
        async for tally in sampler.during(max(0, plan.warm_up + ahead), "warm-up"):
            so_far.before.add(tally)
        seconds = (stage and stage.seconds) or self._window_seconds(rooms)
        await self._measure(sampler.during(seconds, "measure"), seconds)
        return self._end_step()

    def report_interrupted(self) -> Report:
        """The step that was under way, as far as it got. It never passes."""
        step, stage = self._end_step(), self._progress.stage
        planned = (stage and stage.seconds) or self.plan.seconds
        step.checks, step.exceeded, step.failures = {}, {}, []
        short = f"Only {step.seconds:.0f} of the {planned:g} seconds were measured"
        step.check("finished", f"{short}, and no threshold was checked.")
        report = self.report(step)
        report.interrupted = True
        return report

    def report(self, result: Step) -> Report:
        address = httpx.URL(self.client.url).copy_with(userinfo=b"")
        server: dict[str, Any] = {"url": str(address)}
        if status := self._status:
            server |= {name: status[name] for name in ("version", "store", "rooms_per_actor")}
            server["commit"] = status.get("commit")
            server["nodes"] = len(status["directory"]["nodes"])
            server["max_rooms"] = status["directory"]["max_rooms"]
        generator: results.Facts = {
            "version": release(),
            "commit": COMMIT,
            "python": platform.python_version(),
            "system": f"{platform.system()} {platform.machine()}",
            "cores": psutil.cpu_count(),
            "memory_gb": round(psutil.virtual_memory().total / 2**30, 1),
        }
        started_at = self._started_at.isoformat(timespec="milliseconds")
        report = Report(result, self.steps, self.timeline, self.plan, server, generator, started_at)
        self.reports.append(report)
        return report

    async def _run_stages(self) -> None:
        rooms = level = 0
        for stage in self.plan.scenario.stages:
            wanted = stage.rooms or (level if level and stage.steady else self.plan.rooms)
            if stage.steady and not rooms:
                await self.measure(wanted, stage)
            else:
                self._progress = Progress(len(self.plan.numbers(wanted)), stage)
                await self._measure(self._while_resizing(stage, rooms, wanted), None)
                self._end_step()
            rooms, level = wanted, level if stage.kind == "spike" else wanted

    async def _while_resizing(self, stage: Stage, start: int, end: int) -> AsyncIterator[Tally]:
        seconds, so_far = stage.seconds or self.plan.seconds, self._progress
        phase = "ramping" if stage.kind == "ramp" else stage.kind  # A "ramp" is not measured.

        async def resize() -> None:
            began, ramp = time.monotonic(), seconds if stage.kind == "ramp" else 0
            for second in range(1, int(ramp)) if end < start else ():
                await asyncio.sleep(began + second - time.monotonic())
                await self.load.resize(round(start + (end - start) * second / ramp), 0)
            so_far.rooms = await self.load.resize(end, ramp)
            so_far.ramp_seconds = time.monotonic() - began

        resizing = asyncio.ensure_future(resize())
        try:
            async for tally in self._sampler.during(seconds, phase):
                so_far.rooms = self._sampler.rooms
                yield tally
            async for tally in self._sampler.until(resizing, phase):
                yield tally
        finally:
            resizing.cancel()
        resizing.result()

    async def _measure(self, samples: AsyncIterator[Tally], seconds: float | None) -> None:
        so_far, sampler = self._progress, self._sampler
        await self._count_shared_rooms()
        await self.load.begin(seconds)
        so_far.before.add(await sampler.sample())
        so_far.began_at = round(time.time(), 3)
        opened_at, server_cpu, stolen = sampler.sampled_at, sampler.server_cpu, stolen_seconds()
        own_cpu, noted = dict(sampler.own_cpu), 0.0
        async for tally in samples:
            so_far.window.add(tally)
            so_far.seconds, so_far.people = sampler.sampled_at - opened_at, sampler.people
            so_far.server_cpu = sampler.server_cpu - server_cpu if self.usage else None
            so_far.stolen_cpu = stolen_seconds() - stolen
            so_far.busiest_cpu = max(
                used - own_cpu.get(pid, 0) for pid, used in sampler.own_cpu.items()
            )
            so_far.first_reading = so_far.first_reading or self.metrics.latest
            so_far.last_reading = self.metrics.latest or so_far.last_reading
            if so_far.seconds > 1.1 * noted:  # Ever more seldom, as a long run changes slowly.
                noted = so_far.seconds
                self._note_so_far(so_far.step(None))
        since = opened_at - sampler.start + 0.01
        so_far.growth_mb = growth_mb(point for point in self.timeline if point.second > since)
        so_far.window.add(await self.load.finish())
        await self._count_shared_rooms()

    def _window_seconds(self, rooms: int) -> float:
        """A search chooses its rooms, so it also allows them time for the moves of a p99."""
        plan = self.plan
        if plan.search_from is None or plan.limits.max_p99_ms is None:
            return plan.seconds
        pace = 4 * plan.scenario.people.think_seconds if plan.mode == "people" else plan.pace
        enough = 1.2 * results.LEAST_SAMPLES["p99"] * pace / rooms
        return min(max(plan.seconds, enough), _MOST_STRETCH * plan.seconds)

    def _end_step(self) -> Step:
        step = self._progress.step(self._kb_per_room(self._progress.rooms))
        verdict.judge(step, self.plan, self._progress.stage)
        self._note_so_far(step)
        if self._status and self._status["rooms"]:
            step.warnings.append(
                f"The server already had {self._status['rooms']} rooms. Their moves are not "
                "counted, but the figures of its CPU and memory include them."
            )
        if self.timeline and not any(point.server_rooms is not None for point in self.timeline):
            step.warnings.append(
                "The server's metrics could not be read. See --metrics-url and --operator-token."
            )
        self.steps.append(step)
        return step

    def _note_so_far(self, step: Step) -> None:
        gated = dict(verdict.gates(self.plan.limits).values())
        can_fail = {*gated, *verdict.FOR_PEOPLE, *figures.GATED}
        for point in self.timeline[-1:]:
            point.so_far = {n: each for n, each in figures.measured(step).items() if n in can_fail}

    async def _count_shared_rooms(self) -> None:
        if self._status:
            with suppress(ApiError, httpx.TransportError):
                status = await self.client.request("GET", "/api/operator/status")
                shared = status["directory"]["shared_rooms"]
                self._progress.shared_rooms = max(shared, self._progress.shared_rooms or 0)

    def _kb_per_room(self, rooms: int) -> float | None:
        # A process seldom returns memory, so after a larger step this would be that step's.
        if not (self.usage and rooms) or any(step.rooms > rooms for step in self.steps):
            return None
        return round((self.usage.memory_bytes() - self._idle_memory) / 1024 / rooms, 1)


async def search(
    measure: Callable[[int], Awaitable[Step]],
    first: int,
    most: int,
    too_small: Callable[[Step], bool] = lambda step: False,
) -> Step:
    """Doubles the rooms until a step fails, then halves the gap until it is within a tenth.

    It goes on upwards from a step that was `too_small` to be judged.
    """
    best: Step | None = None
    good, bad, rooms = 0, None, first
    while True:
        step = await measure(rooms)
        if not step.failures:
            best, good = step, rooms
        elif too_small(step):
            good = rooms
        else:
            bad = rooms
        if good == most or (bad and bad - good <= max(1, good * _SEARCH_PRECISION)):
            return best or step
        rooms = (good + bad) // 2 if bad else min(most, 2 * rooms)


@asynccontextmanager
async def open_trial(
    target: Target, plan: Plan, on_point: Callable[[Point], object] = lambda point: None
) -> AsyncIterator[Trial]:
    """However the block ends, the rooms that it opened are closed."""
    async with target.client(timeout=_REQUEST_SECONDS) as client:
        status = await first_status(client, plan, operator=bool(target.operator_token))
        trial = Trial(client, target, plan, status, on_point)
        reading = asyncio.create_task(trial.metrics.read_for_ever())
        try:
            yield trial
        finally:
            reading.cancel()
            await asyncio.wait([reading])
            try:
                await trial.load.close()
            except (ApiError, httpx.TransportError, CannotRun):
                for step in [*trial.steps, *(report.result for report in trial.reports)]:
                    step.warnings += [] if ROOMS_LEFT in step.warnings else [ROOMS_LEFT]
