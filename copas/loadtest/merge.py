"""One report from those of generators that ran side by side."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import datetime
from typing import Any

import msgspec

from copas.loadtest import verdict
from copas.loadtest.plan import CannotRun, Plan
from copas.loadtest.results import ROOMS_LEFT, Point, Report, Step
from copas.loadtest.sums import side_by_side
from copas.loadtest.timeline import in_one, joined

_LEAST_OVERLAP = 0.8
_MAY_DIFFER = ("name", "generator", "processes", "start_at")


def merge(reports: Sequence[Report], **limits: Any) -> Report:
    """Judges it afresh, by the runs' thresholds, or by those in `limits`."""
    _check_they_belong_together(reports)
    first = reports[0]
    limits["thresholds"] = first.plan.limits.thresholds | limits.get("thresholds", {})
    judged_by = replace(first.plan.limits, **limits)
    plan = replace(first.plan, generator=1, generators=1, limits=judged_by)
    steps = [side_by_side(same) for same in zip(*(each.steps for each in reports), strict=True)]
    for place, (step, stage) in enumerate(zip(steps, plan.scenario.stages or [None], strict=True)):
        verdict.judge(step, plan, stage)
        step.check("generators ran together", _apart([each.steps[place] for each in reports]))
    result = verdict.of_stages(steps, plan) if plan.scenario.stages else steps[0]
    if len({report.server.get("url") for report in reports}) > 1:
        result.warnings.append("The generators had different addresses for the server.")
    if any(ROOMS_LEFT in report.result.warnings for report in reports):
        result.warnings.append(ROOMS_LEFT)
    generator = {**first.generator, "merged": len(reports)}
    started_at = min(report.started_at for report in reports)
    report = Report(result, steps, _timeline(reports), plan, first.server, generator, started_at)
    return msgspec.structs.replace(report, label=first.label)


def _check_they_belong_together(reports: Sequence[Report]) -> None:
    plan = reports[0].plan
    for report in reports:
        if report.result.began_at is None or report.interrupted or report.plan.search_from:
            raise CannotRun("a search, an interrupted run or an older report cannot be merged.")
        for name in (field.name for field in fields(Plan) if field.name not in _MAY_DIFFER):
            if getattr(report.plan, name) != getattr(plan, name):
                raise CannotRun(f"the reports are of different plans: they differ in {name}.")
    if len({report.plan.name for report in reports}) < len(reports):
        raise CannotRun("one report was given twice.")
    given = sorted(report.plan.generator for report in reports)
    if plan.generators > 1 and (
        len(given) != plan.generators or given != list(range(1, len(given) + 1))
    ):
        raise CannotRun(
            f"the plan has {plan.generators} generators, "
            f"and these reports are from {', '.join(map(str, given))}."
        )


def _apart(steps: Sequence[Step]) -> str:
    """Runs that took turns never put their sum on the server."""
    last_start = max(step.began_at or 0 for step in steps)
    first_end = min((step.began_at or 0) + step.seconds for step in steps)
    overlap = max(0, first_end - last_start) / max(step.seconds for step in steps)
    if overlap >= _LEAST_OVERLAP:
        return ""
    return (
        f"The generators measured together for only {overlap:.0%} of the time. Give them one "
        "--start-at, clocks that agree, and a --ramp in which each can open its rooms."
    )


def _timeline(reports: Sequence[Report]) -> list[Point]:
    """In spans so wide that each generator has a point in nearly all."""
    starts = [datetime.fromisoformat(report.started_at).timestamp() for report in reports]
    width = 2 * max(each.timeline[-1].second / len(each.timeline) for each in reports)
    spans: dict[float, dict[int, list[Point]]] = defaultdict(lambda: defaultdict(list))
    for number, report in enumerate(reports):
        for point in report.timeline:
            second = point.second + starts[number] - min(starts)
            moved = msgspec.structs.replace(point, second=second, so_far=None)
            spans[second // width][number].append(moved)
    return [
        joined(list(map(in_one, span.values())), rooms=sum, moves_per_s=sum, generator_cores=sum)
        for _, span in sorted(spans.items())
    ]
