"""An evening's operations under player load, on processes started from the rendered chart."""

import asyncio
import ipaddress
import json
import os
import time
from collections import defaultdict
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import httpx
import psutil
import pytest

from copas.client import ApiError, Client, Player
from tests.deploy.chart import PACKED, Rendered
from tests.deploy.pods import LocalRelease, Pod
from tests.servers.tables import NAMES, eventually, move

pytestmark = pytest.mark.slow

ROOMS = int(os.environ.get("REHEARSAL_ROOMS", "10"))
THINK_SECONDS = 0.2
PATIENCE_SECONDS = 120


class Table:
    """Four people who play round after round, and check each against the server's record."""

    def __init__(self, client: Client) -> None:
        self.players: list[Player] = []
        self.moved_at: list[float] = []
        self.finishing = False
        self._client = client

    async def open(self) -> None:
        room = await self._client.create_room(collect_seconds=0)
        self.code = room.code
        for seat, name in enumerate(NAMES, 1):
            player = await self._client.connect(
                room.code,
                name,
                token=None if self.players else room.token,
                reconnect_seconds=PATIENCE_SECONDS,
                on_state=_in_order(),
            )
            await player.sit(seat)
            self.players.append(player)

    async def play(self) -> None:
        host = self.players[0]
        while not self.finishing:
            if host.state.room["phase"] == "match_over":
                await host.new_match()
            started = await host.start()
            played = await asyncio.gather(*(self._play(p, started.seq) for p in self.players))
            recorded = (await eventually(self._record, PATIENCE_SECONDS))["rounds"][-1]["plays"]
            for cards in played:
                assert len(cards) == 13, "the server moved for someone, or asked twice"
                assert cards == [card for card in recorded if card in cards]

    def longest_stall(self, start: float, end: float) -> float:
        gaps = pairwise(self.moved_at)
        return max(after - before for before, after in gaps if after > start and before < end)

    async def _play(self, player: Player, first_seq: int) -> list[str]:
        await player.wait_for(lambda state: state.seq >= first_seq)
        cards = []
        async for state in player.turns(until=lambda state: not state.in_round):
            await asyncio.sleep(0 if self.finishing else THINK_SECONDS)
            await move(player, state)
            self.moved_at.append(time.monotonic())
            cards += state.you["legal"][:1]
        return cards

    async def _record(self) -> dict | None:
        with suppress(ApiError, httpx.TransportError):
            return await self._client.record(self.code)
        return None


def _in_order():
    latest = 0

    def check(state) -> None:
        nonlocal latest
        assert state.seq >= latest, "a state went back in time"
        latest = state.seq

    return check


async def admin(gateway: Pod, *arguments: str) -> dict:
    return json.loads(await gateway.exec("copas", "admin", *arguments, "--json"))


async def status_of(gateway: Pod) -> dict:
    async with Client(gateway.url, operator_token=gateway.env["COPAS_OPERATOR_TOKEN"]) as client:
        return await client.request("GET", "/api/operator/status")


async def warmed_up(gateway: Pod, workers: int) -> None:
    async def check() -> bool:
        with suppress(ApiError):
            status = await status_of(gateway)
            return len(status["nodes"]) == workers and status["directory"]["spares"] == 2
        return False

    await eventually(check, PATIENCE_SECONDS)


class Evening:
    def __init__(self, release: LocalRelease, tables: list[Table]) -> None:
        self.release = release
        self.tables = tables
        self.stalls: dict[str, float] = {}

    async def step(self, name: str, operation) -> None:
        start = time.monotonic()
        await operation
        end = time.monotonic()
        await eventually(
            lambda: all(sum(at > end for at in table.moved_at) >= 8 for table in self.tables),
            PATIENCE_SECONDS,
        )
        end = time.monotonic()
        self.stalls[name] = max(table.longest_stall(start, end) for table in self.tables)

    def reconnections(self) -> int:
        return sum(player.reconnections for table in self.tables for player in table.players)

    async def replace_gateway(self, old: Pod, new: Pod) -> None:
        await eventually(lambda: new.ready)
        assert self.reconnections() == 0
        assert await old.delete() == 0
        await eventually(self.reconnections)

    async def drain_busiest(self, gateway: Pod, workers: list[Pod]) -> None:
        status = await status_of(gateway)
        actor = max(status["actors"], key=lambda actor: actor["rooms"])
        [worker] = [w for w in workers if actor["pid"] in {p.pid for p in w.processes()}]
        worker.env["POD_IP"] = actor["node_id"]  # Here, every node has the same address.
        await worker.delete()
        workers.remove(worker)
        assert (await status_of(gateway))["counters"]["recoveries"] >= actor["rooms"] > 0

    async def switch(self, to: Pod, away_from: Pod) -> None:
        status = await admin(to, "activate", "--wait")
        assert status["active_cluster"] == to.env["COPAS_CLUSTER_NAME"]
        await eventually(lambda: to.ready and not away_from.ready)
        left = await status_of(away_from)
        assert [node["rooms"] for node in left["nodes"]] == [0]


@pytest.mark.timeout(900)
async def test_no_move_is_lost_to_operations(tmp_path: Path, capsys, record_property) -> None:
    green = {"name": "green", "tag": "2", "minWorkers": 1, "minGateways": 1}
    chart = Rendered(*PACKED, clusters=[{"name": "blue", "tag": "1"}, green])
    async with LocalRelease(chart, tmp_path) as release:
        # The gateways come first, as they may in Kubernetes, and must wait for their head.
        old, kept = release.launch("blue-gateway"), release.launch("blue-gateway")
        await release.start("store", "blue-head")
        workers = await release.start("blue-worker", "blue-worker")
        await eventually(lambda: old.ready and kept.ready, 2 * PATIENCE_SECONDS)
        await warmed_up(kept, workers=2)

        token = release.secrets["operator-token"]
        async with Client(release.url, operator_token=token) as client:
            tables = [Table(client) for _ in range(ROOMS)]
            for table in tables:
                await table.open()
            evening = Evening(release, tables)
            async with asyncio.TaskGroup() as playing:
                for table in tables:
                    playing.create_task(table.play())
                await evening.step("nothing", asyncio.sleep(2))

                [new] = await release.start("blue-gateway")
                await evening.step("replace a gateway", evening.replace_gateway(old, new))
                await warmed_up(kept, workers=2)
                await evening.step("drain a worker", evening.drain_busiest(kept, workers))

                await release.start("green-head")
                _, standby = await release.start("green-worker", "green-gateway")
                await warmed_up(standby, workers=1)
                assert not standby.ready
                await evening.step("move to a second cluster", evening.switch(standby, kept))
                await warmed_up(kept, workers=1)
                await evening.step("move back", evening.switch(kept, standby))
                assert_on_loopback(release)
                for table in tables:
                    table.finishing = True

            counters = (await status_of(kept))["counters"]
            assert counters["moves"] == sum(len(table.moved_at) for table in tables)
            assert not counters.get("timeouts")
        assert rooms_in_logs(release)["worker"] == {table.code for table in tables}
        # The root file system is read-only in Kubernetes.
        assert files_at_home(release) == {"ray_bootstrap_config.yaml"}

    record_property("longest_stall_seconds", max(evening.stalls.values()))
    with capsys.disabled():
        print(f"\nLongest wait between two moves, in {ROOMS} rooms ({counters['moves']} moves):")
        for step, seconds in evening.stalls.items():
            print(f"  {step:<26}{seconds:5.1f} s")


def rooms_in_logs(release: LocalRelease) -> dict[str, set[str]]:
    rooms = defaultdict(set)
    for pod in release.pods:
        component = pod.template["metadata"]["labels"]["app.kubernetes.io/component"]
        for line in pod.log.read_text(errors="replace").splitlines():
            if line.startswith("{") and '"room"' in line:
                rooms[component].add(json.loads(line)["room"])
    return rooms


def files_at_home(release: LocalRelease) -> set[str]:
    return {path.name for pod in release.pods for path in Path(pod.env["HOME"]).iterdir()}


def assert_on_loopback(release: LocalRelease) -> None:
    for process in (process for pod in release.pods for process in pod.processes()):
        with suppress(psutil.NoSuchProcess):
            for connection in process.net_connections("tcp"):
                for end in filter(None, (connection.laddr, connection.raddr)):
                    address = ipaddress.ip_address(end.ip.removeprefix("::ffff:"))
                    assert address.is_loopback, (process.cmdline()[:2], connection)
