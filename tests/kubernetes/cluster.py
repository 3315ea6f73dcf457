"""A Kubernetes cluster of three nodes on this machine, with no route out.

The calling thread moves into a network namespace of its own, which is the control plane's host, the
nodes' router and the visitors' side of the load balancer. Two parts stand in for a cloud's: the
load balancer is a route to node1, and the disks are folders that every node can see.
"""

import os
import shutil
import socket
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from tests.deploy.api_server import ApiServer, api_server
from tests.deploy.chart import Manifest, helm
from tests.deploy.tools import program, run
from tests.hosts import network
from tests.kubernetes.images import KUBERAY_OPERATOR
from tests.kubernetes.node import PROGRAMS, ROUTER, Node, own_cgroups
from tests.servers.certificates import self_signed

HOST = "copas.example"
VISITOR = "203.0.113.7"
KUBERAY_CHART = os.environ.get("COPAS_TEST_KUBERAY_CHART")

_LOAD_BALANCER = "198.51.100.1"
_DISKS = 64  # None is used twice, and an install takes three.
_CONTROL_PLANE = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")


def why_not() -> str | None:
    """What keeps this machine from having such a cluster."""
    if not (KUBERAY_OPERATOR and KUBERAY_CHART):
        return "set COPAS_TEST_KUBERAY_OPERATOR and COPAS_TEST_KUBERAY_CHART"
    if not own_cgroups():
        return "the nodes need cgroups of version 1"
    if missing := [name for name in ("apt-get", "git", "go") if not shutil.which(name)]:
        return f"the cluster needs {' and '.join(missing)}"
    return network.why_not()


@dataclass(frozen=True)
class Cluster:
    api: ApiServer
    nodes: dict[str, Node]

    def kubectl(self, *arguments: str | Path) -> str:
        return run("kubectl", f"--kubeconfig={self.api.kubeconfig}", *arguments, env=self.env)

    @property
    def env(self) -> dict[str, str]:
        """That of an operator's shell. Helm and kubectl keep their caches in its home."""
        tools = [str(program(name).parent) for name in ("helm", "kubectl")]
        return {
            "HOME": str(self.api.folder),
            "KUBECONFIG": str(self.api.kubeconfig),
            "PATH": os.pathsep.join([*tools, *os.get_exec_path()]),
        }


@contextmanager
def cluster(folder: Path, images: Sequence[Path]) -> Iterator[Cluster]:
    """Enter it before starting any thread that will use it. Its logs stay in `folder`."""
    network.install_programs()
    for name in (*_CONTROL_PLANE, *PROGRAMS, "bridge", "helm", "kubectl"):
        program(name)
    with ExitStack() as stack:
        stack.enter_context(network.own_namespace())
        stack.enter_context(patch.dict(os.environ, no_proxy="*", NO_PROXY="*"))
        stack.enter_context(patch.object(socket, "getaddrinfo", _knowing_the_host()))
        _set_up_router()
        api = _start_control_plane(folder, stack)
        nodes = [Node(number, folder, api) for number in (1, 2, 3)]
        for node in nodes:
            stack.callback(shutil.rmtree, folder / node.name / "var/lib", ignore_errors=True)
            stack.callback(node.power_off)
            node.power_on()
        made = Cluster(api, {node.name: node for node in nodes})
        for node in nodes:
            made.kubectl("wait", "--for=create", "--timeout=120s", f"node/{node.name}")
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda node: [node.load(archive) for archive in images], nodes))
        _add_disks(api, folder / "disks")
        _add_the_rest(made)
        yield made


def _knowing_the_host():
    look_up = socket.getaddrinfo

    def getaddrinfo(host, *arguments, **options):
        return look_up(
            _LOAD_BALANCER if host in (HOST, HOST.encode()) else host, *arguments, **options
        )

    return getaddrinfo


def _set_up_router() -> None:
    settings = {"ipv4/ip_forward": 1, "bridge/bridge-nf-call-iptables": 0}
    settings |= {f"ipv4/conf/{devices}/send_redirects": 0 for devices in ("all", "default")}
    for name, value in settings.items():
        Path("/proc/sys/net", name).write_text(str(value))
    network.ip(
        "link set lo up",
        f"address add {VISITOR}/32 dev lo",
        "link add name nodes address 02:00:00:00:00:01 type bridge",
        f"address add {ROUTER}/24 dev nodes",
        "link set nodes up",
    )
    network.watch_for_addresses_outside("10.0.0.0/8", "224.0.0.0/4", VISITOR)


def _start_control_plane(folder: Path, stack: ExitStack) -> ApiServer:
    certificate, key = self_signed(folder)
    flags = {
        "endpoint-reconciler-type": "lease",
        "kubelet-client-certificate": folder / "admin.crt",
        "kubelet-client-key": folder / "admin.key",
        "kubelet-preferred-address-types": "InternalIP",
        # How it passes requests on to metrics-server.
        "enable-aggregator-routing": "true",
        "proxy-client-cert-file": certificate,
        "proxy-client-key-file": key,
        "requestheader-client-ca-file": certificate,
        "requestheader-username-headers": "X-Remote-User",
        "requestheader-group-headers": "X-Remote-Group",
    }
    api = stack.enter_context(api_server(folder, ROUTER, flags))
    trusted = f"--root-ca-file={folder / 'apiserver.crt'}"
    plugins = f"--flex-volume-plugin-dir={folder / 'plugins'}"
    stack.enter_context(api.running("kube-controller-manager", trusted, plugins))
    stack.enter_context(api.running("kube-scheduler"))
    return api


def _add_disks(api: ApiServer, folder: Path) -> None:
    anywhere = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "Exists"}]}
    for name in (f"disk{number}" for number in range(_DISKS)):
        (folder / name).mkdir(parents=True)
        disk: Manifest = {
            "storageClassName": "disks",
            "capacity": {"storage": "10Gi"},
            "accessModes": ["ReadWriteOnce"],
            "local": {"path": str(folder / name)},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [anywhere]}},
        }
        api.create(
            {
                "apiVersion": "v1",
                "kind": "PersistentVolume",
                "metadata": {"name": name},
                "spec": disk,
            }
        )


def _add_the_rest(made: Cluster) -> None:
    made.kubectl("apply", "--filename", Path(__file__).with_name("add_ons.yaml"))
    helm(
        *("install", "kuberay", KUBERAY_CHART, "--namespace=kube-system"),
        kubeconfig=made.api.kubeconfig,
        image={"repository": "localhost/kuberay", "tag": "1"},
        nodeSelector={"kubernetes.io/hostname": "node1"},
    )
    status = {"status": {"loadBalancer": {"ingress": [{"ip": _LOAD_BALANCER}]}}}
    made.api.patch("/api/v1/namespaces/traefik/services/traefik/status", status)
    network.ip(f"route add {_LOAD_BALANCER} via {made.nodes['node1'].address} src {VISITOR}")
    made.kubectl(
        "wait", "--for=condition=Available", "--timeout=180s", "deployments", "--all", "-A"
    )
