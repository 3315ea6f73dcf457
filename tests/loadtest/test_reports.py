"""Baselines, merging, and the summaries for a CI."""

import base64
import json
import re
import zlib
from collections import Counter
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree

import pytest

from copas.loadtest import baseline, figures, page, run, summaries, text, verdict
from copas.loadtest.merge import merge
from copas.loadtest.plan import CannotRun, Limits, Plan
from copas.loadtest.results import Report, Spread
from copas.loadtest.scenario import Scenario, Stage
from tests.loadtest.samples import parse, report, step
from tests.released.stored import RELEASE


def share(generator: int, waits: dict[int, int], **changes) -> Report:
    plan = Plan("players", 200, 10, generator=generator, generators=2, limits=Limits(max_p99_ms=50))
    return report(plan, latency_ms=Spread.of(Counter(waits)), **changes)


def test_a_baseline_gives_each_change_and_no_verdict_without_a_threshold() -> None:
    now = report(latency_ms=Spread(1000, p50=4, p99=60), moves_per_s=90)
    baseline.compare(now, report(), {})
    changes = json.loads(now.to_json())["baseline"]["changes"]
    assert changes["p99_ms"] == {
        "before": 40,
        "now": 60,
        "percent": 50,
        "noise": None,
        "verdict": "worse",
    }
    assert [changes[name]["percent"] for name in ("p50_ms", "moves_per_s", "errors")] == [
        -20,
        -10,
        0,
    ]
    assert (now.passed, now.result.warnings) == (True, [])
    assert re.search(
        r"baseline\n.*latency p99 \(ms\) +40 +60 +\+50.0%", summaries.plain(now), re.DOTALL
    )


@pytest.mark.parametrize(
    ("changes", "most", "failed"),
    [
        ({"latency_ms": Spread(1000, p50=5, p99=44)}, {"": 10}, []),
        ({"latency_ms": Spread(1000, p50=5, p99=45)}, {"": 10}, ["p99_ms"]),
        ({"latency_ms": Spread(1000, p50=9, p99=45)}, {"": 10, "p99_ms": 20}, ["p50_ms"]),
        ({"latency_ms": Spread(50, p50=5)}, {"": 10}, ["p99_ms"]),
        ({"moves_per_s": 89, "kb_per_room": 1}, {"": 10}, ["moves_per_s"]),
        ({"moves_per_s": 500, "cpu_ms_per_move": 2}, {"": 10}, ["cpu_ms_per_move"]),
        ({"cpu_ms_per_move": None}, {"": 10}, ["cpu_ms_per_move"]),
        ({"errors": 1, "cpu_ms_per_move": 2}, {"errors": 500}, ["errors"]),
    ],
)
def test_a_figure_that_got_worse_or_went_missing_fails(changes, most, failed) -> None:
    now = report(**changes)
    baseline.compare(now, report(), most)
    assert [name[10:] for name, failure in now.result.checks.items() if failure] == failed
    assert now.passed == (not failed)


def test_runs_under_other_conditions_are_not_comparable() -> None:
    earlier, now = report(Plan("bots", 100, 10, pace=2), rooms=99), report()
    earlier.server, now.server = {"store": "redis", "url": "a"}, {"store": "sqlite", "url": "b"}
    baseline.compare(now, earlier, {})
    assert now.baseline.differences == [
        "the mode was bots, and is players",
        "the pace was 2 s, and is 1 s",
        "the server's store was redis, and is sqlite",
        "the baseline did not carry its whole load",
    ]
    assert "not comparable" in now.result.warnings[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_stored_report_is_a_baseline_less_its_unsound_p99(encoding: str) -> None:
    written = (RELEASE / "load-report.json").read_text()
    found, fields = (
        figures.measured(Report.from_json(written.encode(encoding)).result),
        json.loads(written),
    )
    assert (found["p50_ms"], found["rooms"]) == (fields["latency_ms"]["p50"], 2)
    assert fields["latency_ms"]["p99"]
    assert "p99_ms" not in found


def test_merging_adds_histograms_and_judges_the_whole() -> None:
    first = share(1, {1000: 990, 80_000: 10}, requests={"hint": Spread.of(Counter({5000: 3}))})
    second = share(2, {2000: 980, 80_000: 20}, errors=1, error_kinds={"stale": 1})
    merged = merge([Report.from_json(each.to_json()) for each in (first, second)], max_errors=1)
    whole = merged.result
    assert whole.latency_ms == Spread.of(Counter({1000: 990, 2000: 980, 80_000: 30}))
    assert (whole.rooms, whole.moves, whole.moves_per_s, whole.requests["hint"].count) == (
        200,
        2000,
        200,
        3,
    )
    assert (whole.server_cores, whole.cpu_ms_per_move, whole.kb_per_room) == (0.1, 0.5, 15)
    assert [failure[:12] for failure in whole.failures] == ["--max-p99-ms"]
    assert {(point.rooms, point.moves_per_s) for point in merged.timeline} == {(200, 200)}


def test_generators_that_took_turns_do_not_pass() -> None:
    assert merge([share(1, {1: 100}), share(2, {1: 100}, began_at=1001)]).passed
    (failure,) = merge([share(1, {1: 100}), share(2, {1: 100}, began_at=1007)]).result.failures
    assert "together for only 30%" in failure


def test_generators_that_missed_each_others_spike_do_not_pass() -> None:
    reports = [share(1, {1: 100}), share(2, {1: 100})]
    for skew, each in zip((0, 60), reports, strict=True):
        each.plan = replace(each.plan, scenario=Scenario(stages=(Stage("hold"), Stage("spike", 9))))
        calm = {"latency_ms": each.result.latency_ms}
        each.steps = [
            step(stage="hold", began_at=1000 + skew, seconds=3600, **calm),
            step(stage="spike", began_at=4600 + skew, seconds=60, **calm),
        ]
    (failure,) = merge(reports).result.failures
    assert failure.startswith("Stage 2 (spike): The generators measured together for only 0%")


@pytest.mark.parametrize("damage", [{"timeline": []}, {"steps": []}, {"started_at": "noon"}])
def test_a_damaged_report_is_not_merged(damage, tmp_path: Path, capsys) -> None:
    (tmp_path / "1").write_bytes(share(1, {1: 100}).to_json())
    (tmp_path / "2").write_text(json.dumps(json.loads(share(2, {1: 100}).to_json()) | damage))
    assert run(parse("--merge", str(tmp_path / "1"), str(tmp_path / "2"))) == 2
    assert "damaged or incomplete" in capsys.readouterr().err


def test_reports_that_do_not_belong_together_are_refused() -> None:
    first, other_pace, stopped = share(1, {}), share(2, {}), share(2, {})
    other_pace.plan, stopped.interrupted = replace(other_pace.plan, pace=2), True
    for others, words in [
        ([], "are from 1"),
        ([first], "given twice"),
        ([share(1, {})], "are from 1, 1"),
        ([other_pace], "differ in pace"),
        ([stopped], "interrupted"),
    ]:
        with pytest.raises(CannotRun, match=words):
            merge([first, *others])


def test_the_command_merges_compares_and_writes_every_report(tmp_path: Path, capsys) -> None:
    files = {"1": share(1, {1000: 200}), "2": share(2, {3000: 200})}
    files["old"] = merge([share(1, {1000: 200}), share(2, {1000: 200})])
    for name, each in files.items():
        (tmp_path / name).write_bytes(each.to_json())
    flags = "--merge @1 @2 --baseline @old --max-regression 10% --json - --junit @x --markdown @m"
    assert run(parse(*flags.replace("@", f"{tmp_path}/").split())) == 1
    (line,) = capsys.readouterr().out.splitlines()
    assert json.loads(line)["rooms"] == 200
    suite = ElementTree.parse(tmp_path / "x").find("testsuite")
    failed = {case.get("name"): len(case) for case in suite.iter("testcase")}
    assert (suite.get("tests"), suite.get("failures")) == (str(len(failed)), "1")
    assert (failed["--max-p99-ms"], failed["baseline: p99_ms"]) == (0, 1)
    markdown = (tmp_path / "m").read_text()
    assert markdown.startswith("## Failed.\n")
    assert "### Against the baseline" in markdown
    assert "| latency p99 (ms) | 1 | 3 | +200.0% |" in markdown


@pytest.mark.parametrize(
    "content",
    [
        "",
        "[]",
        "{}",
        "Passed.",
        '{"rooms": "many"}',
        pytest.param("[" * 100_000, id="deep"),
        pytest.param(
            report().to_json().decode().replace('"seconds": 10', '"seconds": NaN'), id="nan"
        ),
    ],
)
def test_a_file_that_is_no_report_is_named(content: str, tmp_path: Path, capsys) -> None:
    (tmp_path / "old.json").write_text(content)
    assert run(parse("--baseline", str(tmp_path / "old.json"))) == 2
    assert "old.json is not a report" in capsys.readouterr().err


def test_a_threshold_on_an_unknown_figure_is_refused_before_the_run(capsys) -> None:
    old = str(RELEASE / "load-report.json")
    assert run(parse("--baseline", old, "--max-regression", "hint_p50_ms=5")) == 2
    assert "no figure hint_p50_ms" in capsys.readouterr().err


def test_every_form_of_report_names_both_releases() -> None:
    made = report()
    made.server = {"version": "0.3.0", "commit": "abcdef0123"}
    made.generator = {"version": "0.2.0", "commit": None}
    for form in (summaries.plain, page.render, summaries.markdown, summaries.junit):
        assert "server 0.3.0 (abcdef0), generator 0.2.0" in form(made)


@pytest.mark.parametrize(
    "counts", [bytes(10**7), b"\xff" * 99, b"\xff" * 8 + b"\1\2"], ids=["bomb", "long", "far"]
)
def test_a_histogram_that_would_fill_the_memory_is_refused(counts: bytes) -> None:
    encoded = base64.b64encode(bytes(8) + zlib.compress(bytes(40) + counts)).decode()
    with pytest.raises(ValueError, match="damaged"):
        Spread(hdr=encoded).microseconds()


def test_a_servers_words_stay_text_in_every_report() -> None:
    evil = "\x1b[2J<b>|\n# [a](b)"
    made = report(error_kinds={evil: 1}, warnings=[evil], requests={evil: Spread()})
    made.result.check(evil, evil)
    markdown = summaries.markdown(made)
    assert not re.search(r"(?<!\\)[<\[]|^# ", markdown, re.MULTILINE)
    assert "<b>|" in ElementTree.fromstring(summaries.junit(made)).find(".//failure").text
    assert "\x1b" not in markdown + summaries.plain(made)
    assert "<b>|" not in page.render(made)


def repeated(*p99s: float) -> Report:
    made = report()
    made.runs = [figures.measured(step(latency_ms=Spread(1000, p50=5, p99=ms))) for ms in p99s]
    return made


@pytest.mark.parametrize(
    ("before", "now", "said", "passes"),
    [
        ((40, 60, 20), (70, 45, 65), "inconclusive", True),
        ((40, 42, 38), (60, 61, 59), "worse", False),
        ((40, 42, 38), (44, 45, 46), "worse", True),
        ((40, 42, 38), (20, 21, 22), "better", True),
        ((40,), (50, 90, 40), "inconclusive", True),
        ((40, 41, 39), (90,), "worse", False),
        ((5, 5, 5), (50, 100, 400), "worse", False),
        ((5,), (50, 60), "worse", False),
    ],
)
def test_repeated_runs_tell_a_change_from_noise(before, now, said, passes) -> None:
    made = repeated(*now)
    baseline.compare(made, Report.from_json(repeated(*before).to_json()), {"": 20})
    assert (made.baseline.changes["p99_ms"].verdict, made.passed) == (said, passes)
    assert ("inconclusive" in text.verdict(made)) == (said == "inconclusive")


def test_the_noise_is_students_interval_of_the_ratio() -> None:
    made = repeated(4, 8, 16)
    baseline.compare(made, repeated(1, 2, 4), {})
    ratio = 2 ** (2.776 * (2 / 3) ** 0.5)
    assert made.baseline.changes["p99_ms"].noise == pytest.approx(7 / 3 * (ratio - 1), rel=0.02)


def test_a_threshold_has_the_exemptions_of_its_flag() -> None:
    limits = Limits(thresholds={"cpu_ms_per_move": 0, "p99_ms": 0})
    share = step(cpu_ms_per_move=1)
    verdict.judge(share, Plan("players", 100, 10, limits=limits, generators=2), None)
    assert list(share.exceeded) == ["p99_ms"]
    small, limits = step(), Limits(thresholds={"hard_fallback_share": 0.05})
    verdict.check(small, limits)
    assert small.failures
    assert verdict.lacks_only_samples(small, limits)


def people(**changes) -> Report:
    made = report(Plan("people", 100, 10, limits=changes.pop("limits", Limits())), **changes)
    verdict.judge(made.result, made.plan, None)
    return made


SLOW = Spread.of(Counter({2_500_000: 100}))


@pytest.mark.parametrize(
    ("changes", "failed"),
    [
        ({"hard_moves": 1000, "hard_fallback_share": 0.01}, []),
        ({"hard_moves": 1000, "hard_fallback_share": 0.011}, ["hard_fallback_share"]),
        ({"hard_moves": 20, "hard_fallback_share": 0.05}, []),
        ({"hard_moves": 20, "hard_fallback_share": 1}, ["hard_fallback_share"]),
        ({"requests": {"hint": SLOW}, "time_to_cards_ms": SLOW}, ["hint_p99_ms", "cards_p99_ms"]),
        ({"requests": {"hint": SLOW}, "limits": Limits(thresholds={"hint_p99_ms": 3000})}, []),
        (
            {"bytes_per_move": 9, "limits": Limits(thresholds={"bytes_per_move": 8})},
            ["bytes_per_move"],
        ),
    ],
)
def test_people_are_held_to_the_default_limits_or_to_those_given(changes, failed) -> None:
    made = people(**changes)
    assert (list(made.result.exceeded), made.passed) == (failed, not failed)


def test_with_too_few_samples_a_default_is_skipped_and_a_given_threshold_fails() -> None:
    few = {"hint": Spread.of(Counter({5_000_000: 3}))}
    made = people(requests=few)
    assert made.passed
    assert re.search(r"skipped: .*hint p99", summaries.plain(made))
    (failure,) = people(requests=few, limits=Limits(thresholds={"hint_p99_ms": 9})).result.failures
    assert "too few samples for a p99 (3 of the 100" in failure


def test_a_failed_search_opens_with_its_verdict_says_why_and_plots_it_in_plain_words() -> None:
    made = people(
        requests={"hint": SLOW, "quick_join": SLOW}, people=190, churn={"late_entries": 1}
    )
    made.plan, made.label = replace(made.plan, search_from=50), "<b>night</b>"
    made.server = {"rooms_per_actor": 5, "max_rooms": 9}
    baseline.compare(made, report(), {})
    html, plain = page.render(made), summaries.plain(made)
    assert plain.startswith("Failed.\n<b>night</b>: ")
    assert re.search(r"\n +1 +100 +190 .* failed: The limit on hint p99 \(ms\) is 1000,", plain)
    assert re.search("Hint p99 \\(ms\\) against rooms.*?threshold", html)
    assert "<b>night" not in html
    assert not re.search(
        r"[a-z]_[a-z]|\{'", plain + re.sub("<style>.*</style>", "", html, flags=re.S)
    )


def test_a_staged_run_names_its_stages_and_gives_its_true_length() -> None:
    stages = (Stage("hold", seconds=4), Stage("spike", 200, 3))
    made = report(Plan("players", 100, 20, scenario=Scenario(stages=stages)))
    began = datetime.fromisoformat(made.started_at).timestamp()
    made.steps = [
        step(stage=s.kind, seconds=s.seconds, began_at=began + 4 * n) for n, s in enumerate(stages)
    ]
    html = page.render(made)
    assert all(part in html for part in (">hold</text>", ">spike</text>", "measure<td>7 s"))
