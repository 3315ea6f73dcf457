"""A Ray head and worker nodes as real processes on loopback, for `copas serve --ray-address`.

`ray start` adds no worker to a cluster that is kept on loopback, and `ray.cluster_utils` does. It
needs Ray's environment in place before the import, so it runs in a keeper process: this module.
"""

import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self

import psutil

from cluster.ray_internals.environment import ray_environment
from tests.servers.gateway import ROOT, is_alive
from tests.servers.ports import free_port
from tests.servers.supervisor import add_node


class Node:
    """Ray's daemons and every process below them. After `kill`, `start` adds a fresh node."""

    def __init__(self, add: Callable[[], list[int]]) -> None:
        self._add = add
        self._known: set[psutil.Process] = set()

    def start(self) -> None:
        for pid in self._add():
            with suppress(psutil.NoSuchProcess):
                self._known.add(psutil.Process(pid))

    def processes(self) -> list[psutil.Process]:
        """Remembered from call to call, so that one which has lost its parent is still found."""
        known = set(filter(is_alive, self._known))
        pids = {process.pid for process in known}
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.ppid() in pids and is_alive(process):
                    known.add(process)
                    pids.add(process.pid)
        self._known = known
        return list(known)

    def signal(self, how: signal.Signals) -> None:
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(how)

    def kill(self) -> None:
        # Stopped first, so that no process lives to report another's death, as in a power cut.
        self.signal(signal.SIGSTOP)
        while self.processes():
            self.signal(signal.SIGKILL)
            time.sleep(0.02)


class RayCluster:
    """Give gateways `address` and `env`. They join at the head, which has no CPU and no rooms."""

    def __init__(self, folder: Path, workers: int = 2, cpus: int = 1) -> None:
        self._port = free_port()
        self.address = f"127.0.0.1:{self._port}"
        # The paths of Ray's Unix sockets must be short, and pytest's folders are not.
        self.files = Path(tempfile.mkdtemp(prefix="ray-", dir="/tmp"))
        self.env = {
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_TMPDIR": str(self.files),
        }
        head = {"gcs_server_port": self._port, "include_dashboard": False}
        self.head = Node(partial(self._add, num_cpus=0, **head))
        self.workers = [Node(partial(self._add, num_cpus=cpus)) for _ in range(workers)]
        self._folder = folder
        self._keeper: subprocess.Popen[str] | None = None

    @property
    def nodes(self) -> list[Node]:
        return [self.head, *self.workers]

    def start(self) -> None:
        """A new cluster at the same address."""
        env = os.environ | ray_environment(self._folder / "home") | self.env
        with (self._folder / "ray.log").open("a") as log:
            self._keeper = subprocess.Popen(
                [sys.executable, "-m", __name__],
                env=env,
                cwd=ROOT,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,
            )
        for node in self.nodes:
            node.start()

    def kill(self) -> None:
        for node in self.nodes:
            node.kill()
        if keeper := self._keeper:
            self._keeper = None
            with keeper:
                os.killpg(keeper.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self.files, ignore_errors=True)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if failure:  # Only Ray's own logs say why an actor did not start.
                logs = self.files / "ray/session_latest/logs"
                shutil.copytree(logs, self._folder / "ray-logs", dirs_exist_ok=True)
        except OSError:
            pass  # They must not hide the failure.
        finally:
            self.close()

    def _add(self, **options: object) -> list[int]:
        print(json.dumps(options), file=self._keeper.stdin, flush=True)
        if answer := self._keeper.stdout.readline():
            return json.loads(answer)
        logs = [self._folder / "ray.log", *self.files.glob("ray/session_latest/logs/raylet*")]
        ends = [f"{log.name}: {log.read_text()[-1500:]}" for log in logs]
        raise RuntimeError("\n".join(["A Ray node did not start.", *ends]))


def _keep_cluster() -> None:
    """Adds a node for each line of input, and answers with its pids. Ends them all at the end."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    for line in sys.stdin:
        node = add_node(cluster, object_store_memory=100 * 2**20, **json.loads(line))
        daemons = [
            info for kind, some in node.all_processes.items() if kind != "reaper" for info in some
        ]
        print(json.dumps([info.process.pid for info in daemons]), file=answers, flush=True)


if __name__ == "__main__":
    _keep_cluster()
