"""What the load tester reports when the trouble between it and the server is known."""

import asyncio
import ssl
import subprocess
from pathlib import Path

import psutil
import pytest
from msgspec.structs import replace

from copas.loadtest.plan import Limits, Plan, Target
from copas.loadtest.scenario import Habits, Scenario
from copas.loadtest.trial import open_trial
from tests.loadtest.running import at, loadtest, long, status_of
from tests.servers.certificates import self_signed
from tests.servers.gateway import COPAS, Gateway
from tests.servers.proxy import Proxy

pytestmark = pytest.mark.slow

BRISK = Habits(
    think_seconds=0.05,
    slow_think_seconds=0.1,
    bot_seconds=0.05,
    collect_seconds=0,
    bot_levels={"easy": 1, "medium": 1},
    table_minutes=1e6,
    hint_share=0,
    review_share=0,
    drops_an_hour=0,
    quick_joins_an_hour=0,
)


async def measured(own: Gateway, mode, pace: float, trouble, phase: str):
    """`trouble` is given the proxy, at the first point of that phase."""
    limits, seen = Limits(max_p99_ms=400), set()
    plan = Plan(mode, 20, 8, pace=pace, warm_up=3, limits=limits, scenario=Scenario(BRISK))
    async with Proxy(own.port) as proxy:

        def on_point(point) -> None:
            if point.phase == phase and phase not in seen:
                trouble(proxy)
            seen.add(point.phase)

        async with open_trial(Target(proxy.url, own.operator_token), plan, on_point) as trial:
            step = await trial.measure(plan.rooms)
    assert (step.rooms, step.errors, step.rooms_stalled) == (20, 0, 0)
    return step


@pytest.mark.long  # Its margin of 60 ms is too little beside two other test processes.
@pytest.mark.parametrize("mode", ["players", "people"])
async def test_a_known_delay_is_reported_within_a_tenth(own: Gateway, mode) -> None:
    step = await measured(own, mode, 1, lambda proxy: setattr(proxy, "delay", 0.6), "warm-up")
    assert (step.latency_ms.p50, step.latency_ms.p90) == pytest.approx((600, 600), rel=0.1)
    assert step.failures[0].startswith("--max-p99-ms is 400, and the run had 6")
    if mode == "people":
        assert step.requests["play"].p50 == pytest.approx(600, rel=0.1)


@pytest.mark.parametrize("mode", ["players", long("people")])
async def test_a_known_stall_is_reported_within_a_tenth(own: Gateway, mode) -> None:
    step = await measured(own, mode, 0.25, lambda proxy: proxy.stall(3), "measure")
    assert step.latency_ms.max == pytest.approx(3000, rel=0.1)
    assert step.latency_ms.p50 < 1500


@pytest.mark.parametrize("mode", ["players", "people"])
async def test_a_stall_that_outlasts_the_window_is_not_missed(own: Gateway, mode) -> None:
    plan = Plan(mode, 4, 1, pace=0.25, scenario=Scenario(BRISK))
    async with (
        Proxy(own.port) as proxy,
        open_trial(Target(proxy.url, own.operator_token), plan) as trial,
    ):
        await trial.load.resize(4)
        proxy.stall(7)
        await asyncio.sleep(6)
        tally = await trial.load.finish()
    assert (tally.stalled, tally.checked) == (4, 4)
    assert max(tally.latency) == pytest.approx(6e6, rel=0.1)


async def test_tables_that_wait_for_a_lost_hint_have_stalled(own: Gateway) -> None:
    plan = Plan("people", 3, 7, warm_up=0, scenario=Scenario(replace(BRISK, hint_share=1)))
    async with Proxy(own.port) as proxy:
        proxy.loses = b'"type":"hint"'
        async with open_trial(Target(proxy.url, own.operator_token), plan) as trial:
            step = await trial.measure(3)
    assert step.rooms_stalled == 3
    assert step.requests["hint"].max > 5000


async def test_bots_that_are_frozen_as_the_window_ends_are_late_in_it(own: Gateway) -> None:
    """At this pace, a room that wakes is seen to have changed well before it moves."""
    plan = Plan("bots", 40, 4, pace=1, warm_up=1, limits=Limits(max_p99_ms=2000))
    frozen: list[psutil.Process] = []

    def on_point(point) -> None:
        if [each.phase for each in trial.timeline].count("measure") == 3:
            fullest = max(status_of(own)["actors"], key=lambda actor: actor["rooms"])
            frozen.append(process := psutil.Process(fullest["pid"]))
            process.suspend()
            asyncio.get_running_loop().call_later(3, process.resume)

    async with open_trial(Target(own.url, own.operator_token), plan, on_point) as trial:
        step = await trial.measure(plan.rooms)
    assert frozen
    assert step.failures[0].startswith("--max-p99-ms is 2000, and the run had")


@pytest.mark.parametrize("mode", [long("bots"), "players", long("people")])
async def test_a_room_that_opens_after_its_request_timed_out_is_closed(own: Gateway, mode) -> None:
    async with Proxy(own.port) as proxy:
        proxy.slow_creations = 1
        flags = f"{at(own, proxy.url)} --mode {mode} --rooms 3 --seconds 0.5 --warm-up 0"
        output = await asyncio.to_thread(loadtest, flags, 1)
        await asyncio.sleep(3)
    assert "Only 2 of 3 rooms started" in output
    assert status_of(own)["rooms"] == 0


async def test_a_private_ca_is_trusted_by_flag_or_variable(own: Gateway, tmp_path: Path) -> None:
    ca, key = self_signed(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(ca, key)
    async with Proxy(own.port, tls) as proxy:
        flags = f"{at(own, proxy.url)} --mode players --rooms 1 --seconds 1 --pace 0.1 --warm-up 0"
        assert "give --ca-file" in await asyncio.to_thread(loadtest, flags, 2)
        by_flag = await asyncio.to_thread(loadtest, f"{flags} --ca-file {ca}")
        by_variable = await asyncio.to_thread(loadtest, flags, SSL_CERT_FILE=str(ca))
        admin = [*COPAS, "admin", "status", *at(own, proxy.url).split(), "--ca-file", ca]
        await asyncio.to_thread(subprocess.run, admin, check=True, capture_output=True)
    assert "metrics could not be read" not in by_flag + by_variable
