"""A load test in words. Every form of report has this verdict, these notes and these tables."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TypeAlias

from copas.loadtest.figures import LABELS, measured, of_each_run
from copas.loadtest.results import Point, Report, Spread, Step
from gateway.release import release_name

Rows: TypeAlias = list[Sequence[str]]
"""The first has the names of the columns."""

_PERCENTILES = ("p50", "p90", "p99", "max")
_HEADLINE = ("people", "rooms", "moves_per_s", "p99_ms", "errors", "cpu_ms_per_move")


def number(value: float | None, unit: str = "") -> str:
    if value is None:
        return "n/a"
    return f"{value:{',.0f' if abs(value) >= 100 else '.3g'}} {unit}".rstrip()


def progress(point: Point) -> str:
    name, worst = ("max", point.max_ms) if point.p99_ms is None else ("p99", point.p99_ms)
    return (
        f"{point.second:5.0f} s  {point.phase:<7}  {point.rooms:6,} rooms"
        f"  {number(point.moves_per_s):>6} moves/s  p50 {number(point.p50_ms, 'ms'):>8}"
        f"  {name} {number(worst, 'ms'):>8}  {point.errors} errors"
    )


def title(report: Report) -> str:
    rooms = report.plan.rooms if report.plan.search_from else report.result.rooms_asked
    most = "up to " if report.plan.search_from or report.plan.scenario.stages else ""
    return f"{report.label or 'Copas load test'}: {most}{rooms:,} rooms of {report.plan.mode}"


def verdict(report: Report) -> str:
    step = report.result
    if report.interrupted or not report.passed:
        return "Interrupted." if report.interrupted else "Failed."
    people = f" ({step.people:,} people)" if step.people else ""
    held = f"{step.rooms:,} rooms{people}"
    unsure = report.baseline and report.baseline.inconclusive
    passed = "Passed, though the comparison is inconclusive" if unsure else "Passed"
    if report.at_least:
        return f"{passed}: at least {held} meet the target. Raise --rooms to find the ceiling."
    if report.plan.search_from:
        return f"{passed}: the most that met the target were {held}."
    return f"{passed}, with {held}."


def headline(report: Report) -> list[tuple[str, str]]:
    found = measured(report.result)
    names = dict.fromkeys([*report.result.exceeded, *_HEADLINE])
    return [(LABELS[name], number(found[name])) for name in names if name in found]


def notes(report: Report) -> list[str]:
    return [*report.result.failures, *(f"Warning: {each}" for each in report.result.warnings)]


def tables(report: Report) -> dict[str, Rows]:
    """By heading."""
    steps, found = whole_steps(report), dict[str, Rows]()
    if report.plan.search_from or report.plan.scenario.stages:
        columns = ("step", "rooms", "people", "seconds", "moves/s", "p50 ms", "p99 ms", "result")
        heading = "The search" if report.plan.search_from else "Stages"
        found[heading] = [columns, *(_step(place, step) for place, step in enumerate(steps, 1))]
    if baseline := report.baseline:
        before = baseline.label or baseline.started_at[:19]
        rows = found["Against the baseline"] = [
            ("figure", before, "now", "change", "noise", "verdict")
        ]
        for name, each in baseline.changes.items():
            percent = "n/a" if each.percent is None else f"{each.percent:+,.1f}%"
            values = (number(each.before), number(each.now), percent, number(each.noise))
            rows.append((LABELS[name], *values, each.verdict))
    if report.runs:
        rows = found[f"The spread of {len(report.runs)} runs"] = [
            ("figure", "mean", "least", "most")
        ]
        for name, runs in of_each_run(report).items():
            rows.append((LABELS[name], *(number(how(runs)) for how in (fmean, min, max))))
    found["The run"] = [("figure", "result"), *(row for row in _figures(report) if row[1])]
    if requests := report.result.requests:
        rows = found["Requests"] = [("kind", "count", *(f"{name} ms" for name in _PERCENTILES))]
        for kind, spread in requests.items():
            times = (number(getattr(spread, name)) for name in _PERCENTILES)
            rows.append((kind.replace("_", " "), f"{spread.count:,}", *times))
    return found


def whole_steps(report: Report) -> list[Step]:
    return report.steps[:-1] if report.interrupted else report.steps


def counted(counts: Mapping[str, float]) -> str:
    return ", ".join(f"{kind.replace('_', ' ')} {count:,g}" for kind, count in counts.items())


def _step(place: int, step: Step) -> Sequence[str]:
    latency = step.latency_ms
    values = (
        step.rooms_asked,
        step.people,
        step.seconds,
        step.moves_per_s,
        latency.p50,
        latency.p99,
    )
    result = f"failed: {' '.join(step.failures)}" if step.failures else "passed"
    return f"{place} {step.stage or ''}".strip(), *map(number, values), result


def _figures(report: Report) -> Rows:
    step, people, grown = (
        report.result,
        report.plan.mode == "people",
        report.result.memory_growth_mb,
    )
    # Only the operator token shows a server's.
    server, own = (
        release_name(facts.get("version", "unknown"), facts.get("commit"))
        for facts in (report.server, report.generator)
    )
    stalled = f"{step.rooms_stalled:,} stalled of {step.rooms_checked:,} checked"
    moves = f"{step.moves:,}{' by people' * people}, {number(step.moves_per_s)} a second"
    cpu = f"{number(step.cpu_ms_per_move, 'ms')} a move, {number(step.server_cores)} cores"
    fell_back = f"{step.hard_fallback_share or 0:.1%} of {step.hard_moves or 0:,} moves fell back"
    return [
        ("Release", f"server {server}, generator {own}"),
        ("Server", str(report.server.get("url", ""))),
        (
            "Measured",
            f"{number(step.seconds, 's')}, from {report.started_at[:19].replace('T', ' ')} UTC",
        ),
        ("Shown", "the last run that failed, or else the last" * bool(report.runs)),
        ("Rooms", f"{step.rooms_asked:,} asked for, {step.rooms:,} started, {stalled}"),
        ("People", f"{step.people:,} at tables. Their mix is an assumption." * people),
        ("Moves", f"{moves}; {step.rounds:,} rounds"),
        ("Latency", _spread(step.latency_ms)),
        ("Errors", counted(step.error_kinds) or "none"),
        ("Creation", f"{_spread(step.creation_ms)}; ramp {number(step.ramp_seconds, 's')}"),
        ("To cards", _spread(step.time_to_cards_ms) * people),
        ("Hard bots", fell_back if step.hard_moves else ""),
        ("Events", counted(step.churn)),
        ("Traffic", number(step.bytes_per_move, "bytes a move") if step.bytes_per_move else ""),
        ("Server CPU", cpu),
        ("Memory", f"{number(step.kb_per_room, 'KB')} a room"),
        ("Growth", "" if grown is None else f"{grown:+,.1f} MB while it was measured"),
        ("Generator", f"{number(step.generator_cores)} of a core in its busiest process"),
    ]


def _spread(spread: Spread) -> str:
    shown = [(name, getattr(spread, name)) for name in _PERCENTILES]
    words = ", ".join(f"{name} {number(ms, 'ms')}" for name, ms in shown if ms is not None)
    few = f" (too few for a p99: {spread.count})" if spread.p99 is None else ""
    return words + few if words else "n/a"
