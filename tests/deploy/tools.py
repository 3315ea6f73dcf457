"""The programs that check a deployment, which are installed into `.tools/` as they are needed."""

import functools
import subprocess
from pathlib import Path

from tests.servers.installers import TOOLS, conda_program, find_or_install

ROOT = Path(__file__).parents[2]

_FROM_CONDA_FORGE = {
    "coredns": "coredns",
    "docker-compose": "docker-compose",
    "etcd": "etcd",
    "helm": "kubernetes-helm>=4",
    "kube-apiserver": "kubernetes-server>=1.30",
    "kube-controller-manager": "kubernetes-server>=1.30",
    "kube-proxy": "kubernetes-node>=1.34",
    "kube-scheduler": "kubernetes-server>=1.30",
    "kubectl": "kubernetes-client>=1.30",
    "kubelet": "kubernetes-node>=1.34",
    "runc": "runc",
    "traefik": "traefik>=3",
}
# Each program's packages, as a pattern of apt's, and its folder in them.
_FROM_DEBIAN = {
    "bridge": ("containernetworking-plugins", "usr/lib/cni"),
    "containerd": ("containerd", "usr/bin"),
    # conda-forge has no promtool, which has a package of its own only from Debian 13.
    **dict.fromkeys(
        ("prometheus", "promtool"),
        ("?or(?exact-name(prometheus),?exact-name(promtool))", "usr/bin"),
    ),
}
_METRICS_SERVER = "sigs.k8s.io/metrics-server/cmd/metrics-server"
_GO_TOOL = f"""
scratch=$(mktemp -d); trap 'rm -rf "$scratch"' EXIT; cd "$scratch"
go mod init tools; go get -tool {_METRICS_SERVER}@v0.8.1
CGO_ENABLED=0 go build -o "$1" {_METRICS_SERVER}
"""
# With lists of its own, apt needs no root, changes nothing in the system and starts no service.
_UNPACK = """
scratch=$(mktemp -d); trap 'rm -rf "$scratch"' EXIT; cd "$scratch"; mkdir -p lists/partial
apt() { apt-get -q -oDir::State::Lists="$scratch/lists" -oDir::Cache="$scratch" "$@"; }
apt update
apt download "$2"
for package in *.deb; do dpkg-deb --extract "$package" "$1"; done
"""


class ToolFailed(Exception):
    """Its text is all that the program printed."""


@functools.cache
def program(name: str) -> Path:
    if name in _FROM_CONDA_FORGE:
        # A cloud's kubectl may be a wrapper that chooses among versions.
        return conda_program(name, _FROM_CONDA_FORGE[name], or_on_path=name != "kubectl")
    if name == "metrics-server":
        place, command = TOOLS / name, ["sh", "-ec", _GO_TOOL, "sh", TOOLS / name]
    else:
        packages, folder = _FROM_DEBIAN[name]
        place = TOOLS / "debian" / folder / name
        command = ["sh", "-ec", _UNPACK, "sh", TOOLS / "debian", packages]
    return find_or_install(lambda: place if place.exists() else None, [[command]], name)


def run(name: str, *args: str | Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run([program(name), *args], capture_output=True, text=True, env=env)
    if done.returncode:
        raise ToolFailed(done.stdout + done.stderr)
    return done.stdout
