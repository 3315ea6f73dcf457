"""What a load test is asked to do, and what its modes have in common."""

import math
import secrets
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, Self

from cluster.protocol.load_tests import NAME_PREFIX
from copas.client import ApiError, Client, Closed, CommandError
from copas.loadtest.hdr import bucketed
from copas.loadtest.scenario import Scenario

RECONNECT_SECONDS = 30
STALLED_SECONDS = 5
_DURATIONS = {"latency", "creation", "own_lag", "cards"}


class CannotRun(Exception):
    """Its text tells the user what to do."""


@dataclass(frozen=True, slots=True)
class Limits:
    """Thresholds. None is no limit."""

    max_p50_ms: float | None = None
    max_p99_ms: float | None = None
    min_moves_per_s: float | None = None
    max_cpu_ms: float | None = None
    max_room_kb: float | None = None
    max_errors: int | None = 0
    max_stalled: int | None = 0
    max_growth_mb: float | None = None
    thresholds: dict[str, float] = field(default_factory=dict)
    """Ceilings, by the name of any figure."""


@dataclass(frozen=True, slots=True)
class Plan:
    mode: Literal["bots", "players", "people"]
    rooms: int
    seconds: float
    pace: float = 1
    ramp: float = 0
    warm_up: float = 4
    churn: float = 0
    processes: int = 1
    search_from: int | None = None
    """With this, `rooms` is the most that a search tries."""
    limits: Limits = field(default_factory=Limits)
    scenario: Scenario = field(default_factory=Scenario)
    generator: int = 1
    generators: int = 1
    """They share `rooms`, and each stage's."""
    start_at: float | None = None
    """In seconds since 1970."""
    name: str = field(default_factory=lambda: NAME_PREFIX + secrets.token_hex(6), compare=False)
    """Of its rooms, by which the server counts them and the test finds them."""

    def numbers(self, rooms: int) -> range:
        """This generator's share of that many rooms."""
        return range(self.generator - 1, rooms, self.generators)

    @property
    def duration(self) -> float:
        """In seconds, if the server keeps up. In a search, that of one step."""
        return self.ramp + self.warm_up + self.measured_seconds

    @property
    def measured_seconds(self) -> float:
        return sum(stage.seconds or self.seconds for stage in self.scenario.stages) or self.seconds

    @property
    def most_rooms(self) -> int:
        stages = self.scenario.stages
        return max((stage.rooms or self.rooms for stage in stages), default=self.rooms)


@dataclass(frozen=True, slots=True)
class Target:
    url: str = field(repr=False)
    """It may hold a proxy's password."""
    operator_token: str | None = field(default=None, repr=False)
    ca_file: str | None = None
    metrics_url: str | None = field(default=None, repr=False)

    def client(self, **options: Any) -> Client:
        return Client(self.url, operator_token=self.operator_token, ca_file=self.ca_file, **options)


@dataclass(slots=True)
class Window:
    """Which scheduled moves are measured. Going by when they were due gives a healthy server the
    same count in every run. One that waits long goes by when it ends, so a backlog still shows."""

    start: float = -math.inf
    end: float = math.inf
    slack: float = 1
    forgiven: float = 0
    """Moves that fell behind before this are skipped."""

    def holds(self, due: float, answered: float) -> bool:
        return self.start <= max(due, answered - self.slack) < self.end


@dataclass(slots=True)
class Tally:
    """What happened over some time. Durations are counted by their microseconds."""

    moves: int = 0
    rounds: int = 0
    socket_bytes: int = 0
    latency: Counter[int] = field(default_factory=Counter)
    creation: Counter[int] = field(default_factory=Counter)
    own_lag: Counter[int] = field(default_factory=Counter)
    """How late the generator itself woke to make a move."""
    errors: Counter[str] = field(default_factory=Counter)
    churn: Counter[str] = field(default_factory=Counter)
    opened: int = 0
    stalled: int = 0
    checked: int = 0
    """The rooms among which `stalled` was counted."""
    people: int = 0
    """Those at tables now, so it is not to be added over time."""
    cards: Counter[int] = field(default_factory=Counter)
    """From asking for a room to the first deal."""
    requests: dict[str, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, other: Self) -> None:
        """Durations are added by bucket, so a sum stays small however long the test runs."""
        for name in self.__slots__:
            mine, theirs = getattr(self, name), getattr(other, name)
            if isinstance(mine, Counter):
                mine.update(bucketed(theirs) if name in _DURATIONS else theirs)
            elif isinstance(mine, dict):
                for kind, durations in theirs.items():
                    mine[kind].update(bucketed(durations))
            else:
                setattr(self, name, mine + theirs)

    def fail(self, error: Exception, times: int = 1) -> None:
        if isinstance(error, ExceptionGroup):
            self.fail(error.exceptions[0], times)
        elif isinstance(error, ApiError | CommandError):
            self.errors[error.code] += times
        elif isinstance(error, Closed):
            self.errors[f"closed_{error.code}"] += times
        else:
            self.errors[type(error).__name__] += times


class Load(Protocol):
    """Rooms that keep playing until they are closed."""

    async def resize(self, rooms: int, seconds: float | None = None) -> int:
        """Opens or closes this generator's share of `rooms`, and returns how many are playing.

        `seconds` replaces the plan's ramp, and says that the rooms are being measured meanwhile.
        """

    async def begin(self, seconds: float | None = None) -> None:
        """A measured window starts at the next `take`. Give its length, if that is known."""

    async def take(self) -> Tally:
        """What happened since the last call."""

    async def finish(self) -> Tally:
        """What only the end of a window shows: stalled rooms, and moves not yet accounted for."""

    async def close(self) -> None:
        """Closes every room, those still being created included."""


def microseconds(seconds: float) -> int:
    return max(0, round(seconds * 1e6))
