"""A cluster as an autoscaler sees it: real nodes with a room resource, added and drained."""

import asyncio
import json
import os
import subprocess
import sys
from functools import partial

import pytest

from cluster.ray_internals.environment import ray_environment
from tests.servers.gateway import QUICK, Gateway
from tests.servers.ray_nodes import Node, RayCluster
from tests.servers.tables import code_of, eventually, move, seat_table

pytestmark = pytest.mark.slow

# What Ray's own autoscaler reads: the resources that waiting actors ask for.
DEMAND = """
import json, sys
from ray._raylet import GcsClient
from ray.autoscaler.v2.sdk import get_cluster_resource_state
state = get_cluster_resource_state(GcsClient(sys.argv[1]))
print(json.dumps([dict(r.request.resources_bundle) for r in state.pending_resource_requests]))
"""


@pytest.fixture
def ray(tmp_path):
    with RayCluster(tmp_path, workers=0) as cluster:
        yield cluster


def add_worker(ray, slots):
    ray.workers.append(Node(partial(ray._add, num_cpus=1, resources={"rooms": slots})))
    ray.workers[-1].start()


def demand(ray, folder):
    env = os.environ | ray_environment(folder / "home") | ray.env
    command = [sys.executable, "-c", DEMAND, ray.address]
    printed = subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout
    return json.loads(printed.splitlines()[-1])


async def status_when(client, check):
    async def matching():
        status = await client.request("GET", "/api/operator/status")
        return check(status) and status

    return await eventually(matching, 90)


def actor_nodes(status):
    return {actor["node_id"] for actor in status["actors"]}


async def test_a_full_cluster_asks_for_a_node_and_then_lets_it_be_drained_and_emptied(
    ray, tmp_path
):
    add_worker(ray, slots=2)
    flags = ("--ray-address", ray.address, "--room-resource", "rooms", "--spare-actors", "1")
    flags += ("--max-rooms", "10", "--log-format", "json")
    with Gateway(tmp_path / "data", *QUICK, *flags, env=ray.env) as gateway:
        async with gateway.client(operator=True) as client:
            (ana,) = await seat_table(client, 1)
            code = code_of(ana)
            filler = await client.create_room()
            first = (await client.placement(code))["node_id"]
            asked = await eventually(partial(asyncio.to_thread, demand, ray, tmp_path))
            assert asked[0]["rooms"] == 1

            await asyncio.to_thread(add_worker, ray, slots=4)
            status = await status_when(client, lambda s: s["directory"]["spares"] == 1)
            (second,) = actor_nodes(status) - {first}

            # With space on the node in use, the spare goes there and leaves the new node idle.
            await client.request("POST", "/api/operator/rooms/close", {"codes": [filler.code]})
            await status_when(client, lambda s: actor_nodes(s) == {first} and len(s["actors"]) == 2)

            await ana.start()
            hand = ana.state.you["hand"]
            await client.request("POST", "/api/operator/drain", {"node": first})
            await status_when(
                client, lambda s: actor_nodes(s) == {second} and s["counters"].get("recoveries")
            )
            assert (await client.placement(code))["node_id"] == second
            assert ana.state.you["hand"] == hand
            assert (await client.placement(code))["seq"] < 100_000  # A recovery would skip more.
            async for state in ana.turns(until=lambda state: not state.in_round):
                await move(ana, state)
            assert (ana.state.room["phase"], ana.reconnections) == ("round_over", 0)
    lines = [json.loads(line) for line in gateway.output.splitlines() if line.startswith("{")]
    assert [line["level"] for line in lines if line.get("room") == code] == ["info", "warning"]
