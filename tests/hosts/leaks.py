"""Looks for what a long run of failures leaves behind: processes, sockets, keys and memory."""

import asyncio
import re
import socket
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

import psutil

from tests.hosts.deployment import HostedDeployment
from tests.hosts.release import HostedPod
from tests.recovery.deployment import WAIT_SECONDS
from tests.servers.tables import eventually

_KINDS = {
    "a gateway": "-m copas serve",
    "the directory": "ray::Directory",
    "Ray's control store": "/gcs_server ",
    "a raylet": "/raylet ",
    "the store": "-server ",
}
# When a host vanishes, Ray's control store keeps some of its connections to it. So those are
# left out of its open files, as well as out of the search for sockets.
_RAYS_HEAD = "gcs_server"
_WARM_SECONDS = 120
_MOST_GROWTH_MB, _MOST_MORE_FILES = 50, 30
_LASTING_KEYS = re.compile(
    rb"copas:(marks|counters|leases|reports|replicas|cluster:blue|bare_tombstones|tombstone:\w+)"
)


End: TypeAlias = tuple[str, int]


class Connection(NamedTuple):
    local: End
    remote: End
    host: str
    process: str


class Sample(NamedTuple):
    at: float
    megabytes: float
    files: int


class Leaks:
    def __init__(self, server: HostedDeployment) -> None:
        self._server = server
        self._lives: dict[tuple[str, psutil.Process], list[Sample]] = {}
        self._helpers = {pod.name: _helpers(pod) for pod in server.pods}

    async def sample_for_ever(self) -> None:
        while True:
            await asyncio.to_thread(self._sample)
            await asyncio.sleep(10)

    async def check(self) -> None:
        """For when every room is closed. Each kind of leftover is given time to be tidied."""
        await self._server.whole()
        for find in (self._processes, self._keys, self._sockets):

            async def none(find=find) -> bool:
                await asyncio.sleep(0.2)
                return not await find()

            with suppress(TimeoutError):
                await eventually(none, 2 * WAIT_SECONDS)
                continue
            raise AssertionError(f"Left behind: {await find()}")
        for kind, first, last in self._longest_lives():
            assert last.megabytes - first.megabytes < _MOST_GROWTH_MB, (kind, first, last)
            assert last.files - first.files < _MOST_MORE_FILES, (kind, first, last)

    def kept_by_ray(self) -> int:
        """The sockets that `check` passes over, since no code of ours can close them."""
        return sum(each.process == _RAYS_HEAD for each in self._half_open())

    def __str__(self) -> str:
        rows = [
            f"| {kind} | {(last.at - first.at) / 60:.0f} | {first.megabytes:.0f}"
            f" | {last.megabytes:.0f} | {first.files} | {last.files} |"
            for kind, first, last in self._longest_lives()
        ]
        head = "| process | minutes | MB at first | at last | open files at first | at last |"
        return "\n".join([head, "| --- " * 6 + "|", *rows])

    def _sample(self) -> None:
        for process in (each for pod in self._server.pods for each in pod.processes()):
            with suppress(psutil.Error):
                title, memory = " ".join(process.cmdline()[:4]) + " ", process.memory_info()
                own = (memory.rss - memory.shared) / 10**6
                for kind in (kind for kind, mark in _KINDS.items() if mark in title):
                    unchecked = len([*_connections(process)]) if _RAYS_HEAD in title else 0
                    sample = Sample(time.time(), own, process.num_fds() - unchecked)
                    self._lives.setdefault((kind, process), []).append(sample)

    def _longest_lives(self) -> list[tuple[str, Sample, Sample]]:
        """Of each kind, the least that its longest-lived process held in its first minute once
        warm, and in its last. A failure that is under way makes any one sample larger."""
        longest = {}
        for (kind, _), samples in sorted(self._lives.items(), key=lambda life: len(life[1])):
            warm = [each for each in samples if each.at > samples[0].at + _WARM_SECONDS] or samples
            ends = [Sample(*map(min, zip(*end, strict=True))) for end in (warm[:6], warm[-6:])]
            longest[kind] = kind, *ends
        return sorted(longest.values())

    async def _processes(self) -> list[object]:
        extra = {
            pod.host.name: _helpers(pod) - self._helpers[pod.name] for pod in self._server.pods
        }
        return [each for each in extra.items() if each[1]]

    async def _keys(self) -> list[object]:
        actors = {actor["name"].encode() for actor in (await self._server.status())["actors"]}
        with self._server.redis.client as store:
            keys = [key for key in store.scan_iter() if not _LASTING_KEYS.fullmatch(key)]
            named = {*store.zrange("copas:leases", 0, -1), *store.hkeys("copas:reports")}
        return [*keys, *(named - actors)]

    async def _sockets(self) -> list[object]:
        return [each for each in self._half_open() if each.process != _RAYS_HEAD]

    def _half_open(self) -> list[Connection]:
        """Connections between two hosts that only one of them still has."""
        network = self._server.network
        held = [
            (local, remote, pod.host.name, process.name())
            for pod in self._server.pods
            for process in pod.processes()
            for local, remote in _connections(process)
        ]
        # A caller knows only the port, and not the address, at which a Service answered it.
        ends = {(local, remote[1]) for local, remote, *_ in held}
        pairs = {(local[1], remote) for local, remote, *_ in held}
        return [
            Connection(local, remote, *owner)
            for local, remote, *owner in held
            if remote[0] not in (network.router, "127.0.0.1")
            and (remote, local[1]) not in ends
            and (remote[1], local) not in pairs
        ]


def _helpers(pod: HostedPod) -> Counter[str]:
    """Its processes by name, but for the actors, which the chaos run counts."""
    names: Counter[str] = Counter()
    for process in pod.processes():
        with suppress(psutil.Error):
            names[process.name()] += not process.name().startswith(("ray::Room", "ray::Dir"))
    return names


def _connections(process: psutil.Process) -> Iterator[tuple[End, End]]:
    """Not by psutil, which knows only the sockets of the caller's own network namespace."""
    with suppress(OSError):
        folder, files = Path("/proc", str(process.pid)), set()
        for file in (folder / "fd").iterdir():
            with suppress(OSError):
                files.add(str(file.readlink()))
        for table in ("tcp", "tcp6"):
            for line in (folder / "net" / table).read_text().splitlines()[1:]:
                _, local, remote, *_, inode = line.split()[:10]
                if f"socket:[{inode}]" in files and not remote.endswith(":0000"):
                    yield _end(local), _end(remote)


def _end(text: str) -> End:
    """The last word of an address is all of an IPv4 one, even on an IPv6 socket."""
    address, port = text.split(":")
    return socket.inet_ntoa(int(address[-8:], 16).to_bytes(4, sys.byteorder)), int(port, 16)
