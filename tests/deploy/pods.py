"""The chart's pods as local processes, and its Services as proxies, all on loopback.

This stands in for the kubelet, kube-proxy and KubeRay. Commands, variables, probes and hooks are
the rendered ones. Addresses and folders are changed, and `ray_start.py` stands in for `ray start`.
"""

import asyncio
import base64
import itertools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self

import httpx
import psutil

from cluster.ray_internals.environment import ray_environment
from tests.deploy.chart import Manifest, Rendered, container, selects
from tests.deploy.tools import ROOT
from tests.servers.gateway import is_alive
from tests.servers.ports import free_port
from tests.servers.redis import server_program

_START_SECONDS = 240


class Pod:
    address = "127.0.0.1"

    def __init__(
        self,
        template: Manifest,
        command: list[str],
        env: dict[str, str],
        port: int,
        log: Path,
    ) -> None:
        self.template = template
        self.env = env
        self.port = port
        self.log = log
        self.ready = False
        self.terminating = False
        self._container = container(template)
        self._daemons: list[psutil.Process] = []
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                command,
                env=env,
                cwd=ROOT,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self._session: int | None = self.process.pid
        self._probing = asyncio.create_task(self._probe_for_ever())

    @property
    def url(self) -> str:
        return f"http://{self.address}:{self.port}"

    @property
    def operator_token(self) -> str:
        return self.log.with_name("etc").joinpath("copas/operator/token").read_text().split()[0]

    async def wait_started(self) -> None:
        probe = self._container.get("startupProbe") or self._container["livenessProbe"]
        async with asyncio.timeout(_START_SECONDS):
            while not await self._passes(probe):
                assert self.process.poll() is None, self.log.read_text()
                await asyncio.sleep(0.2)

    async def exec(self, *command: str) -> str:
        done = await asyncio.to_thread(
            subprocess.run, command, env=self.env, cwd=ROOT, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    async def wait_exit(self, seconds: float) -> int:
        return await asyncio.to_thread(self.process.wait, seconds)

    async def delete(self) -> int:
        """The hook, then SIGTERM, within the grace period. Gives the exit status."""
        self.terminating = True
        grace = self.template["spec"].get("terminationGracePeriodSeconds", 30)
        hook = self._container.get("lifecycle", {}).get("preStop", {})
        async with asyncio.timeout(grace):
            if "exec" in hook:
                await self.exec(*hook["exec"]["command"])
            elif "sleep" in hook:
                await asyncio.sleep(hook["sleep"]["seconds"])
            self._terminate()
            status = await self.wait_exit(grace)
        await self.kill()
        return status

    async def kill(self) -> None:
        self._probing.cancel()
        self.terminating = True
        while processes := self.processes():
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            await asyncio.sleep(0.02)
        self.process.wait()
        self._session = None

    def processes(self) -> list[psutil.Process]:
        """Those in the pod's session, and those of the Ray node that was started for it."""
        found = []
        pids = self.log.with_name("pids")
        if not self._daemons and pids.exists():
            self._daemons = [psutil.Process(int(pid)) for pid in pids.read_text().split()]
        for daemon in self._daemons:
            with suppress(psutil.NoSuchProcess):
                found += [daemon, *daemon.children(recursive=True)]
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                if os.getsid(pid) == self._session:
                    found.append(psutil.Process(pid))
        return list(filter(is_alive, found))

    def _terminate(self) -> None:
        self.process.terminate()

    async def _probe_for_ever(self) -> None:
        probe, failures = self._container.get("readinessProbe", {}), 0
        while "httpGet" in probe:
            failures = 0 if await self._passes(probe) else failures + 1
            self.ready = not failures or (self.ready and failures < probe["failureThreshold"])
            await asyncio.sleep(probe["periodSeconds"])

    async def _passes(self, probe: Manifest) -> bool:
        with suppress(OSError, httpx.TransportError):
            if "tcpSocket" in probe:
                _, writer = await asyncio.open_connection(self.address, self.port)
                writer.close()
                return True
            seconds = probe.get("timeoutSeconds", 1)
            async with httpx.AsyncClient(trust_env=False, timeout=seconds, verify=False) as http:
                return (await http.get(self.url + probe["httpGet"]["path"])).is_success
        return False


class Release:
    """What the chart says of each pod, wherever it is run. `tests/hosts` runs it on hosts."""

    def __init__(self, chart: Rendered, folder: Path) -> None:
        self.chart = chart
        self.pods: list[Pod] = []
        self.secrets = {
            key: base64.b64decode(value).decode()
            for key, value in chart.one("Secret")["data"].items()
        }
        self._folder = folder

    async def start(self, *names: str) -> list[Pod]:
        """Starts a pod of each template, by the names of `Rendered.pods`, and waits for them."""
        pods = [self.launch(name) for name in names]
        for pod in pods:
            await pod.wait_started()
        return pods

    def launch(self, name: str, **variables: str) -> Pod:
        raise NotImplementedError

    async def __aenter__(self) -> Self:
        # The paths of Ray's Unix sockets must be short, and pytest's folders are not.
        self._ray_files = Path(tempfile.mkdtemp(prefix="ray-", dir="/tmp"))
        self._write_programs()
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(pod.kill() for pod in self.pods))
        shutil.rmtree(self._ray_files, ignore_errors=True)

    def _programs(self) -> dict[str, str]:
        python = shlex.quote(sys.executable)
        return {
            "copas": f'exec {python} -m copas "$@"',
            "ray": f'exec {python} -m ray.scripts.scripts "$@"',
            "valkey-server": f'exec {shlex.quote(str(server_program()))} "$@"',
        }

    def _write_programs(self) -> None:
        (self._folder / "bin").mkdir()
        for name, script in self._programs().items():
            (self._folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (self._folder / "bin" / name).chmod(0o755)

    def _variables(self, template: Manifest, folder: Path, address: str) -> dict[str, str]:
        env = {
            "PATH": f"{self._folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(ROOT),
            "PYTHONUNBUFFERED": "1",
            "POD_FOLDER": str(folder),
            "RAY_TMPDIR": str(self._ray_files),
        }
        for variable in container(template)["env"]:
            source = variable.get("valueFrom", {})
            if "secretKeyRef" in source:
                value = self.secrets[source["secretKeyRef"]["key"]]
            elif "fieldRef" in source:
                value = {"status.podIP": address}[source["fieldRef"]["fieldPath"]]
            else:
                value = _expand(variable["value"], env)
            env[variable["name"]] = value
        return env

    def _write_secrets(self, template: Manifest, root: Path) -> list[str]:
        """Writes the pod's Secret volumes under `root`, and says where the pod expects them."""
        volumes = {each["name"]: each.get("secret") for each in template["spec"].get("volumes", [])}
        places = []
        for mount in container(template).get("volumeMounts", []):
            if secret := volumes.get(mount["name"]):
                places.append(mount["mountPath"])
                folder = root / mount["mountPath"].lstrip("/")
                folder.mkdir(parents=True, exist_ok=True)
                for item in secret.get("items") or [{"key": k, "path": k} for k in self.secrets]:
                    (folder / item["path"]).write_text(self.secrets[item["key"]])
        return places

    def _command(self, template: Manifest, env: dict[str, str]) -> list[str]:
        spec = container(template)
        return [_expand(part, env) for part in spec.get("command", []) + spec.get("args", [])]

    def _ray_start(self, name: str, kind: str, env: dict[str, str], **added: object) -> list[str]:
        """KubeRay's command for a pod of that RayCluster. Its variables are put in `env`."""
        spec = self.chart.one("RayCluster", name)["spec"]
        env["RAY_AUTH_MODE"] = spec["authOptions"]["mode"]
        env["RAY_AUTH_TOKEN"] = self.secrets["auth_token"]
        if kind == "head":
            group = spec["headGroupSpec"]
            added |= {"head": "true", "no-monitor": "true"}
            env["RAY_gcs_storage_path"] = str(self._folder / f"{name}-head-volume")
        else:
            group = spec["workerGroupSpecs"][kind == "thinker"]
        if resources := {name: int(count) for name, count in group.get("resources", {}).items()}:
            added["num-cpus"] = resources.pop("CPU")
            added["resources"] = shlex.quote(json.dumps(resources))
        memory = container(group["template"])["resources"]["limits"]["memory"]
        added["memory"] = int(memory[:-2]) * {"Mi": 2**20, "Gi": 2**30}[memory[-2:]]
        flags = [
            f"--{flag}" if value == "true" else f"--{flag}={value}"
            for flag, value in (group["rayStartParams"] | added).items()
        ]
        return ["bash", "-c", f"exec ray start --block {' '.join(flags)}"]


class LocalRelease(Release):
    """`async with LocalRelease(Rendered(), folder) as release: await release.start("store")`"""

    def __init__(self, chart: Rendered, folder: Path) -> None:
        super().__init__(chart, folder)
        self._ports = {"copas-store": free_port()}
        self._ports |= {
            f"{cluster['metadata']['name']}-head-svc": free_port()
            for cluster in chart.all("RayCluster")
        }
        self._proxies: list[asyncio.Server] = []
        self._turns = itertools.count()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._ports['copas']}"

    def launch(self, name: str, **variables: str) -> Pod:
        template = self.chart.pods()[name]
        folder = self._folder / f"{name}-{len(self.pods)}"
        folder.mkdir()
        cluster, _, component = name.rpartition("-")
        env = self._environment(template, folder) | variables
        command = self._command(template, env)
        port = free_port()
        match component:
            case "store":
                port = self._ports["copas-store"]
                (volume := self._folder / "volume").mkdir(exist_ok=True)
                command[command.index("/data")] = str(volume)
                command += ["--bind", "127.0.0.1", "--port", str(port)]
            case "gateway":
                env |= {"COPAS_HOST": "127.0.0.1", "COPAS_PORT": str(port)}
                env["COPAS_DATA_DIR"] = str(folder / "data")
            case "head" | "worker" | "thinker":
                if component == "head":
                    port = self._ports[f"copas-{cluster}-head-svc"]
                command = self._as_kuberay_would(f"copas-{cluster}", component, env, port)
        self.pods.append(Pod(template, command, env, port, folder / "log"))
        return self.pods[-1]

    async def __aenter__(self) -> Self:
        await super().__aenter__()
        for service in self.chart.all("Service"):
            if (name := service["metadata"]["name"]) not in self._ports:
                proxy = await asyncio.start_server(partial(self._forward, service), "127.0.0.1", 0)
                self._ports[name] = proxy.sockets[0].getsockname()[1]
                self._proxies.append(proxy)
        return self

    async def __aexit__(self, *_: object) -> None:
        for pod in self.pods:
            pod.processes()  # While a head lives, the pids of its nodes cannot be another's.
        await super().__aexit__()
        for proxy in self._proxies:
            proxy.close()

    def _programs(self) -> dict[str, str]:
        programs, python = super()._programs(), shlex.quote(sys.executable)
        start = f'[ "$1" = start ] && shift && exec {python} -m tests.deploy.ray_start "$@"\n'
        return programs | {"ray": start + programs["ray"]}

    def _environment(self, template: Manifest, folder: Path) -> dict[str, str]:
        env = self._variables(template, folder, "127.0.0.1")
        places = self._write_secrets(template, folder)
        for name in (each["name"] for each in container(template)["env"] if "value" in each):
            env[name] = re.sub(
                r"(copas[a-z-]*):\d+", lambda found: f"127.0.0.1:{self._ports[found[1]]}", env[name]
            )
            if env[name].startswith(tuple(places)):
                env[name] = f"{folder}{env[name]}"
        return env | ray_environment(folder / "home")

    def _as_kuberay_would(self, name: str, kind: str, env: dict[str, str], port: int) -> list[str]:
        if kind == "head":
            return self._ray_start(name, kind, env, port=port)
        head = f"127.0.0.1:{self._ports[f'{name}-head-svc']}"
        return self._ray_start(name, kind, env, address=head, **{"node-manager-port": port})

    async def _forward(
        self, service: Manifest, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        spec = service["spec"]
        endpoints = [
            pod
            for pod in self.pods
            if selects(spec["selector"], pod.template)
            and pod.process.poll() is None
            and (spec.get("publishNotReadyAddresses") or (pod.ready and not pod.terminating))
        ]
        with suppress(OSError, asyncio.CancelledError):
            if endpoints:
                port = endpoints[next(self._turns) % len(endpoints)].port
                pod_reader, pod_writer = await asyncio.open_connection("127.0.0.1", port)
                await asyncio.gather(_pipe(reader, pod_writer), _pipe(pod_reader, writer))
        writer.close()


async def _pipe(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
    finally:
        writer.close()


def _expand(text: str, env: Mapping[str, str]) -> str:
    return re.sub(r"\$\((\w+)\)", lambda found: env[found[1]], text)
