"""An evening's operations under player load, on hosts started from the rendered chart."""

import asyncio
import json
import math
import os
import random
import resource
import time
from collections import defaultdict
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import httpx
import pytest

from copas.client import ApiError, Client, Player
from tests.deploy.chart import Rendered
from tests.deploy.pods import Pod
from tests.hosts.network import why_not
from tests.hosts.release import HostedPod, HostedRelease
from tests.servers.tables import NAMES, eventually, move

pytestmark = pytest.mark.long

ROOMS = int(os.environ.get("REHEARSAL_ROOMS", "10"))
ROOMS_PER_ACTOR = int(os.environ.get("REHEARSAL_ROOMS_PER_ACTOR", "500"))
ACTORS_A_WORKER = 60 if ROOMS_PER_ACTOR == 1 else 4
SPARES = 2
QUICK_TABLES = 10
THINK_SECONDS = 0.2
PATIENCE_SECONDS = 120 + (ROOMS > QUICK_TABLES) * 600
# One process plays everyone, and needs longer than the usual grace to reconnect thousands.
SLOW_CROWD = {"grace-seconds": PATIENCE_SECONDS, "absence-seconds": PATIENCE_SECONDS}


class Table:
    """Four people who play round after round, and check each against the server's record."""

    def __init__(self, client: Client, think_seconds: float = THINK_SECONDS) -> None:
        self.players: list[Player] = []
        self.moved_at: list[float] = []
        self.sent_at: list[float] = []
        self.finishing = False
        self._think_seconds = think_seconds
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

    def longest_answer(self, since: float) -> float:
        moves = zip(self.sent_at, self.moved_at, strict=True)
        return max(done - sent for sent, done in moves if done > since)

    async def _play(self, player: Player, first_seq: int) -> list[str]:
        await player.wait_for(lambda state: state.seq >= first_seq)
        cards = []
        async for state in player.turns(until=lambda state: not state.in_round):
            await asyncio.sleep(0 if self.finishing else random.uniform(0, 2 * self._think_seconds))
            sent = time.monotonic()
            await move(player, state)
            self.sent_at.append(sent)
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
    async with Client(gateway.url, operator_token=gateway.operator_token) as client:
        return await client.request("GET", "/api/operator/status")


async def warmed_up(gateway: Pod, workers: int) -> None:
    async def check() -> bool:
        with suppress(ApiError):
            status = await status_of(gateway)
            return len(status["nodes"]) == workers and _is_rested(status["directory"])
        return False

    await eventually(check, PATIENCE_SECONDS)


def _is_rested(directory: dict) -> bool:
    return directory["spares"] >= SPARES and not directory["shared_rooms"]


class Evening:
    def __init__(self, release: HostedRelease, tables: list[Table]) -> None:
        self.release = release
        self.tables = tables
        self.seconds: dict[str, tuple[float, float]] = {}
        """How long each step took, and the longest that any move waited for its answer."""

    async def step(self, name: str, operation) -> None:
        start = time.monotonic()
        await operation
        end = time.monotonic()
        for table in self.tables:
            await eventually(lambda t=table: t.sent_at and t.sent_at[-1] > end, PATIENCE_SECONDS)
        self.seconds[name] = end - start, max(table.longest_answer(start) for table in self.tables)

    def reconnections(self) -> int:
        return sum(player.reconnections for table in self.tables for player in table.players)

    async def replace_gateway(self, old: Pod, new: Pod) -> None:
        await eventually(lambda: new.ready)
        assert self.reconnections() == 0
        assert await old.delete() == 0
        await eventually(self.reconnections)

    async def drain_busiest(self, gateway: Pod, workers: list[HostedPod]) -> None:
        """Its hook must have emptied it by the time that it is stopped."""
        node = max((await status_of(gateway))["nodes"], key=lambda node: node["rooms"])
        [worker] = [each for each in workers if each.address == node["address"]]
        await worker.delete()
        self.release.network.unplug(worker.host)

        async def all_recovered() -> bool:
            return (await status_of(gateway))["counters"].get("recoveries", 0) >= node["rooms"] > 0

        await eventually(all_recovered)

    async def switch(self, to: Pod, away_from: Pod) -> None:
        status = await admin(to, "activate", "--wait", "--timeout", str(PATIENCE_SECONDS))
        assert status["active_cluster"] == to.env["COPAS_CLUSTER_NAME"]
        await eventually(lambda: to.ready and not away_from.ready)
        assert not any(node["rooms"] for node in (await status_of(away_from))["nodes"])


async def open_tables(client: Client) -> list[Table]:
    """All but a few play slowly, so that together they make at most 100 more moves a second."""
    slowly = max(1, ROOMS / 100)
    tables = [Table(client, THINK_SECONDS if n < QUICK_TABLES else slowly) for n in range(ROOMS)]
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    for first in range(0, ROOMS, 20):
        await asyncio.gather(*(table.open() for table in tables[first : first + 20]))
    return tables


@pytest.mark.timeout(8 * PATIENCE_SECONDS)
async def test_no_move_is_lost_to_operations(tmp_path: Path, capsys, record_property) -> None:
    if reason := why_not():
        pytest.skip(reason)
    needed = math.ceil((math.ceil(ROOMS / ROOMS_PER_ACTOR) + SPARES) / ACTORS_A_WORKER)
    chart = Rendered(
        clusters=[{"name": "blue", "tag": "1"}, {"name": "green", "tag": "2"}],
        rooms={"perActor": ROOMS_PER_ACTOR, "spareActors": SPARES},
        workers={"actors": ACTORS_A_WORKER, "cpus": 1},
        settings=SLOW_CROWD if ROOMS > 500 else {},
    )
    async with HostedRelease(chart, tmp_path) as release:
        # The gateways come first, as they may in Kubernetes, and must wait for their head.
        old, kept = release.launch("blue-gateway"), release.launch("blue-gateway")
        await release.start("store", "blue-head")
        workers = await release.start(*["blue-worker"] * (needed + 1))
        await eventually(lambda: old.ready and kept.ready, 2 * PATIENCE_SECONDS)
        await warmed_up(kept, workers=needed + 1)

        token = release.secrets["operator-token"]
        async with Client(release.url, operator_token=token) as client:
            tables = await open_tables(client)
            await warmed_up(kept, workers=needed + 1)
            evening = Evening(release, tables)
            async with asyncio.TaskGroup() as playing:
                for table in tables:
                    playing.create_task(table.play())
                    await asyncio.sleep(0.005)
                await evening.step("nothing", asyncio.sleep(2))

                [new] = await release.start("blue-gateway")
                await evening.step("replace a gateway", evening.replace_gateway(old, new))
                await evening.step("drain a worker", evening.drain_busiest(kept, workers))

                await release.start("green-head")
                standby, *_ = await release.start("green-gateway", *["green-worker"] * needed)
                await warmed_up(standby, workers=needed)
                assert not standby.ready
                await evening.step("move to a second cluster", evening.switch(standby, kept))
                await warmed_up(kept, workers=needed)
                await evening.step("move back", evening.switch(kept, standby))
                for table in tables:
                    table.finishing = True
                    await asyncio.sleep(0.03)  # Or they would all play flat out at once.

            counters = (await status_of(kept))["counters"]
            assert counters["moves"] == sum(len(table.moved_at) for table in tables)
            assert not counters.get("timeouts")
        assert rooms_in_logs(release)["worker"] == {table.code for table in tables}
        # The root file system is read-only in Kubernetes.
        assert files_at_home(release) == {"ray_bootstrap_config.yaml"}

    record_property("longest_stall_seconds", max(wait for _, wait in evening.seconds.values()))
    with capsys.disabled():
        print(f"\n{ROOMS} rooms, {ROOMS_PER_ACTOR} an actor, {counters['moves']} moves:")
        for step, (took, wait) in evening.seconds.items():
            print(f"  {step:<26}took {took:5.1f} s, and a move waited {wait:5.1f} s at most")


def rooms_in_logs(release: HostedRelease) -> dict[str, set[str]]:
    rooms = defaultdict(set)
    for pod in release.pods:
        component = pod.template["metadata"]["labels"]["app.kubernetes.io/component"]
        for line in pod.log.read_text(errors="replace").splitlines():
            if line.startswith("{") and '"room"' in line:
                rooms[component].add(json.loads(line)["room"])
    return rooms


def files_at_home(release: HostedRelease) -> set[str]:
    return {path.name for pod in release.pods for path in Path(pod.env["HOME"]).iterdir()}
