"""Runs benchmarks by name, each on a fresh server, and prints and saves their figures.

Use an idle machine. The exit status is 2 if a benchmark could not run; a missed target is
shown under `failures`.
"""

import argparse
import json
import resource
import signal
import sys
import time
import traceback
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any

import uvloop

from benchmarks.bench import Bench, Figures
from benchmarks.challenge import challenge
from benchmarks.churn import churn
from benchmarks.comparison import comparison
from benchmarks.console import console
from benchmarks.growth import creation, growth
from benchmarks.hard_tables import hard_tables
from benchmarks.limits import idle, overload, small_memory, small_server
from benchmarks.peer import beside_colyseus, peer
from benchmarks.people import people
from benchmarks.restart import restart
from benchmarks.rush import moving_out, rush
from benchmarks.saved_matches import saved_matches
from benchmarks.wire import wire
from copas.loadtest.plan import CannotRun, Limits

_SINGLE = Limits(max_p99_ms=50)
_SINGLE_PLAYERS = Limits(max_p99_ms=50, max_room_kb=60 * 1024)
_PACKED = Limits(max_p99_ms=100)
_PACKED_BOTS = Limits(max_p99_ms=100, max_room_kb=50)
_SMALL_SERVER = {"rooms_per_actor": 5000, "spare_actors": 1}  # As deploy/server/copas.env.

BENCHMARKS: dict[str, Callable[[Bench], Coroutine[Any, Any, Figures]]] = {
    "lone-room": lambda b: b.load("players", 1, Limits(max_p50_ms=5), packed=False, pace=0.1),
    "creation": lambda b: creation(b, 12),
    "idle": idle,
    "wire": wire,
    "console": lambda b: console(b, 10_000),
    "challenge": lambda b: challenge(b, 1000),
    "comparison": comparison,
    "rush": lambda b: rush(b, 60),
    "rush-no-overflow": lambda b: rush(b, 60, overflow_rooms=0),
    "moving-out": lambda b: moving_out(b, 100),
    "restart": lambda b: restart(b, 60),
    "hard-table": lambda b: hard_tables(b, 1),
    "hard-tables": lambda b: hard_tables(b, 20),
    "small-memory": lambda b: small_memory(b, 1000, megabytes=2000),
    "server-1gb": lambda b: small_server(b, 100, 1000, **_SMALL_SERVER, thinkers=1, max_rooms=150),
    "server-2gb": lambda b: small_server(b, 500, 2000, **_SMALL_SERVER),
    "server-4gb": lambda b: small_server(b, 500, 4000),
    "overload-players": lambda b: overload(b, "players", 4500),
    "overload-bots": lambda b: overload(b, "bots", 20_000),
    "single-players": lambda b: b.load("players", 100, _SINGLE_PLAYERS, packed=False),
    "single-players-200": lambda b: b.load("players", 200, _PACKED, packed=False),
    "single-players-300": lambda b: b.load("players", 300, _SINGLE_PLAYERS, packed=False),
    "single-bots": lambda b: b.load("bots", 100, _SINGLE, packed=False),
    "single-ceiling": lambda b: b.ceiling(range(100, 301, 50), _SINGLE, packed=False),
    "packed-players": lambda b: b.load("players", 1500, _PACKED, packed=True),
    "packed-players-1000": lambda b: beside_colyseus(b, 1000),
    "packed-players-1500": lambda b: beside_colyseus(b, 1500, patch="move"),
    "packed-players-2000": lambda b: b.load("players", 2000, _PACKED, packed=True),
    "packed-bots-5000": lambda b: b.load("bots", 5000, _PACKED_BOTS, packed=True),
    "packed-bots-10000": lambda b: b.load("bots", 10_000, _PACKED_BOTS, packed=True),
    "packed-bots-10000-at-once": lambda b: b.load(
        "bots", 10_000, _PACKED_BOTS, packed=True, ramp=False
    ),
    "packed-ceiling": lambda b: b.ceiling(range(5000, 30_001, 1000), _PACKED, packed=True),
    "people-single": lambda b: people(b, (100, 150, 200), packed=False),
    "people-packed": lambda b: people(b, (750, 1250, 2130), packed=True),
    "growth": lambda b: growth(b, 500),
    "saved-packed": lambda b: saved_matches(b, 100_000, packed=True),
    "saved-single": lambda b: saved_matches(b, 100_000, packed=False),
    "churn-packed": lambda b: churn(b, 10_000, packed=True),
    "churn-single": lambda b: churn(b, 300, packed=False),
    "colyseus-2000": lambda b: peer(b, "colyseus", 2000, patch="move"),
    "boardgame-1000": lambda b: peer(b, "boardgame", 1000),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.run", description=__doc__)
    add = parser.add_argument
    add("names", nargs="+", choices=BENCHMARKS, metavar="NAME", help=", ".join(BENCHMARKS))
    add("--scale", type=float, default=1, help="multiplies every number of rooms, for a trial")
    add("--seconds", type=float, default=15, help="each measured window (default: 15)")
    add("--rooms-per-actor", type=int, default=5000, help="when packed (default: 5000)")
    add("--store", metavar="URL", help="an empty Redis (default: SQLite)")
    add("--sync-ms", type=float, default=0, help="delays each of the server's syncs; needs cc")
    add("--lossy-store", action="store_true", help="saves do not wait for the disk")
    add("--out", type=Path, default=Path("benchmarks/results"), metavar="FOLDER")
    args = parser.parse_args()
    if not (args.scale > 0 and args.seconds > 0 and args.rooms_per_actor > 1):
        parser.error("--scale and --seconds must be above 0, and --rooms-per-actor above 1")
    args.out.mkdir(parents=True, exist_ok=True)
    _allow_many_files()
    for number in (signal.SIGTERM, signal.SIGHUP):  # As Ctrl-C, which stops the server too.
        signal.signal(number, lambda *_: signal.raise_signal(signal.SIGINT))

    status = 0
    for name in args.names:
        size = (args.scale, args.seconds, args.rooms_per_actor)
        bench = Bench(name, *size, args.store, args.out, args.sync_ms, args.lossy_store)
        start = time.monotonic()
        try:
            figures = uvloop.run(BENCHMARKS[name](bench))
        except Exception as error:  # The others are still worth running.
            why = str(error) if isinstance(error, CannotRun) else traceback.format_exc()
            print(f"{name} could not run: {why}", file=sys.stderr)
            status = 2
            continue
        took = round(time.monotonic() - start)
        saved = {"name": name, "scale": args.scale, "took_seconds": took, **figures}
        (args.out / f"{name}.json").write_text(json.dumps(saved, indent=2) + "\n")
        print(json.dumps(saved), flush=True)
    return status


def _allow_many_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
