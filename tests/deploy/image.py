"""Builds `deploy/Dockerfile` with buildah, on stand-ins for the images that a registry would give.

The stand-in for Python's images is the Python, shell and core tools of this machine's
distribution, unpacked. Like the slim image, it has no compiler, `ps`, `curl` or `wget`. The one
for Node's is this machine's Node, and the one for Valkey's is the distribution's Redis.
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
from tests.servers.installers import system_program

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


@dataclass(frozen=True)
class Images:
    copas: Image
    base: Image
    valkey: Image


@contextmanager
def built_images(folder: Path) -> Iterator[Images]:
    system_program("buildah", {"apt-get": "buildah"})
    system_program("bwrap", {"apt-get": "bubblewrap"})
    buildah = _Buildah(folder)
    try:
        yield _build(buildah, _Apt(folder / "apt"))
    finally:
        buildah("rm", "--all")
        subprocess.run(["umount", folder / "storage/overlay"], capture_output=True)
        shutil.rmtree(folder)


class _Buildah:
    """With storage of its own."""

    def __init__(self, folder: Path) -> None:
        # An overlay cannot lie on another. The other driver copies every layer, and is slower.
        layered = _run("stat", "--file-system", "--format=%T", folder).startswith("overlay")
        self._flags = [f"--root={folder / 'storage'}", f"--runroot={folder / 'run'}"]
        self._flags.append(f"--storage-driver={'vfs' if layered else 'overlay'}")

    def __call__(self, *arguments: str | Path) -> str:
        return _run("buildah", *self._flags, *arguments).strip()

    def make(
        self, name: str, files: dict[str, Path], env: Sequence[str] = (), base: str = "scratch"
    ) -> str:
        draft = self("from", "--pull-never", base)
        for place, source in files.items():
            self("copy", draft, source, place)
        self("config", *(f"--env={each}" for each in (_PATH, *env)), draft)
        self("commit", "--rm", draft, f"localhost/{name}")
        return f"localhost/{name}"

    def open(self, name: str) -> Image:
        config = json.loads(self("inspect", "--type=image", name))["Docker"]["config"]
        return Image(Path(self("mount", self("from", "--pull-never", name))), config)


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


def _build(buildah: _Buildah, apt: _Apt) -> Images:
    python = apt.unpack("python", f"{_SYSTEM} {_FOR_PYTHON}")
    (python / "usr/local/bin/python").symlink_to("/usr/bin/python3")
    base = buildah.make("python", {"/": python})
    node, npm = (Path(shutil.which(program) or program).resolve() for program in ("node", "npm"))
    places = {"/usr/local/bin/node": node, "/usr/local/lib/node_modules/npm": npm.parents[1]}
    bases = {
        "BASE_IMAGE": base,
        "BUILD_IMAGE": buildah.make("builder", *_way_to_packages(), base=base),
        "NODE_IMAGE": buildah.make("node", places),
    }
    buildah(
        *("bud", "--isolation=chroot", "--pull-never", "--tag=localhost/copas"),
        "--format=docker",  # The other has no place for HEALTHCHECK.
        *(f"--build-arg={argument}={image}" for argument, image in bases.items()),
        *(f"--file={ROOT / 'deploy/Dockerfile'}", ROOT),
    )
    valkey = apt.unpack("valkey", f"{_SYSTEM} redis-server")
    for program in ("server", "cli"):
        (valkey / f"usr/local/bin/valkey-{program}").symlink_to(f"/usr/bin/redis-{program}")
    (valkey / "data").mkdir()
    os.chown(valkey / "data", 999, 999)
    (valkey / "usr/local/bin/docker-entrypoint.sh").write_text('#!/bin/sh\nexec "$@"\n')
    (valkey / "usr/local/bin/docker-entrypoint.sh").chmod(0o755)
    store = Image(valkey, {"Env": [_PATH], "User": "999:999", "WorkingDir": "/data"})
    return Images(buildah.open("localhost/copas"), buildah.open(base), store)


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
    return {trusted: certificates}, [f"{name}={text}" for name, text in variables.items() if text]


def _printed(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def _run(*command: str | Path) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise ToolFailed(done.stdout + done.stderr)
    return done.stdout
