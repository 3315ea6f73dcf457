"""Several steps as one. Histograms are added, so the percentiles are those of all the samples."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any

from msgspec.structs import replace

from copas.loadtest.hdr import Histogram
from copas.loadtest.results import Spread, Step


def in_turn(steps: Sequence[Step]) -> Step:
    """Stages, one after another. Its rooms, people and memory are those of the peak."""
    peak, seconds = max(steps, key=lambda step: step.rooms_asked), sum(s.seconds for s in steps)
    cores = sum((step.server_cores or 0) * step.seconds for step in steps) / seconds
    total = _added(steps, sum(step.moves for step in steps) / seconds, cores)
    for name in ("rooms", "rooms_asked", "people", "kb_per_room"):
        setattr(total, name, getattr(peak, name))
    total.stage, total.seconds = None, round(seconds, 3)
    total.rooms_stalled = min(peak.rooms_asked, total.rooms_stalled)
    total.rooms_checked = max(step.rooms_checked for step in steps)
    total.memory_growth_mb = _most(step.memory_growth_mb for step in steps if step.stage == "soak")
    if hard := sum(step.hard_moves or 0 for step in steps):
        fallbacks = sum((step.hard_moves or 0) * (step.hard_fallback_share or 0) for step in steps)
        total.hard_moves, total.hard_fallback_share = hard, round(fallbacks / hard, 4)
    return total


def side_by_side(steps: Sequence[Step]) -> Step:
    """Generators, at the same time. Each saw the same server, so its figures are not added."""
    rate, cores = sum(step.moves_per_s for step in steps), _most(s.server_cores for s in steps)
    total = _added(steps, rate, cores)
    grown = _most(step.kb_per_room and step.kb_per_room * step.rooms for step in steps)
    total.kb_per_room = round(grown / total.rooms, 1) if grown and total.rooms else None
    total.seconds = round(fmean(step.seconds for step in steps), 3)
    return total


def _added(steps: Sequence[Step], rate: float, cores: float | None) -> Step:
    fields = {
        name: how([getattr(s, name) for s in steps])
        for how, names in _HOW
        for name in names.split()
    }
    total = replace(steps[0], **fields, checks={}, exceeded={}, failures=[], warnings=[])
    kinds = sorted({kind for step in steps for kind in step.requests})
    total.requests = {k: _together(step.requests.get(k, Spread()) for step in steps) for k in kinds}
    total.latency_hdr = Histogram(total.latency_ms.microseconds()).encode().decode()
    traffic = sum((step.bytes_per_move or 0) * step.moves for step in steps)
    total.bytes_per_move = round(traffic / total.moves) if traffic else None
    total.moves_per_s, total.server_cores = round(rate, 2), round(cores, 3) if cores else None
    total.cpu_ms_per_move = round(1000 * cores / rate, 3) if cores and rate else None
    return total


def _together(spreads: Iterable[Spread]) -> Spread:
    return Spread.of(sum((spread.microseconds() for spread in spreads), Counter()))


def _most(values: Iterable[float | None]) -> float | None:
    return max((value for value in values if value is not None), default=None)


_HOW: list[tuple[Callable[[Any], object], str]] = [
    (sum, "rooms rooms_asked rooms_stalled rooms_checked people moves rounds errors"),
    (_most, "ramp_seconds generator_cores stolen_cores shared_rooms memory_growth_mb"),
    (_together, "latency_ms creation_ms time_to_cards_ms generator_lag_ms"),
    (lambda counts: dict(sum(map(Counter, counts), Counter())), "error_kinds churn"),
]
