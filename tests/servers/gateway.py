"""Runs `copas serve` or `copas node` as a subprocess, and leaves nothing of it behind."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from copas.client import Client
from tests.servers.tables import play_round, seat_table

ROOT = Path(__file__).parents[2]
COPAS = (sys.executable, "-m", "copas")
QUICK = ("--bot-seconds", "0", "--collect-seconds", "0")
START_SECONDS = 120
STOP_SECONDS = 60


class Gateway:
    """`with Gateway(folder, "--rooms-per-actor", "50") as server: ...`

    After `stop` or `kill`, `start` runs it again on the same port and folder.
    """

    allowed = True

    def __init__(
        self,
        data_dir: Path,
        *flags: str,
        command: Sequence[str | Path] = COPAS,
        env: Mapping[str, str] | None = None,
        cwd: Path = ROOT,
        port: int = 0,
    ) -> None:
        """`env` is laid over this process's variables, less those that start with COPAS_."""
        if not self.allowed:
            pytest.skip("needs Ray")
        self.data_dir = data_dir
        self.flags = flags
        self.port = port
        self._command = command
        self._cwd = cwd
        self._env = {name: text for name, text in os.environ.items() if name[:6] != "COPAS_"}
        self._env |= env or {}
        self._seen: set[psutil.Process] = set()
        # A file and not a pipe, which would block the server once it was full.
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def pid(self) -> int:
        return self.process.pid

    @property
    def output(self) -> str:
        """Standard output and error of every run so far."""
        log = self._log.fileno()
        return os.pread(log, os.fstat(log).st_size, 0).decode(errors="replace")

    @property
    def operator_token(self) -> str:
        if "--operator-token" in self.flags:
            return self.flags[self.flags.index("--operator-token") + 1]
        given = self._env.get("COPAS_OPERATOR_TOKEN")
        return given or (self.data_dir / "operator-token").read_text().strip()

    def client(self, *, operator: bool = False, **options: Any) -> Client:
        return Client(self.url, operator_token=self.operator_token if operator else None, **options)

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the samples of this name that have these labels."""
        text = httpx.get(f"{self.url}/metrics", trust_env=False, timeout=60).raise_for_status().text
        return sum(
            sample.value
            for family in text_string_to_metric_families(text)
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def launch(self) -> None:
        """Starts the process, and does not wait for it."""
        self._printed_before = len(self.output)
        self.process = subprocess.Popen(
            [*self._command, *self._words(), "--data-dir", str(self.data_dir), *self.flags],
            env=self._env,
            cwd=self._cwd,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self._session_open = True

    def wait_ready(self) -> None:
        give_up = time.monotonic() + START_SECONDS
        while not self._is_ready():
            if self.process.poll() is not None or time.monotonic() > give_up:
                status = self.process.poll()
                self.kill()
                raise RuntimeError(f"copas serve did not start (status {status}):\n{self.output}")
            time.sleep(0.05)

    def start(self) -> None:
        self.launch()
        self.wait_ready()

    def refusal(self) -> str:
        """Runs a server that must give up cleanly, and gives its last line."""
        self.launch()
        try:
            assert self.process.wait(START_SECONDS) == 1, self.output
            assert self.processes() == []
        finally:
            self.kill()
        assert "Traceback" not in self.output
        return self.output.splitlines()[-1]

    def processes(self) -> list[psutil.Process]:
        """The live processes that this server started, itself and orphans included."""
        running = self.process.poll() is None
        if running:
            with suppress(psutil.Error):
                self._seen.update(psutil.Process(self.pid).children(recursive=True))
        # An orphan stays in the server's session. Once that is empty, its id may be another's.
        if self._session_open:
            members = _session(self.pid)
            self._session_open = running or bool(members)
            self._seen.update(members)
        self._seen = set(filter(is_alive, self._seen))
        return list(self._seen)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Signals the server alone, waits for it, and gives its exit status."""
        self.processes()
        self.process.send_signal(how)
        return self.process.wait(STOP_SECONDS)

    def kill(self) -> None:
        """SIGKILL for the server and all that it started."""
        while processes := self.processes():
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            time.sleep(0.02)
        self.process.wait()

    def close(self) -> None:
        try:
            with suppress(subprocess.TimeoutExpired):
                self.stop()
        finally:
            self.kill()

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            if hasattr(self, "process"):
                self.kill()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _words(self) -> list[str]:
        return ["serve", "--port", str(self.port)]

    def _is_ready(self) -> bool:
        link = re.search(r"http://127\.0\.0\.1:(\d+)\D", self.output[self._printed_before :])
        if link is None:
            return False
        self.port = int(link[1])
        try:
            return httpx.get(f"{self.url}/readyz", trust_env=False).is_success
        except httpx.TransportError:
            return False


class CopasNode(Gateway):
    """`with CopasNode(folder, "--head") as head: ...`"""

    def _words(self) -> list[str]:
        return ["node"]

    def _is_ready(self) -> bool:
        return bool(re.search("^(Add a gateway|Joined)", self.output[self._printed_before :], re.M))


def after(setup: str, command: Sequence[str | Path] = COPAS) -> Sequence[str | Path]:
    """A command that runs a line of shell, and then becomes the server."""
    return ("sh", "-ec", f'{setup}; exec "$@"', "sh", *command)


async def plays_a_round(server: Gateway) -> None:
    async with server.client() as client:
        state = await play_round(await seat_table(client))
    assert len(state.room["sheet"]) == 1


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _session(leader: int) -> list[psutil.Process]:
    members = []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if os.getsid(pid) == leader:
                members.append(psutil.Process(pid))
    return members
