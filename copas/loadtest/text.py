"""A load test in words: the progress line, and the figures and tables that every report shows."""

from collections.abc import Mapping, Sequence

from copas.loadtest.results import Comparison, Point, Report, Spread, Step
from copas.printable import printable
from gateway.release import release_name

_PERCENTILES = ("p50", "p90", "p99", "max")
_RELEASE = ("version", "commit")


def number(value: float | None, unit: str = "") -> str:
    if value is None:
        return "n/a"
    digits = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{digits} {unit}".rstrip()


def progress(point: Point) -> str:
    name, worst = ("max", point.max_ms) if point.p99_ms is None else ("p99", point.p99_ms)
    return (
        f"{point.second:5.0f} s  {point.phase:<7}  {point.rooms:6,} rooms"
        f"  {number(point.moves_per_s):>6} moves/s  p50 {number(point.p50_ms, 'ms'):>8}"
        f"  {name} {number(worst, 'ms'):>8}  {point.errors} errors"
    )


def title(report: Report) -> str:
    return f"Copas load test: {report.result.rooms_asked:,} rooms of {report.plan.mode}"


def figures(report: Report) -> list[tuple[str, str]]:
    step, people = report.result, report.plan.mode == "people"
    rows = [
        ("Release", f"server {_release(report.server)}, generator {_release(report.generator)}"),
        (
            "Rooms",
            f"{step.rooms_asked:,} asked for, {step.rooms:,} started, "
            f"{step.rooms_stalled:,} stalled of {step.rooms_checked:,} checked",
        ),
        ("Shared", number(step.shared_rooms, "of the rooms had no actor of their own")),
        (
            "Moves",
            f"{step.moves:,}{' by people' if people else ''} in {number(step.seconds, 's')}, "
            f"{number(step.moves_per_s)} a second; {step.rounds:,} rounds",
        ),
        ("Latency", _spread(step.latency_ms)),
        ("Errors", _kinds(step.error_kinds)),
        ("Creation", f"{_spread(step.creation_ms)}; ramp {number(step.ramp_seconds, 's')}"),
        (
            "Server CPU",
            f"{number(step.cpu_ms_per_move, 'ms')} a move, {number(step.server_cores)} cores",
        ),
        ("Memory", f"{number(step.kb_per_room, 'KB')} a room{_growth(step)}"),
        ("Generator", f"{number(step.generator_cores)} of a core in its busiest process"),
    ]
    if people:
        rows += [
            ("People", f"{step.people:,} at tables. The mix is an assumption, not a measurement."),
            ("To cards", _spread(step.time_to_cards_ms)),
            ("Hard bots", _fallbacks(step)),
            ("Events", _kinds(step.churn)),
        ]
    if report.plan.churn:
        rows.append(("Churn", _kinds(step.churn)))
    if report.plan.search_from:
        tried = (f"{s.rooms_asked:,} {_outcome(s)}" for s in whole_steps(report))
        rows.append(("Search", ", ".join(tried) or "no step was finished"))
    return rows


def tables(report: Report) -> dict[str, list[Sequence[str]]]:
    """By heading. Each begins with the names of its columns."""
    found: dict[str, list[Sequence[str]]] = {}
    if requests := report.result.requests:
        found["Requests"] = [("kind", "count", *(f"{name} ms" for name in _PERCENTILES))]
        for kind, spread in requests.items():
            times = (number(getattr(spread, name)) for name in _PERCENTILES)
            found["Requests"].append((kind, f"{spread.count:,}", *times))
    if report.plan.scenario.stages:
        columns = ("stage", "rooms", "seconds", "moves/s", "p50 ms", "p99 ms", "errors")
        found["Stages"] = [(*columns, "growth MB", "result")]
        for place, step in enumerate(whole_steps(report), 1):
            values = (step.rooms, step.seconds, step.moves_per_s, step.latency_ms.p50)
            more = (step.latency_ms.p99, step.errors, step.memory_growth_mb)
            found["Stages"].append(
                (f"{place} {step.stage}", *map(number, values + more), _outcome(step))
            )
    if report.baseline:
        found["baseline"] = _changes(report.baseline)
    return found


def whole_steps(report: Report) -> list[Step]:
    return report.steps[:-1] if report.interrupted else report.steps


def verdict(report: Report) -> str:
    if report.interrupted:
        return "Interrupted"
    if report.passed and report.at_least:
        return (
            f"Passed: at least {report.result.rooms:,} rooms meet the target. "
            "Raise --rooms to find the ceiling"
        )
    if report.passed and report.plan.search_from:
        return f"Passed: the most rooms that met the target were {report.result.rooms:,}"
    return "Passed" if report.passed else "Failed"


def summary(report: Report) -> str:
    facts = {name: fact for name, fact in report.server.items() if name not in _RELEASE}
    server = ", ".join(f"{name} {fact}" for name, fact in facts.items())
    lines = [f"{name:<11} {value}" for name, value in [("Server", server), *figures(report)]]
    for heading, rows in tables(report).items():
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines += ["", heading]
        for first, *rest in rows:
            lines.append("  ".join(["", first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]))
    lines += [""] if tables(report) else []
    lines += [f"Warning: {warning}" for warning in report.result.warnings]
    return "\n".join(map(printable, [*lines, f"{verdict(report)}.", *report.result.failures]))


def _changes(comparison: Comparison) -> list[Sequence[str]]:
    rows: list[Sequence[str]] = [("figure", comparison.started_at, "now", "change")]
    for name, change in comparison.changes.items():
        percent = "n/a" if change.percent is None else f"{change.percent:+,.1f}%"
        rows.append((name, number(change.before), number(change.now), percent))
    return rows


def _release(facts: Mapping[str, object]) -> str:
    """Only the operator token shows a server's."""
    return release_name(facts.get("version", "unknown"), facts.get("commit"))


def _outcome(step: Step) -> str:
    return "failed" if step.failures else "passed"


def _growth(step: Step) -> str:
    grown = step.memory_growth_mb
    return "" if grown is None else f"; {grown:+,.1f} MB while it was measured"


def _fallbacks(step: Step) -> str:
    if step.hard_fallback_share is None:
        return "n/a" if step.hard_moves is None else "no moves"
    return f"{step.hard_fallback_share:.1%} of the server's {step.hard_moves:,} moves fell back"


def _spread(spread: Spread) -> str:
    shown = [(name, getattr(spread, name)) for name in _PERCENTILES]
    words = ", ".join(f"{name} {number(ms, 'ms')}" for name, ms in shown if ms is not None)
    if not words:
        return "n/a"
    return words if spread.p99 is not None else f"{words} (too few for a p99: {spread.count})"


def _kinds(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in sorted(counts.items())) or "none"
