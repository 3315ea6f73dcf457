"""A plot of up to three lines, as inline SVG."""

import math
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import TypeAlias

from copas.loadtest import text

Line: TypeAlias = Sequence[tuple[float, float | None]]

_WIDTH, _HEIGHT = 480, 220
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 452, 10, 194
_MOST_DOTTED = 20


def plot(
    title: str,
    lines: Mapping[str, Line],
    unit: str,
    right: float,
    shaded: Iterable[tuple[float, float, str]] = (),
    limit: float | None = None,
) -> str:
    """Empty if nothing was measured. `unit` and `right` are of the horizontal axis."""
    series = {name: [(a, b) for a, b in line if b is not None] for name, line in lines.items()}
    title = title[0].upper() + title[1:]
    if not (values := [value for points in series.values() for _, value in points]):
        return ""
    xs, ys = _ticks(right), _ticks(1.1 * max(*values, limit or 0))

    def x(value: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * value / xs[-1], 1)

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * max(0, value) / ys[-1], 1)

    def rule(value: float, kind: str) -> str:
        return f'<line class="{kind}" x1="{_LEFT}" x2="{_RIGHT}" y1="{y(value)}" y2="{y(value)}"/>'

    shapes, legend = [], ""
    for place, (start, end, name) in enumerate(shaded):
        size = f'width="{max(0, x(end) - x(start) - 1):.1f}" height="{_BOTTOM - _TOP}"'
        shapes.append(f'<rect x="{x(start)}" y="{_TOP}" {size}/>')
        shapes.append(_label(x(start) + 3, _TOP + 13 + 14 * (place % 2), "start", escape(name)))
    for tick in ys:
        shapes += [rule(tick, "tick"), _label(_LEFT - 6, y(tick) + 4, "end", text.number(tick))]
    for tick in xs:
        words = text.number(tick, unit if len(unit) < 4 or not tick else "")
        shapes.append(_label(x(tick), _BOTTOM + 18, "middle", words))
    drawn: list[str] = []  # The first line goes on top.
    for place, (name, points) in enumerate(series.items()):
        if points:
            path = " ".join(f"{x(a)},{y(b)}" for a, b in points)
            dotted = points if len(points) <= _MOST_DOTTED else points[-1:]
            dots = "".join(f'<circle cx="{x(a)}" cy="{y(b)}" r="3"/>' for a, b in dotted)
            drawn.insert(0, f'<g class="line{place}"><polyline points="{path}"/>{dots}</g>')
            legend += f'<span><b class="line{place}">●</b> {name}</span>'
    shapes += drawn
    if limit is not None:
        shapes.append(rule(limit, "limit"))
        legend += '<span><b class="limit">╌</b> threshold</span>'
    return (
        f"<figure><figcaption><b>{title}</b>{legend}</figcaption>"
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{title}">'
        f"{''.join(shapes)}</svg></figure>"
    )


def _label(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>'


def _ticks(highest: float) -> list[float]:
    """Round numbers, from zero to at least `highest`."""
    highest = highest or 1
    unit = 10.0 ** math.floor(math.log10(highest / 6))
    step = next(unit * times for times in (1, 2, 5, 10) if highest <= 6 * unit * times)
    return [step * place for place in range(math.ceil(highest / step) + 1)]
