"""Times a backup of a store full of saved matches, the moves made meanwhile, and a restore."""

import argparse
import asyncio
import json
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random
from typing import Any

import uvloop

from benchmarks.bench import Figures
from benchmarks.saved_matches import _expired, _fill
from cluster.store.interface import Retention
from cluster.store.opening import open_store
from cluster.store.redis.url import client_for
from copas.client import Client, NewRoom, Player
from copas.loadtest.own_server import own_server
from copas.loadtest.plan import microseconds
from copas.loadtest.results import Spread

_TABLES = 100
_QUIET_SECONDS = 15
_KEPT = 8


async def measure(matches: int, url: str | None, into: str | None, scratch: Path) -> Figures:
    retention, chance = Retention(86_400, matches), Random(1)
    kinds = [_expired(NewRoom("FILLER", "token"), chance, retention) for _ in range(200)]
    copy, latencies = scratch / "copy", Counter[int]()
    async with (
        own_server(store=url, rooms_per_actor=5000) as (target, folder),
        Client(target.url, operator_token=target.operator_token) as client,
    ):
        with closing(open_store(url or str(folder / "rooms.sqlite"))) as store:
            await asyncio.to_thread(_fill, store, kinds, matches)
        hosts = [await _seated(client) for _ in range(_TABLES)]
        playing = [asyncio.create_task(_play(host, chance, latencies)) for host in hosts]
        await asyncio.sleep(_QUIET_SECONDS)
        latencies.clear()
        await asyncio.sleep(_QUIET_SECONDS)
        figures: Figures = {"moves_before_ms": _spread(latencies)}
        latencies.clear()
        figures["backup"] = await _timed("backup", copy, url, folder)
        figures["moves_meanwhile_ms"] = _spread(latencies)
        for task in playing:
            task.cancel()
        (dated := scratch / "dated").mkdir()
        for day in range(1, _KEPT + 1):
            (dated / f"copas-202001{day:02}T000000Z.backup").hardlink_to(copy)
        figures["backup_beside_older_ones"] = await _timed("backup", dated, url, folder)
    figures["file_mb"] = copy.stat().st_size // 10**6
    return figures | {"restore": await _timed("restore", copy, into, scratch / "restored")}


async def _seated(client: Client) -> Player:
    room = await client.create_room(bot_seconds=0, collect_seconds=0)
    host = await client.connect(room.code, "Ana", token=room.token)
    await host.sit(1)
    for seat in (2, 3, 4):
        await host.add_bot(seat)
    return host


async def _play(host: Player, chance: Random, latencies: Counter[int]) -> None:
    while True:
        await host.start()
        async for state in host.turns(until=lambda state: not state.in_round):
            await asyncio.sleep(chance.uniform(0, 2))
            start = time.monotonic()
            if state.you["must"] == "pass":
                await host.pass_cards(state.you["hand"][:3])
            else:
                await host.play(state.you["legal"][0])
            latencies[microseconds(time.monotonic() - start)] += 1
        if host.state.room["winner"]:
            await host.new_match()


def _spread(latencies: Counter[int]) -> Figures:
    spread = Spread.of(latencies)
    return {"moves": latencies.total(), "p50": spread.p50, "p99": spread.p99, "max": spread.max}


async def _timed(command: str, copy: Path, url: str | None, folder: Path) -> Figures:
    words = [command, str(copy), "--store", url or "", "--data-dir", str(folder)]
    if url:
        client_for(url).slowlog_reset()
    start = time.monotonic()
    process = await asyncio.create_subprocess_exec(sys.executable, "-m", "copas", *words)
    if await process.wait():
        raise SystemExit(1)
    figures = {"seconds": round(time.monotonic() - start, 1)}
    if url:  # Its log has the calls that took over 10 ms.
        slow: Any = client_for(url).slowlog_get(128)
        figures["longest_redis_call_ms"] = (
            max((call["duration"] for call in slow), default=0) // 1000
        )
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.backup", description=__doc__)
    parser.add_argument("--matches", type=int, default=100_000)
    parser.add_argument("--store", metavar="URL", help="an empty Redis (default: SQLite)")
    parser.add_argument("--into", metavar="URL", help="another, to restore to (default: SQLite)")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(uvloop.run(measure(args.matches, args.store, args.into, Path(scratch)))))


if __name__ == "__main__":
    main()
