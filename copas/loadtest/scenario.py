"""A scenario file: how people behave, and the stages of a test.

The defaults are assumptions. They were not measured on real players.
"""

import tomllib
from pathlib import Path
from typing import Annotated, Literal, TypeAlias, get_args

import msgspec
from msgspec import Meta, Struct, field

from engine.cards import Level
from gateway.small_files import KIB, read_small

_LARGEST_FILE = 64 * KIB
_MOST_DOTS = 200
"""In a line. The memory that tomllib takes for a dotted key grows with its square."""

_Share: TypeAlias = Annotated[float, Meta(ge=0, le=1)]
_Amount: TypeAlias = Annotated[float, Meta(ge=0, le=1e6)]
_Time: TypeAlias = Annotated[float, Meta(ge=0.001, le=1e7)]
_Pause: TypeAlias = Annotated[float, Meta(ge=0, le=60)]
StageKind: TypeAlias = Literal["ramp", "hold", "spike", "soak"]


class Habits(Struct, frozen=True, forbid_unknown_fields=True):
    """`--rooms` is the number of parties. One that is away has no live room.

    Strangers enter only a load test's tables, though a real one keeps their place for ten seconds.
    """

    think_seconds: _Time = 2
    """The median, for a card. Times are log-normal, up to three times `slow_think_seconds`."""
    slow_think_seconds: _Time | None = None
    """One card in a hundred takes longer than this. By default, ten times the median."""
    table_sizes: dict[Literal["1", "2", "3", "4"], _Amount] = field(
        default_factory=lambda: {"1": 50, "2": 25, "3": 10, "4": 15}
    )
    bot_levels: dict[Level, _Amount] = field(
        default_factory=lambda: {"easy": 25, "medium": 60, "hard": 15}
    )
    bot_seconds: _Pause | None = None
    collect_seconds: _Pause | None = None
    table_minutes: _Time = 20
    public_share: _Share = 0.2
    hint_share: _Share = 0.03
    review_share: _Share = 0.05
    resume_share: _Share = 0.2
    away_seconds: _Time = 150
    drops_an_hour: _Amount = 3
    """Of each person."""
    quick_joins_an_hour: _Amount = 2
    """For each room."""
    stranger_minutes: _Time = 5
    lobby_watchers: Annotated[float, Meta(ge=0, le=100)] = 0.1
    """For each room."""
    seed: int = 1

    def __post_init__(self) -> None:
        if self.slow_think_seconds and self.slow_think_seconds < self.think_seconds:
            raise ValueError("slow_think_seconds must be at least think_seconds")
        for name in ("table_sizes", "bot_levels"):
            if not any(getattr(self, name).values()):
                raise ValueError(f"{name} needs a weight above 0")


class Stage(Struct, frozen=True, forbid_unknown_fields=True):
    kind: StageKind
    rooms: Annotated[int, Meta(ge=1, le=10**9)] | None = None
    seconds: Annotated[float, Meta(ge=0.1, le=1e7)] | None = None
    max_growth_mb: _Amount | None = None

    def __post_init__(self) -> None:
        if self.kind == "spike" and not self.rooms:
            raise ValueError("a spike needs rooms")
        if self.kind != "soak" and self.max_growth_mb is not None:
            raise ValueError("only a soak takes max_growth_mb")

    @property
    def steady(self) -> bool:
        return self.kind in ("hold", "soak")


class Scenario(Struct, frozen=True, forbid_unknown_fields=True):
    people: Habits = field(default_factory=Habits)
    stages: tuple[Stage, ...] = ()


def read_scenario(path: Path) -> Scenario:
    """Raises `ValueError` with the cause and its place, or `OSError`."""
    try:
        text = read_small(path, _LARGEST_FILE).decode("utf-8-sig")
        if any(line.count(".") > _MOST_DOTS for line in text.split("\n")):
            raise ValueError(f"a line has over {_MOST_DOTS} dots")
        if not (content := tomllib.loads(text)):
            raise ValueError("it is empty")
        return msgspec.convert(content, Scenario)
    except RecursionError:
        raise ValueError("it is nested too deeply: a scenario has three levels at most") from None
    except UnicodeDecodeError:
        raise ValueError("it must be saved as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"it is not valid TOML: {error}") from None
    except msgspec.ValidationError as error:
        kinds = f". A kind is one of {', '.join(get_args(StageKind))}"
        cause = str(error).replace("`$.", "`")
        raise ValueError(cause + (kinds if "kind`" in cause else "")) from None
