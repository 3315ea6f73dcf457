"""Compares a report with an earlier one. Repeated runs tell a change from noise."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean, pvariance

from copas.intervals import student_t
from copas.loadtest import figures
from copas.loadtest.results import Change, Comparison, Report


def compare(report: Report, earlier: Report, most_percent: Mapping[str, float]) -> None:
    """`most_percent` is how much worse each figure may be, and under "", each of `GATED`."""
    before, now, step = figures.of_each_run(earlier), figures.of_each_run(report), report.result
    changes = {name: _change(name, before.get(name), now.get(name)) for name in now | before}
    differences = _differences(report, earlier)
    report.baseline = Comparison(earlier.started_at, changes, differences, label=earlier.label)
    if differences:
        step.warnings.append(f"The baseline is not comparable: {'; '.join(differences)}.")
    limits = {n: most_percent[""] for n in figures.GATED if n in before and "" in most_percent}
    limits |= {name: percent for name, percent in most_percent.items() if name}
    for name, percent in () if report.interrupted else limits.items():
        change, failure, sign = changes[name], "", -1 if name in figures.MORE_IS_BETTER else 1
        said = f"--max-regression is {percent:g}%, and {figures.LABELS[name]}"
        if change.before is None or change.now is None:
            failure = f"{said} was not measured in both runs."
        elif sign * (change.now - change.before) > (
            most := abs(change.before) * percent / 100 + 1e-9
        ):
            went = f"{said} went from {change.before:g} to {change.now:g}"
            if change.verdict == "inconclusive":
                report.baseline.inconclusive.append(name)
                step.warnings.append(f"{went}, which is inconclusive: noise is {change.noise:g}.")
            else:
                hint = " Use --repeat to tell a change from noise." if change.noise is None else ""
                failure, step.exceeded[name] = f"{went}.{hint}", change.before + sign * most
        step.check(f"baseline: {name}", failure)


def _change(name: str, before: Sequence[float] | None, now: Sequence[float] | None) -> Change:
    old, new = (round(fmean(values), 4) if values else None for values in (before, now))
    if not (before and now) or old is None or new is None:
        return Change(old, new, None)
    change = Change(old, new, round(100 * (new - old) / abs(old), 1) if old else None if new else 0)
    better = (new > old) == (name in figures.MORE_IS_BETTER)
    change.verdict = "same" if new == old else "better" if better else "worse"
    if freedom := len(before) + len(now) - 2:  # Student's test, with the two sides' spread pooled.
        # On logarithms, because a slower server is noisier too, and that must not excuse it.
        ratios = min(*before, *now) > 0
        sides = [[math.log(each) if ratios else each for each in side] for side in (before, now)]
        squares = sum(pvariance(side) * len(side) for side in sides)
        noise = student_t(freedom) * math.sqrt(squares / freedom * (1 / len(before) + 1 / len(now)))
        change.noise = round(old * math.expm1(noise) if ratios else noise, 4)
        if noise and noise >= abs(fmean(sides[1]) - fmean(sides[0])):
            change.verdict = "inconclusive"
    return change


def _differences(report: Report, earlier: Report) -> list[str]:
    before, now = conditions(earlier), conditions(report)
    differ = (n for n in now if before[n] != now[n] and None not in (before[n], now[n]))
    found = [f"the {name} was {before[name]}, and is {now[name]}" for name in differ]
    if report.plan.scenario != earlier.plan.scenario:
        found.append("the scenario differs")
    for which, run in (("the baseline", earlier), ("this run", report)):
        if run.interrupted or run.result.rooms < run.result.rooms_asked:
            found.append(f"{which} did not carry its whole load")
    return found


def conditions(report: Report) -> dict[str, object]:
    """Not the server's version or address, which are what a comparison is for."""
    plan, server, generator = report.plan, report.server, report.generator
    return {
        "mode": plan.mode + ", in a search" * bool(plan.search_from),
        # Merged runs may each have had `--rooms` of their own.
        "number of rooms": plan.rooms if plan.search_from else report.result.rooms_asked,
        "time to measure": f"{plan.measured_seconds:g} s",
        "pace": None if plan.mode == "people" else f"{plan.pace:g} s",
        "ramp": f"{plan.ramp:g} s",
        "warm-up": f"{plan.warm_up:g} s",
        "churn": f"{plan.churn:g} a minute" if plan.mode == "players" else None,
        "number of generators": plan.generators,
        "server's store": server.get("store"),
        "server's limit of rooms an actor": server.get("rooms_per_actor"),
        "server's number of nodes": server.get("nodes"),
        "generator's system": generator.get("system"),
        "generator's number of cores": generator.get("cores"),
    }
