"""The flags of `copas loadtest`, and the plan that they describe."""

import argparse
import math
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit

from copas.loadtest.bots import LONGEST_LIFE_SECONDS
from copas.loadtest.figures import LABELS
from copas.loadtest.plan import CannotRun, Limits, Plan
from copas.loadtest.scenario import Habits, Scenario, read_scenario
from copas.loadtest.verdict import FLAGS, UNSTEADY, gates

SERVER_SETTINGS = ("rooms_per_actor", "overflow_rooms", "max_rooms", "store")
_WEEK_SECONDS = 7 * 86_400


def add_arguments(parser: argparse.ArgumentParser) -> None:
    count, amount = _number(int, 1), _number(float, 0)
    add = parser.add_argument
    modes = "bots: the server plays (default); players: four websockets a room; people: a real mix"
    add("--mode", choices=["bots", "players", "people"], default="bots", help=modes)
    add("--scenario", type=Path, metavar="FILE", help="how people behave, and stages, in TOML")
    add("--rooms", type=count, default=10, metavar="N", help="rooms to open (default: 10)")
    add("--seconds", type=_number(float, 0.1), default=20, help="time measured (default: 20)")
    pace = "bots, players: between moves in one room; 0 is as fast as possible (default: 1)"
    add("--pace", type=_number(float, 0, 60), default=1, metavar="SECONDS", help=pace)
    add("--ramp", type=amount, default=0, metavar="SECONDS", help="least time to open the rooms")
    add("--warm-up", type=amount, default=4, metavar="SECONDS", help="not measured (default: 4)")
    churn = "players: drops, reconnections and late entries, a room a minute (alone: 2)"
    add("--churn", type=amount, nargs="?", default=0, const=2, metavar="N", help=churn)
    add("--processes", type=count, default=1, metavar="N", help="players, people: processes")
    add("--search", action="store_true", help="find the most rooms, up to --rooms, that pass")
    add("--repeat", type=count, default=1, metavar="N", help="runs, for each figure's spread")
    add("--search-from", type=count, metavar="N", help="first step (default: an eighth of --rooms)")

    add = parser.add_argument_group("reports").add_argument
    add("--label", default="", metavar="TEXT", help="names the run in every report")
    add("--json", type=Path, metavar="FILE", help="the figures; - prints them as one line")
    add("--html", type=Path, metavar="FILE", help="one page with plots")
    add("--markdown", type=Path, metavar="FILE", help="a summary for a CI to show")
    add("--junit", type=Path, metavar="FILE", help="a test case for each check")
    add("--baseline", type=Path, metavar="OLD.json", help="compare with this earlier report")

    add = parser.add_argument_group("several machines").add_argument
    add("--generator", type=_share, default=(1, 1), metavar="I/N", help="this share of the rooms")
    add("--start-at", type=_moment, metavar="TIME", help="such as 2030-01-31T14:05:00Z")
    add("--merge", type=Path, nargs="+", metavar="JSON", help="run nothing, and join these reports")

    add = parser.add_argument_group("a running server").add_argument
    add("--url", type=_url, help="such as http://127.0.0.1:8000")
    add("--operator-token", metavar="TOKEN", help="default: COPAS_OPERATOR_TOKEN, or _FILE")
    add("--ca-file", metavar="FILE", help="a private CA's certificate (default: SSL_CERT_FILE)")
    add("--metrics-url", type=_url, metavar="URL", help="default: /metrics at --url")

    add = parser.add_argument_group("its own server, as in `copas serve`").add_argument
    add("--rooms-per-actor", type=count, metavar="N", help="more than 1 packs rooms")
    add("--overflow-rooms", type=_number(int, 0), metavar="N", help="0: a room waits for its actor")
    add("--max-rooms", type=count, metavar="N", help="default: twice --rooms, if packed")
    add("--store", metavar="URL", help="a redis:// URL that no server uses (default: SQLite)")

    add = parser.add_argument_group("thresholds").add_argument
    add("--max-p50-ms", type=amount, metavar="MS", help="median latency")
    add("--max-p99-ms", type=amount, metavar="MS", help="p99 latency (with --search: 100)")
    add("--min-moves-per-s", type=amount, metavar="N", help="moves a second, in all rooms")
    add("--max-cpu-ms", type=amount, metavar="MS", help="server CPU a move")
    add("--max-room-kb", type=amount, metavar="KB", help="server memory a room")
    add("--max-growth-mb", type=amount, metavar="MB", help="of server memory (in a soak: 100)")
    add("--max-errors", type=_number(int, 0), metavar="N", help="default: 0")
    add("--max-stalled", type=_number(int, 0), metavar="N", help="default: 0")
    add = partial(add, action="append", default=[])
    add("--threshold", type=_limit, metavar="FIGURE=LIMIT", help="such as hint_p99_ms=500")
    worse = "how much worse than --baseline; this and --threshold may be repeated"
    add("--max-regression", type=_regression, metavar="[FIGURE=]PERCENT", help=worse)


def read_plan(args: argparse.Namespace) -> Plan:
    if args.url and any(getattr(args, name) is not None for name in SERVER_SETTINGS):
        flags = "--rooms-per-actor, --overflow-rooms, --max-rooms and --store"
        raise CannotRun(
            f"{flags} set up the test's own server. With --url, give them to `copas serve`."
        )
    if args.mode == "bots" and (args.churn or args.processes > 1):
        raise CannotRun("--churn and --processes need --mode players.")
    if args.mode == "people" and (args.churn or args.pace != 1):
        raise CannotRun("people have no --pace or --churn. Set their habits in a --scenario.")
    scenario, limits = _scenario(args), limits_in(args)
    generator, generators = args.generator
    search_from = None
    if args.search or args.search_from:
        if any(name in UNSTEADY for name, _ in gates(Limits(**limits)).values()):
            raise CannotRun("a search takes no threshold on CPU, memory or moves a second.")
        if scenario.stages or generators > 1:
            raise CannotRun("a search chooses its own rooms: it takes no stages or --generator.")
        search_from = min(args.rooms, args.search_from or math.ceil(args.rooms / 8))
        if args.max_p50_ms is None and args.max_p99_ms is None:
            limits["max_p99_ms"] = 100
    given = {field.name: getattr(args, field.name, None) for field in fields(Plan)}
    given |= {"search_from": search_from, "limits": Limits(**limits), "scenario": scenario}
    given |= {"generator": generator, "generators": generators}
    plan = Plan(**cast(Any, {name: value for name, value in given.items() if value is not None}))
    if generators > 1 and not args.url:
        raise CannotRun("generators share one server, so --generator needs --url.")
    if generators > min([stage.rooms or plan.rooms for stage in scenario.stages] or [plan.rooms]):
        raise CannotRun(f"{generators} generators need at least as many rooms, in every stage.")
    if plan.mode == "bots" and plan.duration > LONGEST_LIFE_SECONDS:
        raise CannotRun("a room of bots lives for a day at most. Use --mode players or people.")
    wait = 0 if plan.start_at is None else plan.start_at - time.time()
    if wait < 0:
        raise CannotRun(f"--start-at was {-wait:,.0f} s ago. A time with no zone is local time.")
    if wait > _WEEK_SECONDS:
        raise CannotRun("--start-at is over a week away. A number is seconds since 1970.")
    return replace(plan, processes=min(args.processes, len(plan.numbers(plan.most_rooms))))


def limits_in(args: argparse.Namespace) -> dict[str, Any]:
    """Those that were given."""
    values = {name: getattr(args, name) for name in FLAGS} | {"thresholds": dict(args.threshold)}
    return {name: value for name, value in values.items() if value is not None}


def _scenario(args: argparse.Namespace) -> Scenario:
    try:
        scenario = read_scenario(args.scenario) if args.scenario else Scenario()
    except OSError as error:
        raise CannotRun(f"cannot read {args.scenario}: {error.strerror}.") from None
    except ValueError as error:
        raise CannotRun(f"{args.scenario} is not a scenario: {error}.") from None
    if args.mode != "people" and scenario.people != Habits():
        raise CannotRun(f"{args.scenario} describes people, so it needs --mode people.")
    return scenario


def _number(kind: type[float], least: float, most: float = 1e9) -> Callable[[str], float]:
    def read(given: str) -> float:
        with suppress(ValueError):
            if least <= (value := kind(given)) <= most:
                return value
        what = "a whole number" if kind is int else "a number"
        raise argparse.ArgumentTypeError(f"must be {what} from {least} to {most:,.0f}")

    return read


def _url(given: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(given)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return given
    raise argparse.ArgumentTypeError("must be like http://127.0.0.1:8000")


def _share(given: str) -> tuple[int, int]:
    if (found := re.fullmatch(r"(\d+)/(\d+)", given)) and 1 <= int(found[1]) <= int(found[2]):
        return int(found[1]), int(found[2])
    raise argparse.ArgumentTypeError("must be like 1/3, 2/3 or 3/3")


def _moment(given: str) -> float:
    with suppress(ValueError, OverflowError):
        return float(given) if given.isdigit() else datetime.fromisoformat(given).timestamp()
    raise argparse.ArgumentTypeError("must be like 2030-01-31T14:05:00Z, or seconds since 1970")


def _limit(given: str) -> tuple[str, float]:
    figure, _, limit = given.partition("=")
    if figure not in LABELS:
        raise argparse.ArgumentTypeError(f"must be FIGURE=NUMBER, with one of {', '.join(LABELS)}")
    return figure, _number(float, 0)(limit)


def _regression(given: str) -> tuple[str, float]:
    given = given.removesuffix("%")
    return _limit(given) if "=" in given else ("", _number(float, 0)(given))
