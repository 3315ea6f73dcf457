"""Someone with a shell, a values file and the manual."""

import asyncio
import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import yaml

from copas.client import Client
from tests.deploy.chart import Manifest
from tests.deploy.tools import ROOT, ToolFailed
from tests.kubernetes.cluster import HOST, Cluster
from tests.servers.certificates import self_signed
from tests.servers.manual import from_manual

PATIENCE_SECONDS = 300
_COMPONENT = "app.kubernetes.io/component"
# Added to the manual's own values. node1 also has what the whole cluster needs.
_HERE = {
    "image": {"repository": "localhost/copas"},
    "valkey": {
        "image": "localhost/valkey:1",
        "scheduling": {"nodeSelector": {"kubernetes.io/hostname": "node1"}},
    },
    "monitoring": {"enabled": False},
}


def _definition(page: str, function: str) -> str:
    return from_manual(page, f"{function}() {{").splitlines()[0]


async def until(check, seconds: float = PATIENCE_SECONDS):
    """Like `eventually`, for a check that starts a process, and fails while a pod is missing."""
    give_up, failure = time.monotonic() + seconds, None
    while time.monotonic() < give_up:
        try:
            if found := await check():
                return found
        except ToolFailed as error:
            failure = error
        await asyncio.sleep(1)
    raise TimeoutError(f"{check.__name__}: {failure}")


class Operator:
    def __init__(self, cluster: Cluster, folder: Path) -> None:
        self.cluster = cluster
        self.folder = folder
        self.file = folder / "mine.yaml"
        self._certificate = self_signed(folder, f"DNS:{HOST}")
        (folder / "deploy").symlink_to(ROOT / "deploy")

    def visitor(self, base: str = "", **options: object) -> Client:
        return Client(f"https://{HOST}{base}", ca_file=self._certificate[0], **options)

    async def shell(self, script: str, status: int = 0, kill_at: str | None = None) -> str:
        """With the manual's functions, in a folder that has `deploy` and `mine.yaml`."""
        functions = [_definition("kubernetes.md", name) for name in ("admin", "backups")]
        process = await asyncio.create_subprocess_exec(
            *("bash", "-ec", "\n".join([*functions, script])),
            cwd=self.folder,
            env=self.cluster.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            limit=2**24,
        )
        said = ""
        try:
            async for line in process.stdout:
                said += line.decode(errors="replace")
                if kill_at and kill_at in said:
                    return said
            if await process.wait() != status:
                raise ToolFailed(f"{script} ended with {process.returncode}:\n{said}")
            return said
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()

    async def kubectl(self, arguments: str) -> str:
        return await self.shell(f"kubectl -n copas {arguments}")

    async def apply(self, flags: str = "", chart: Path | str = "deploy/chart") -> None:
        command = from_manual("kubernetes.md", "helm upgrade --install").strip()
        await self.shell(f"{command.replace('deploy/chart', str(chart))} {flags}")

    async def install(self, *files: str, chart: Path | str = "deploy/chart", **values) -> None:
        """Afresh, in a namespace with the restricted Pod Security Standard."""
        await self.uninstall()
        mine = {}
        for each in (
            *(yaml.safe_load((ROOT / "deploy/chart" / file).read_text()) for file in files),
            yaml.safe_load(from_manual("kubernetes.md", "repository: REGISTRY")),
            _HERE,
            values,
        ):
            _merge(mine, each)
        self.file.write_text(yaml.safe_dump(mine))
        await self.shell("kubectl create namespace copas")
        await self.kubectl("label namespace copas pod-security.kubernetes.io/enforce=restricted")
        await self.kubectl(
            "create secret tls copas-tls --cert {} --key {}".format(*self._certificate)
        )
        await self.apply(chart=chart)
        await self.settled()

    async def uninstall(self) -> None:
        await self.shell(f"kubectl uncordon {' '.join(self.cluster.nodes)}")
        await self.shell("kubectl delete namespace copas --ignore-not-found --wait=false")
        await self.kubectl("delete rayclusters,deployments,statefulsets,jobs --all --wait=false")
        # Workers would wait for their gateways, to hand over rooms that nobody wants.
        await self.kubectl("delete pods --all --grace-period=1")
        await self.shell("kubectl wait --for=delete --timeout=300s namespace/copas")

    async def admin(self, arguments: str) -> dict:
        [cluster] = yaml.safe_load(self.file.read_text())["clusters"]
        return json.loads(await self.shell(f"CLUSTER={cluster['name']} admin {arguments} --json"))

    async def pods(self, component: str = "") -> list[Manifest]:
        selector = {"labelSelector": f"{_COMPONENT}={component}"} if component else {}
        get = self.cluster.api.http.get
        answer = await asyncio.to_thread(get, "/api/v1/namespaces/copas/pods", params=selector)
        return answer.raise_for_status().json()["items"]

    async def settled(self) -> dict:
        """Waits until each pod is ready, each worker has joined, and no room shares an actor."""

        async def every_pod_is_ready_and_rooms_are_at_rest() -> dict | None:
            pods = [pod for pod in await self.pods() if component(pod) != "backup"]
            workers = {pod["status"].get("podIP") for pod in pods if component(pod) == "worker"}
            if not (
                workers and all(is_ready(p) or p["status"]["phase"] == "Succeeded" for p in pods)
            ):
                return None
            status = await self.admin("status")
            directory, joined = status["directory"], {node["address"] for node in status["nodes"]}
            rested = directory["spares"] and not directory["shared_rooms"]
            return status if joined == workers and rested else None

        return await until(every_pod_is_ready_and_rooms_are_at_rest)


def component(pod: Manifest) -> str:
    return pod["metadata"]["labels"][_COMPONENT]


def name(pod: Manifest) -> str:
    return pod["metadata"]["name"]


def is_ready(pod: Manifest) -> bool:
    conditions = {each["type"]: each["status"] for each in pod["status"].get("conditions", [])}
    return conditions.get("Ready") == "True" and "deletionTimestamp" not in pod["metadata"]


def _merge(values: dict, more: dict) -> None:
    for key, value in more.items():
        if isinstance(value, dict):
            _merge(values.setdefault(key, {}), value)
        else:
            values[key] = value
