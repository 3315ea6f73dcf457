"""The load tester's arithmetic, schedules, verdicts and reports, which need no server."""

import json
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from typing import Any

import psutil
import pytest

from copas.loadtest import page, run, text, verdict
from copas.loadtest.bots import creation_times
from copas.loadtest.flags import read_plan
from copas.loadtest.metrics import Reading
from copas.loadtest.plan import Limits, Plan, Tally, Window
from copas.loadtest.results import Point, Report, Spread, Step
from copas.loadtest.table import first_due
from copas.loadtest.timeline import MOST_POINTS, growth_mb, thin
from copas.loadtest.trial import search
from copas.loadtest.usage import Usage
from tests.loadtest.samples import parse, point, step


def failures(made: Step, limits: Limits) -> list[str]:
    verdict.check(made, limits)
    return made.failures


def test_percentiles_are_in_milliseconds_and_weigh_each_move() -> None:
    spread = Spread.of(Counter({1_000: 60, 2_000: 35, 50_000: 4, 900_000: 1}))
    assert (spread.count, spread.p50, spread.p90) == (100, 1, 2)
    assert (spread.p99, spread.max) == pytest.approx((50, 900), rel=0.002)
    assert Spread.of(Counter()).p99 is None


@pytest.mark.parametrize(
    ("count", "given"), [(1, 0), (2, 1), (9, 1), (10, 2), (99, 2), (100, 3), (999, 3), (1000, 4)]
)
def test_a_percentile_needs_a_sample_beyond_it(count: int, given: int) -> None:
    spread = Spread.of(Counter({1000: count}))
    assert [spread.p50, spread.p90, spread.p99, spread.p999] == [1] * given + [None] * (4 - given)
    assert spread.max == 1


def test_a_late_move_belongs_to_the_window_of_its_due_time_and_a_very_late_one_to_a_later() -> None:
    window = Window(10, 20)
    assert [window.holds(due, due + 0.5) for due in (9.9, 10, 19.9, 20)] == [0, 1, 1, 0]
    assert [window.holds(due, due + 6) for due in (4, 6, 14, 16)] == [0, 1, 1, 0]


def test_a_day_of_points_stays_small_and_keeps_its_worst_second_and_every_error() -> None:
    timeline, longest = [], 0
    for second in range(1, 86_401):
        timeline.append(point(second, max_ms=9000 if second == 777 else 50))
        timeline[-1].errors, timeline[-1].server_memory_mb = second % 1000 == 0, 500 + second / 864
        thin(timeline)
        longest = max(longest, len(timeline))
    assert longest <= MOST_POINTS
    assert sum(each.errors for each in timeline) == 86
    assert [each.second < 1200 for each in timeline if each.max_ms == 9000] == [True]
    assert growth_mb(timeline) == pytest.approx(90, abs=2)


def test_growth_ignores_a_passing_peak_and_is_unknown_without_readings() -> None:
    memory = [500] * 99 + [900]
    assert growth_mb(point(n, server_memory_mb=mb) for n, mb in enumerate(memory)) == 0
    assert growth_mb(map(point, range(100))) is None


def test_lateness_is_the_bucket_of_the_p99_of_the_moves_between_two_readings() -> None:
    def reading(quick: int, slow: int, born: int = 1) -> Reading:
        counts = {"0.01": quick, "0.5": quick + slow, "+Inf": quick + slow}
        lines = [f'copas_move_seconds_bucket{{le="{top}"}} {n}' for top, n in counts.items()]
        return Reading.parse(
            "\n".join([*lines, "copas_rooms 1", f"process_start_time_seconds {born}"])
        )

    before = reading(10_000, 50)
    assert reading(10_100, 50).late_ms_since(before) == 10
    assert reading(10_100, 55).late_ms_since(before) == 500
    assert before.late_ms_since(before) is reading(20_000, 99, born=2).late_ms_since(before) is None


def test_a_sum_of_tallies_keeps_a_count_a_bucket_and_gives_the_same_figures() -> None:
    # From 2**20 to 2**21 microseconds there are 1024 buckets.
    waits, total = range(2**20, 2**21, 50), Tally()
    for worker in range(4):
        own = Counter(waits[worker::4])
        total.add(Tally(latency=own, creation=own, own_lag=own))
    assert [len(total.latency), len(total.creation), len(total.own_lag)] == [1024] * 3
    assert Spread.of(total.latency) == Spread.of(Counter(waits))


def test_tallies_add_up() -> None:
    total = Tally(moves=2, latency=Counter({5: 2}), opened=3)
    total.add(Tally(moves=1, latency=Counter({5: 1}), errors=Counter(stale=1), opened=-1))
    assert total == Tally(moves=3, latency=Counter({5: 3}), errors=Counter(stale=1), opened=2)


@pytest.mark.parametrize("rooms", [10, 137, 2000])
def test_any_number_of_tables_is_spread_over_the_pace(rooms: int) -> None:
    dues = sorted(first_due(number, 2, 1000.3) for number in range(rooms))
    assert 1000.3 <= dues[0] <= dues[-1] < 1002.3
    assert max(later - due for due, later in pairwise(dues)) < 2 * 2 / rooms


@pytest.mark.parametrize(("ramp", "last"), [(0, 2), (10, 10)])
def test_bot_rooms_are_created_at_evenly_spaced_points_of_the_pace(ramp: int, last: int) -> None:
    times = creation_times(200, 2, ramp)
    assert sorted(time % 2 for time in times) == pytest.approx([n / 100 for n in range(200)])
    assert times[-1] == pytest.approx(last, abs=0.1)


@pytest.mark.parametrize(("ramp", "made"), [(108, 25), (108, 80), (54, 125), (10, 50)])
def test_bot_rooms_cover_the_whole_pace_part_way_through_a_ramp(ramp: int, made: int) -> None:
    points = sorted(time % 1 for time in creation_times(250, 1, ramp)[:made])
    assert max(b - a for a, b in pairwise([*points, 1 + points[0]])) < 2.5 / made


@pytest.mark.parametrize(
    ("limits", "changes", "words"),
    [
        (Limits(max_p50_ms=4), {}, "--max-p50-ms is 4, and the run had 5."),
        (Limits(max_p99_ms=39), {}, "--max-p99-ms is 39, and the run had 40."),
        (Limits(min_moves_per_s=101), {}, "--min-moves-per-s is 101, and the run had 100."),
        (Limits(max_cpu_ms=0.5), {}, "--max-cpu-ms is 0.5, and the run had 1."),
        (Limits(max_room_kb=29), {}, "--max-room-kb is 29, and the run had 30."),
        (Limits(max_cpu_ms=9), {"cpu_ms_per_move": None}, "could not be measured"),
        (Limits(), {"errors": 1}, "--max-errors is 0"),
        (Limits(), {"rooms_stalled": 1}, "--max-stalled is 0"),
        (Limits(), {"rooms": 99}, "Only 99 of 100 rooms started."),
        (Limits(), {"moves": 0}, "No move"),
    ],
)
def test_each_threshold_fails_a_run(limits: Limits, changes: dict[str, Any], words: str) -> None:
    (failure,) = failures(step(**changes), limits)
    assert words in failure


def test_a_run_exactly_at_its_thresholds_passes() -> None:
    assert failures(step(), Limits(5, 40, 100, 1, 30)) == []


def test_warnings_name_a_busy_or_late_generator_and_a_short_rate() -> None:
    assert verdict.warnings(step(), 1) == []
    assert "bottleneck" in verdict.warnings(step(generator_cores=0.9), 1)[0]
    assert "bottleneck" in verdict.warnings(step(generator_lag_ms=Spread(9, p99=30)), 1)[0]
    assert "of the 200 that the pace asks for" in verdict.warnings(step(), 0.5)[0]


def test_a_warning_says_when_the_hypervisor_took_the_cores() -> None:
    assert verdict.warnings(step(stolen_cores=0.05), 1) == []
    assert "lost 0.40 cores" in verdict.warnings(step(stolen_cores=0.4), 1)[0]


@pytest.mark.parametrize(
    ("holds", "tried", "found"),
    [
        (5000, [100, 200, 400, 800, 1000], 1000),
        (530, [100, 200, 400, 800, 600, 500, 550], 500),
        (60, [100, 50, 75, 62, 56, 59], 59),
        (0, [100, 50, 25, 12, 6, 3, 1], 1),
    ],
)
async def test_a_search_closes_in_on_what_the_server_holds(
    holds: int, tried: list[int], found: int
) -> None:
    asked = []

    async def measure(rooms: int) -> Step:
        asked.append(rooms)
        return step(rooms=rooms, failures=["slow"] * (rooms > holds))

    best = await search(measure, 100, 1000)
    assert (best.rooms, bool(best.failures)) == (found, not holds)
    assert asked == tried[: len(asked)]
    assert found in asked


@pytest.mark.parametrize(("holds", "found"), [(1000, 400), (200, 200), (60, None)])
async def test_a_search_climbs_past_steps_with_too_few_moves_and_never_passes_on_one(
    holds: int, found: int | None
) -> None:
    limits = Limits(max_p99_ms=100)

    async def measure(rooms: int) -> Step:
        made = step(latency_ms=Spread.of(Counter({10**6 if rooms > holds else 1000: rooms})))
        made.rooms = made.rooms_asked = rooms
        verdict.check(made, limits)
        return made

    best = await search(measure, 25, 400, lambda made: verdict.lacks_only_samples(made, limits))
    assert (None if best.failures else best.rooms) == found


def test_only_a_search_that_met_a_failure_names_a_ceiling() -> None:
    report = Report(
        step(),
        [step()],
        [],
        Plan("bots", 100, 10, search_from=50),
        {},
        {},
        "2030-01-31T14:05:00+00:00",
    )
    assert "the most that met" in text.verdict(report)
    report.at_least = True
    assert "at least 100 rooms" in text.verdict(report)


def test_reports_hold_the_figures_and_keep_a_servers_words_as_text() -> None:
    evil = "<script>alert(1)</script>"
    result = step(error_kinds={evil: 1}, warnings=[evil])
    timeline = [
        Point(n, "measure", 100, 100, 5, None if n == 2 else 40, 0, None, 0.1) for n in (1, 2)
    ]
    report = Report(
        result,
        [result],
        timeline,
        Plan("bots", 100, 10),
        {evil: evil},
        {},
        "2030-01-31T14:05:00+00:00",
    )
    html = page.render(report)
    assert html.count("<svg") == 4
    assert "&lt;script&gt;" in html
    assert not any(outside in html for outside in ("<script", "src=", "href=", "url("))
    figures = json.loads(report.to_json())
    assert (figures["rooms"], figures["latency_ms"]["p99"], figures["passed"]) == (100, 40, True)


def test_cpu_covers_descendants_and_keeps_those_that_have_ended() -> None:
    burn = "import time\nwhile time.process_time() < 0.3: pass\nprint(flush=True); input()"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {burn!r}])\n"
    parent += "print(flush=True); input()"
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([sys.executable, "-c", parent], **pipes) as process:
        usage = Usage([psutil.Process(process.pid)])
        process.stdout.readline()
        assert len(usage.processes()) == 2
        with_child = usage.cpu_seconds()
        process.stdin.write(b"\n")
        process.stdout.readline()
        assert len(usage.processes()) == 1
        assert usage.cpu_seconds() >= with_child >= 0.28
        process.stdin.write(b"\n")


def test_a_pid_that_does_not_listen_on_the_servers_port_is_not_measured() -> None:
    assert Usage.of_server("http://127.0.0.1:1", {"gateway_pid": psutil.Process().pid}) is None


def test_a_search_has_a_latency_target_unless_it_is_given_one() -> None:
    plan = read_plan(parse("--search", "--rooms", "800"))
    assert (plan.search_from, plan.limits) == (100, Limits(max_p99_ms=100))
    assert read_plan(parse("--search", "--max-p50-ms", "5")).limits == Limits(max_p50_ms=5)


@pytest.mark.parametrize(
    "flags",
    [
        "--rooms 0",
        "--rooms 1.5",
        "--pace nan",
        "--pace -1",
        "--seconds inf",
        "--url host",
        "--generator 3/2",
        "--start-at soon",
        "--max-regression p99_ms=",
        "--threshold hint_p99=5",
        "--threshold p99_ms",
        "--repeat 0",
    ],
)
def test_a_bad_value_names_its_flag(flags: str, capsys: pytest.CaptureFixture[str]) -> None:
    with pytest.raises(SystemExit):
        parse(*flags.split())
    assert f"argument {flags.split()[0]}: must be" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--churn", "--mode players"),
        ("--url http://127.0.0.1:1 --rooms-per-actor 9", "give them to `copas serve`"),
        ("--search --max-cpu-ms 1", "a search takes"),
        ("--search --threshold kb_per_room=1", "a search takes"),
        ("--mode people --pace 2", "--scenario"),
        ("--generator 1/2", "needs --url"),
        ("--url http://127.0.0.1:1 --generator 1/11", "at least as many rooms"),
        ("--url http://127.0.0.1:1 --generator 1/2 --search", "chooses its own rooms"),
        ("--start-at 2020-01-01T00:00:00Z", "ago"),
        ("--start-at 0", "ago"),
        ("--start-at 1893456000000", "over a week away"),
        (f"--start-at {'9' * 400}", "over a week away"),
        ("--seconds 90000", "a day at most"),
        ("--merge a.json --repeat 2", "for one generator"),
        ("--html -", "only --json"),
        ("--max-regression 5", "needs --baseline"),
        ("--baseline /no/such.json", "/no/such.json"),
        ("--url https://127.0.0.1:1 --ca-file /no/ca.pem", "cannot read /no/ca.pem"),
        (f"--url https://127.0.0.1:1 --ca-file {__file__}", "holds no certificate"),
        ("--junit /no/such/folder/x.xml", "cannot write"),
        ("--json /no/such/folder/x.json", "cannot write"),
    ],
)
def test_flags_that_cannot_work_are_refused_before_anything_starts(
    flags: str, words: str, capsys: pytest.CaptureFixture[str]
) -> None:
    assert run(parse(*flags.split())) == 2
    assert words in capsys.readouterr().err
