"""`copas loadtest` against real servers, with small loads."""

import asyncio
import json
import os
import signal
import socket
from contextlib import closing
from pathlib import Path
from typing import Any

import psutil
import pytest

from cluster.store.opening import open_store
from copas.loadtest.closing import close_rooms
from copas.loadtest.plan import Plan, Target
from copas.loadtest.trial import open_trial
from tests.loadtest.running import at, figures, launch, loadtest, status_of
from tests.servers.gateway import Gateway, is_alive
from tests.servers.redis import RedisServer

pytestmark = pytest.mark.slow


def test_bots_mode_reports_the_servers_own_counts(own: Gateway, tmp_path: Path) -> None:
    before = status_of(own)["counters"].get("moves", 0)
    flags = f"--rooms 6 --seconds 2 --pace 0.05 --warm-up 0 --html {tmp_path}/report.html"
    report = figures(f"{at(own)} --mode bots {flags}", tmp_path)
    after = status_of(own)
    assert (report["rooms"], report["rooms_checked"], report["errors"]) == (6, 6, 0)
    assert 0 < report["moves"] <= after["counters"]["moves"] - before
    assert 0 <= report["latency_ms"]["p50"] <= report["latency_ms"]["p99"]
    assert report["creation_ms"]["count"] == 6
    assert report["cpu_ms_per_move"] > 0
    assert report["server"]["rooms_per_actor"] == 50
    assert after["rooms"] == 0
    html = (tmp_path / "report.html").read_text()
    assert "<polyline" in html
    assert own.operator_token not in html + json.dumps(report)


async def test_bots_mode_counts_no_room_but_its_own(own: Gateway, tmp_path: Path) -> None:
    flags = "--rooms 2 --seconds 2 --pace 0.5 --warm-up 0 --min-moves-per-s 20"
    others = {"count": 2, "bot_only": True, "lifetime_seconds": 600, "collect_seconds": 0}
    async with own.client(operator=True) as operator:
        for name in ("Someone else's", "Load test of someone else"):
            body = others | {"name": name, "bot_seconds": 0.02}
            await operator.request("POST", "/api/operator/rooms", body)
        report = await asyncio.to_thread(figures, f"{at(own)} {flags}", tmp_path, 1)
        left = (await operator.request("GET", "/api/operator/rooms"))["rooms"]
        await close_rooms(operator, [room["code"] for room in left])
    assert [failure[:17] for failure in report["failures"]] == ["--min-moves-per-s"]
    assert 0 < report["moves"] <= 2 * (report["seconds"] / 0.5 + 4)
    assert (report["rounds"], len(left)) == (0, 4)
    assert 0 < report["latency_ms"]["count"] < 60


def test_a_window_with_one_move_gives_no_p99_and_fails_a_gate_on_it(own, tmp_path) -> None:
    flags = "--mode players --rooms 1 --seconds 1 --pace 1 --warm-up 0 --max-p99-ms 100000"
    report = figures(f"{at(own)} {flags}", tmp_path, status=1)
    assert (report["moves"], report["latency_ms"]["p99"]) == (1, None)
    assert "too few samples for a p99 (1 of the 100" in report["failures"][0]


def test_players_keep_to_the_pace_in_several_processes(own: Gateway, tmp_path: Path) -> None:
    flags = "--mode players --rooms 5 --processes 2 --seconds 1 --pace 0.1 --warm-up 0"
    report = figures(f"{at(own)} {flags} --max-p50-ms 0", tmp_path, status=1)
    assert (report["rooms"], report["rooms_checked"], report["errors"]) == (5, 5, 0)
    assert [failure[:12] for failure in report["failures"]] == ["--max-p50-ms"]
    # Rooms may fall behind on a slow machine, but can never be ahead of their schedule.
    assert 0 < report["moves"] <= 5 * (report["timeline"][-1]["second"] / 0.1 + 2)
    assert status_of(own)["rooms"] == 0


async def test_players_go_on_through_churn_and_into_a_new_match(own: Gateway) -> None:
    plan = Plan("players", 1, seconds=1, pace=0, warm_up=0, churn=600)
    rounds, kinds = 0, set()
    async with open_trial(Target(own.url, own.operator_token), plan) as trial:
        await trial.load.resize(1)
        # A match is over by its sixteenth round, since each hands out at least 26 points.
        while rounds <= 16 or len(kinds) < 3:
            await asyncio.sleep(0.2)
            tally = await trial.load.take()
            assert not tally.errors
            rounds, kinds = rounds + tally.rounds, kinds | set(tally.churn)
    assert kinds == {"drops", "reconnections", "late_entries"}


async def test_moves_held_up_by_a_frozen_server_all_count(own: Gateway) -> None:
    plan = Plan("players", 1, seconds=1, pace=0.05)
    async with open_trial(Target(own.url, own.operator_token), plan) as trial:
        await trial.load.resize(1)
        own.process.send_signal(signal.SIGSTOP)
        try:
            await asyncio.sleep(1)
            unanswered = await trial.load.finish()
        finally:
            own.process.send_signal(signal.SIGCONT)
        # A generator that timed each move from when it was sent would see just one slow move.
        slow = 0
        async with asyncio.timeout(60):
            while slow < 5:
                await asyncio.sleep(0.1)
                latency = (await trial.load.take()).latency
                slow += sum(count for waited, count in latency.items() if waited > 500_000)
    assert sum(count for waited, count in unanswered.latency.items() if waited > 500_000) >= 5


async def test_a_bot_room_that_has_stopped_counts_as_stalled(own: Gateway) -> None:
    plan = Plan("bots", 3, seconds=1, pace=0.01)
    async with open_trial(Target(own.url, own.operator_token), plan) as trial:
        await trial.load.resize(3)
        await trial.load.begin()
        stopped, *others = trial.load.codes
        await trial.client.request("POST", "/api/operator/rooms/close", {"codes": [stopped]})
        for code in others:
            async with await trial.client.connect(code, "Watcher") as watcher:
                await watcher.wait_for(lambda state, seen=watcher.state.seq: state.seq > seen + 9)
        tally = await trial.load.finish()
    assert (tally.stalled, tally.checked) == (1, 3)


@pytest.mark.parametrize("mode", ["bots", "players"])
async def test_a_load_grows_and_shrinks(own: Gateway, mode: Any) -> None:
    plan = Plan(mode, 5, seconds=1, pace=0.1)
    async with open_trial(Target(own.url, own.operator_token), plan) as trial:
        for rooms in (2, 5, 3):
            assert await trial.load.resize(rooms) == rooms
            assert (await trial.client.request("GET", "/api/operator/status"))["rooms"] == rooms


def test_a_search_reports_every_step(own: Gateway, tmp_path: Path) -> None:
    flags = "--mode players --rooms 4 --search-from 2 --seconds 1 --pace 0.05 --warm-up 0"
    flags += f" --max-p99-ms 1000000 --html {tmp_path}/report.html"
    report = figures(f"{at(own)} {flags}", tmp_path)
    assert [step["rooms"] for step in report["steps"]] == [2, 4]
    assert (report["rooms"], report["at_least"]) == (4, True)
    assert all(step["latency_ms"]["count"] >= 100 for step in report["steps"])
    html = (tmp_path / "report.html").read_text()
    assert "at least 4 rooms" in html
    assert "Latency p99 (ms) against rooms" in html
    assert "Moves a second against rooms" in html


def test_a_repeated_run_counts_bytes_and_gates_any_figure(own: Gateway, tmp_path: Path) -> None:
    flags = "--mode players --rooms 2 --seconds 1 --pace 0.1 --warm-up 0.5 --repeat 2 --label Nova"
    flags += f" --threshold bytes_per_move=10 --html {tmp_path}/report.html"
    report = figures(f"{at(own)} {flags}", tmp_path, status=1)
    assert (report["label"], report["exceeded"]) == ("Nova", {"bytes_per_move": 10})
    # Uncompressed, a move's four states would have 10,000.
    assert [100 < run["bytes_per_move"] < 2000 for run in report["runs"]] == [True, True]
    assert "The spread of 2 runs" in (tmp_path / "report.html").read_text()
    assert status_of(own)["rooms"] == 0


def test_players_need_no_operator_token(own: Gateway, tmp_path: Path) -> None:
    flags = f"--url {own.url} --mode players --rooms 2 --seconds 1 --pace 0.1 --warm-up 0"
    report = figures(flags, tmp_path)
    assert (report["rooms"], report["errors"], report["cpu_ms_per_move"]) == (2, 0, None)
    assert status_of(own)["rooms"] == 0


@pytest.mark.parametrize("mode", ["bots", "players"])
def test_ctrl_c_in_the_ramp_closes_every_room(own: Gateway, mode: str, tmp_path: Path) -> None:
    files = f"--json {tmp_path}/report.json --html {tmp_path}/report.html"
    with launch(f"{at(own)} --mode {mode} --rooms 100 --ramp 60 --seconds 60 {files}") as process:
        assert any(" ramp " in line and " 0 rooms" not in line for line in process.stdout)
        workers = psutil.Process(process.pid).children()
        os.killpg(process.pid, signal.SIGINT)
        output = process.communicate()[0]
    assert process.returncode == 130, output
    assert "Traceback" not in output
    assert status_of(own)["rooms"] == 0
    assert not any(map(is_alive, workers))
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["interrupted"], report["passed"], report["seconds"]) == (True, False, 0)
    assert 0 < report["rooms"] < report["rooms_asked"] == 100
    assert "Interrupted" in (tmp_path / "report.html").read_text()


def test_a_stopped_run_reports_what_it_measured_and_takes_its_server_along(tmp_path: Path) -> None:
    flags = f"--rooms 1 --pace 0.05 --warm-up 0 --seconds 200 --json {tmp_path}/report.json"
    with launch(flags, TMPDIR=str(tmp_path)) as process:
        assert any(" measure " in line and " 0 moves/s" not in line for line in process.stdout)
        family = psutil.Process(process.pid).children(recursive=True)
        process.terminate()
        process.communicate()
    assert process.returncode == 130
    assert len(family) > 3
    assert not any(map(is_alive, family))
    assert not list(tmp_path.glob("copas-load-*"))
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["interrupted"], report["passed"], report["rooms"]) == (True, False, 1)
    assert 0 < report["seconds"] < 200
    assert report["moves_per_s"] == pytest.approx(report["moves"] / report["seconds"], rel=0.01)
    assert report["moves"] > 0


def test_its_own_server_keeps_rooms_in_the_store_that_it_is_given(tmp_path: Path) -> None:
    with RedisServer(tmp_path / "redis") as redis, closing(open_store(redis.url)) as store:
        flags = "--mode players --rooms 3 --rooms-per-actor 10 --seconds 2 --pace 0.05 --warm-up 0"
        report = figures(f"{flags} --store {redis.url}", tmp_path)
        assert (report["server"]["store"], report["rooms"], report["errors"]) == ("redis", 3, 0)
        assert 0 < report["moves"] <= store.counters()["moves"]
        assert store.count() == 0
        refusal = loadtest(f"--store {redis.url.replace('s3cret', 's3cret-not')}", status=2)
    assert "cannot use the store" in refusal
    assert "s3cret" not in json.dumps(report) + refusal


def test_more_rooms_than_fit_are_refused_with_the_way_out(server: Gateway) -> None:
    output = loadtest(f"{at(server)} --rooms 1000000", status=2)
    assert "--max-rooms" in output
    assert "ramp" not in output


def test_the_report_counts_the_rooms_that_shared_an_actor(tmp_path: Path) -> None:
    report = figures("--mode bots --rooms 40 --pace 0.2 --warm-up 1 --seconds 2", tmp_path)
    assert 0 < report["shared_rooms"] <= report["rooms"] == 40
    assert any("shared actors" in warning for warning in report["warnings"])


def test_a_wrong_token_or_address_gets_one_clear_line(own: Gateway) -> None:
    assert "needs the server's --operator-token" in loadtest(f"--url {own.url}", status=2)
    assert "refused" in loadtest(f"--url {own.url} --operator-token wrong", status=2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        assert "cannot reach" in loadtest(f"--url {url} --mode players", status=2)
