"""A Ray node of a cluster without Kubernetes, as children of this process.

`ray start` cannot be trimmed, and adds no node to a cluster that is kept on loopback.
"""

import ipaddress
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from subprocess import Popen, TimeoutExpired
from typing import Any

from cluster.ray_internals import boot, environment, ray_files

_FAREWELL_SECONDS = 3


class WrongToken(Exception):
    """The head has another."""


class OwnNode:
    """Lasts until `stack` is closed. Ray's token must be in the environment."""

    def __init__(self, folder: Path, stack: ExitStack, host: str, cpus: int | None) -> None:
        self._folder, self._stack, self._host, self._cpus = folder, stack, host, cpus
        self._daemons: dict[str, Popen[bytes]] = {}
        self._files = ray_files.NeededFiles([])

    def start_head(self, port: int, control_store: Path) -> None:
        """With the same `control_store`, it goes on as the head of the same cluster."""
        control_store.mkdir(exist_ok=True, mode=0o700)
        os.environ.update(RAY_gcs_storage="rocksdb", RAY_gcs_storage_path=str(control_store))
        self._start(head=True, gcs_server_port=port, include_dashboard=False, no_monitor=True)

    def join(self, head: str) -> None:
        """Raises `WrongToken`."""
        environment.wait_long_for_the_head()
        try:
            self._start(head=False, gcs_address=head)
        except boot.RayDidNotStart as error:
            if type(error.__cause__).__name__ == "AuthenticationError":
                raise WrongToken from None
            raise

    def fault(self) -> str | None:
        """Why it can run no more actors."""
        for name, daemon in self._daemons.items():
            if daemon.poll() is not None:
                return f"Ray's {name} has ended"
        return None if self._files.intact() else "one of Ray's files has been deleted"

    def _start(self, *, head: bool, **options: Any) -> None:
        def start(folder: Path) -> None:
            from ray._private.node import Node
            from ray._private.parameter import RayParams

            parameters = RayParams(
                node_ip_address=self._host,
                num_cpus=boot.own_cpus() if self._cpus is None else self._cpus,
                object_store_memory=boot.OBJECT_STORE_BYTES,
                include_log_monitor=False,  # type: ignore[arg-type]
                temp_dir=str(folder),
                **options,
            )
            with _no_output():
                node = Node(parameters, head=head, shutdown_at_exit=False)
            self._daemons = {name: first.process for name, [first] in node.all_processes.items()}
            self._stack.callback(self._take_leave)

        # Actors then log to this process's standard error, whichever gateway started them.
        os.environ["RAY_LOG_TO_STDERR"] = "1"
        loopback = ipaddress.ip_address(self._host).is_loopback
        needed = boot.start_own_ray(self._folder, self._stack, start, loopback=loopback)
        self._files = ray_files.NeededFiles(needed)

    def _take_leave(self) -> None:
        """A raylet that is asked to stop tells the head, so its rooms are recovered at once."""
        self._daemons["raylet"].terminate()
        with suppress(TimeoutExpired):
            self._daemons["raylet"].wait(_FAREWELL_SECONDS)


@contextmanager
def _no_output() -> Iterator[None]:
    """For the processes started meanwhile. Ray chatters there, and repeats errors on stderr."""
    ours = os.dup(1)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)
        yield
    finally:
        os.dup2(ours, 1)
        os.close(ours)
