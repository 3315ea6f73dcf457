"""How many people a server holds, when they behave as the load tester's default mix assumes."""

from collections.abc import Sequence

from benchmarks.bench import Bench, Figures, read_metrics
from copas.loadtest.plan import Limits, Plan
from copas.loadtest.trial import open_trial

_RAMP_SECONDS = 120
# People move seldom, and a review waits for a round to end.
_TIMES_LONGER = 4


async def people(bench: Bench, rungs: Sequence[int], *, packed: bool) -> Figures:
    sizes, steps = sorted({bench.scaled(rung) for rung in rungs}), []
    plan = Plan(
        "people",
        sizes[-1],
        _TIMES_LONGER * bench.seconds,
        ramp=_RAMP_SECONDS * min(1, bench.scale),
        limits=Limits(max_p99_ms=100),
    )
    async with (
        bench.server(packed=packed, overflow_rooms=0, max_rooms=2 * sizes[-1]) as (target, _),
        open_trial(target, plan) as trial,
        target.client() as client,
    ):
        for rooms in sizes:
            before = await read_metrics(client)
            step = await trial.measure(rooms)
            after = await read_metrics(client)
            hurried, moves = (
                after.added_since(before, f"copas_hard_{name}_total")
                for name in ("hurried", "moves")
            )
            steps.append(
                {
                    "people": step.people,
                    "cards_p99_ms": step.time_to_cards_ms.p99,
                    "hard_fallback_share": step.hard_fallback_share,
                    "hard_hurried_share": round(hurried / max(moves, 1), 3),
                    "requests_p99_ms": {name: ms.p99 for name, ms in step.requests.items()},
                    "errors": step.error_kinds,
                    **bench.keep(trial, step),
                }
            )
            if step.failures:
                break
    held = max((step["people"] for step in steps if not step["failures"]), default=0)
    return {"people": held, "steps": steps}
