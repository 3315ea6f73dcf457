"""Compares a report with an earlier one."""

import math
from collections.abc import Iterable, Mapping

from copas.loadtest.plan import CannotRun
from copas.loadtest.results import LEAST_SAMPLES, Change, Comparison, Report, Spread

GATED = ("p50_ms", "p99_ms", "moves_per_s", "cpu_ms_per_move", "kb_per_room", "rooms")
"""The figures that a threshold covers when it names none."""
_MORE_IS_BETTER = ("moves_per_s", "rooms", "people")
_PLAIN = (
    *("rooms", "people", "moves_per_s", "errors", "rooms_stalled", "cpu_ms_per_move"),
    *("server_cores", "kb_per_room", "memory_growth_mb", "hard_fallback_share"),
)


def check_figures(earlier: Report, names: Iterable[str]) -> None:
    """Before the test, so that a slip does not cost its time."""
    known = figures(earlier)
    for name in names:
        if name not in known:
            raise CannotRun(f"the baseline has no figure {name}. It has {', '.join(known)}.")


def compare(report: Report, earlier: Report, most_percent: Mapping[str | None, float]) -> None:
    """Adds the comparison to the report. `most_percent` is how much worse each figure may be, and
    under None, each of `GATED`."""
    before, now = figures(earlier), figures(report)
    changes = {
        name: Change(before.get(name), now.get(name), _percent(before.get(name), now.get(name)))
        for name in now | before
    }
    report.baseline = Comparison(earlier.started_at, changes, _differences(report, earlier))
    if differences := report.baseline.differences:
        report.result.warnings.append(f"The baseline is not comparable: {'; '.join(differences)}.")
    if report.interrupted:
        return
    limits = {n: most_percent[None] for n in GATED if n in before} if None in most_percent else {}
    limits |= {name: percent for name, percent in most_percent.items() if name}
    for name, limit in limits.items():
        failure = _worse(name, before.get(name), now.get(name), limit)
        words = f"--max-regression is {limit:g}%, and {name} {failure}."
        report.result.check(f"baseline: {name}", failure and words)


def figures(report: Report) -> dict[str, float]:
    """Those that were measured."""
    step = report.result
    found = _percentiles("", step.latency_ms, ("p50", "p90", "p99", "p999", "max"))
    found |= {name: getattr(step, name) for name in _PLAIN}
    spreads = {"creation": step.creation_ms, "cards": step.time_to_cards_ms, **step.requests}
    for kind, spread in spreads.items():
        found |= _percentiles(f"{kind}_", spread, ("p50", "p99"))
    found["people"] = step.people or None
    return {name: value for name, value in found.items() if value is not None}


def _percentiles(prefix: str, spread: Spread, names: tuple[str, ...]) -> dict[str, float | None]:
    # A report that the user has stored may hold percentiles of too few samples.
    sound = (name for name in names if spread.count >= LEAST_SAMPLES.get(name, 1))
    return {f"{prefix}{name}_ms": getattr(spread, name) for name in sound}


def _percent(before: float | None, now: float | None) -> float | None:
    if before is None or now is None or (now and not before):
        return None
    return round(100 * (now - before) / abs(before), 1) if before else 0


def _worse(name: str, before: float | None, now: float | None, limit: float) -> str:
    if before is None or now is None:
        return f"was not measured in {'the baseline' if before is None else 'this run'}"
    loss = before - now if name in _MORE_IS_BETTER else now - before
    most = abs(before) * limit / 100
    return (
        f"went from {before:g} to {now:g}" if loss > most and not math.isclose(loss, most) else ""
    )


def _differences(report: Report, earlier: Report) -> list[str]:
    before, now = _conditions(earlier), _conditions(report)
    found = [
        f"{name} was {before[name]}, and is {now[name]}"
        for name in now
        if before.get(name) != now[name] and None not in (before.get(name), now[name])
    ]
    if report.plan.scenario != earlier.plan.scenario:
        found.append("the scenario differs")
    for which, run in (("the baseline", earlier), ("this run", report)):
        if run.interrupted or run.result.rooms < run.result.rooms_asked:
            found.append(f"{which} did not carry its whole load")
    return found


def _conditions(report: Report) -> dict[str, object]:
    """Not the server's version or address, which are what a comparison is for."""
    plan = report.plan
    found: dict[str, object] = {
        f"--{name.replace('_', '-')}": getattr(plan, name)
        for name in ("mode", "rooms", "seconds", "pace", "ramp", "warm_up", "churn")
    }
    found |= {"--search": bool(plan.search_from), "the number of generators": plan.generators}
    if not plan.search_from:  # Merged runs may each have had `--rooms` of their own.
        found["--rooms"] = report.result.rooms_asked
    for name in ("store", "rooms_per_actor", "nodes"):
        found[f"the server's {name}"] = report.server.get(name)
    for name in ("system", "cores"):
        found[f"the generator's {name}"] = report.generator.get(name)
    return found
