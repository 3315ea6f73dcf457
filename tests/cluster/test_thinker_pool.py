"""Where thinkers run and for how long, on real Ray nodes."""

import asyncio
from functools import partial

import psutil
import pytest

from tests.servers.gateway import QUICK, Gateway, is_alive
from tests.servers.ray_nodes import Node, RayCluster
from tests.servers.tables import eventually, seat_table

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


@pytest.fixture
def ray(tmp_path):
    with RayCluster(tmp_path, workers=0) as cluster:
        yield cluster


def add_worker(ray: RayCluster, **resources: int) -> Node:
    ray.workers.append(Node(partial(ray._add, num_cpus=1, resources=resources)))
    ray.workers[-1].start()
    return ray.workers[-1]


def own_process(ray: RayCluster, pid: int) -> psutil.Process:
    [process] = [p for node in ray.nodes for p in node.processes() if p.pid == pid]
    return process


async def directory_when(client, check, ana=None) -> dict:
    """Given a host, goes on wanting thinkers meanwhile."""

    async def matching():
        if ana:
            await ana.set_bot(2, "hard")
        response = await client.http.get("/api/operator/status")
        return response.is_success and check(found := response.json()["directory"]) and found

    return await eventually(matching, 240)


def has_another_than(thinker: dict):
    return lambda found: [each["pid"] for each in found["thinkers"]] not in ([], [thinker["pid"]])


def serving(ray: RayCluster, tmp_path, *flags: str) -> Gateway:
    flags += ("--ray-address", ray.address, "--room-resource", "rooms", "--spare-actors", "1")
    return Gateway(tmp_path / "data", *QUICK, "--rooms-per-actor", "50", *flags, env=ray.env)


async def test_thinkers_keep_to_their_own_node_and_stop_when_idle(ray, tmp_path):
    add_worker(ray, rooms=2)
    node = add_worker(ray, thinker=2)
    flags = ("--thinker-resource", "thinker", "--thinker-idle-seconds", "10")
    with serving(ray, tmp_path, *flags) as gateway:
        async with gateway.client(operator=True) as client:
            [ana] = await seat_table(client)
            found = await directory_when(client, lambda d: len(d["thinkers"]) == 2, ana)
            thinkers = [own_process(ray, thinker["pid"]) for thinker in found["thinkers"]]
            assert set(thinkers) < set(node.processes())
            await eventually(lambda: not any(map(is_alive, thinkers)))


async def test_a_thinker_leaves_a_drained_node_and_does_not_outlive_its_directory(ray, tmp_path):
    add_worker(ray, rooms=2)
    with serving(ray, tmp_path, "--thinkers", "1") as gateway:
        async with gateway.client(operator=True) as client:
            [ana] = await seat_table(client)
            [first] = (await directory_when(client, lambda d: d["thinkers"], ana))["thinkers"]
            await asyncio.to_thread(add_worker, ray, rooms=2)
            await client.request("POST", "/api/operator/drain", {"node": first["node_id"]})
            found = await directory_when(client, has_another_than(first))
            [second] = found["thinkers"]
            assert second["node_id"] != first["node_id"]

            thinker = own_process(ray, second["pid"])
            own_process(ray, found["pid"]).kill()
            await eventually(lambda: not is_alive(thinker))
            await directory_when(client, has_another_than(second), ana)
