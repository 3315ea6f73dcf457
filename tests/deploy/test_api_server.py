"""The chart against a real Kubernetes API server."""

import asyncio
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from cluster.ray_internals.environment import ray_environment
from tests.deploy.api_server import ApiServer, api_server, collection
from tests.deploy.chart import (
    CHART,
    EVERYTHING,
    IMAGE,
    ONE_NODE,
    PACKED,
    TWO_CLUSTERS,
    Manifest,
    Rendered,
    container,
    helm,
    mebibytes,
)
from tests.deploy.tools import ROOT, ToolFailed
from tests.servers.ports import free_port
from tests.servers.tables import eventually

pytestmark = pytest.mark.slow

BLUE, GREEN = TWO_CLUSTERS
SCHEDULING = {"scheduling": {"nodeSelector": {"pool": "games"}, "tolerations": [{"key": "games"}]}}
UNUSUAL = {
    "image": {"pullSecrets": ["registry"]},
    "clusters": [{"name": "2", "tag": "2", "minWorkers": 1}],
    "valkey": {"storageClass": "fast", **SCHEDULING},
    "head": SCHEDULING,
    "workers": {"resources": {"limits": {"cpu": 4, "memory": "8Gi"}}, **SCHEDULING},
    "gateways": SCHEDULING,
    "ingress": {"host": "copas.example", "tls": False},
    "networkPolicy": {"gatewayPeers": []},
    "settings": {"base-path": "/games/copas"},
    "service": {"appProtocol": "kubernetes.io/ws", "annotations": {"team": "games"}},
    "httpRoute": EVERYTHING["httpRoute"],
    "backup": {"enabled": True, "storageClass": "slow", **SCHEDULING},
}
WAIT_GCS_READY = {"cpu": "200m", "memory": "256Mi"}
"""What the container requests that KubeRay runs first in each worker and thinker."""
PRIVATE_CA = {"valkey": {"enabled": False}, "existingSecret": "mine", "storeCaSecret": "our-ca"}


@pytest.fixture(scope="module")
def kubernetes(tmp_path_factory: pytest.TempPathFactory) -> Iterator[ApiServer]:
    with api_server(tmp_path_factory.mktemp("kubernetes")) as server:
        server.add_custom_kinds()
        server.add_namespace("games")
        yield server


def as_pod(template: Manifest, name: str = "pod") -> Manifest:
    spec = template["spec"]
    # A StatefulSet's claim becomes a volume only when its pod is made.
    volumes = spec.get("volumes") or [{"name": "data", "persistentVolumeClaim": {"claimName": "c"}}]
    metadata = template["metadata"] | {"name": name}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata}
    return pod | {"spec": spec | {"volumes": volumes}}


@pytest.mark.parametrize(
    ("flags", "values"),
    [((), {}), (PACKED, EVERYTHING), ((), UNUSUAL), ((), PRIVATE_CA)],
    ids=["plain", "everything", "unusual", "private CA"],
)
def test_every_object_and_pod_is_accepted(kubernetes: ApiServer, flags, values) -> None:
    chart = Rendered(*flags, **values)
    # As pods, Ray's templates are checked too, and all are held to the restricted standard.
    pods = [as_pod(template) for template in chart.pods().values()]
    assert len(pods) >= 4
    for manifest in chart.manifests + pods:
        kubernetes.create(manifest, "games", dry=True)


def test_that_check_refuses_a_misspelt_field_and_a_root_pod(kubernetes: ApiServer) -> None:
    pod = as_pod(Rendered().pods()["blue-worker"])
    with pytest.raises(ValueError, match="unknown field"):
        kubernetes.create(pod | {"spec": pod["spec"] | {"nodeSelecter": {}}}, "games", dry=True)
    with pytest.raises(ValueError, match="restricted"):
        kubernetes.create(pod | {"spec": pod["spec"] | {"securityContext": {}}}, "games", dry=True)


def scale(kubernetes: ApiServer, namespace: str, workers: int) -> None:
    """As Ray's autoscaler does."""
    patch = [{"op": "replace", "path": "/spec/workerGroupSpecs/0/replicas", "value": workers}]
    kubernetes.patch(f"{collection('ray.io/v1', 'RayCluster', namespace)}/copas-blue", patch)


def test_an_installation_through_its_upgrades(kubernetes: ApiServer) -> None:
    kubernetes.add_namespace("friday")
    rays = collection("ray.io/v1", "RayCluster", "friday")

    def run(*arguments: object, **values: object) -> str:
        return helm(*arguments, "--namespace", "friday", kubeconfig=kubernetes.kubeconfig, **values)

    def upgrade(*clusters: dict, **values: object) -> str:
        command = ("upgrade", "--install", "--force-conflicts", "copas", CHART)
        return run(*command, image=IMAGE, clusters=clusters, **values)

    def secret() -> dict[str, str]:
        return kubernetes.http.get("/api/v1/namespaces/friday/secrets/copas").json()["data"]

    def workers() -> dict[str, int]:
        return {
            ray["metadata"]["name"]: ray["spec"]["workerGroupSpecs"][0]["replicas"]
            for ray in kubernetes.http.get(rays).json()["items"]
        }

    upgrade(BLUE)
    first = secret()
    assert len(set(first.values())) == 3

    scale(kubernetes, "friday", 7)
    upgrade(BLUE, workers={"max": 3})
    [group, _] = kubernetes.http.get(f"{rays}/copas-blue").json()["spec"]["workerGroupSpecs"]
    assert (group["replicas"], group["maxReplicas"]) == (7, 7)

    with pytest.raises(ToolFailed, match=r"keeps none of those that run \(blue\)"):
        upgrade(GREEN)
    with pytest.raises(ToolFailed, match="Cluster blue runs copas:1, and cannot change its image"):
        upgrade(BLUE | {"tag": "2"})
    notes = upgrade(BLUE, GREEN | {"minWorkers": 6}, workers={"max": 12})
    assert "exec deploy/copas-green-gateway -- copas admin activate" in notes
    assert workers() == {"copas-blue": 7, "copas-green": 6}
    upgrade(GREEN)
    assert workers() == {"copas-green": 6}
    run("rollback", "copas", "--force-conflicts")
    assert workers() == {"copas-blue": 7, "copas-green": 6}
    assert secret() == first

    run("uninstall", "copas")
    assert workers() == {}
    upgrade(BLUE)
    assert secret() == first


def test_an_install_says_that_kuberay_is_too_old(kubernetes: ApiServer) -> None:
    path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/rayclusters.ray.io"
    place = "/spec/versions/0/schema/openAPIV3Schema"
    before = kubernetes.http.get(path).json()["spec"]["versions"][0]["schema"]["openAPIV3Schema"]

    def install_with(option: str, **values: object) -> str:
        schema: Manifest = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        for field in (option, "autoscalerOptions", "spec"):
            schema = schema | {"properties": {field: schema}}
        kubernetes.patch(path, [{"op": "replace", "path": place, "value": schema}])
        command = ("install", "copas", CHART, "--dry-run=server")
        return helm(*command, kubeconfig=kubernetes.kubeconfig, image=IMAGE, **values)

    try:
        with pytest.raises(ToolFailed, match="Upgrade the operator, and its CRDs"):
            install_with("env")
        assert "RayCluster" in install_with("env", ray={"checkOperator": False})
        assert "RayCluster" in install_with("command")
    finally:
        kubernetes.patch(path, [{"op": "replace", "path": place, "value": before}])


def test_a_tool_that_only_renders_cannot_change_a_running_image(kubernetes: ApiServer) -> None:
    def first_wave(tag: str) -> Manifest:
        manifests = Rendered(clusters=[BLUE | {"tag": tag}]).manifests
        wave = "argocd.argoproj.io/sync-wave"
        [early] = [
            m for m in manifests if int(m["metadata"].get("annotations", {}).get(wave, 0)) < 0
        ]
        return early

    kubernetes.create(guard := first_wave("1"), "games")
    path = f"{collection('v1', guard['kind'], 'games')}/{guard['metadata']['name']}"
    assert kubernetes.http.put(path, json=guard).is_success
    assert "immutable" in kubernetes.http.put(path, json=first_wave("2")).json()["message"]


def smallest(chart: Rendered) -> list[Manifest]:
    """The pods of an idle installation, in the order in which they come to be made."""
    templates = chart.pods()
    pods = [templates["store"]]
    for ray in chart.all("RayCluster"):
        name, spec = ray["metadata"]["labels"]["copas/cluster"], ray["spec"]
        gateways = chart.one("HorizontalPodAutoscaler", f"copas-{name}-gateway")["spec"]
        pods += [templates[f"{name}-gateway"]] * gateways["minReplicas"]
        head = templates[f"{name}-head"]
        added = {"name": "autoscaler", "resources": spec["autoscalerOptions"]["resources"]}
        both = [container(head), container(head) | added | {"ports": []}]
        pods.append(head | {"spec": head["spec"] | {"containers": both}})
        for group in spec["workerGroupSpecs"]:
            worker = group["template"]
            added = {"name": "wait-gcs-ready", "resources": {"requests": WAIT_GCS_READY}}
            first = {key: container(worker)[key] for key in ("image", "securityContext")} | added
            waiting = worker | {"spec": worker["spec"] | {"initContainers": [first]}}
            pods += [waiting] * group["replicas"]
    return pods


def requested(pods: list[Manifest], resource: str) -> float:
    """In CPUs, or in GiB."""

    def total(containers: list[Manifest]) -> float:
        texts = [str(each["resources"]["requests"][resource]) for each in containers]
        if resource == "memory":
            return sum(map(mebibytes, texts)) / 1024
        return sum(float(text.rstrip("m")) / (1000 if "m" in text else 1) for text in texts)

    specs = [pod["spec"] for pod in pods]
    return sum(max(total(s["containers"]), total(s.get("initContainers", []))) for s in specs)


async def schedule(kubernetes: ApiServer, pool: str, pods: list[Manifest], nodes: int) -> None:
    kubernetes.add_namespace(pool)
    for name in (f"{pool}-{number}" for number in range(nodes)):
        metadata = {"name": name, "labels": {"pool": pool, "kubernetes.io/hostname": name}}
        status = {"capacity": {"cpu": "1.5", "memory": "6Gi", "pods": "110"}}
        kubernetes.create(
            {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": status}
        )
        kubernetes.patch(f"/api/v1/nodes/{name}", {"spec": {"taints": None}})
    for number, template in enumerate(pods):
        pod = as_pod(template, f"pod-{number}")
        pod["spec"]["nodeSelector"] = {"pool": pool}
        # No claim is ever bound here.
        pod["spec"]["volumes"] = [
            {"name": v["name"], "emptyDir": {}} for v in pod["spec"]["volumes"]
        ]
        kubernetes.create(pod, pool)

    def pending() -> list[Manifest]:
        found = kubernetes.http.get(collection("v1", "Pod", pool)).json()["items"]
        return [pod["status"] for pod in found if "nodeName" not in pod["spec"]]

    with suppress(TimeoutError):
        await eventually(lambda: not pending())
    assert pending() == []


async def test_each_shape_requests_what_the_manual_says_and_is_scheduled(kubernetes: ApiServer):
    manual = (ROOT / "docs" / "kubernetes.md").read_text()
    shapes = {"values.yaml": (), "values-packed.yaml": PACKED, "values-one-node.yaml": ONE_NODE}
    with kubernetes.running("kube-scheduler"):
        for file, flags in shapes.items():
            [row] = re.findall(rf"^\| `{file}` \|((?: [\d.]+ \|){{5}})$", manual, re.MULTILINE)
            cpus, memory, largest, nodes, in_upgrade = map(float, row.split("|")[:-1])
            pods = smallest(Rendered(*flags))
            assert round(requested(pods, "cpu"), 2) == cpus
            assert round(requested(pods, "memory"), 1) == memory
            assert round(max(requested([pod], "memory") for pod in pods), 1) == largest
            pool = file.removesuffix(".yaml")
            await schedule(kubernetes, pool, pods, int(nodes))
            both = smallest(Rendered(*flags, clusters=TWO_CLUSTERS))
            await schedule(kubernetes, f"{pool}-upgrade", both, int(in_upgrade))


@contextmanager
def keeper(chart: Rendered, account: dict[str, str], home: Path) -> Iterator[psutil.Popen]:
    """The autoscaler's container. It has no head here, so Ray's autoscaler waits for one."""
    options = chart.one("RayCluster", "copas-blue")["spec"]["autoscalerOptions"]
    *python, file = options["command"]
    text = chart.one("ConfigMap", "copas-blue-keeper")["data"][Path(file).name]
    command = [*python, "-c", text, *options["args"], f"--gcs-address=127.0.0.1:{free_port()}"]
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"}
    env = ray_environment(home) | account | path
    process = psutil.Popen(command, env=env, stdout=subprocess.PIPE, start_new_session=True)
    with process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


async def test_the_keeper_lets_one_worker_go_at_a_time_and_restarts_the_autoscaler(
    kubernetes: ApiServer, tmp_path: Path
) -> None:
    chart = Rendered(workers={"max": 10})
    ray = chart.one("RayCluster", "copas-blue")
    rays, pods = collection("ray.io/v1", "RayCluster", "games"), collection("v1", "Pod", "games")
    budget = f"{collection('policy/v1', 'PodDisruptionBudget', 'games')}/copas-blue-worker"
    kubernetes.create(ray, "games")
    kubernetes.create(chart.one("PodDisruptionBudget", "copas-blue-worker"), "games")
    running = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    for number in range(10):
        kubernetes.create(as_pod(chart.pods()["blue-worker"], f"worker-{number}"), "games")
        kubernetes.patch(f"{pods}/worker-{number}/status", {"status": running})
    scale(kubernetes, "games", 10)

    def allowed() -> tuple[int, int]:
        status = kubernetes.http.get(budget).json()["status"]
        return status["currentHealthy"], status["disruptionsAllowed"]

    def evict(name: str) -> bool:
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        return kubernetes.http.post(f"{pods}/{name}/eviction", json=eviction).is_success

    def most() -> int:
        spec = kubernetes.http.get(f"{rays}/copas-blue").json()["spec"]
        return spec["workerGroupSpecs"][0]["maxReplicas"]

    account = kubernetes.add_head_account("copas-blue", "games")
    with kubernetes.running("kube-controller-manager", "--controllers=disruption"):
        await eventually(lambda: allowed() == (10, 9))  # The chart's own number is not enough.
        with keeper(chart, account, tmp_path) as process:
            # It outlasts a refusal.
            await asyncio.to_thread(next, (line for line in process.stdout if b"403 for" in line))
            for kind in ("Role", "RoleBinding"):
                kubernetes.create(chart.one(kind, "copas-blue-keeper"), "games")
            await eventually(lambda: allowed() == (10, 1))
            await eventually(lambda: evict("worker-0"))
            assert not evict("worker-1")

            [first] = process.children()
            assert "kuberay-autoscaler" in first.cmdline()
            first.kill()
            await eventually(lambda: set(process.children()) - {first})

            lowered = Rendered(workers={"max": 4}).one("RayCluster", "copas-blue")["metadata"]
            kubernetes.patch(f"{rays}/copas-blue", {"metadata": lowered})
            for workers, limit in ((7, 7), (3, 4)):
                scale(kubernetes, "games", workers)
                await eventually(lambda limit=limit: most() == limit)
            await eventually(lambda: allowed() == (9, 7))

            process.terminate()
            assert await asyncio.to_thread(process.wait, 60) == 0
