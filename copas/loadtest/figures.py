"""The figures that a threshold or a baseline can name, and what a reader sees them called."""

from copas.loadtest.results import LEAST_SAMPLES, Report, Spread, Step

_KINDS = "pass play hint review create quick_join list enter reconnect lobby deal resume"
_WAITS = {"creation": "room creation", "cards": "time to cards"}
_WAITS |= {kind: kind.replace("_", " ") for kind in _KINDS.split()}
_PERCENTILES = {f"{at}_ms": ("", at) for at in (*LEAST_SAMPLES, "max")}
_PERCENTILES |= {f"{kind}_{at}_ms": (kind, at) for kind in _WAITS for at in ("p50", "p99")}
_PLAIN = {
    "rooms": "rooms",
    "people": "people",
    "moves_per_s": "moves a second",
    "errors": "errors",
    "rooms_stalled": "stalled rooms",
    "cpu_ms_per_move": "CPU a move (ms)",
    "bytes_per_move": "bytes a move",
    "server_cores": "server's cores",
    "kb_per_room": "memory a room (KB)",
    "memory_growth_mb": "memory growth (MB)",
    "hard_fallback_share": "share of hard moves made by medium",
}
LABELS = _PLAIN | {
    name: f"{_WAITS.get(kind, 'latency')} {at} (ms)" for name, (kind, at) in _PERCENTILES.items()
}
MORE_IS_BETTER = ("moves_per_s", "rooms", "people")
GATED = ("p50_ms", "p99_ms", "moves_per_s", "cpu_ms_per_move", "kb_per_room", "rooms")
"""Those that `--max-regression` covers when it names none."""


def percentiles(step: Step) -> dict[str, tuple[Spread, str]]:
    spreads = {"": step.latency_ms, "creation": step.creation_ms, "cards": step.time_to_cards_ms}
    spreads |= step.requests
    return {name: (spreads.get(kind, Spread()), at) for name, (kind, at) in _PERCENTILES.items()}


def measured(step: Step) -> dict[str, float]:
    found = {name: getattr(step, name) for name in _PLAIN} | {"people": step.people or None}
    for name, (spread, at) in percentiles(step).items():
        # A report that the user has stored may hold percentiles of too few samples.
        found[name] = getattr(spread, at) if spread.count >= LEAST_SAMPLES.get(at, 1) else None
    return {name: value for name, value in found.items() if value is not None}


def of_each_run(report: Report) -> dict[str, list[float]]:
    runs = report.runs or [measured(report.result)]
    found = {name: [run[name] for run in runs if name in run] for name in LABELS}
    return {name: values for name, values in found.items() if values}
