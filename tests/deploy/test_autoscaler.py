"""Ray's own autoscaler, between a real API server and local pods. The test plays KubeRay."""

import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from copas.client import Client
from tests.deploy.api_server import ApiServer, api_server, collection
from tests.deploy.chart import Manifest, Rendered
from tests.deploy.pods import LocalRelease, Pod
from tests.servers.ports import free_port
from tests.servers.tables import eventually

pytestmark = pytest.mark.long

CLUSTER = "copas-blue"
PATIENCE_SECONDS = 180


class Operator:
    def __init__(self, kubernetes: ApiServer, release: LocalRelease) -> None:
        self._kubernetes = kubernetes
        self._release = release

    async def add(self, kind: str, name: str) -> Pod:
        template = self._release.chart.pods()[f"blue-{kind}"]
        group = "headgroup" if kind == "head" else "rooms"
        labels = {"ray.io/cluster": CLUSTER, "ray.io/node-type": kind, "ray.io/group": group}
        manifest = template | {"apiVersion": "v1", "kind": "Pod"}
        self._kubernetes.create(manifest | {"metadata": {"name": name, "labels": labels}}, "games")
        pod = self._release.launch(
            f"blue-{kind}",
            RAY_CLOUD_INSTANCE_ID=name,
            RAY_NODE_TYPE_NAME=group,
            RAY_enable_autoscaler_v2="true",
        )
        await pod.wait_started()
        self._kubernetes.http.patch(
            f"{collection('v1', 'Pod', 'games')}/{name}/status",
            json={"status": {"containerStatuses": [{"name": "ray", "state": {"running": {}}}]}},
            headers={"Content-Type": "application/merge-patch+json"},
        ).raise_for_status()
        return pod

    def workers(self) -> Manifest:
        path = f"{collection('ray.io/v1', 'RayCluster', 'games')}/{CLUSTER}"
        return self._kubernetes.http.get(path).json()["spec"]["workerGroupSpecs"][0]


@contextmanager
def autoscaler(kubernetes: ApiServer, head: Pod) -> Iterator[None]:
    env = head.env | kubernetes.autoscaler_environment
    env |= {"AUTOSCALER_METRIC_PORT": str(free_port()), "AUTOSCALER_UPDATE_INTERVAL_S": "1"}
    command = ["ray", "kuberay-autoscaler", f"--gcs-address=127.0.0.1:{head.port}"]
    command += [f"--cluster-name={CLUSTER}", "--cluster-namespace=games"]
    with (
        head.log.with_name("autoscaler.log").open("wb") as log,
        subprocess.Popen(command, env=env, stdout=log, stderr=log) as process,
    ):
        try:
            yield
        finally:
            process.kill()


@pytest.mark.timeout(900)
async def test_workers_come_and_go_with_the_rooms(tmp_path: Path) -> None:
    chart = Rendered(
        rooms={"spareActors": 1}, workers={"min": 1, "max": 4, "actors": 2, "idleSeconds": 5}
    )
    with api_server(tmp_path) as kubernetes:
        kubernetes.add_namespace("games")
        kubernetes.create(chart.one("RayCluster", CLUSTER), "games")
        async with LocalRelease(chart, tmp_path) as release:
            operator = Operator(kubernetes, release)
            await release.start("store")
            head = await operator.add("head", "head")
            await operator.add("worker", "first")
            [gateway] = await release.start("blue-gateway")
            token = release.secrets["operator-token"]
            with autoscaler(kubernetes, head):
                async with Client(gateway.url, operator_token=token) as client:

                    async def directory() -> dict[str, Any]:
                        return (await client.request("GET", "/api/operator/status"))["directory"]

                    async def rested() -> bool:
                        now = await directory()
                        return now["spares"] > 0 and now["shared_rooms"] == 0

                    async def open_room(wait: bool = True) -> str:
                        if wait:
                            await eventually(rested, PATIENCE_SECONDS)
                        code = (await client.create_room()).code
                        await client.connect(code, "Ana")
                        return code

                    codes = [await open_room(), await open_room(), await open_room(wait=False)]
                    assert (await directory())["shared_rooms"] == 2
                    await eventually(lambda: operator.workers()["replicas"] > 1, PATIENCE_SECONDS)
                    await operator.add("worker", "second")
                    await eventually(rested, PATIENCE_SECONDS)
                    assert operator.workers()["replicas"] == 2

                    # That leaves a spare on the second worker, which must move for it to go.
                    nodes = {code: (await client.placement(code))["node_id"] for code in codes}
                    [(first_worker, _)] = Counter(nodes.values()).most_common(1)
                    codes.remove(next(code for code in codes if nodes[code] == first_worker))
                    closing = {"codes": codes}
                    await client.request("POST", "/api/operator/rooms/close", closing)
                    await eventually(lambda: operator.workers()["replicas"] == 1, PATIENCE_SECONDS)
                    assert operator.workers()["scaleStrategy"] == {"workersToDelete": ["second"]}
