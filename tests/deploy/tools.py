"""The programs that check a deployment: from PATH, or else installed into `.tools/`."""

import functools
import subprocess
from pathlib import Path

from tests.servers.installers import TOOLS, conda_program, find_or_install, first_working

ROOT = Path(__file__).parents[2]

_FROM_CONDA_FORGE = {
    "docker-compose": "docker-compose",
    "etcd": "etcd",
    "helm": "kubernetes-helm>=4",
    "kube-apiserver": "kubernetes-server>=1.30",
    "kube-controller-manager": "kubernetes-server>=1.30",
    "kube-scheduler": "kubernetes-server>=1.30",
}
# conda-forge has no promtool, which has a package of its own only from Debian 13. With lists of its
# own, apt needs no root, changes nothing in the system and starts no service.
_UNPACK_PROMETHEUS = """
scratch=$(mktemp -d); trap 'rm -rf "$scratch"' EXIT; cd "$scratch"; mkdir -p lists/partial
apt() { apt-get -q -oDir::State::Lists="$scratch/lists" -oDir::Cache="$scratch" "$@"; }
apt update
apt download '?or(?exact-name(prometheus),?exact-name(promtool))'
for package in *.deb; do dpkg-deb --extract "$package" "$1"; done
"""


class ToolFailed(Exception):
    """Its text is all that the program printed."""


@functools.cache
def program(name: str) -> Path:
    if name in _FROM_CONDA_FORGE:
        return conda_program(name, _FROM_CONDA_FORGE[name])
    unpacked = TOOLS / "prometheus/usr/bin" / name
    way = [["sh", "-ec", _UNPACK_PROMETHEUS, "sh", unpacked.parents[2]]]
    return find_or_install(lambda: first_working(name, unpacked), [way], name)


def run(name: str, *args: str | Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run([program(name), *args], capture_output=True, text=True, env=env)
    if done.returncode:
        raise ToolFailed(done.stdout + done.stderr)
    return done.stdout
