"""The manual's recipe for several machines without Kubernetes, on hosts with no route out."""

import asyncio
import shutil
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from copas.client import ApiError, Client
from tests.hosts.network import Network, addresses_tried_outside, ip, watch_for_addresses_outside
from tests.servers.gateway import COPAS, QUICK, CopasNode, Gateway
from tests.servers.redis import server_program
from tests.servers.tables import code_of, eventually, play_round, seat_table

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


# The first is past the wait for a frozen directory, and the second past Ray's own for a head.
@pytest.mark.parametrize("away", [15, pytest.param(75, marks=pytest.mark.long)])
async def test_three_machines_share_a_secret_and_games_outlast_the_head(tmp_path: Path, away: int):
    redis = server_program()
    with Network() as network, ExitStack() as stack:
        watch_for_addresses_outside()
        hosts = []
        for name in ("one", "two", "three"):
            (tmp_path / name).mkdir()
            hosts.append(host := network.add(name, tmp_path / name, tmp_path / name / "own"))
            # As real hosts have. It ends at the router.
            ip(f"route add default via {network.router} dev eth0 onlink", inside=host.inside())
        one, two, three = hosts
        address = f"{one.address}:6390"

        async def run(kind, host, *flags: str):
            made = kind(tmp_path / host.name / "data", *flags, command=host.inside(*COPAS))
            if kind is Gateway:
                made.port = 8000
                made.launch()
                stack.callback(made.kill)
                await eventually(lambda: "Play at" in made.output or made.process.poll(), 120)
                assert made.process.poll() is None, made.output
                return made
            return await asyncio.to_thread(stack.enter_context, made)

        flags = ["--requirepass", "word", "--appendonly", "yes", "--appendfsync", "always"]
        store = await asyncio.create_subprocess_exec(
            *one.inside(redis, "--dir", tmp_path, *flags), stdout=subprocess.DEVNULL
        )
        head = await run(CopasNode, one, "--head", "--host", one.address, "--cpus", "0")
        for host in (two, three):
            (tmp_path / host.name / "data").mkdir()
            shutil.copy(head.data_dir / "cluster-token", tmp_path / host.name / "data")
        serve = ("--ray-address", address, "--store", f"redis://:word@{one.address}", *QUICK)
        serve += ("--host", "0.0.0.0", "--spare-actors", "1")
        worker = await run(CopasNode, two, "--join", address)
        first = await run(Gateway, two, *serve)
        await run(CopasNode, three, "--join", address, "--cpus", "0")
        second = await run(Gateway, three, *serve)
        assert first.operator_token == second.operator_token
        assert first.operator_token not in (head.data_dir / "cluster-token").read_text()
        assert worker.output == f"Joined {address} as {two.address}.\n"
        assert len(head.output.splitlines()) == 4, head.output

        url = f"http://{three.address}:8000"
        async with Client(url, operator_token=first.operator_token) as client:
            [ana] = await seat_table(client)
            await asyncio.to_thread(first.stop)  # Which started the directory.
            await asyncio.to_thread(head.kill)
            start, gateway = time.monotonic(), psutil.Process(second.pid)
            used = sum(gateway.cpu_times()[:2])
            with pytest.raises(ApiError, match="503"):
                await client.create_room()
            await asyncio.sleep(start + away - time.monotonic())
            # A loop that spun would take all the time that it could get.
            assert sum(gateway.cpu_times()[:2]) - used < (time.monotonic() - start) / 5
            await play_round([ana])
            assert await client.request("GET", "/readyz") == {"status": "ready"}
            late = await client.connect(code_of(ana), "Bia")

            await asyncio.to_thread(head.start)

            async def opens_a_room() -> bool:
                try:
                    return bool(await client.create_room())
                except ApiError:
                    return False

            await eventually(opens_a_room, 120)
            pid = (await client.placement(code_of(ana)))["pid"]
            [actor] = [process for process in worker.processes() if process.pid == pid]
            actor.kill()
            await eventually(lambda: f"Room {code_of(ana)} " in worker.output)
            assert len((await play_round([ana])).room["sheet"]) == 2
            assert ana.reconnections == late.reconnections == 0

        assert await asyncio.to_thread(worker.stop) == 0
        assert worker.processes() == []
        store.kill()
        await store.wait()
        assert addresses_tried_outside() == []
