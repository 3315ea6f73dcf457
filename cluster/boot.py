"""Starts or joins Ray, without letting it talk to the outside world.

Ray reads its environment when it is imported, so this module imports it late, and must be used
before any other module of this package that does. A process uses Ray once and then exits:
`ray.shutdown` is never called, because it waits on a head that may be dead.
"""

import logging
import os
import shutil
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

NAMESPACE = "copas"
# Ray's Unix sockets lie about 65 bytes below its folder, and a socket's path holds about 104.
_LONGEST_RAY_FOLDER = 36
_OBJECT_STORE_BYTES = 100 * 2**20

_TUNING = {
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_DISABLE_WORKER_LOG_PREFIX": "1",  # A prefix would break a JSON line.
    "RAY_DEDUP_LOGS": "0",
    "RAY_worker_niceness": "0",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_enable_timeline": "0",
    "RAY_event_stats": "0",
    "RAY_enable_metrics_collection": "0",
    "RAY_enable_worker_prestart": "0",
    "RAY_maximum_gcs_destroyed_actor_cached_count": "100",
    "RAY_maximum_gcs_dead_worker_cached_count": "100",
    # A dead node is noticed in about five seconds instead of fourteen.
    "RAY_health_check_initial_delay_ms": "1000",
    "RAY_health_check_period_ms": "1000",
    "RAY_health_check_timeout_ms": "2000",
    "RAY_health_check_failure_threshold": "3",
}

# Ray's logs would otherwise grow to gigabytes, and it would hold each dead actor's open.
_SMALL_LOGS = {
    "RAY_LOGGER_LEVEL": "error",
    "RAY_ROTATION_MAX_BYTES": str(256 * 2**10),
    "RAY_ROTATION_BACKUP_COUNT": "1",
    "RAY_LOG_MONITOR_MAX_OPEN_FILES": "16",
}


def ray_environment(home: Path, *, loopback: bool = True) -> dict[str, str]:
    """Prepares a private home for Ray, and gives the variables that its processes need."""
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    # Without this file Ray asks cloud metadata addresses where it runs, even with statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    variables = {name: os.environ.get(name, value) for name, value in _TUNING.items()}
    variables |= {
        "HOME": str(home),
        "PYTHONUSERBASE": site.getuserbase(),  # Packages installed with --user move with HOME.
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:1/",
    }
    if loopback:
        # Despite its name, this is what keeps Ray's ports on loopback on Linux too.
        variables["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    return variables


@contextmanager
def embedded_ray(data_dir: Path) -> Iterator[None]:
    """A one-node Ray that lasts as long as the block."""
    os.environ.update(_SMALL_LOGS | dict(os.environ) | ray_environment(data_dir / "home"))
    import ray

    folder = data_dir / "ray"
    _forget_borrowed(folder)
    shutil.rmtree(folder, ignore_errors=True)
    if len(os.fsencode(folder)) > _LONGEST_RAY_FOLDER:
        short = Path(tempfile.mkdtemp(prefix="copas-", dir="/tmp"))
        folder.symlink_to(short)
        folder = short
    try:
        ray.init(
            address="local",
            namespace=NAMESPACE,
            include_dashboard=False,
            object_store_memory=_OBJECT_STORE_BYTES,
            logging_level=logging.ERROR,
            _temp_dir=str(folder),
        )
        yield
    finally:
        end_descendants()
        _forget_borrowed(data_dir / "ray")


def end_descendants() -> None:
    """Rooms are saved at every step, so there is nothing for Ray's processes to finish."""
    psutil.wait_procs(kill_descendants(), timeout=2)


def kill_descendants() -> set[psutil.Process]:
    family: set[psutil.Process] = set()
    # Stopped first, so that none can start another process after it was counted.
    while more := set(psutil.Process().children(recursive=True)) - family:
        family |= more
        for process in more:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    return family


@contextmanager
def joined_ray(address: str, data_dir: Path) -> Iterator[None]:
    """Connects to a cluster that has a node on this machine. Raises ConnectionError."""
    token = Path.home() / ".ray" / "auth_token"
    if token.exists() and "RAY_AUTH_TOKEN" not in os.environ:
        os.environ.setdefault("RAY_AUTH_TOKEN_PATH", str(token))
    loopback = address.startswith(("127.", "localhost:", "[::1]"))
    os.environ.update(ray_environment(data_dir / "home", loopback=loopback))
    import ray

    ray.init(address=address, namespace=NAMESPACE, logging_level=logging.ERROR)
    yield


def _forget_borrowed(link: Path) -> None:
    if link.is_symlink():
        target = link.readlink()
        if target.parent == Path("/tmp") and target.name.startswith("copas-"):
            shutil.rmtree(target, ignore_errors=True)
        link.unlink()
