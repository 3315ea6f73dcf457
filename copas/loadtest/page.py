"""The HTML report: one file, with its plots as inline SVG and no script."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from itertools import groupby

import msgspec

from copas.loadtest import text
from copas.loadtest.results import Point, Report

_WIDTH, _HEIGHT = 480, 220
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 464, 10, 194
_PLOTS = {
    "Latency, ms": {"p99": "p99_ms", "p50": "p50_ms"},
    "Moves a second": {"moves": "moves_per_s", "errors": "errors"},
    "Rooms": {"playing": "rooms"},
    "CPU, cores": {"server": "server_cores", "generator": "generator_cores"},
}
_STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem; margin: 0 } h2 { font-size: 1.15rem; margin: 1.75rem 0 .5rem }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .25rem 1rem .25rem 0; border-bottom: 1px solid #8884 }
td { overflow-wrap: anywhere }
.note { padding: .5rem .75rem; border-left: 4px solid; margin: .5rem 0; background: #8881 }
.passed { border-color: #1a9850 } .failed { border-color: #d73027 } .warn { border-color: #e69f00 }
.grid { display: grid; gap: 1rem 2rem; align-items: start;
        grid-template-columns: repeat(auto-fit, minmax(min(18rem, 100%), 1fr)) }
.plots { grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)) }
figure { margin: 0 } figcaption span { margin-left: 1rem } caption { text-align: left }
svg { width: 100% } svg text { font-size: 12px; fill: currentColor } svg line { stroke: #8884 }
svg rect { fill: #8882 } polyline { fill: none; stroke: currentColor; stroke-width: 2 }
circle { fill: currentColor } .line0 { color: #2b83d6 } .line1 { color: #d9700a }
"""


def render(report: Report) -> str:
    plan, step = report.plan, report.result
    title = f"Copas load test: {step.rooms_asked:,} rooms of {plan.mode}"
    notes = [("passed" if report.passed else "failed", text.verdict(report))]
    notes += [("failed", failure) for failure in step.failures]
    notes += [("warn", warning) for warning in step.warnings]
    settings = msgspec.to_builtins(plan)
    settings |= settings.pop("limits")
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title><style>{_STYLE}</style>",
        f"<h1>{escape(title)}</h1><p>{escape(report.started_at)}</p>",
        *(f'<p class="note {kind}">{escape(note)}</p>' for kind, note in notes),
        _table(text.figures(report)),
        "<h2>Over time</h2><p>Only the shaded time counts towards the figures above.</p>",
        '<div class="grid plots">',
        *(_plot(name, lines, report.timeline) for name, lines in _PLOTS.items()),
        '</div><h2>Settings</h2><div class="grid">',
        _table(((name, value) for name, value in settings.items() if value is not None), "Test"),
        _table(report.server.items(), "Server"),
        _table(report.generator.items(), "Generator"),
        "</div></html>\n",
    ]
    return "\n".join(parts)


def _table(rows: Iterable[tuple[str, object]], caption: str = "") -> str:
    cells = "".join(f"<tr><th>{escape(name)}<td>{escape(str(value))}" for name, value in rows)
    return f"<table><caption>{caption}</caption>{cells}</table>"


def _plot(title: str, lines: dict[str, str], timeline: Sequence[Point]) -> str:
    series = {
        name: [(p.second, value) for p in timeline if (value := getattr(p, field)) is not None]
        for name, field in lines.items()
    }
    xs = _ticks(max((point.second for point in timeline), default=0))
    ys = _ticks(max((value for points in series.values() for _, value in points), default=0))

    def x(second: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * second / xs[-1], 1)

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * value / ys[-1], 1)

    shapes, start = [], 0.0
    for phase, run in groupby(timeline, lambda point: point.phase):
        end = max(point.second for point in run)
        if phase == "measure":
            size = f'width="{x(end) - x(start):.1f}" height="{_BOTTOM - _TOP}"'
            shapes.append(f'<rect x="{x(start)}" y="{_TOP}" {size}/>')
        start = end
    for tick in ys:
        shapes.append(f'<line x1="{_LEFT}" x2="{_RIGHT}" y1="{y(tick)}" y2="{y(tick)}"/>')
        shapes.append(_label(_LEFT - 6, y(tick) + 4, "end", text.number(tick)))
    shapes += [_label(x(tick), _BOTTOM + 18, "middle", text.number(tick, "s")) for tick in xs]
    legend = ""
    for place, (name, points) in enumerate(series.items()):
        if points:
            path = " ".join(f"{x(second)},{y(value)}" for second, value in points)
            dot = f'<circle cx="{x(points[-1][0])}" cy="{y(points[-1][1])}" r="3"/>'
            shapes.append(f'<g class="line{place}"><polyline points="{path}"/>{dot}</g>')
            legend += f'<span><b class="line{place}">●</b> {name}</span>'
    return (
        f"<figure><figcaption><b>{title}</b>{legend}</figcaption>"
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{title}, over time">'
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
