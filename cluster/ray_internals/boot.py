"""Starts or joins Ray, without letting it talk to the outside world.

Ray reads its environment when it is imported, so this module imports it late, and must be used
before any other module of this package that does. A process uses Ray once and then exits:
`ray.shutdown` is never called, because it waits on a head that may be dead.
"""

import logging
import os
import secrets
import shlex
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import psutil

from cluster.descendants import end_descendants
from cluster.ray_internals import environment, ray_files
from cluster.ray_internals.trim import trim_ray

log = logging.getLogger(__name__)

NAMESPACE = "copas"
_ENOUGH_MEMORY_BYTES = 1000 * 10**6
OBJECT_STORE_BYTES = 100 * 2**20


class RayDidNotStart(RuntimeError):
    """Its text is one line, for the user."""


def start_embedded_ray(data_dir: Path, stack: ExitStack) -> list[Path]:
    """A one-node Ray that lasts until `stack` is closed, which may be in the midst of this call.

    Gives the files without which it can start no actor. Raises RayDidNotStart.
    """
    token = data_dir / "home" / ".ray" / "auth_token"

    def start(folder: Path) -> None:
        _write_token(token)
        _connect(
            address="local",
            num_cpus=own_cpus(),
            include_dashboard=False,
            object_store_memory=OBJECT_STORE_BYTES,
            _temp_dir=str(folder),
        )

    return [*start_own_ray(data_dir, stack, start), token]


def start_own_ray(
    data_dir: Path, stack: ExitStack, start: Callable[[Path], None], *, loopback: bool = True
) -> list[Path]:
    """Calls `start` with a folder for Ray, once Ray is imported, quiet and trimmed."""
    home, folder = data_dir / "home", data_dir / "ray"
    borrowing = stack.enter_context(ExitStack())
    stack.callback(end_descendants)
    try:
        environment.set_for_own_ray(home, loopback=loopback)
        ray_files.clear(data_dir)
        folder = ray_files.choose_folder(data_dir)
        borrowing.callback(ray_files.give_back, data_dir, folder)
        stack.enter_context(ray_files.kept_from_cleaners(folder))
        _prepare_ray()
        start(folder)
        return [*ray_files.needed_in(folder), home / environment.NO_CLOUD]
    except Exception as error:  # Ray raises nothing narrower.
        borrowing.pop_all()  # The logs are wanted, and the next start deletes them.
        raise RayDidNotStart(_explain(error, folder)) from error


def own_cpus() -> int:
    """Ray rounds a container's limit down, and a node with no CPU holds no rooms."""
    from ray._private.utils import get_num_cpus

    return max(1, int(get_num_cpus()))


def _write_token(token: Path) -> None:
    """Ray would make one itself, and say so in the log."""
    token.parent.mkdir(exist_ok=True, mode=0o700)
    token.touch(mode=0o600)
    if not token.stat().st_size:
        token.write_text(secrets.token_hex(32))


def _import_ray() -> None:
    """So that it leaves this process's signals alone. Its workers keep their handlers."""
    os.environ["RAY_DISABLE_FAILURE_SIGNAL_HANDLER"] = "1"
    from ray._private import utils

    del os.environ["RAY_DISABLE_FAILURE_SIGNAL_HANDLER"]
    utils.set_sigterm_handler = lambda sigterm_handler: None


def _prepare_ray() -> None:
    _import_ray()
    from ray._common.utils import get_system_memory

    if (memory := get_system_memory()) < _ENOUGH_MEMORY_BYTES:
        log.warning(
            "This server may use only %d MB of memory, and needs about 1 GB."
            " With less, Ray may fail to start, or kill actors.",
            memory // 10**6,
        )
    # Ray quotes its workers' commands for Windows, and then splits them as a Unix shell does, so
    # it could not be installed under a name with an apostrophe. Only Windows needs the original.
    subprocess.list2cmdline = shlex.join  # type: ignore[assignment]
    trim_ray()
    logging.getLogger("ray").setLevel(logging.ERROR)  # It would say that it counts no CPU.


def _explain(error: Exception, folder: Path) -> str:
    cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
    logs = folder / "session_latest" / "logs"
    return f"{cause}. Its logs are in {logs}" if logs.is_dir() else cause


def join_ray(address: str, data_dir: Path) -> None:
    """Connects to a cluster that has a node on this machine. Raises ConnectionError.

    Ray's token must be in the environment, since Ray gets another home.
    """
    environment.wait_long_for_the_head()
    loopback = address.startswith(("127.", "localhost:", "[::1]"))
    os.environ.update(environment.ray_environment(data_dir / "home", loopback=loopback))
    _import_ray()
    _connect(address=address, _node_ip_address=None if loopback else _address_of_own_node())


def _address_of_own_node() -> str | None:
    """Ray would take any raylet that it can see for ours, even one in another network namespace."""
    own = {entry.address for entries in psutil.net_if_addrs().values() for entry in entries}
    raylets = [p for p in psutil.process_iter(["name", "cmdline"]) if p.info["name"] == "raylet"]
    flags = {word.partition("=")[::2] for p in raylets for word in p.info["cmdline"] or ()}
    found = {value for flag, value in flags if flag == "--node_ip_address"} & own - {"127.0.0.1"}
    return found.pop() if len(found) == 1 else None


def _connect(**options: Any) -> None:
    import ray
    from ray._private import utils
    from ray.job_config import JobConfig

    from cluster.ray_internals.subscribers import print_our_actors_lines, rest_between_empty_polls

    print_our_actors_lines()
    rest_between_empty_polls()
    # Ray would name the job after our command line, which may hold secrets, or not be UTF-8.
    utils.get_entrypoint_name = lambda: "copas"
    # Ray puts the working folder first on each actor's path, except in a remote client's job. With
    # no runtime environment, that flag has no other effect.
    job = JobConfig(_client_job=not _imports_from_working_folder())
    ray.init(namespace=NAMESPACE, logging_level=logging.ERROR, job_config=job, **options)


def _imports_from_working_folder() -> bool:
    """If this process does, as when it runs from a checkout, its actors need the same modules."""
    try:
        return sys.path[0] in ("", str(Path.cwd()))
    except FileNotFoundError:  # The folder has been deleted.
        return False
