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
from functools import cache, partial
from pathlib import Path

from cluster.descendants import kill_descendants
from copas.arena.arguments import add_move_seconds, bot, count
from copas.arena.contestants import BotError, Contestant, enter
from copas.arena.duel import Side, figures, match_figures, play_deal
from copas.arena.recording import Recorder
from copas.signals import stop_as_on_ctrl_c

_PROGRESS_SECONDS = 1 if sys.stderr.isatty() else 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("a", type=bot, metavar="A", help="the bot whose advantage is reported")
    add("b", type=bot, metavar="B", help="its opponent")
    add_length = parser.add_mutually_exclusive_group().add_argument
    add_length("--deals", type=count, default=100, metavar="N", help="(default: 100)")
    add_length("--matches", type=count, metavar="N", help="play whole matches instead")
    add("--first", type=count, default=1, metavar="N", help="start at that deal or match")
    add("--seed", type=int, default=0, metavar="N", help="fixes deals and choices (default: 0)")
    add(
        "--seatings",
        type=int,
        choices=(2, 6, 14),
        default=6,
        help="rounds a deal: 14 is every mixed table, 6 every table with two of each bot (the "
        "default), and 2 one of those with its mirror",
    )
    add("--processes", type=count, default=os.cpu_count(), metavar="N", help="(default: all cores)")
    add_move_seconds(parser)
    add("--record", type=Path, metavar="DIR", help="write each round there, for `copas replay`")
    add("--json", action="store_true", help="print the result as one line of JSON")


def run(args: argparse.Namespace) -> int:
    unit, wanted = ("match", args.matches) if args.matches else ("deal", args.deals)
    numbers = range(args.first - 1, args.first - 1 + wanted)
    recorder = Recorder(args.record, unit, (args.a, args.b)) if args.record else None
    deals: list[list[Side]] = []
    status, said = 0, time.monotonic()
    stop_as_on_ctrl_c()
    # It must outlast `kill_descendants`: a worker that exited first would orphan its programs.
    processes = min(args.processes or 1, wanted)
    workers = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _ignore_ctrl_c)
    try:
        if recorder:
            recorder.prepare()
        for sides in _play(args, numbers, workers, recorder, ahead=4 * processes):
            deals.append(sides)
            if time.monotonic() - said > _PROGRESS_SECONDS:
                said = time.monotonic()
                _progress(f"{unit} {len(deals)} of {wanted}: {_lead(figures(deals))}")
    except KeyboardInterrupt:
        status = 130
    except (BotError, BrokenProcessPool) as error:
        _progress("")
        print(f"copas arena: {error}", file=sys.stderr)
        status = 1
    except OSError as error:
        _progress("")
        where = f"cannot record in {args.record}: " if args.record else ""
        print(f"copas arena: {where}{error.strerror}.", file=sys.stderr)
        status = 1
    finally:
        kill_descendants()
        workers.shutdown()  # The pool must be the one to reap its workers, or it waits for ever.
    _progress("")
    if deals:
        report = match_figures(deals) if args.matches else figures(deals)
        print(json.dumps(report) if args.json else _table(args.a, args.b, report))
    return status


def _play(
    args: argparse.Namespace,
    numbers: range,
    workers: Executor,
    recorder: Recorder | None,
    ahead: int,
) -> Iterator[list[Side]]:
    """In order, so that stopping early favours no kind of deal."""
    if "hard" in (args.a, args.b):
        from engine.bots.hard.player import warm_up

        _progress("Preparing the hard bot")
        warm_up()  # Once, before the workers are forked.
    pending: deque[Future[list[Side]]] = deque()
    for deal in numbers:
        pending.append(workers.submit(_play_deal, args, deal, recorder))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _ignore_ctrl_c() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _play_deal(args: argparse.Namespace, deal: int, recorder: Recorder | None) -> list[Side]:
    bots = _contestants((args.a, args.b), args.move_seconds)
    keep = partial(recorder.keep, deal) if recorder else None
    try:
        return play_deal(bots, args.seed, deal, args.seatings, whole=bool(args.matches), keep=keep)
    except BotError as error:
        flags = f"--seed {args.seed} --seatings {args.seatings} --first {deal + 1}"
        flags += f" --{'matches' if args.matches else 'deals'} 1 --move-seconds {args.move_seconds}"
        raise BotError(
            f"{error}\nTo repeat it:\n  copas arena {shlex.join([args.a, args.b])} {flags}"
        ) from None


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
    units = "matches" if "matches" in report else "deals"
    lines = [f"{report[units]} {units}, {report['rounds']} rounds", "points  moons  ms a move  bot"]
    for name, side in ((a, "a"), (b, "b")):
        points, moons, ms = (report[f"{side}_{key}"] for key in ("points", "moons", "ms_per_move"))
        lines.append(f"{points:6.2f}  {moons:5}  {ms:9.3f}  {name}")
    if units == "matches":
        lines.append(f"Tables won: {report['a_wins']} by {a}, {report['b_wins']} by {b}")
    lines.append(f"Advantage of {a}: {_lead(report)}")
    if abs(report["advantage"] or 0) <= (math.inf if report["ci95"] is None else report["ci95"]):
        lines.append(f"The 95% interval includes zero, so these {units} show no difference.")
    return "\n".join(lines)
