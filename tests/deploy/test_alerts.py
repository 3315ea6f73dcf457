"""Each alert, fired by its own failure on one real server that a real Prometheus scrapes.

The rules are the chart's, with their times shortened. ALERT_MINUTE=60 leaves them as they are.
"""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

import psutil
import pytest
from redis.asyncio import Redis

from cluster.store.interface import End, MatchToSave, Retention
from cluster.store.opening import open_store
from copas.client import ApiError, Client, Player
from tests.cluster.stores import EXPIRED, create
from tests.deploy.chart import Rendered
from tests.deploy.pods import LocalRelease
from tests.deploy.prometheus import Prometheus, rules_of, scraping
from tests.servers.tables import eventually, move, seat_table

pytestmark = pytest.mark.long

MINUTE = float(os.environ.get("ALERT_MINUTE", "0.5"))
"""The seconds for which an alert waits, for each minute of its `for`."""
RANGE_MINUTE = max(MINUTE, 3)
"""The same for a range, which must still hold several scrapes and renewals of a lease."""
PATIENCE_SECONDS = 120 + 25 * MINUTE
ROOMS = 10


def shorten(rule: dict) -> None:
    def scaled(minutes: str, seconds: float) -> str:
        return f"{round(int(minutes.removesuffix('m')) * seconds * 1000)}ms"

    rule["for"] = scaled(rule.get("for", "0m"), MINUTE)
    rule["expr"] = re.sub(r"\[(\w+)]", lambda at: f"[{scaled(at[1], RANGE_MINUTE)}]", rule["expr"])


class Alerts:
    def __init__(self, prometheus: Prometheus) -> None:
        self.caused: set[str] = set()
        self._prometheus = prometheus

    async def until(self, state: str, *names: str) -> None:
        """Until each has been seen `firing`, or `inactive`."""
        left = set(names)

        async def check() -> bool:
            answer = (await self._prometheus.http.get("/api/v1/rules")).json()["data"]
            judged = [rule for rule in rules_of(answer) if rule["health"] == "ok"]
            left.difference_update(rule["name"] for rule in judged if rule["state"] == state)
            await asyncio.sleep(0.2)
            return not left

        with suppress(TimeoutError):
            await eventually(check, PATIENCE_SECONDS)
        assert not left, f"never {state}"

    @asynccontextmanager
    async def caused_by_this(self, *names: str) -> AsyncIterator[None]:
        await self.until("inactive", *names)
        yield
        await self.until("firing", *names)
        self.caused.update(names)

    async def caused_by_repeating(self, failure: Callable[[], Awaitable], *names: str) -> None:
        async def repeat() -> None:
            while not done.is_set():
                await failure()

        done = asyncio.Event()
        async with asyncio.TaskGroup() as tasks:
            async with self.caused_by_this(*names):
                tasks.create_task(repeat())
            done.set()


async def play_on(player: Player) -> None:
    while True:
        if player.state.room["phase"] == "match_over":
            await player.new_match()
        await player.start()
        async for state in player.turns(until=lambda state: not state.in_round):
            await asyncio.sleep(0.3)
            await move(player, state)


async def the_store_stalls(alerts: Alerts, client: Client, store: Redis) -> None:
    async def stall() -> None:
        await store.client_pause(800, all=False)
        await asyncio.sleep(1.05)

    tables = [await seat_table(client, collect_seconds=0, bot_seconds=0.1) for _ in range(4)]
    async with asyncio.TaskGroup() as tasks:
        games = [tasks.create_task(play_on(player)) for [player] in tables]
        await alerts.caused_by_repeating(
            stall, "CopasStoreSlow", "CopasMovesSlow", "CopasTimersLate"
        )
        for game in games:
            game.cancel()


async def the_store_runs_out_of_memory(alerts: Alerts, store: Redis) -> None:
    async def come_and_go() -> None:
        for limit in (1, 0):
            await store.config_set("maxmemory", limit)
            await asyncio.sleep(1.3 if limit else 0.9)

    await alerts.caused_by_repeating(come_and_go, "CopasStoreFailing")
    async with alerts.caused_by_this("CopasStoreDown"):
        await store.config_set("maxmemory", 1)
    await store.config_set("maxmemory", 0)
    await alerts.until("inactive", "CopasStoreDown")


async def rooms_fill_the_cluster(alerts: Alerts, client: Client) -> None:
    async with alerts.caused_by_this("CopasNearlyFull", "CopasFull"):
        while (await client.request("GET", "/api/operator/status"))["rooms"] < ROOMS:
            with suppress(ApiError):  # The store may be at fault meanwhile.
                await client.create_room()
            await asyncio.sleep(0.1)


async def a_snapshot_is_damaged(alerts: Alerts, client: Client, store: Redis) -> None:
    code = (await client.create_room()).code
    async with alerts.caused_by_this("CopasRoomFaults", "CopasRoomSetAside"):
        # Stopped first, so that it cannot save over the damage.
        actor = psutil.Process((await client.placement(code))["pid"])
        actor.suspend()
        await store.hset(f"copas:room:{code}", "snapshot", "damaged")
        actor.kill()


async def the_store_is_set_up_badly(alerts: Alerts, store: Redis, url: str) -> None:
    async with alerts.caused_by_this("CopasStoreAtRisk", "CopasMatchesDropped"):
        await store.config_set("appendfsync", "everysec")
        with closing(open_store(url)) as opened:
            create(opened, "test")
            opened.commit(
                "test", [End("ROOM", 1, EXPIRED, match=MatchToSave(b"x", 1, Retention(60, 0)))], {}
            )
    await store.config_set("appendfsync", "always")


@pytest.mark.timeout(600 + 120 * MINUTE)
async def test_each_alert_fires_when_its_failure_is_caused(tmp_path: Path) -> None:
    chart = Rendered(
        rooms={"perActor": 50, "spareActors": 1, "max": ROOMS},
        settings={"expiry-seconds": 86_400},
        monitoring={"enabled": True},
    )
    rules = rules_of(chart.one("PrometheusRule")["spec"])
    for rule in rules:
        shorten(rule)

    async with LocalRelease(chart, tmp_path) as release:
        valkey, _ = await release.start("store", "blue-head")
        (backups := tmp_path / "backups").mkdir()
        first_backup = release.launch("first-backup", BACKUPS=str(backups))
        await eventually(lambda: "no Copas server has used" in first_backup.log.read_text())
        worker, gateway = await release.start("blue-worker", "blue-gateway")
        await eventually(lambda: gateway.ready, PATIENCE_SECONDS)
        async with (
            scraping(chart, [gateway], tmp_path) as prometheus,
            Client(gateway.url, operator_token=release.secrets["operator-token"]) as client,
            Redis.from_url(gateway.env["COPAS_STORE"]) as store,
        ):
            alerts = Alerts(prometheus)
            assert await first_backup.wait_exit(120) == 0
            await eventually(lambda: prometheus.values("copas_backup_timestamp_seconds > 0"))
            await alerts.until("inactive", *(rule["alert"] for rule in rules))

            await a_snapshot_is_damaged(alerts, client, store)
            await the_store_is_set_up_badly(alerts, store, gateway.env["COPAS_STORE"])
            async with asyncio.TaskGroup() as both:
                await the_store_stalls(alerts, client, store)
                both.create_task(rooms_fill_the_cluster(alerts, client))
                await the_store_runs_out_of_memory(alerts, store)

            stranded = ("CopasNoWorkers", "CopasNoSpares", "CopasRoomsStranded")
            async with alerts.caused_by_this(*stranded):
                await worker.kill()
            async with alerts.caused_by_this("CopasMemoryKills"):
                release.launch("blue-worker", RAY_memory_usage_threshold="0.001")

            # The store's volume is lost, and no backup of the new one can be written.
            lost = ("CopasStoreLost", "CopasStoreLostWrites", "CopasBackupLate")
            async with alerts.caused_by_this(*lost):
                await valkey.kill()
                (tmp_path / "volume").rename(tmp_path / "lost")
                await release.start("store")
                backups.rename(tmp_path / "unmounted")
                assert await release.launch("backup", BACKUPS=str(backups)).wait_exit(120) == 1

            async with alerts.caused_by_this("CopasDown"):
                await gateway.kill()
    only_with_sqlite = {"CopasStoreRescued"}
    assert alerts.caused == {rule["alert"] for rule in rules} - only_with_sqlite
