"""Runs a service of the Compose file on the hosts of `tests/hosts`, with bubblewrap for Docker.

A container sees only the image's files and its volumes, and has its own process ids. No limit on
memory or CPU is set, and no seccomp profile.
"""

import asyncio
import os
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from tests.deploy.chart import Manifest
from tests.deploy.image import Image
from tests.deploy.tools import ToolFailed
from tests.hosts.network import Host


@dataclass
class Container:
    """It has no capability, and can gain none."""

    image: Image
    host: Host
    user: str
    read_only: bool
    env: dict[str, str]
    init: bool = False
    mounts: list[str] = field(default_factory=list)

    def mount(self, source: Path, place: str, *, writable: bool = True) -> None:
        self._make_room(place, is_folder=source.is_dir())
        self.mounts += ["--bind" if writable else "--ro-bind", str(source), place]

    def command(self, *command: str) -> list[str]:
        """To be run on its host."""
        root = ["--ro-bind" if self.read_only else "--bind", str(self.image.root), "/"]
        # Unlike a runtime's, bubblewrap's /dev has no /dev/shm that any user can write to.
        system = ["--proc", "/proc", "--dev", "/dev", "--perms", "1777", "--tmpfs", "/dev/shm"]
        for place in ("/sys", "/etc/hosts", "/etc/resolv.conf"):
            self._make_room(place, is_folder=place == "/sys")
            system += ["--ro-bind", place, place]
        own = ["--unshare-pid", "--unshare-ipc", *([] if self.init else ["--as-pid-1"])]
        own += ["--chdir", self.image.config["WorkingDir"], "--clearenv"]
        for name, value in (self.image.env | self.env).items():
            own += ["--setenv", name, value]
        user, group = self.user.split(":")
        lowly = [f"--reuid={user}", f"--regid={group}", "--clear-groups", "--no-new-privs"]
        lowly += ["--bounding-set=-all", "--inh-caps=-all"]
        return ["bwrap", *root, *system, *self.mounts, *own, "setpriv", *lowly, *command]

    def start(self, command: list[str], log: Path) -> subprocess.Popen:
        with log.open("ab") as output:
            whole = self.host.inside(*self.command(*command))
            return subprocess.Popen(whole, stdout=output, stderr=output)

    async def exec(self, *command: str, given: str = "") -> str:
        whole = self.host.inside(*self.command(*command))
        done = await asyncio.to_thread(
            subprocess.run, whole, input=given, capture_output=True, text=True
        )
        if done.returncode:
            raise ToolFailed(done.stdout + done.stderr)
        return done.stdout

    def terminate(self, started: subprocess.Popen) -> None:
        [first] = psutil.Process(started.pid).children()
        (first.children()[0] if self.init else first).terminate()

    def _make_room(self, place: str, *, is_folder: bool) -> None:
        point = self.image.root / place.lstrip("/")
        if not point.exists():
            point.parent.mkdir(parents=True, exist_ok=True)
            point.mkdir() if is_folder else point.touch()


def compose_service(service: Manifest, image: Image, host: Host, folder: Path) -> Container:
    """A service of `docker-compose config`, with its mounts made as Docker makes them.

    Services that are given the same folder share its volumes.
    """
    env, flags = service.get("environment", {}), (service.get(key) for key in ("read_only", "init"))
    read_only, init = map(bool, flags)
    own = Container(image, host, image.config["User"], read_only, env, init)
    for place in service.get("tmpfs", []):
        source = folder / f"tmpfs-{host.address}{place}"
        source.mkdir(parents=True)
        mounting = host.inside("mount", "-t", "tmpfs", "-o", "noexec,nosuid,nodev", "tmpfs", source)
        subprocess.run(mounting, check=True)
        own.mount(source, place)
    for volume in service["volumes"]:
        source, in_image = folder / volume["source"], image.root / volume["target"].lstrip("/")
        if not source.exists():  # A new volume starts as the image's folder.
            shutil.copytree(in_image, source) if in_image.exists() else source.mkdir()
            # Valkey's image starts as root, and its stand-in does not.
            os.chown(source, *map(int, own.user.split(":")))
        own.mount(source, volume["target"], writable=not volume.get("read_only"))
    return own
