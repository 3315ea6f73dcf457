"""The default chart, with its pods and nodes taken away while people play."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import pytest

from tests.deploy.chart import Manifest
from tests.kubernetes.crowd import Crowd, playing
from tests.kubernetes.operator import Operator, component, is_ready, name, until

pytestmark = [pytest.mark.long, pytest.mark.timeout(1800)]


async def busiest_worker(operator: Operator, *, away_from: str = "") -> Manifest:
    rooms = {node["address"]: node["rooms"] for node in (await operator.settled())["nodes"]}
    workers = [pod for pod in await operator.pods("worker") if pod["spec"]["nodeName"] != away_from]
    worker = max(workers, key=lambda pod: rooms[pod["status"]["podIP"]])
    assert rooms[worker["status"]["podIP"]]
    return worker


async def delete(operator: Operator, pod: Manifest) -> None:
    await operator.kubectl(f"delete pod {name(pod)}")
    await operator.settled()


@asynccontextmanager
async def unnoticed(operator: Operator, crowd: Crowd) -> AsyncIterator[None]:
    """No socket closes, and no gateway or worker that holds a room starts again."""

    async def others() -> set:
        return {
            (pod["metadata"]["uid"], pod["status"]["containerStatuses"][0]["restartCount"])
            for pod in await operator.pods("gateway") + await operator.pods("worker")
            if is_ready(pod) and (component(pod) == "gateway" or pod["status"]["podIP"] in in_use)
        }

    in_use = {node["address"] for node in (await operator.settled())["nodes"] if node["rooms"]}
    before, reconnections = await others(), crowd.reconnections
    yield
    assert await others() == before
    assert crowd.reconnections == reconnections


async def test_pods_are_deleted_and_one_is_killed_at_its_limit(operator: Operator) -> None:
    await operator.install()
    async with playing(operator) as crowd:
        async with crowd.through("Nothing"):
            await asyncio.sleep(10)
        for kind in ("gateway", "thinker", "store"):
            async with crowd.through(f"A {kind} is deleted"):
                await delete(operator, (await operator.pods(kind))[0])
        worker = await busiest_worker(operator)
        async with crowd.through("A worker is deleted"):
            await delete(operator, worker)
        logs = await operator.kubectl(
            "logs -l app.kubernetes.io/component=worker --tail=-1 --ignore-errors"
        )
        assert any(f'"room": "{table.code}"' in logs for table in crowd.tables)

        async with unnoticed(operator, crowd), crowd.through("The head is deleted"):
            await delete(operator, (await operator.pods("head"))[0])

        worker = name(await busiest_worker(operator))
        reason = "{.status.containerStatuses[0].state.terminated.reason}"
        async with crowd.through("A worker is killed at its memory limit"):
            # Its memory goes to a file, so that the kernel has no one process to blame.
            await asyncio.gather(
                operator.kubectl(
                    f"wait pod {worker} --for=jsonpath={reason}=OOMKilled --timeout=5m"
                ),
                operator.kubectl(f"exec {worker} -- dd if=/dev/zero of=/dev/shm/all bs=1M || true"),
            )
            await operator.settled()


async def test_nodes_are_drained_and_the_head_has_nowhere_to_go(operator: Operator) -> None:
    async def drain(node: str) -> None:
        await operator.shell(f"kubectl drain {node} --delete-emptydir-data --timeout=10m")
        await operator.shell(f"kubectl uncordon {node}")
        await operator.settled()

    async def head_node() -> str:
        [head] = await operator.pods("head")
        return head["spec"]["nodeName"]

    await operator.install()
    assert await head_node() == "node1"
    async with playing(operator) as crowd:
        node = (await busiest_worker(operator, away_from="node1"))["spec"]["nodeName"]
        async with crowd.through("A node is drained"):
            await drain(node)

        async with unnoticed(operator, crowd):
            async with crowd.through("The head is away"):
                await operator.shell("kubectl cordon node1 node2 node3")
                await operator.kubectl("delete pod -l app.kubernetes.io/component=head")
                await asyncio.sleep(120)
            async with crowd.through("The head comes back on another node"):
                await operator.shell("kubectl uncordon node2 node3")
                await operator.settled()
        await operator.shell("kubectl uncordon node1")
        async with crowd.through("The head's node is drained"):
            await drain(await head_node())


async def test_a_node_with_half_the_rooms_and_sockets_loses_its_power(operator: Operator) -> None:
    others = {"key": "kubernetes.io/hostname", "operator": "In", "values": ["node2", "node3"]}
    terms = {"nodeSelectorTerms": [{"matchExpressions": [others]}]}
    away = {"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}}
    await operator.install(workers={"scheduling": away}, gateways={"scheduling": away})
    async with playing(operator) as crowd:
        victim = operator.cluster.nodes[(await busiest_worker(operator))["spec"]["nodeName"]]

        async def is_given_up() -> bool:
            pods = await operator.pods()
            return not any(is_ready(p) for p in pods if p["spec"].get("nodeName") == victim.name)

        try:
            async with crowd.through("A node loses its power"):
                await asyncio.to_thread(victim.power_off)
                await until(is_given_up)
            assert crowd.reconnections
        finally:
            victim.power_on()
        async with crowd.through("That node comes back"):
            await operator.settled()
