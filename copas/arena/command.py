"""The arena's flags, its workers, and its report."""

import argparse
import json
import math
import multiprocessing
import os
import shlex
import signal
import sys
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache

from cluster.boot import kill_descendants
from copas.arena.contestants import BUILT_IN, OUTSIDE, Contestant, Foul, enter
from copas.arena.duel import Side, figures, play_deal

_PROGRESS_SECONDS = 1 if sys.stderr.isatty() else 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("a", type=_bot, metavar="A", help="the bot whose advantage is reported")
    add("b", type=_bot, metavar="B", help="its opponent")
    add("--deals", type=_count, default=100, metavar="N", help="(default: 100)")
    add("--seed", type=int, default=0, metavar="N", help="fixes deals and choices (default: 0)")
    add(
        "--seatings",
        type=int,
        choices=(2, 6, 14),
        default=6,
        help="rounds a deal: 14 is every mixed table, 6 every table with two of each bot (the "
        "default), and 2 one of those with its mirror",
    )
    add(
        "--processes", type=_count, default=os.cpu_count(), metavar="N", help="(default: all cores)"
    )
    add(
        "--move-seconds",
        type=_count,
        default=60,
        metavar="S",
        help="how long an outside program may take to answer (default: 60)",
    )
    add("--json", action="store_true", help="print the result as one line of JSON")


def run(args: argparse.Namespace) -> int:
    deals: list[list[Side]] = []
    status, said = 0, time.monotonic()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # It must outlast `kill_descendants`: a worker that exited first would orphan its programs.
    processes = min(args.processes or 1, args.deals)
    workers = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _ignore_ctrl_c)
    try:
        for sides in _play(args, workers, ahead=4 * processes):
            deals.append(sides)
            if time.monotonic() - said > _PROGRESS_SECONDS:
                said = time.monotonic()
                _progress(f"{len(deals)} of {args.deals} deals: {_lead(figures(deals))}")
    except KeyboardInterrupt:
        status = 130
    except (Foul, BrokenProcessPool) as error:
        _progress("")
        print(f"copas arena: {error}", file=sys.stderr)
        status = 1
    finally:
        kill_descendants()
        workers.shutdown()  # The pool must be the one to reap its workers, or it waits for ever.
    _progress("")
    if deals:
        report = figures(deals)
        print(json.dumps(report) if args.json else _table(args.a, args.b, report))
    return status


def _play(args: argparse.Namespace, workers: Executor, ahead: int) -> Iterator[list[Side]]:
    """In order, so that stopping early favours no kind of deal."""
    if "hard" in (args.a, args.b):
        from engine.bots.hard.player import warm_up

        _progress("Preparing the hard bot")
        warm_up()  # Once, before the workers are forked.
    pending: deque[Future[list[Side]]] = deque()
    for deal in range(args.deals):
        job = (args.a, args.b), args.move_seconds, args.seed, deal, args.seatings
        pending.append(workers.submit(_play_deal, *job))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _ignore_ctrl_c() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _play_deal(
    names: tuple[str, str], seconds: int, seed: int, deal: int, count: int
) -> list[Side]:
    return play_deal(_contestants(names, seconds), seed, deal, count)


@cache
def _contestants(names: tuple[str, str], move_seconds: int) -> list[Contestant]:
    return [enter(name, move_seconds) for name in names]


def _progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
    elif text:
        print(text, file=sys.stderr)


def _lead(report: dict[str, float | None]) -> str:
    interval = "" if report["ci95"] is None else f" ± {report['ci95']:.2f}"
    return f"{report['advantage']:+.2f}{interval} points a round"


def _table(a: str, b: str, report: dict[str, float | None]) -> str:
    lines = [f"{report['deals']} deals, {report['rounds']} rounds", "points  moons  ms a move  bot"]
    for name, side in ((a, "a"), (b, "b")):
        points, moons, ms = (report[f"{side}_{key}"] for key in ("points", "moons", "ms_per_move"))
        lines.append(f"{points:6.2f}  {moons:5}  {ms:9.3f}  {name}")
    lines.append(f"Advantage of {a}: {_lead(report)}")
    if abs(report["advantage"] or 0) <= (math.inf if report["ci95"] is None else report["ci95"]):
        lines.append("The 95% interval includes zero, so these deals show no difference.")
    return "\n".join(lines)


def _bot(text: str) -> str:
    if text in BUILT_IN:
        return text
    try:
        if text.startswith(OUTSIDE) and shlex.split(text.removeprefix(OUTSIDE)):
            return text
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"the command cannot be read: {error}") from None
    raise argparse.ArgumentTypeError(f"a bot is {', '.join(BUILT_IN)} or {OUTSIDE}COMMAND")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("expected a whole number above 0")
    return int(text)
