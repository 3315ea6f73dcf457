"""What every benchmark is given: its size, a fresh server on demand, and a place for reports."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

from benchmarks.slow_disk import with_slow_syncs
from copas.client import Client
from copas.loadtest import page, text
from copas.loadtest.metrics import Reading
from copas.loadtest.own_server import own_server
from copas.loadtest.plan import Limits, Plan, Target
from copas.loadtest.results import Point, Step
from copas.loadtest.trial import Trial, open_trial

Figures: TypeAlias = dict[str, Any]
Mode: TypeAlias = Literal["bots", "players"]

# Above any benchmark, so that what stops a server is its latency and not its admission.
_MOST_ROOMS = 100_000
_SPARE_SECONDS = 60
# Packed bot-only rooms open in seconds, and would then all pass at once, or none in the window.
_ROUND_SECONDS = 54


@dataclass(frozen=True, slots=True)
class Bench:
    name: str
    scale: float
    seconds: float
    rooms_per_actor: int
    store: str | None = field(repr=False)
    out: Path
    sync_ms: float = 0
    lossy_store: bool = False

    def scaled(self, rooms: int) -> int:
        return max(1, round(rooms * self.scale))

    @asynccontextmanager
    async def server(self, *, packed: bool, **settings: Any) -> AsyncIterator[tuple[Target, Path]]:
        if packed:
            settings |= {"rooms_per_actor": self.rooms_per_actor, "max_rooms": _MOST_ROOMS}
        if self.sync_ms:
            slow = with_slow_syncs(self.sync_ms, self.out)
            settings["through"] = [*slow, *settings.get("through", ())]
        settings |= {"store": self.store, "lossy_store": self.lossy_store}
        async with own_server(**settings) as (target, folder):
            # Or a spare that was still starting would count as the rooms' memory.
            async with Client(target.url, operator_token=target.operator_token) as client:
                await wait_for_spares(client, settings.get("spare_actors", 2))
            yield target, folder

    @asynccontextmanager
    async def trial(
        self,
        mode: Mode,
        rooms: int,
        limits: Limits,
        *,
        packed: bool,
        pace: float = 1,
        ramp: bool = True,
    ) -> AsyncIterator[Trial]:
        """Unless packed, each room has its own actor from the start."""
        seconds = _ROUND_SECONDS * min(1, self.scale) if ramp and packed and mode == "bots" else 0
        plan = Plan(mode, rooms, self.seconds, pace=pace, ramp=seconds, limits=limits)
        async with (
            self.server(packed=packed, overflow_rooms=0, max_rooms=_MOST_ROOMS) as (target, _),
            open_trial(target, plan, _show_progress) as trial,
        ):
            yield trial

    async def load(self, mode: Mode, rooms: int, limits: Limits, **options: Any) -> Figures:
        """`options` are those of `trial`."""
        rooms = self.scaled(rooms)
        async with self.trial(mode, rooms, limits, **options) as trial:
            return self.keep(trial, await trial.measure(rooms))

    async def ceiling(self, rungs: range, limits: Limits, *, packed: bool) -> Figures:
        """Adds bot-only rooms until a rung fails. Each rung keeps the rooms of the one before."""
        steps, stopped_by = [], "the last rung"
        async with self.trial("bots", self.scaled(rungs[0]), limits, packed=packed) as trial:
            for rooms in sorted({self.scaled(rung) for rung in rungs}):
                steps.append(self.keep(trial, await trial.measure(rooms)))
                if steps[-1]["failures"]:
                    stopped_by = "its target"
                    break
        passed = [step["rooms"] for step in steps if not step["failures"]]
        return {"ceiling": max(passed, default=0), "stopped_by": stopped_by, "steps": steps}

    def keep(self, trial: Trial, step: Step) -> Figures:
        """Saves the step's full reports, and gives its main figures."""
        report, stem = trial.report(step), self.out / f"{self.name}.{step.rooms_asked}"
        Path(f"{stem}.json").write_bytes(report.to_json())
        Path(f"{stem}.html").write_text(page.render(report), encoding="utf-8")
        return {
            "rooms": step.rooms,
            "shared_rooms": step.shared_rooms,
            "moves_per_s": step.moves_per_s,
            "p50_ms": step.latency_ms.p50,
            "p99_ms": step.latency_ms.p99,
            "cpu_ms_per_move": step.cpu_ms_per_move,
            "kb_per_room": step.kb_per_room,
            "server_cores": step.server_cores,
            "generator_cores": step.generator_cores,
            "stolen_cores": step.stolen_cores,
            "ramp_seconds": step.ramp_seconds,
            "failures": step.failures,
            "warnings": step.warnings,
        }


async def status(client: Client) -> dict[str, Any]:
    return dict(await client.request("GET", "/api/operator/status"))


async def read_metrics(client: Client) -> Reading:
    return Reading.parse((await client.http.get("/metrics")).raise_for_status().text)


async def wait_for_spares(client: Client, spares: int = 2) -> None:
    async with asyncio.timeout(_SPARE_SECONDS):
        while (await status(client))["directory"]["spares"] < spares:  # noqa: ASYNC110
            await asyncio.sleep(0.1)


def _show_progress(point: Point) -> None:
    if sys.stderr.isatty():
        print(text.progress(point), end="\033[K\r", file=sys.stderr, flush=True)
