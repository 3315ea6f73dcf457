"""The figures of a load test, as its JSON holds them."""

import json
import math
from collections import Counter
from typing import Self, TypeAlias

import msgspec

from copas.loadtest.hdr import Histogram, decode
from copas.loadtest.plan import Plan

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
        count, counted = microseconds.total(), Histogram(microseconds)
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
    so_far: dict[str, float] | None = None
    """Now and then: the figures that can fail, from the start of the window."""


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
    exceeded: dict[str, float] = {}
    """The limit of each figure that went past its own."""
    bytes_per_move: int | None = None
    """Of all the websockets, both ways, without the headers of TLS, TCP and IP."""

    def check(self, name: str, failure: str) -> None:
        self.checks[name] = failure
        self.failures += [failure] if failure else []


class Change(msgspec.Struct):
    before: float | None
    now: float | None
    percent: float | None
    noise: float | None = None
    """By how much it could rise by chance, at 95%. It takes a repeated run."""
    verdict: str = ""


class Comparison(msgspec.Struct):
    started_at: str
    """The earlier run's."""
    changes: dict[str, Change]
    differences: list[str]
    """Why the runs are not comparable."""
    inconclusive: list[str] = []
    """The figures that are past their limit, but within the noise."""
    label: str = ""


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
    label: str = ""
    runs: list[dict[str, float]] = []
    """Each repeated run's figures. The rest is of the last run that failed, or else the last."""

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
