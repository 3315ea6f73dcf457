"""The points of a run over time, which stay few however long it lasts."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from operator import itemgetter
from statistics import fmean, median, mode
from typing import Any

from copas.loadtest.results import Point

MOST_POINTS = 1500
_LEAST_FOR_GROWTH = 10


def thin(timeline: list[Point]) -> None:
    """Joins neighbours once there are too many. The worst latency and every error survive."""
    if len(timeline) <= MOST_POINTS:
        return
    timeline[:] = _evenly(timeline, MOST_POINTS // 3)


def _evenly(points: Sequence[Point], spans: int) -> list[Point]:
    width = (points[-1].second - points[0].second) / spans
    groups = groupby(points, lambda point: (point.phase, point.second // width))
    return [in_one(list(some)) for _, some in groups]


def in_one(points: Sequence[Point]) -> Point:
    """Of one generator, one after another."""
    return joined(points, rooms=max, p50_ms=median)


def joined(points: Sequence[Point], **how: Callable[[Any], object]) -> Point:
    """`how` says what to do with a field's values. By default: the worst latency, or the mean."""
    worst = dict.fromkeys(["second", "p50_ms", "p99_ms", "max_ms", "server_late_ms"], max)
    how = {**worst, "phase": mode, "errors": sum, "so_far": itemgetter(-1), **how}
    fields: dict[str, Any] = {}
    for name in Point.__struct_fields__:
        known = [value for point in points if (value := getattr(point, name)) is not None]
        value = how.get(name, fmean)(known) if known else None
        fields[name] = round(value, 2) if isinstance(value, float) else value
    return Point(**fields)


def growth_mb(points: Iterable[Point]) -> float | None:
    """The server's memory in the last tenth of the time, less that in the first. Each is a
    median, which one process that comes or goes does not move."""
    if len(points := list(points)) < _LEAST_FOR_GROWTH:
        return None
    memory = [point.server_memory_mb for point in _evenly(points, 200)]
    tenth = max(1, len(memory) // 10)
    first, last = (list(filter(None, part)) for part in (memory[:tenth], memory[-tenth:]))
    return round(median(last) - median(first), 1) if first and last else None
