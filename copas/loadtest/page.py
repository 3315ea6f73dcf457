"""The HTML report: one file, with its plots as inline SVG and no script."""

from datetime import datetime
from functools import partial
from html import escape

import msgspec

from copas.loadtest import baseline, figures, text, verdict
from copas.loadtest.plot import Line, plot
from copas.loadtest.results import Report

_PLOTS = {
    "Latency, ms": {"p99": "p99_ms", "p50": "p50_ms", "max": "max_ms"},
    "Moves a second": {"moves": "moves_per_s", "errors": "errors"},
    "Rooms": {"playing": "rooms", "on the server": "server_rooms"},
    "CPU, cores": {"server": "server_cores", "generator": "generator_cores"},
    "Server's memory, MB": {"Copas's processes": "server_memory_mb", "nodes": "nodes_memory_mb"},
    "Server's lateness, ms": {"p99 is at most": "server_late_ms"},
}
_UNITS = {"h": 3600, "min": 60, "s": 1}
_STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 64rem; margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.5rem; margin: 0 } h2 { font-size: 1.15rem; margin: 1.75rem 0 .5rem }
.Passed { color: #1a8545 } .Failed, .Interrupted, .limit { color: #d73027 }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .25rem 1rem .25rem 0; border-bottom: 1px solid #8884 }
td { vertical-align: top } td:nth-child(8) { min-width: 16rem } .wide { overflow-x: auto }
.note { padding: .5rem .75rem; border-left: 4px solid #d73027; margin: .5rem 0; background: #8881 }
.Warning { border-color: #e69f00 }
.tiles, .plots { display: grid; gap: .75rem 2rem; margin: 1rem 0 }
.tiles { grid-template-columns: repeat(auto-fit, minmax(7rem, 1fr)) }
.tiles b { display: block; font-size: 1.6rem }
.plots { grid-template-columns: repeat(auto-fill, minmax(min(24rem, 100%), 1fr)) }
figure { margin: 0 } figcaption span { margin-left: 1rem; display: inline-block }
svg { width: 100% } svg text { font-size: 13px; fill: currentColor } svg line { stroke: #8884 }
svg rect { fill: #8882 } polyline { fill: none; stroke: currentColor; stroke-width: 2 }
circle { fill: currentColor } .line0 { color: #2b83d6 } .line1 { color: #d9700a }
.line2 { color: #8e6bbf } svg line.limit { stroke: currentColor; stroke-dasharray: 5 4 }
"""


def render(report: Report) -> str:
    said, title, tables = text.verdict(report), escape(text.title(report)), text.tables(report)
    settings = baseline.conditions(report)
    habits = (
        msgspec.to_builtins(report.plan.scenario.people) if report.plan.mode == "people" else {}
    )
    for name, value in habits.items():
        settings[name.replace("_", " ")] = text.counted(value) if isinstance(value, dict) else value
    known = [(name, str(value)) for name, value in settings.items() if value is not None]
    tiles = (f"<div><b>{value}</b>{label}</div>" for label, value in text.headline(report))
    failed, over_time = _plots(report)
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title><style>{_STYLE}</style>",
        f'<h1 class="{said.split()[0].strip(".,:")}">{said}</h1><p>{title}</p>',
        f'<div class="tiles">{"".join(tiles)}</div>',
        *(
            f'<p class="note{" Warning" * n.startswith("Warning")}">{escape(n)}'
            for n in text.notes(report)
        ),
        f'<div class="plots">{failed}{_search(report)}</div>',
        *(_table(heading, rows) for heading, rows in tables.items()),
        "<h2>Over time</h2><p>Only the shaded time counts towards the figures above.</p>",
        f'<div class="plots">{over_time}</div>',
        _table("Settings", [("setting", "value"), *known]),
    ]
    return "\n".join(parts) + "</html>\n"


def _search(report: Report) -> str:
    """Against the rooms: each figure that failed a step, or else the latency, and the moves."""
    steps = sorted(text.whole_steps(report), key=lambda step: step.rooms_asked)
    if not (report.plan.search_from and steps):
        return ""
    limits = dict(verdict.gates(report.plan.limits).values())
    failed = {name: limit for step in steps for name, limit in step.exceeded.items()}
    plots = ""
    for name in [*(failed or ["p99_ms"]), "moves_per_s"]:
        line = [(step.rooms_asked, figures.measured(step).get(name)) for step in steps]
        title, limit = f"{figures.LABELS[name]} against rooms", (limits | failed).get(name)
        plots += plot(title, {"each step": line}, "rooms", steps[-1].rooms_asked, limit=limit)
    return plots


def _plots(report: Report) -> tuple[str, str]:
    """Over time: of the figures that failed, and of the usual ones."""
    timeline, began = report.timeline, datetime.fromisoformat(report.started_at).timestamp()
    last = max((point.second for point in timeline), default=0)
    unit, size = next(pair for pair in _UNITS.items() if last >= 5 * pair[1] or pair[1] == 1)
    spans = []
    for step in report.steps:
        name = step.stage or (f"{step.rooms_asked:,}" if report.plan.search_from else "")
        if step.began_at and (start := step.began_at - began) > -1:
            spans.append((start / size, (start + step.seconds) / size, name))
    draw, failed = partial(plot, unit=unit, right=last / size, shaded=spans), ""
    for name, limit in report.result.exceeded.items():
        course: Line = [(p.second / size, p.so_far.get(name)) for p in timeline if p.so_far]
        result = [(at, figures.measured(report.result).get(name)) for at in (0, last / size)]
        lines = (
            {"so far in each step": course}
            if any(value for _, value in course)
            else {"result": result}
        )
        failed += draw(figures.LABELS[name], lines, limit=limit)
    usual = (
        draw(
            title, {n: [(p.second / size, getattr(p, f)) for p in timeline] for n, f in of.items()}
        )
        for title, of in _PLOTS.items()
    )
    return failed, "".join(usual)


def _table(heading: str, rows: text.Rows) -> str:
    head = "".join(f"<th>{escape(name)}" for name in rows[0])
    body = "".join("<tr>" + "".join(f"<td>{escape(cell)}" for cell in row) for row in rows[1:])
    return f'<h2>{heading}</h2><div class="wide"><table><tr>{head}{body}</table></div>'
