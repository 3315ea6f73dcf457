"""The figures of a load test, as its JSON holds them, and the verdict on them."""

import json
import math
from collections import Counter
from typing import Self, TypeAlias

import msgspec

from copas.loadtest.hdr import Histogram, decode
from copas.loadtest.plan import Limits, Plan

_BUSY_CORE = 0.85
_NOTICEABLE_LAG_MS = 10
_NOTICEABLE_STOLEN_CORES = 0.1
_SHORT_RATE = 0.9
ROOMS_LEFT = "Some rooms could not be closed, and are left to expire."
# With fewer, no sample lies beyond the percentile, which would be only the maximum.
LEAST_SAMPLES = {"p50": 2, "p90": 10, "p99": 100, "p999": 1000}
_PERCENT = {"p50": 50, "p90": 90, "p99": 99, "p999": 99.9, "max": 100}

Facts: TypeAlias = dict[str, str | int | float | None]


class Spread(msgspec.Struct):
    """Milliseconds. None where too few were timed."""

    count: int = 0
    p50: float | None = None
    p90: float | None = None
    p99: float | None = None
    p999: float | None = None
    max: float | None = None
    hdr: str = ""
    """The histogram of microseconds, in HdrHistogram's own compressed encoding."""

    @classmethod
    def of(cls, microseconds: Counter[int]) -> Self:
        if not microseconds:
            return cls()
        count, counted = microseconds.total(), histogram(microseconds)
        found = {
            name: round(counted.get_value_at_percentile(percent) / 1000, 2)
            for name, percent in _PERCENT.items()
            if count >= LEAST_SAMPLES.get(name, 1)
        }
        return cls(count, hdr=counted.encode().decode(), **found)

    def microseconds(self) -> Counter[int]:
        return decode(self.hdr) if self.hdr else Counter()


class Point(msgspec.Struct):
    """About a second of the run, or more in a long one."""

    second: float
    phase: str
    rooms: int
    moves_per_s: float
    p50_ms: float | None
    p99_ms: float | None
    errors: int
    server_cores: float | None
    generator_cores: float
    max_ms: float | None = None
    server_rooms: float | None = None
    """This and the rest are from the server's metrics, and cover all of its rooms. Through a proxy,
    or from a public address, reading those needs the operator token."""
    server_memory_mb: float | None = None
    """Unshared, of the room actors, the directory and the gateway that answered."""
    nodes_memory_mb: float | None = None
    """All that is in use on the nodes that hold rooms, or in their containers."""
    server_late_ms: float | None = None
    """The top of the bucket that holds the p99 of moves as the server timed them, up to 5 s."""


class Step(msgspec.Struct):
    """One measured window, at one number of rooms."""

    rooms: int
    rooms_asked: int
    rooms_stalled: int
    """Of players: broke off, or 5 s overdue at the end. Of people: had an unanswered request or a
    late bot. Of bots: did not move within two paces and 5 s."""
    rooms_checked: int
    """Of rooms of bots, up to 50 are sampled at the end."""
    seconds: float
    moves: int
    """Cards and passes, and in people mode only the people's. A move belongs to the window in which
    it was due, unless its answer took over a second. Bots pass together, which adds 2% to their
    rate, and make fewer moves once they are half a pace late. Outside people mode, a full trick is
    collected at once, which spares a save and a state."""
    moves_per_s: float
    rounds: int
    errors: int
    error_kinds: dict[str, int]
    """The errors include those of the ramp and the warm-up."""
    churn: dict[str, int]
    latency_ms: Spread
    """From when a move was due until it was acknowledged, or for bots until it was saved. Bots' are
    the server's own figures: rounded up to two digits, and up to 2 s late."""
    latency_hdr: str
    creation_ms: Spread
    """Of the request that created each room. One request creates many packed rooms of bots."""
    ramp_seconds: float
    server_cores: float | None
    cpu_ms_per_move: float | None
    """Of the gateway, Ray and the actors, those that ended meanwhile included."""
    kb_per_room: float | None
    """The growth of those processes' PSS since before the ramp. It includes the actors that the
    rooms caused to start, so small packed runs overstate it."""
    generator_cores: float
    """Of its busiest process."""
    generator_lag_ms: Spread
    """How late it woke to move."""
    stolen_cores: float = 0
    """What the hypervisor took from the generator's machine."""
    failures: list[str] = []
    warnings: list[str] = []
    shared_rooms: int | None = None
    """Those that shared an actor for want of their own: the more of the window's start and end."""
    stage: str | None = None
    """Its kind, if the window is a stage of a scenario."""
    began_at: float | None = None
    """In seconds since 1970."""
    people: int = 0
    requests: dict[str, Spread] = {}
    """Until the answer, a socket's first state, the deal, or for `resume` everyone's return. A
    review that finds the thinkers busy is asked again every 3 s, for two minutes."""
    time_to_cards_ms: Spread = msgspec.field(default_factory=Spread)
    """From asking for a room, with friends entering one by one. It includes ramp and warm-up."""
    hard_moves: int | None = None
    """Those of the whole server, the ones that fell back included."""
    hard_fallback_share: float | None = None
    memory_growth_mb: float | None = None
    """The median `server_memory_mb` of the window's last tenth, less that of its first."""
    checks: dict[str, str] = {}
    """What was checked, each with its failure, or "" if it passed."""

    def check(self, name: str, failure: str) -> None:
        self.checks[name] = failure
        self.failures += [failure] if failure else []

    def judge(self, limits: Limits) -> None:
        for name, failure in checks(self, limits).items():
            self.check(name, failure)


class Change(msgspec.Struct):
    before: float | None
    now: float | None
    percent: float | None


class Comparison(msgspec.Struct):
    started_at: str
    """The earlier run's."""
    changes: dict[str, Change]
    differences: list[str]
    """Why the runs are not comparable."""


class Report(msgspec.Struct):
    result: Step
    """In a search, the step with the most rooms that passed, or else the one with the fewest.
    With stages, all of them together."""
    steps: list[Step]
    timeline: list[Point]
    plan: Plan
    server: Facts
    generator: Facts
    started_at: str
    interrupted: bool = False
    """Then `result` is the step that was under way."""
    at_least: bool = False
    """A search passed at the most rooms that it was allowed, so the server may hold more."""
    baseline: Comparison | None = None

    @property
    def passed(self) -> bool:
        return not self.result.failures

    def to_json(self) -> bytes:
        fields = msgspec.to_builtins(self)
        fields = {"passed": self.passed, **fields.pop("result"), **fields}
        return msgspec.json.format(msgspec.json.encode(fields)) + b"\n"

    @classmethod
    def from_json(cls, data: bytes) -> Self:
        """Raises `ValueError` if it is no report."""
        try:
            fields = json.loads(data, parse_constant=_finite, parse_float=_finite)
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        if not isinstance(fields, dict):
            raise ValueError("it holds no JSON object")
        msgspec.convert(fields, Step)  # For an error that names the field as the file does.
        return msgspec.convert({**fields, "result": fields}, cls)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a figure")
    return number


def histogram(microseconds: Counter[int]) -> Histogram:
    return Histogram(microseconds)


def failures(step: Step, limits: Limits) -> list[str]:
    return list(filter(None, checks(step, limits).values()))


def checks(step: Step, limits: Limits) -> dict[str, str]:
    """Each with its failure, or "" if it passed."""
    short = f"Only {step.rooms} of {step.rooms_asked} rooms started."
    found = {"rooms started": short if step.rooms < step.rooms_asked else ""}
    if step.stage != "ramp":
        found["moves made"] = "" if step.moves else "No move was made."
    for flag, value, limit in [
        ("--max-p50-ms", step.latency_ms.p50, limits.max_p50_ms),
        ("--max-p99-ms", step.latency_ms.p99, limits.max_p99_ms),
        ("--min-moves-per-s", step.moves_per_s, limits.min_moves_per_s),
        ("--max-cpu-ms", step.cpu_ms_per_move, limits.max_cpu_ms),
        ("--max-room-kb", step.kb_per_room, limits.max_room_kb),
        ("--max-growth-mb", step.memory_growth_mb, limits.max_growth_mb),
        ("--max-errors", step.errors, limits.max_errors),
        ("--max-stalled", step.rooms_stalled, limits.max_stalled),
    ]:
        if limit is None:
            continue
        found[flag] = ""
        if value is None:  # A gate that saw nothing must not open.
            percentile = flag.split("-")[3]
            why = f": {_too_few(step, percentile)}" if percentile in LEAST_SAMPLES else "."
            found[flag] = f"{flag} is {limit:g}, and that figure could not be measured{why}"
        elif value < limit if flag.startswith("--min") else value > limit:
            found[flag] = f"{flag} is {limit:g}, and the run had {value:g}."
    return found


def lacks_only_samples(step: Step, limits: Limits) -> bool:
    """Whether a window failed with too few moves to judge, none of which was too slow."""
    spread = step.latency_ms
    if spread.max is None or spread.count >= LEAST_SAMPLES["p99"]:
        return False
    at_worst = msgspec.structs.replace(spread, p50=spread.p50 or spread.max, p99=spread.max)
    return not failures(msgspec.structs.replace(step, latency_ms=at_worst), limits)


def _too_few(step: Step, percentile: str) -> str:
    count, least = step.latency_ms.count, LEAST_SAMPLES[percentile]
    return f"too few samples for a {percentile} ({count} of the {least} that it needs)."


def warnings(step: Step, pace: float) -> list[str]:
    found = []
    if step.latency_ms.p99 is None and step.stage != "ramp":
        found.append(f"The window had {_too_few(step, 'p99')} Use more --seconds or --rooms.")
    lag, latency = step.generator_lag_ms.p99 or 0, step.latency_ms.p99 or 0
    if step.generator_cores > _BUSY_CORE or lag > max(_NOTICEABLE_LAG_MS, latency / 2):
        found.append(
            f"The generator is a bottleneck: a process used {step.generator_cores:.0%} of a core, "
            f"and woke {lag:g} ms late at p99. Use more --processes, or another machine."
        )
    if step.stolen_cores > _NOTICEABLE_STOLEN_CORES:
        found.append(
            f"This virtual machine lost {step.stolen_cores:.2f} cores to its neighbours, "
            "so the latency is partly theirs."
        )
    if "server_full" in step.error_kinds:
        found.append(
            "The server refused rooms; its log says why. If moves ran late only while rooms were "
            "opening, use a longer --ramp, or give the server a --max-rooms."
        )
    if step.shared_rooms:
        found.append(
            f"{step.shared_rooms:,} rooms shared actors, for want of their own. "
            "To measure without that, give the server --overflow-rooms 0."
        )
    if pace and step.seconds >= 2 * pace and step.moves_per_s < _SHORT_RATE * step.rooms / pace:
        found.append(
            f"The rooms made {step.moves_per_s:g} moves a second, "
            f"of the {step.rooms / pace:g} that the pace asks for."
        )
    return found
