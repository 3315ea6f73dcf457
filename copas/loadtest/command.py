"""`copas loadtest`: its files, its signals and its exit status."""

import argparse
import asyncio
import os
import sys
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

import msgspec
import uvloop

from copas.loadtest import baseline, figures, page, summaries, text
from copas.loadtest.flags import SERVER_SETTINGS, limits_in, read_plan
from copas.loadtest.merge import merge
from copas.loadtest.own_server import own_server
from copas.loadtest.plan import CannotRun, Plan, Target
from copas.loadtest.results import Point, Report
from copas.loadtest.trial import open_trial
from copas.printable import printable
from copas.signals import stop_signals
from gateway.operator_tokens import BadTokenFile, token_from_variables
from gateway.small_files import MIB, read_small
from gateway.variables import QuotedValue

_INTERRUPTED = 130
_LARGEST_REPORT = 16 * MIB
_WRITERS: dict[str, Callable[[Report], str]] = {
    "json": lambda report: report.to_json().decode(),
    "html": page.render,
    "markdown": summaries.markdown,
    "junit": summaries.junit,
}


def run(args: argparse.Namespace) -> int:
    try:
        plan = None if args.merge else read_plan(args)
        if args.max_regression and not args.baseline:
            raise CannotRun("--max-regression needs --baseline.")
        if args.repeat > 1 and (args.merge or args.start_at or args.generator != (1, 1)):
            raise CannotRun("--repeat is for one generator, and takes no --merge or --start-at.")
        regressions = dict(args.max_regression)
        earlier = _read_report(args.baseline) if args.baseline else None
        if earlier and (lacking := regressions.keys() - {"", *figures.of_each_run(earlier)}):
            raise CannotRun(f"the baseline has no figure {', '.join(lacking)}.")
        files = {name: path for name in _WRITERS if (path := getattr(args, name))}
        printed = files.get("json") == Path("-") and files.pop("json")
        for path in files.values():
            _check_writable(path)
        report = _repeated(args, plan) if plan else _merged(args)
        report.label = printable(args.label) or report.label
        if earlier:
            baseline.compare(report, earlier, regressions)
        for name, path in files.items():
            path.write_text(_WRITERS[name](report), encoding="utf-8")
        # Last, because after a hang-up there is no terminal.
        print(summaries.plain(report), file=sys.stderr if printed else sys.stdout)
        if printed:
            print(msgspec.json.format(report.to_json(), indent=-1).decode())
    except (CannotRun, BadTokenFile, QuotedValue, OSError) as error:
        _say("\n".join(map(printable, f"copas: {error}".splitlines())))
        return 2
    except asyncio.CancelledError:
        return _INTERRUPTED
    return _INTERRUPTED if report.interrupted else 0 if report.passed else 1


def _repeated(args: argparse.Namespace, plan: Plan) -> Report:
    stopped = asyncio.Event()
    reports = [uvloop.run(_test(args, plan, stopped))]
    while len(reports) < args.repeat and not reports[-1].interrupted:
        _say(f"Run {len(reports) + 1} of {args.repeat}")
        try:
            reports.append(uvloop.run(_test(args, plan, stopped)))
        except (asyncio.CancelledError, CannotRun) as stop:  # The earlier runs still get a report.
            reports[-1].result.check("finished", f"Only {len(reports)} runs were made. {stop}")
            reports[-1].interrupted = not isinstance(stop, CannotRun)
            break
    shown = max(reversed(reports), key=lambda report: (report.interrupted, not report.passed))
    if args.repeat > 1:
        shown.runs = [figures.measured(each.result) for each in reports if not each.interrupted]
    return shown


def _merged(args: argparse.Namespace) -> Report:
    try:
        return merge(list(map(_read_report, args.merge)), **limits_in(args))
    except (ValueError, LookupError, ArithmeticError) as error:
        raise CannotRun(f"a report is damaged or incomplete: {error}.") from None


def _read_report(path: Path) -> Report:
    try:
        return Report.from_json(read_small(path, _LARGEST_REPORT))
    except OSError as error:
        raise CannotRun(f"cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise CannotRun(f"{path} is not a report that --json wrote: {error}.") from None


async def _test(args: argparse.Namespace, plan: Plan, stopped: asyncio.Event) -> Report:
    test = asyncio.current_task()
    if stopped.is_set():
        raise asyncio.CancelledError

    def stop() -> None:
        _say("Stopping: closing the rooms...")
        if test and not stopped.is_set():  # A second signal must not interrupt the cleaning up.
            test.cancel()
        stopped.set()

    for number in stop_signals():
        asyncio.get_running_loop().add_signal_handler(number, stop)
    async with AsyncExitStack() as stack:
        if args.url:
            token = args.operator_token or token_from_variables() or None
            target = Target(args.url, token, args.ca_file, args.metrics_url)
        else:
            _say("Starting a server...")
            settings: dict[str, Any] = {key: getattr(args, key) for key in SERVER_SETTINGS}
            if (args.rooms_per_actor or 1) > 1 and not args.max_rooms:
                # Opening rooms at full speed makes moves late, and the server would refuse more.
                settings["max_rooms"] = 2 * plan.most_rooms
            target, _ = await stack.enter_async_context(own_server(**settings))
        trial = await stack.enter_async_context(open_trial(target, plan, _show_progress))
        if plan.start_at:
            _say(f"Starting in {plan.start_at - time.time():,.0f} s...")
        try:
            return await trial.run()
        except asyncio.CancelledError:
            return trial.report_interrupted()
        finally:  # Nor must a first, which would also cost a finished test its report.
            test = None


def _show_progress(point: Point) -> None:
    _say(text.progress(point))


def _say(line: str) -> None:
    with suppress(OSError):  # The terminal may be gone, and there are still rooms to close.
        print(line, file=sys.stderr, flush=True)


def _check_writable(path: Path) -> None:
    """Before the test, so that a slip does not cost its results."""
    if path == Path("-"):
        raise CannotRun("only --json takes - for standard output.")
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise CannotRun(f"cannot write {path}.")
