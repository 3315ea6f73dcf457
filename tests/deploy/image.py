"""Builds `deploy/Dockerfile` with buildah, on stand-ins for the images that a registry would give.

The stand-in for Python's images is the Python, shell and core tools of this machine's
distribution, unpacked. Like the slim image, it has no compiler, `ps`, `curl` or `wget`. The one
for Node's is this machine's Node, and the one for Valkey's has conda-forge's Valkey.
"""

import json
import os
import shutil
import ssl
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.deploy.tools import ROOT, ToolFailed
from tests.servers.installers import conda_program, system_program

_SYSTEM = "base-files base-passwd bash coreutils dash grep libc-bin util-linux"
_FOR_PYTHON = "libstdc++6 passwd python3-venv"
_PATH = "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Image:
    root: Path
    config: dict[str, Any]
    """Its `Env`, `User`, `Cmd` and so on."""

    @property
    def env(self) -> dict[str, str]:
        return dict(each.split("=", 1) for each in self.config["Env"])

    def megabytes(self, folder: str = "") -> float:
        counted = _run("du", "--summarize", "--bytes", self.root / folder)
        return int(counted.split()[0]) / 10**6


class Builder:
    """Has storage of its own. Each image is known by the name that its method gives."""

    def __init__(self, folder: Path) -> None:
        # An overlay cannot lie on another. The other driver copies every layer, and is slower.
        layered = _run("stat", "--file-system", "--format=%T", folder).startswith("overlay")
        self._flags = [f"--root={folder / 'storage'}", f"--runroot={folder / 'run'}"]
        self._flags.append(f"--storage-driver={'vfs' if layered else 'overlay'}")
        self._folder = folder
        apt = _Apt(folder / "apt")
        python = apt.unpack("python", f"{_SYSTEM} {_FOR_PYTHON}")
        (python / "usr/local/bin/python").symlink_to("/usr/bin/python3")
        self.base = self.make("python", {"/": python})
        node, npm = (
            Path(shutil.which(program) or program).resolve() for program in ("node", "npm")
        )
        places = {"/usr/local/bin/node": node, "/usr/local/lib/node_modules/npm": npm.parents[1]}
        self._bases = {
            "BASE_IMAGE": self.base,
            "BUILD_IMAGE": self.make("builder", *_way_to_packages(), base=self.base),
            "NODE_IMAGE": self.make("node", places),
        }

    def buildah(self, *arguments: str | Path) -> str:
        return _run("buildah", *self._flags, *arguments).strip()

    def copas(self, tag: str = "latest", source: Path = ROOT) -> str:
        name = f"localhost/copas:{tag}"
        self.buildah(
            *("bud", "--isolation=chroot", "--pull-never", f"--tag={name}"),
            "--format=docker",  # The other has no place for HEALTHCHECK.
            *(f"--build-arg={argument}={image}" for argument, image in self._bases.items()),
            *(f"--file={source / 'deploy/Dockerfile'}", source),
        )
        return name

    def valkey(self) -> str:
        prefix = conda_program("valkey-server", "valkey-server", or_on_path=False).parents[1]
        (own := self._folder / "valkey").mkdir()
        (own / "entrypoint").write_text('#!/bin/sh\nexec "$@"\n')
        (own / "entrypoint").chmod(0o755)
        files = {"/usr/local": prefix, "/usr/local/bin/docker-entrypoint.sh": own / "entrypoint"}
        config = ["--user=999:999", "--workingdir=/data"]
        return self.make("valkey:1", files, config, base=self.base)

    def make(
        self, name: str, files: dict[str, Path], config: Sequence[str] = (), base: str = "scratch"
    ) -> str:
        """`config` has flags of `buildah config`."""
        draft = self.buildah("from", "--pull-never", base)
        for place, source in files.items():
            self.buildah("copy", draft, source, place)
        self.buildah("config", *([f"--env={_PATH}"] if base == "scratch" else []), *config, draft)
        self.buildah("commit", "--rm", "--format=docker", draft, f"localhost/{name}")
        return f"localhost/{name}"

    def open(self, name: str) -> Image:
        config = json.loads(self.buildah("inspect", "--type=image", name))["Docker"]["config"]
        return Image(
            Path(self.buildah("mount", self.buildah("from", "--pull-never", name))), config
        )

    def save(self, name: str, folder: Path) -> Path:
        """As `docker save` does."""
        file = folder / f"{name.removeprefix('localhost/').replace(':', '-')}.tar"
        self.buildah("push", name, f"docker-archive:{file}:{name}")
        return file


@contextmanager
def builder(folder: Path) -> Iterator[Builder]:
    system_program("buildah", {"apt-get": "buildah"})
    folder.mkdir(exist_ok=True)
    try:
        made = Builder(folder)
        try:
            yield made
        finally:
            made.buildah("rm", "--all")
    finally:
        subprocess.run(["umount", folder / "storage/overlay"], capture_output=True)
        shutil.rmtree(folder)


class _Apt:
    """With lists of its own, and as if nothing were installed, so it gets every dependency."""

    def __init__(self, folder: Path) -> None:
        (folder / "lists/partial").mkdir(parents=True)
        self._folder = folder
        self._run("update")

    def unpack(self, name: str, packages: str) -> Path:
        root, archives = self._folder / name, self._folder / f"{name}-packages"
        (archives / "partial").mkdir(parents=True)
        flags = ("--yes", "--download-only", "--no-install-recommends")
        self._run(f"-oDir::Cache::Archives={archives}", "install", *flags, *packages.split())
        for package in sorted(archives.glob("*.deb")):
            _run("dpkg-deb", "--extract", package, root)
        for table in ("passwd", "group"):
            shutil.copy(root / f"usr/share/base-passwd/{table}.master", root / "etc" / table)
        for unused in ("doc", "info", "locale", "man"):
            shutil.rmtree(root / "usr/share" / unused, ignore_errors=True)
        (root / "usr/local/bin").mkdir(parents=True, exist_ok=True)
        return root

    def _run(self, *arguments: str) -> None:
        state = (f"-oDir::State::Lists={self._folder}/lists", f"-oDir::State::status={os.devnull}")
        _run("apt-get", *state, f"-oDir::Cache={self._folder}", *arguments)


def _way_to_packages() -> tuple[dict[str, Path], list[str]]:
    """This machine's certificates and mirrors, which only the building stage gets."""
    trusted = "/etc/trusted.pem"
    variables = {
        "PIP_CERT": trusted,
        "NODE_EXTRA_CA_CERTS": trusted,
        "NPM_CONFIG_REGISTRY": _printed("npm", "config", "get", "registry"),
        "PIP_INDEX_URL": os.environ.get("PIP_INDEX_URL")
        or _printed(sys.executable, "-m", "pip", "config", "get", "global.index-url"),
    }
    paths = ssl.get_default_verify_paths()
    certificates = Path(paths.cafile or "/etc/ssl/certs/ca-certificates.crt").resolve()
    return {trusted: certificates}, [f"--env={k}={text}" for k, text in variables.items() if text]


def _printed(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def _run(*command: str | Path) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise ToolFailed(done.stdout + done.stderr)
    return done.stdout
