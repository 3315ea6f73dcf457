"""Runs whatever is installed in a namespace of the API server, as local processes.

Kubernetes' own controllers make the pods of Deployments and StatefulSets, and roll and delete them.
This stands in for KubeRay, which makes a RayCluster's pods, and for the kubelet, which runs them.
An image's tag names a folder of Copas's source.
"""

import asyncio
import base64
import os
import shlex
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from tests.deploy.api_server import ApiServer, collection
from tests.deploy.chart import TWO_CLUSTERS, Manifest, Rendered, container
from tests.deploy.pods import LocalRelease, Pod
from tests.deploy.tools import ROOT, program
from tests.servers.installers import conda_program
from tests.servers.ports import free_port
from tests.servers.tables import eventually

CONTROLLERS = "deployment,replicaset,statefulset,horizontalpodautoscaling,garbagecollector"
_NODE = "no-kubelet"
_HEAD_SECONDS = 300
# All of it is the real kubectl's work, up to the API server's finding that there is no kubelet.
_KUBECTL = """
[ "$2" = exec ] || exec {kubectl} "$@"
said=$({kubectl} "$@" 2>&1 </dev/null)
case "$said" in *{node}*) ;; *) echo "$said" >&2; exit 1 ;; esac
pod=$4 && shift 5 && exec {folder}/"$pod" "$@"
"""


def write_program(path: Path, script: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def operators_environment(kubernetes: ApiServer, folder: Path) -> dict[str, str]:
    """Leads `helm` and `kubectl` to that API server, and `kubectl exec` to the local pods."""
    # The one on PATH may be a cloud's wrapper, or too far from the server's version.
    kubectl = conda_program("kubectl", "kubernetes-client>=1.30", or_on_path=False)
    places = {"kubectl": kubectl, "folder": folder / "exec", "node": _NODE}
    quoted = {name: shlex.quote(str(place)) for name, place in places.items()}
    write_program(folder / "tools/kubectl", _KUBECTL.format(**quoted))
    (folder / "tools/helm").symlink_to(program("helm"))
    path = f"{folder / 'tools'}{os.pathsep}{os.defpath}"
    return {"PATH": path, "HOME": str(folder), "KUBECONFIG": str(kubernetes.kubeconfig)}


class _OnePod(Rendered):
    def __init__(self, name: str, pod: Manifest, rays: list[Manifest]) -> None:
        self.manifests = rays
        self._pods = {name: pod}

    def pods(self) -> dict[str, Manifest]:
        return self._pods


class Node(LocalRelease):
    def __init__(
        self, kubernetes: ApiServer, namespace: str, images: Mapping[str, Path], folder: Path
    ) -> None:
        super().__init__(Rendered(clusters=TWO_CLUSTERS), folder)
        self._kubernetes = kubernetes
        self._namespace = namespace
        self._images = images
        self._heads: dict[str, Pod] = {}
        self._present: dict[str, Manifest] = {}
        self._rays: list[Manifest] = []

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self, asyncio.TaskGroup() as group:
            watching = group.create_task(self._watch())
            yield
            watching.cancel()

    async def all(self, version: str, kind: str) -> list[Manifest]:
        path = collection(version, kind, self._namespace)
        answer = await asyncio.to_thread(self._kubernetes.http.get, path)
        return answer.raise_for_status().json()["items"]

    async def _watch(self) -> None:
        seen = set()
        async with asyncio.TaskGroup() as group:
            while True:
                self._rays = await self.all("ray.io/v1", "RayCluster")
                for ray in self._rays:
                    if ray["metadata"]["uid"] not in seen:
                        seen.add(ray["metadata"]["uid"])
                        await self._make_pods(ray)
                self._present = {pod["metadata"]["uid"]: pod for pod in await self.all("v1", "Pod")}
                for uid in self._present.keys() - seen:
                    seen.add(uid)
                    group.create_task(self._keep(self._present[uid]))
                await asyncio.sleep(0.3)

    async def _make_pods(self, ray: Manifest) -> None:
        name, spec = ray["metadata"]["name"], ray["spec"]
        self._ports[f"{name}-head-svc"] = free_port()
        owner = {"apiVersion": "ray.io/v1", "kind": "RayCluster", "name": name}
        owner["uid"] = ray["metadata"]["uid"]
        for group in (spec["headGroupSpec"], *spec["workerGroupSpecs"]):
            template = group["template"]
            metadata = template["metadata"] | {"generateName": name, "ownerReferences": [owner]}
            pod = template | {"apiVersion": "v1", "kind": "Pod", "metadata": metadata}
            for _ in range(group.get("replicas", 1)):
                await asyncio.to_thread(self._kubernetes.create, pod, self._namespace)

    async def _keep(self, manifest: Manifest) -> None:
        uid, name = manifest["metadata"]["uid"], manifest["metadata"]["name"]
        binding = {"metadata": {"name": name}, "target": {"name": _NODE}}
        await self._send("POST", f"{name}/binding", binding)
        starting = asyncio.create_task(self._start(manifest))
        told = None
        try:
            while (
                uid in self._present and "deletionTimestamp" not in self._present[uid]["metadata"]
            ):
                if told != (told := _status(manifest, starting)):
                    await self._send("PATCH", f"{name}/status", {"status": told})
                await asyncio.sleep(0.1)
        finally:
            started = starting.done() and starting.result()
            starting.cancel()
        # Only a gateway that is being replaced has people to see off.
        if started and started.ready:
            await started.delete()
        for pod in self.pods:
            if pod.template is manifest:
                await pod.kill()
        await self._send("DELETE", name, {"gracePeriodSeconds": 0})

    async def _start(self, manifest: Manifest) -> Pod | None:
        """None if there is no such image."""
        labels = manifest["metadata"]["labels"]
        component, cluster = labels["app.kubernetes.io/component"], labels.get("copas/cluster")
        code = (
            self._images.get(container(manifest)["image"].rpartition(":")[2]) if cluster else ROOT
        )
        if code is None:
            return None
        if cluster and component != "head":
            await eventually(lambda: self._has_head(cluster), _HEAD_SECONDS)
        [secret] = [s for s in await self.all("v1", "Secret") if s["metadata"]["name"] == "copas"]
        self.secrets = {key: base64.b64decode(v).decode() for key, v in secret["data"].items()}
        name = "-".join(filter(None, (cluster, component)))
        self.chart = _OnePod(name, manifest, self._rays)
        pod = self.launch(name, **self._leading_to(code, manifest["metadata"]["name"]))
        variables = shlex.join(f"{variable}={value}" for variable, value in pod.env.items())
        write_program(
            self._folder / "exec" / manifest["metadata"]["name"], f'exec env -i {variables} "$@"'
        )
        await pod.wait_started()
        if component == "head":
            self._heads[cluster] = pod
        return pod

    def _has_head(self, cluster: str) -> bool:
        return cluster in self._heads and not self._heads[cluster].terminating

    def _leading_to(self, code: Path, name: str) -> dict[str, str]:
        """Python looks in the working folder first, and so do a gateway's actors."""
        usual, own = self._folder / "bin", self._folder / "programs" / name
        programs = {"copas": usual / "copas", "ray": usual / "ray", "python": sys.executable}
        for called, path in programs.items():
            script = f'cd {shlex.quote(str(code))} && exec {shlex.quote(str(path))} "$@"'
            write_program(own / called, script)
        return {
            "PATH": os.pathsep.join((str(own), str(usual), os.environ["PATH"])),
            "PYTHONPATH": f"{code}{os.pathsep}{ROOT}",
        }

    async def _send(self, method: str, path: str, body: Manifest) -> None:
        url = f"{collection('v1', 'Pod', self._namespace)}/{path}"
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        request = self._kubernetes.http.request
        answer = await asyncio.to_thread(
            request, method, url, json=body, headers={"Content-Type": kind}
        )
        # A pod may be deleted at any moment.
        assert answer.is_success or answer.status_code in (404, 409), answer.text


def _status(manifest: Manifest, starting: asyncio.Task[Pod | None]) -> Manifest:
    spec, pod = container(manifest), starting.done() and starting.result()
    started = bool(pod)
    ready = started and (pod.ready or "httpGet" not in spec["readinessProbe"])
    state = {"waiting": {"reason": "ImagePullBackOff" if pod is None else "ContainerCreating"}}
    status = {"name": spec["name"], "image": spec["image"], "imageID": "", "restartCount": 0}
    status |= {"started": started, "ready": ready, "state": {"running": {}} if started else state}
    return {
        "phase": "Running" if started else "Pending",
        "conditions": [{"type": "Ready", "status": str(ready)}],
        "containerStatuses": [status],
    }
