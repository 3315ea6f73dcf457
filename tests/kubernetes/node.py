"""A machine with a kubelet, containerd and kube-proxy, made of namespaces and a folder.

Its cgroups are beneath the caller's, so every limit on the tests binds its pods too.
"""

import json
import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import yaml

from tests.deploy.api_server import ApiServer
from tests.deploy.tools import program
from tests.hosts.network import ip

ROUTER = "10.250.0.1"
DNS = "10.96.0.10"
PAUSE_IMAGE = "localhost/pause:1"
PROGRAMS = ("containerd", "runc", "kubelet", "kube-proxy")

_CONTROLLERS = (
    "blkio",
    "cpu",
    "cpuacct",
    "cpuset",
    "devices",
    "freezer",
    "memory",
    "pids",
    "systemd",
)
_NAMESPACES = ("--net", "--mount", "--uts", "--ipc", "--cgroup", "--pid")
_CONTAINERD = """
version = 2
[plugins."io.containerd.internal.v1.opt"]
  path = "/var/lib/containerd-opt"
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "{pause}"
  restrict_oom_score_adj = true
  disable_apparmor = true
  disable_hugetlb_controller = true
[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "{plugins}"
  conf_dir = "{folder}/cni"
"""


def own_cgroups() -> dict[str, Path]:
    """By controller. It is empty unless each has a version 1 hierarchy to itself."""
    lines = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    own = {name.removeprefix("name="): path for _, name, path in lines}
    if not own.keys() >= set(_CONTROLLERS):
        return {}
    return {name: Path(f"/sys/fs/cgroup/{name}{own[name]}") for name in _CONTROLLERS}


class Node:
    def __init__(self, number: int, folder: Path, api: ApiServer) -> None:
        self.name = f"node{number}"
        self.address = f"10.250.0.{10 + number}"
        self.cgroups = {
            k: path / f"copas-{os.getpid()}-{number}" for k, path in own_cgroups().items()
        }
        self._folder = folder / self.name
        self._api = api
        self._machine: subprocess.Popen | None = None
        pods = f"10.244.{number}.0/24"
        self._write_files(pods)
        ip(f"route add {pods} via {self.address}")

    def power_on(self) -> None:
        for name, group in self.cgroups.items():
            group.mkdir()
            for file in ("cpuset.cpus", "cpuset.mems") if name == "cpuset" else ():
                (group / file).write_text((group.parent / file).read_text())
        enter = "".join(f"echo $$ > {group}/cgroup.procs; " for group in self.cgroups.values())
        command = ["unshare", *_NAMESPACES, "--fork", "--kill-child", "--mount-proc"]
        command += [Path(__file__).with_name("node.sh"), self.name, self.address, ROUTER]
        path = [*(str(program(name).parent) for name in PROGRAMS), *os.get_exec_path()]
        self._machine = subprocess.Popen(
            # The node ends with the thread that started it, even if that is killed.
            [
                "setpriv",
                "--pdeathsig=KILL",
                "sh",
                "-ec",
                enter + 'exec "$@" 2>>log',
                "sh",
                *command,
            ],
            cwd=self._folder,
            env={
                "PATH": os.pathsep.join(path),
                "CONTROLLERS": " ".join(self.cgroups),
                "KUBECONFIG": str(self._api.kubeconfig),
            },
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._machine.stdout.readline(), f"{self.name} did not start"
        ip(
            f"link add name {self.name} type veth peer name eth0 netns {self._machine.pid}",
            f"link set {self.name} master nodes up",
        )

    def power_off(self) -> None:
        """Its cable goes first, so that nobody is told."""
        if self._machine:
            with suppress(AssertionError):  # It never got one.
                ip(f"link delete {self.name}")
            for first in psutil.Process(self._machine.pid).children():
                first.kill()
            self._machine.communicate()
            self._machine = None
        for group in self.cgroups.values():
            for folder, _, _ in os.walk(group, topdown=False):
                _remove_cgroup(Path(folder))

    def load(self, archive: Path) -> None:
        """What a pull from a registry would do."""
        [first] = psutil.Process(self._machine.pid).children()
        ctr = program("containerd").with_name("ctr")
        command = ["nsenter", "--all", f"--target={first.pid}", ctr, "--namespace=k8s.io"]
        subprocess.run([*command, "images", "import", archive], check=True, capture_output=True)

    def _write_files(self, pods: str) -> None:
        (self._folder / "cni").mkdir(parents=True)
        addresses = {"type": "host-local", "dataDir": "/run/cni", "subnet": pods}
        bridge = {
            "type": "bridge",
            "isDefaultGateway": True,
            "hairpinMode": True,
            "ipam": addresses,
        }
        network = {"cniVersion": "1.0.0", "name": "pods", "plugins": [bridge]}
        kubelet = {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "authentication": {"x509": {"clientCAFile": str(self._api.folder / "admin.crt")}},
            "clusterDNS": [DNS],
            "clusterDomain": "cluster.local",
            "resolvConf": "",
            "cgroupDriver": "cgroupfs",
            "failSwapOn": False,
            "makeIPTablesUtilChains": False,
            "oomScoreAdj": 0,
            # The disk is the machine's, and the images cannot be pulled again.
            "imageGCHighThresholdPercent": 100,
            "evictionHard": {"nodefs.available": "0%", "imagefs.available": "0%"},
            # It then carries on past the limits that it may not raise.
            "featureGates": {"KubeletInUserNamespace": True},
        }
        proxy = {
            "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
            "kind": "KubeProxyConfiguration",
            "mode": "nftables",
            "clusterCIDR": "10.244.0.0/16",
            "clientConnection": {"kubeconfig": str(self._api.kubeconfig)},
            "conntrack": {
                "maxPerCore": 0,
                "tcpEstablishedTimeout": "0s",
                "tcpCloseWaitTimeout": "0s",
            },
            "oomScoreAdj": 0,
        }
        places = {"pause": PAUSE_IMAGE, "plugins": program("bridge").parent, "folder": self._folder}
        for name, text in {
            "cni/pods.conflist": json.dumps(network),
            "containerd.toml": _CONTAINERD.format(**places),
            "kubelet.yaml": yaml.safe_dump(kubelet),
            "kube-proxy.yaml": yaml.safe_dump(proxy),
        }.items():
            (self._folder / name).write_text(text)


def _remove_cgroup(folder: Path) -> None:
    """It stays busy for a moment after its last process."""
    for _ in range(100):
        with suppress(OSError):
            return folder.rmdir()
        time.sleep(0.1)
    return folder.rmdir()
