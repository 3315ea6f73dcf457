"""Holds a step to its thresholds, be it a whole run, a stage of several or a generator's share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from copas.loadtest import figures
from copas.loadtest.plan import Limits, Plan
from copas.loadtest.results import LEAST_SAMPLES, Step
from copas.loadtest.scenario import Stage
from copas.loadtest.sums import in_turn

FLAGS = {
    "max_p50_ms": "p50_ms",
    "max_p99_ms": "p99_ms",
    "min_moves_per_s": "moves_per_s",
    "max_cpu_ms": "cpu_ms_per_move",
    "max_room_kb": "kb_per_room",
    "max_growth_mb": "memory_growth_mb",
    "max_errors": "errors",
    "max_stalled": "rooms_stalled",
}
FOR_PEOPLE = {"hard_fallback_share": 0.01, "hint_p99_ms": 1000, "cards_p99_ms": 2000}
UNSTEADY = ("moves_per_s", "cpu_ms_per_move", "kb_per_room", "memory_growth_mb")
"""These mean something only while the number of rooms stays the same."""
_SOAK_GROWTH_MB = 100
_BUSY_CORE, _NOTICEABLE_LAG_MS, _NOTICEABLE_STOLEN_CORES, _SHORT_RATE = 0.85, 10, 0.1, 0.9


def judge(step: Step, plan: Plan, stage: Stage | None) -> None:
    """Each stage is judged by itself, or a long calm one would hide a bad spike."""
    limits = _limits_for(step, plan, whole=stage is None)
    if stage:
        limits = _without(limits, "errors", "rooms_stalled")
        if stage.kind == "ramp":
            limits = Limits(max_errors=None, max_stalled=None)
        elif stage.kind == "spike":
            limits = _without(limits, *UNSTEADY)
        elif stage.kind == "soak":
            given = (stage.max_growth_mb, limits.max_growth_mb, _SOAK_GROWTH_MB)
            limits = replace(limits, max_growth_mb=next(mb for mb in given if mb is not None))
    check(step, limits)
    paced = plan.mode != "people" and (stage is None or stage.steady)
    step.warnings += warnings(step, plan.pace if paced else 0)
    if plan.generators > 1:
        step.warnings.append(
            f"This is generator {plan.generator} of {plan.generators}. The server's CPU and memory "
            "are for all of them, so only --merge checks those, and --min-moves-per-s."
        )


def of_stages(steps: Sequence[Step], plan: Plan) -> Step:
    """The whole run, given its judged stages."""
    whole = in_turn(steps)
    limits = _limits_for(whole, plan, whole=True)
    steady = any(stage.steady for stage in plan.scenario.stages)
    check(whole, _without(limits, *UNSTEADY) if steady else limits)
    stages_that_warn: dict[str, list[str]] = {}
    for number, step in enumerate(steps, 1):
        label, whole.exceeded = f"{number} ({step.stage})", whole.exceeded | step.exceeded
        for name, failure in step.checks.items():
            whole.check(f"stage {label}: {name}", failure and f"Stage {label}: {failure}")
        for warning in step.warnings:
            stages_that_warn.setdefault(warning, []).append(label)
    for warning, labels in stages_that_warn.items():
        where = "" if len(labels) == len(steps) else f"Stage {', '.join(labels)}: "
        whole.warnings.append(where + warning)
    return whole


def gates(limits: Limits) -> dict[str, tuple[str, float]]:
    """By the name of its check: each figure that has a limit, and that limit."""
    found = {f"--{flag.replace('_', '-')}": (n, getattr(limits, flag)) for flag, n in FLAGS.items()}
    found |= {f"--threshold {name}": (name, most) for name, most in limits.thresholds.items()}
    return {flag: gate for flag, gate in found.items() if gate[1] is not None}


def check(step: Step, limits: Limits) -> None:
    short = f"Only {step.rooms} of {step.rooms_asked} rooms started."
    step.check("rooms started", short if step.rooms < step.rooms_asked else "")
    if step.stage != "ramp":
        step.check("moves made", "" if step.moves else "No move was made.")
    measured = figures.measured(step)
    for flag, (name, limit) in gates(limits).items():
        said = f"{f'The limit on {figures.LABELS[name]}' if ' ' in flag else flag} is {limit:g}"
        if (value := measured.get(name)) is None:  # A gate that saw nothing must not open.
            step.check(flag, f"{said}, and that could not be measured{_too_few(step, name)}.")
        elif value < limit if flag.startswith("--min") else value > limit:
            step.check(flag, f"{said}, and the run had {value:g}.")
            step.exceeded[name] = limit
        else:
            step.check(flag, "")


def lacks_only_samples(step: Step, limits: Limits) -> bool:
    """Whether a window failed with too few waits to judge, none of which was too long."""
    measured = figures.measured(step)
    worst = {name: spread.max or 0 for name, (spread, _) in figures.percentiles(step).items()}
    worst["hard_fallback_share"] = 0
    unjudged = [gate for gate in gates(limits).values() if gate[0] in worst.keys() - measured]
    return sum(worst[name] <= most for name, most in unjudged) == len(step.failures)


def _without(limits: Limits, *names: str) -> Limits:
    unset: Any = {flag: None for flag, name in FLAGS.items() if name in names}
    kept = {name: most for name, most in limits.thresholds.items() if name not in names}
    return replace(limits, **unset, thresholds=kept)


def _limits_for(step: Step, plan: Plan, *, whole: bool) -> Limits:
    """Only a threshold that the user gave fails for want of samples, and only in a whole run."""
    limits, measured = plan.limits, figures.measured(step)
    if plan.generators > 1:
        limits = _without(limits, "moves_per_s", "cpu_ms_per_move", "kb_per_room")
    hard, least = step.hard_moves or 0, LEAST_SAMPLES["p99"]
    # Two fallbacks would be too many even among enough moves.
    if hard < least and round(hard * (step.hard_fallback_share or 0)) < 2:
        measured.pop("hard_fallback_share", None)
    wanted = (FOR_PEOPLE if plan.mode == "people" else {}) | limits.thresholds
    kept = {n: wanted[n] for n in wanted if n in measured or (whole and n in limits.thresholds)}
    if whole and (skipped := "; ".join(figures.LABELS[n] for n in wanted if n not in kept)):
        step.warnings.append(f"With under {least} samples, these limits are skipped: {skipped}.")
    return replace(limits, thresholds=kept)


def _too_few(step: Step, name: str) -> str:
    if name not in (waits := figures.percentiles(step)):
        return ""
    spread, at = waits[name]
    return f": too few samples for a {at} ({spread.count} of the {LEAST_SAMPLES.get(at, 1)} needed)"


def warnings(step: Step, pace: float) -> list[str]:
    lag, latency = step.generator_lag_ms.p99 or 0, step.latency_ms.p99 or 0
    asked = step.rooms / pace if pace and step.seconds >= 2 * pace else 0
    found = [
        (step.latency_ms.p99 is None and step.stage != "ramp")
        and f"The window was short{_too_few(step, 'p99_ms')}. Use more --seconds or --rooms.",
        (step.generator_cores > _BUSY_CORE or lag > max(_NOTICEABLE_LAG_MS, latency / 2))
        and f"The generator is a bottleneck: a process used {step.generator_cores:.0%} of a core, "
        f"and woke {lag:g} ms late at p99. Use more --processes, or another machine.",
        step.stolen_cores > _NOTICEABLE_STOLEN_CORES
        and f"This virtual machine lost {step.stolen_cores:.2f} cores to its neighbours, "
        "so the latency is partly theirs.",
        "server_full" in step.error_kinds
        and "The server refused rooms; its log says why. If moves ran late only while rooms were "
        "opening, use a longer --ramp, or give the server a --max-rooms.",
        bool(step.shared_rooms)
        and f"{step.shared_rooms:,} rooms shared actors, for want of their own. "
        "To measure without that, give the server --overflow-rooms 0.",
        step.moves_per_s < _SHORT_RATE * asked
        and f"The rooms made {step.moves_per_s:g} moves a second, "
        f"of the {asked:g} that the pace asks for.",
    ]
    return [warning for warning in found if warning]
