"""People mode, stages and several generators, against real servers."""

import asyncio
import json
import os
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from copas.loadtest.plan import Plan, Tally, Target
from copas.loadtest.scenario import Habits, Scenario
from copas.loadtest.trial import open_trial
from tests.loadtest.running import at, figures, launch, long, status_of
from tests.servers.gateway import Gateway
from tests.servers.tables import eventually, seat_table
from tests.servers.thinkers import hard_table, warm_thinker

pytestmark = pytest.mark.slow

QUICK = {"think_seconds": 0.02, "bot_seconds": 0.02, "collect_seconds": 0}
KINDS = {"create", "enter", "deal", "pass", "play", "hint", "reconnect", "resume"}
KINDS |= {"quick_join", "list", "lobby"}


@pytest.fixture(scope="module")
def own(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    """With its thinker ready, whose start would count as fallbacks and as growth."""

    async def start_thinker(server: Gateway) -> None:
        async with server.client(operator=True) as client:
            host = await hard_table(client)
            await warm_thinker(server, client)
            await host.close_room()

    flags = ("--rooms-per-actor", "50", "--thinkers", "1")
    with Gateway(tmp_path_factory.mktemp("load"), *flags) as server:
        with ThreadPoolExecutor() as pool:  # Apart from any test's event loop.
            pool.submit(asyncio.run, start_thinker(server)).result()
        yield server


async def test_people_do_all_that_the_mix_says_and_leave_nothing_behind(tmp_path: Path) -> None:
    habits = Habits(
        **QUICK,
        table_minutes=0.15,
        public_share=0.5,
        review_share=0,
        resume_share=0.8,
        away_seconds=7,
        drops_an_hour=400,
        quick_joins_an_hour=400,
        stranger_minutes=0.1,
        lobby_watchers=0.5,
    )
    plan, total, levels = Plan("people", 8, 1, scenario=Scenario(habits)), Tally(), set()
    # A new room must outlast the way to it, which takes a second on a cold and busy server.
    with Gateway(tmp_path, "--rooms-per-actor", "50", "--expiry-seconds", "5") as server:

        def all_was_done() -> bool:
            resumed = status_of(server)["counters"].get("resumed_matches")
            seen = set(total.requests) == KINDS and len(levels) == 3
            return seen and resumed and total.churn["strangers_seated"] and total.cards.total() > 8

        async with open_trial(Target(server.url, server.operator_token), plan) as trial:
            await trial.load.resize(8)
            while not all_was_done() or not status_of(server)["saved_matches"]:
                await asyncio.sleep(0.5)
                total.add(await trial.load.take())
                assert total.errors == Counter()
                for room in (await trial.client.request("GET", "/api/operator/rooms"))["rooms"]:
                    state = await trial.client.http.get(f"/api/operator/rooms/{room['code']}/state")
                    levels |= {seat["level"] for seat in state.json().get("seats", [])} - {None}
        status = status_of(server)
    assert (status["rooms"], status["saved_matches"]) == (0, 0)
    assert total.moves == total.requests["pass"].total() + total.requests["play"].total()


async def test_people_review_their_rounds(own: Gateway) -> None:
    """At a table that stays, since a review can take long on a busy machine."""
    habits = Habits(**QUICK, table_minutes=1e6, review_share=1, quick_joins_an_hour=0)
    plan, total = Plan("people", 1, 1, scenario=Scenario(habits)), Tally()
    async with open_trial(Target(own.url, own.operator_token), plan) as trial:
        await trial.load.resize(1)
        while "review" not in total.requests or not status_of(own)["counters"].get("reviews"):
            await asyncio.sleep(0.5)
            total.add(await trial.load.take())
            assert total.errors == Counter()


async def test_its_strangers_never_enter_a_real_table(own: Gateway) -> None:
    habits = Habits(**QUICK, public_share=0, quick_joins_an_hour=60_000, review_share=0)
    async with own.client() as client:
        room = await client.create_room(public=True, turn_seconds=30)
        ana, total = await client.connect(room.code, "Ana", token=room.token), Tally()
        plan = Plan("people", 1, 1, scenario=Scenario(habits))
        async with open_trial(Target(own.url, own.operator_token), plan) as trial:
            await trial.load.resize(1)
            while (
                not total.churn["places_declined"] or total.churn["strangers_at_a_new_table"] < 60
            ):
                await asyncio.sleep(0.2)
                total.add(await trial.load.take())
        assert {event["name"] for event in ana.state.room["events"]} <= {"Ana"}
        await ana.close_room()
    assert (total.errors, status_of(own)["rooms"]) == (Counter(), 0)


def test_the_default_mix_needs_no_token_and_says_that_it_is_assumed(own, tmp_path: Path) -> None:
    flags = f"--url {own.url} --mode people --rooms 12 --seconds 8 --markdown {tmp_path}/report.md"
    report = figures(flags, tmp_path)
    assert (report["rooms"], report["errors"], report["time_to_cards_ms"]["count"] >= 12) == (
        12,
        0,
        True,
    )
    assert 12 < report["people"] < 48
    assert report["hard_moves"] is not None
    assert "assumption" in (tmp_path / "report.md").read_text()
    assert status_of(own)["rooms"] == 0


@pytest.mark.parametrize("mode", [long("bots"), long("players"), "people"])
async def test_stages_follow_the_file_and_plot_the_servers_metrics(
    own, mode, tmp_path: Path
) -> None:
    stages = [("ramp", "seconds = 2"), ("spike", "rooms = 9"), ("soak", "seconds = 12")]
    stages += [("ramp", "rooms = 1")]
    text = "".join(f'[[stages]]\nkind = "{kind}"\n{more}\n' for kind, more in stages)
    people = "[people]\nthink_seconds = 0.2\nquick_joins_an_hour = 0\nresume_share = 0\n"
    (tmp_path / "s.toml").write_text(text + (people if mode == "people" else ""))
    flags = f"--mode {mode} --scenario {tmp_path}/s.toml --rooms 4 --seconds 3"
    flags += f" {at(own)} --html {tmp_path}/report.html"
    async with own.client() as client:
        # Rooms take a spare actor for each core. One replaced during the soak would be growth.
        hosts = []
        for _ in range(os.cpu_count()):
            hosts += await seat_table(client)
            await eventually(lambda: status_of(own)["directory"]["spares"] >= 2)
        report = await asyncio.to_thread(figures, flags, tmp_path)
        for host in hosts:
            await host.close_room()
    steps = report["steps"]
    assert [(step["stage"], step["rooms"]) for step in steps] == [
        *[("ramp", 4), ("spike", 9), ("soak", 4), ("ramp", 1)]
    ]
    assert (report["rooms"], report["moves"]) == (9, sum(step["moves"] for step in steps))
    assert report["checks"]["stage 3 (soak): --max-growth-mb"] == ""
    last = [point for point in report["timeline"] if point["phase"] == "soak"][-1]
    assert last["server_rooms"] == len(hosts) + 4
    assert 50 < last["server_memory_mb"] < last["nodes_memory_mb"]
    html = (tmp_path / "report.html").read_text()
    assert "Server's memory" in html
    assert "Server's lateness" in html
    assert status_of(own)["rooms"] == 0


@pytest.mark.long
async def test_a_soak_fails_when_the_servers_memory_grows(own: Gateway, tmp_path: Path) -> None:
    (tmp_path / "s.toml").write_text('[[stages]]\nkind = "soak"\nseconds = 20\nmax_growth_mb = 20')
    with launch(f"{at(own)} --rooms 1 --warm-up 0 --scenario {tmp_path}/s.toml") as process:
        assert any(" measure " in line and int(line.split()[0]) > 5 for line in process.stdout)
        async with own.client(operator=True) as operator:
            # Each 50 of them take a process.
            rooms = (await operator.request("POST", "/api/operator/rooms", {"count": 200}))["rooms"]
            output = await asyncio.to_thread(process.stdout.read)
            codes = {"codes": [room["code"] for room in rooms]}
            await operator.request("POST", "/api/operator/rooms/close", codes)
    assert process.returncode == 1
    assert "Stage 1 (soak): --max-growth-mb is 20, and the run had" in output


@pytest.mark.parametrize(
    ("mode", "counts"),
    [("players", ["people", "moves"]), long("people", ["people"]), long("bots", [])],
)
def test_two_merged_generators_give_the_counts_of_one(own, mode, counts, tmp_path: Path) -> None:
    flags = f"{at(own)} --mode {mode} --rooms 7 --seconds 6 --ramp 2 --warm-up 1"
    if mode == "people":
        habits = "think_seconds = 0.2\ntable_minutes = 1e6\nquick_joins_an_hour = 0"
        (tmp_path / "s.toml").write_text(f"[people]\n{habits}")
        flags += f" --scenario {tmp_path}/s.toml"
    else:
        flags += " --pace 0.5"
    one, start = figures(flags, tmp_path), int(time.time()) + 6
    files = [tmp_path / "1.json", tmp_path / "2.json"]
    generators = [
        launch(f"{flags} --generator {number}/2 --start-at {start} --json {file}")
        for number, file in enumerate(files, 1)
    ]
    outputs = [generator.communicate()[0] for generator in generators]
    assert [generator.returncode for generator in generators] == [0, 0], outputs
    parts = [json.loads(file.read_text()) for file in files]
    two = figures(f"--merge {files[0]} {files[1]}", tmp_path)
    assert [part["rooms"] for part in parts] == [4, 3]
    assert all(part["began_at"] >= start + 2.9 for part in parts)
    for name in ["rooms", "rooms_asked", "rooms_checked", "errors", *counts]:
        assert two[name] == one[name], name
    for name in ("creation_ms", "time_to_cards_ms"):
        assert two[name]["count"] == one[name]["count"]
    assert two["latency_ms"]["count"] == sum(part["latency_ms"]["count"] for part in parts)
    if mode == "players":
        assert two["moves"] == two["latency_ms"]["count"] == 7 * 12
    if mode == "bots":  # Each room may have one move more or less at either edge.
        assert two["moves"] == pytest.approx(one["moves"], abs=2 * 7)
