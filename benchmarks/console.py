"""What the operator's console costs a server with many rooms, by the requests that it makes."""

import asyncio
import time

from benchmarks.bench import Bench, Figures
from copas.client import Client
from copas.loadtest.plan import Limits

_ROOMS = "rooms?order=wait&limit=50&q="
_POLL_SECONDS = {"status": 5, "history": 3, f"{_ROOMS}joão": 10, "set-aside": 30, "blocks": 30}
"""As `frontend/src/console` has them, with a search, which costs more than none."""
_CYCLE_SECONDS = 30
_CYCLES = 15
_TRIES = 10
_SLOW_ROOMS = {"bot_only": True, "lifetime_seconds": 600, "bot_seconds": 60}


async def console(bench: Bench, rooms: int) -> Figures:
    """Two percent is less than a busy server's own noise. So the requests' CPU is measured on
    rooms that seldom move, at many times their true rate."""
    rooms = bench.scaled(rooms)
    async with bench.trial("bots", rooms, Limits(), packed=True, ramp=False) as trial:
        busy = (await trial.measure(rooms)).server_cores
        assert busy
        opening = [await _open(trial.client) for _ in range(_TRIES)]
        searching = [await _timed(trial.client, f"{_ROOMS}ana{n}") for n in range(_TRIES)]
    async with bench.trial("bots", rooms, Limits(), packed=True) as trial:
        for made in range(0, rooms, 1000):
            body = {"count": min(1000, rooms - made), **_SLOW_ROOMS}
            await trial.client.request("POST", "/api/operator/rooms", body)
        assert trial.usage
        began, before = time.monotonic(), trial.usage.cpu_seconds()
        for path, seconds in _POLL_SECONDS.items():
            for _ in range(_CYCLES * _CYCLE_SECONDS // seconds):
                await _timed(trial.client, path)
        polling = trial.usage.cpu_seconds()
        await asyncio.sleep(time.monotonic() - began)
        at_rest = trial.usage.cpu_seconds() - polling
    cores = (polling - before - at_rest) / (_CYCLES * _CYCLE_SECONDS)
    return {
        "slowest_opening_s": round(max(opening), 2),
        "slowest_search_s": round(max(searching), 2),
        "console_cores": round(cores, 4),
        "server_cores": busy,
        "percent": round(100 * cores / busy, 2),
    }


async def _open(client: Client) -> float:
    """The status comes first, and then the rest at once."""
    first, *rest = _POLL_SECONDS
    seconds = await _timed(client, first)
    return seconds + max(await asyncio.gather(*(_timed(client, path) for path in rest)))


async def _timed(client: Client, path: str) -> float:
    began = time.monotonic()
    await client.request("GET", f"/api/operator/{path}")
    return time.monotonic() - began
