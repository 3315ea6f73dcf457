"""Scenario files, and the verdict on their stages."""

import random
import re
from collections import Counter
from pathlib import Path
from statistics import quantiles

import pytest

from copas.loadtest import run, verdict
from copas.loadtest.people.person import thinking_time
from copas.loadtest.plan import Limits, Plan
from copas.loadtest.results import Spread
from copas.loadtest.scenario import Habits, Scenario, Stage, read_scenario
from tests.loadtest.samples import parse, step
from tests.servers.gateway import ROOT


def test_the_manuals_files_are_valid_and_its_mix_is_the_default(tmp_path: Path) -> None:
    manual = (ROOT / "docs/load-testing.md").read_text()
    mix, stages = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    (tmp_path / "s.toml").write_text(stages + mix, encoding="utf-8-sig", newline="\r\n")
    scenario = read_scenario(tmp_path / "s.toml")
    assert scenario.people == Habits()
    assert {stage.kind for stage in scenario.stages} == {"ramp", "hold", "spike", "soak"}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"[people]\nhints = 0.1", "unknown field `hints` - at `people`"),
        (b"[people]\nhint_share = 10", "<= 1.0 - at `people.hint_share`"),
        (b"[people]\nhint_share = nan", "people.hint_share"),
        (b"[people]\nthink_seconds = 1,5", "line 2"),
        (b'[people]\nthink_seconds = "2 s"', "people.think_seconds"),
        (b"[people]\nslow_think_seconds = 1", "at least think_seconds"),
        (b"[people]\ntable_sizes = {5 = 1}", "people.table_sizes"),
        (b"[people]\nbot_levels = {hard = 0}", "bot_levels needs a weight"),
        (b"[people]\nseed = 2", "needs --mode people"),
        (b'[[stages]]\nkind = "spike"', "a spike needs rooms - at `stages[0]`"),
        (b'[[stages]]\nkind = "hold"\nmax_growth_mb = 1', "only a soak"),
        (b'[[stage]]\nkind = "hold"', "unknown field `stage`"),
        (b'[[stages]]\nkind = "RAMP"', "one of ramp, hold"),
        (b"", "it is empty"),
        pytest.param(b"a = " + b"[" * 100_000, "over 64 KiB", id="large"),
        pytest.param(b"a = " + b"[" * 5000, "three levels at most", id="deep"),
        pytest.param(b"a." * 5000 + b"a = 1", "over 200 dots", id="dotted"),
        ("[people]".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause_and_its_place(content, words, tmp_path, capsys):
    (tmp_path / "s.toml").write_bytes(content)
    assert run(parse("--scenario", str(tmp_path / "s.toml"))) == 2
    assert words in capsys.readouterr().err


@pytest.mark.parametrize(("habits", "slow"), [(Habits(), 20), (Habits(slow_think_seconds=5), 5)])
def test_thinking_has_the_median_and_the_tail_that_were_asked_for(habits, slow) -> None:
    luck = random.Random(1)
    hundredths = quantiles((thinking_time(habits, luck) for _ in range(40_000)), n=100)
    assert (hundredths[49], hundredths[98]) == pytest.approx((2, slow), rel=0.05)


def failures(limits: Limits, *stages: tuple[Stage, dict]) -> list[str]:
    plan = Plan("players", 100, 10, limits=limits, scenario=Scenario(stages=[s for s, _ in stages]))
    calm = {"latency_ms": Spread.of(Counter({1000: 100_000})), "memory_growth_mb": 0}
    steps = [step(stage=stage.kind, **calm | changes) for stage, changes in stages]
    for made, (stage, _) in zip(steps, stages, strict=True):
        verdict.judge(made, plan, stage)
    return verdict.of_stages(steps, plan).failures


def test_a_long_calm_stage_does_not_hide_a_bad_spike() -> None:
    spike = Stage("spike", 200), {"latency_ms": Spread.of(Counter({900_000: 200}))}
    (failure,) = failures(Limits(max_p99_ms=100), (Stage("hold"), {}), spike)
    assert failure.startswith("Stage 2 (spike): --max-p99-ms is 100")


def test_a_ramp_is_not_held_to_a_rate_unless_no_steady_stage_is() -> None:
    limits, ramp = Limits(min_moves_per_s=90), (Stage("ramp"), {"moves": 10, "moves_per_s": 1})
    assert failures(limits, ramp, (Stage("hold"), {})) == []
    assert failures(limits, ramp) == ["--min-moves-per-s is 90, and the run had 1."]


def test_errors_are_counted_over_all_the_stages() -> None:
    stages = [(Stage(kind), {"errors": 1}) for kind in ("ramp", "hold")]
    assert failures(Limits(max_errors=1), *stages) == ["--max-errors is 1, and the run had 2."]


@pytest.mark.parametrize(
    ("own", "flag", "grown", "passes"),
    [
        (None, None, 100, True),
        (None, None, 101, False),
        (None, None, None, False),
        (None, 5, 6, False),
        (10, 5, 6, True),
        (0, None, 1, False),
    ],
)
def test_a_soak_always_has_a_threshold_on_growth(own, flag, grown, passes) -> None:
    soak = Stage("soak", max_growth_mb=own), {"memory_growth_mb": grown}
    assert (failures(Limits(max_growth_mb=flag), soak) == []) is passes
