"""The chart's pods, each on a host of its own, with its Services and NetworkPolicies in force.

This stands in for the kubelet, kube-proxy and KubeRay. Commands, variables, ports, names, probes
and hooks are the rendered ones. Only folders are changed.
"""

import asyncio
import signal
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from cluster.ray_internals.environment import ray_environment
from tests.deploy.chart import Manifest, Rendered, container, selects
from tests.deploy.pods import Pod, Release
from tests.deploy.tools import ROOT
from tests.hosts import policies
from tests.hosts.network import Host, Network

# As in a container. A gateway that could see other hosts' raylets would take one for its own.
_OWN_PIDS = ("unshare", "--pid", "--fork", "--mount-proc")
_PYTHON_PATH = f"{ROOT}:{ROOT}/tests/hosts/own_address"


class HostedPod(Pod):
    def __init__(
        self,
        name: str,
        template: Manifest,
        command: list[str],
        env: dict[str, str],
        log: Path,
        host: Host,
    ) -> None:
        self.name = name
        self.host = host
        self.address = host.address
        self.command = command
        self.aside = False
        """Whether its Service leaves it out."""
        self._own_pids = _OWN_PIDS if name.endswith("gateway") else ()
        probe = container(template)["livenessProbe"]
        port = _port(template, (probe.get("tcpSocket") or probe["httpGet"])["port"])
        super().__init__(template, host.inside(*self._own_pids, *command), env, port, log)

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    @property
    def output(self) -> str:
        return self.log.read_text(errors="replace")

    async def exec(self, *command: str) -> str:
        return await super().exec(*self.host.inside(*command))

    def processes(self) -> list[psutil.Process]:
        return self.host.processes() if self._session else []

    def signal(self, how: signal.Signals) -> None:
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(how)

    def _terminate(self) -> None:
        first = psutil.Process(self.process.pid)
        (first.children()[0] if self._own_pids else first).terminate()


class HostedRelease(Release):
    """`async with HostedRelease(chart, folder) as release: await release.start("store")`

    Enter it before the event loop has run anything in a thread, as `Network` asks.
    """

    pods: list[HostedPod]

    def __init__(self, chart: Rendered, folder: Path) -> None:
        super().__init__(chart, folder)
        self.network = Network()
        self._endpoints: dict[Host, policies.Endpoint] = {}
        self._services = {each["metadata"]["name"]: each["spec"] for each in chart.all("Service")}
        for cluster in chart.all("RayCluster"):  # KubeRay makes these.
            head = cluster["spec"]["headGroupSpec"]
            port = int(head["rayStartParams"]["port"])
            self._services[f"{cluster['metadata']['name']}-head-svc"] = {
                "selector": head["template"]["metadata"]["labels"],
                "ports": [{"port": port, "targetPort": port}],
            }
        for name in self._services:
            self.network.name(name)
        self._routes: list[str] = []

    @property
    def url(self) -> str:
        return f"http://{self.network.names['copas']}:8000"

    def add_host(self, name: str, labels: dict[str, str], namespace: str | None) -> Host:
        folder = self._folder / name
        folder.mkdir(exist_ok=True)
        host = self.network.add(name, folder, self._ray_files)
        self._endpoints[host] = policies.Endpoint(host.address, labels, namespace)
        present = [self._endpoints[each] for each in self.network.hosts]
        self.network.set_rules("policies", policies.rules(self.chart.all("NetworkPolicy"), present))
        return host

    def launch(self, name: str, **variables: str) -> HostedPod:
        template = self.chart.pods()[name]
        folder = self._folder / f"{name}-{len(self.pods)}"
        places = self._write_secrets(template, folder)
        assert all(place.startswith("/etc/") for place in places), "a host has only its own /etc"
        host = self.add_host(folder.name, template["metadata"]["labels"], policies.NAMESPACE)
        env = ray_environment(folder / "home", loopback=False)
        env |= self._variables(template, folder, host.address) | variables
        env |= {"HOST_ADDRESS": host.address, "PYTHONPATH": _PYTHON_PATH}
        command = self._command(template, env)
        cluster, _, component = name.rpartition("-")
        match component:
            case "store":
                command[command.index("/data")] = str(folder)
            case "gateway":
                env["COPAS_DATA_DIR"] = str(folder / "data")
            case "head":
                command = self._ray_start(f"copas-{cluster}", component, env)
            case _:
                head = f"copas-{cluster}-head-svc:6379"
                command = self._ray_start(f"copas-{cluster}", component, env, address=head)
        self.pods.append(HostedPod(name, template, command, env, folder / "log", host))
        return self.pods[-1]

    async def restart(self, pod: HostedPod) -> HostedPod:
        """A container starts again in its pod. KubeRay replaces a pod of its own with another."""
        await pod.kill()
        if pod.name.endswith(("head", "worker", "thinker")):
            self.network.unplug(pod.host)
            return self.launch(pod.name)
        self.pods.append(HostedPod(pod.name, pod.template, pod.command, pod.env, pod.log, pod.host))
        return self.pods[-1]

    def route(self) -> None:
        """Makes each Service lead to its present endpoints. Open connections stay as they are."""
        routes = list(self._service_rules())
        if routes != self._routes:
            self._routes = routes
            self.network.set_rules("services", routes)

    async def __aenter__(self) -> Self:
        await super().__aenter__()
        self.network.__enter__()
        self._routing = asyncio.create_task(self._route_for_ever())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._routing.cancel()
        try:
            await super().__aexit__()
        finally:
            self.network.__exit__()
        with suppress(asyncio.CancelledError):
            await self._routing

    async def _route_for_ever(self) -> None:
        while True:
            self.route()
            await asyncio.sleep(0.1)

    def _service_rules(self) -> Iterator[str]:
        for name, spec in self._services.items():
            [port] = spec["ports"]
            pods = [pod for pod in self.pods if _serves(spec, pod)]
            to = f"ip daddr {self.network.names[name]} tcp dport {port['port']}"
            for turn, pod in enumerate(pods):
                target = f"{pod.address}:{_port(pod.template, port['targetPort'])}"
                yield f"{to} numgen inc mod {len(pods) - turn} == 0 dnat to {target}"
            if not pods:
                yield f"{to} reject"


def _serves(service: Manifest, pod: HostedPod) -> bool:
    probed = "httpGet" in container(pod.template)["readinessProbe"]
    ready = (pod.ready or not probed) and not (pod.terminating or pod.aside)
    wanted = ready or service.get("publishNotReadyAddresses")
    return bool(wanted and pod.running and selects(service["selector"], pod.template))


def _port(template: Manifest, port: int | str) -> int:
    named = {each["name"]: each["containerPort"] for each in container(template).get("ports", [])}
    return named.get(port, port)
