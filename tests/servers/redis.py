"""A real Redis or Valkey server on loopback, installed into `.tools/` if the machine has none."""

import functools
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, Self
from urllib.parse import quote

import redis
from filelock import FileLock
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.servers.installers import TOOLS, from_conda_forge, run
from tests.servers.ports import free_port

PASSWORD = "s3cret/of the#store"


class RedisServer:
    """Keeps an append-only file in `folder`, so it can be killed and started again."""

    def __init__(
        self,
        folder: Path,
        password: str = PASSWORD,
        flags: Sequence[str] = (),
        program: Path | None = None,
    ) -> None:
        self._program = program or server_program()
        self._folder = folder
        self._password = password
        self._flags = flags
        self.port = free_port()
        self.url = f"redis://:{quote(password, safe='')}@127.0.0.1:{self.port}/0"
        self.client = _client(self.url)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.client.close()
        self.kill()

    def start(self) -> None:
        self.launch()
        self.wait_for("ready")

    def launch(self, *more_flags: str) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        options = {
            "bind": "127.0.0.1",
            "port": self.port,
            "requirepass": self._password,
            "dir": self._folder,
            "logfile": "redis.log",
            "appendonly": "yes",
            "appendfsync": "always",
            "save": "",
            "masterauth": self._password,
            "repl-diskless-sync-delay": 0,
        }
        flags = [part for name, value in options.items() for part in (f"--{name}", str(value))]
        self.process = subprocess.Popen([self._program, *flags, *self._flags, *more_flags])

    def wait_for(self, state: Literal["loading", "ready"]) -> None:
        deadline = time.monotonic() + 30
        while self._state() != state:
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"Redis is not {state}: see {self._folder}/redis.log")
            time.sleep(0.02)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def freeze(self) -> None:
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    @contextmanager
    def replica(self) -> Iterator["RedisServer"]:
        """One that has caught up, and has written its own append-only file."""
        with RedisServer(Path(tempfile.mkdtemp(dir=self._folder.parent))) as replica:
            replica.client.replicaof("127.0.0.1", self.port)
            wait_until(lambda: replica.client.info()["master_link_status"] == "up")
            wait_until(lambda: not replica._rewriting())
            replicas = self.client.info()["connected_slaves"]
            self.client.publish("tests", "")  # Gives the replica something to acknowledge.
            self.client.wait(replicas, 1000)
            yield replica

    def fail_over_to(self, other: "RedisServer") -> None:
        """This address then leads to the other's process, as a service's name would. The old
        primary lives on as `other`, read-only and with its connections open."""
        aside = free_port()
        if other.client.info()["role"] == "slave":  # It is to miss nothing.
            self.client.client_pause(60_000, all=False)
            offset = self.client.info()["master_repl_offset"]
            wait_until(lambda: other.client.info()["master_repl_offset"] >= offset)
            other.client.replicaof("no", "one")
        self.client.replicaof("127.0.0.1", aside)  # Nothing is there, so it keeps its own data.
        self.client.client_unpause()
        self.client.config_set("port", free_port())
        other.client.config_set("port", self.port)
        self.process, other.process = other.process, self.process
        self._folder, other._folder = other._folder, self._folder
        other.client.close()
        other.client, self.client = self.client, _client(self.url)

    def _rewriting(self) -> bool:
        info = self.client.info()
        return info["aof_rewrite_in_progress"] or info["aof_rewrite_scheduled"]

    def _state(self) -> str:
        try:
            self.client.ping()
        except redis.BusyLoadingError:
            return "loading"
        except redis.ConnectionError:
            return "down"
        return "ready"


def _client(url: str) -> redis.Redis:
    return redis.Redis.from_url(url, protocol=2, retry=Retry(NoBackoff(), 0))


def wait_until(check: Callable[[], object], seconds: float = 30) -> None:
    deadline = time.monotonic() + seconds
    while not check():
        assert time.monotonic() < deadline, "Redis did not get there"
        time.sleep(0.01)


@functools.cache
def server_program() -> Path:
    if found := shutil.which("valkey-server") or shutil.which("redis-server"):
        return Path(found)
    return install(TOOLS / "redis")


def install(folder: Path) -> Path:
    """Installs with the first package manager that works. None of them needs root."""
    folder.mkdir(parents=True, exist_ok=True)
    launcher = folder / "server"
    failures = []
    with FileLock(folder / "lock"):
        for manager, installer in _INSTALLERS.items():
            if launcher.exists() or not shutil.which(manager):
                continue
            try:
                command = installer(manager, folder / manager)
                run("sh", "-c", f"{command} --version")
            except subprocess.CalledProcessError as error:
                failures.append(f"{manager}: {error.stderr.strip()[-500:]}")
            else:
                launcher.write_text(f'#!/bin/sh\n{command} "$@"\n')
                launcher.chmod(0o755)
    if not launcher.exists():
        advice = (
            "These tests need valkey-server or redis-server on PATH, and could install neither."
        )
        raise RuntimeError("\n".join([advice, *failures]))
    return launcher


def _unpack_debian_packages(apt: str, folder: Path) -> str:
    # With lists and a cache of its own, apt changes nothing in the system and starts no service.
    with tempfile.TemporaryDirectory() as scratch:
        for part in ("lists", "archives"):
            Path(scratch, part, "partial").mkdir(parents=True)
        private = [f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}"]
        private += ["-oDebug::NoLocking=1", "-qy"]
        run(apt, *private, "update")
        only_fetch = ["--download-only", "--reinstall", "--no-install-recommends"]
        run(apt, *private, "install", *only_fetch, "redis-server", "redis-tools")
        for package in Path(scratch, "archives").glob("*.deb"):
            run("dpkg-deb", "--extract", package, folder)
    libraries = os.pathsep.join({str(path.parent) for path in folder.rglob("lib*.so*")})
    return f'LD_LIBRARY_PATH="{libraries}" exec "{folder}/usr/bin/redis-server"'


def _create_conda_environment(conda: str, folder: Path) -> str:
    run(*from_conda_forge(conda, "valkey-server", folder))
    return f'exec "{folder}/bin/valkey-server"'


def _brew(brew: str, _: Path) -> str:
    run(brew, "install", "valkey")
    return f'exec "{run(brew, "--prefix", "valkey").strip()}/bin/valkey-server"'


_INSTALLERS = {
    "apt-get": _unpack_debian_packages,
    "micromamba": _create_conda_environment,
    "conda": _create_conda_environment,
    "brew": _brew,
}
