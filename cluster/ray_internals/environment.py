"""The variables that keep Ray quiet and small. It reads them when it is imported."""

import os
import site
from pathlib import Path

NO_CLOUD = "ray_bootstrap_config.yaml"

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
    "RAY_preload_python_modules": "cluster.ray_internals.unused_worker",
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

_FORCED = {
    # Some of Ray's daemons start helpers with `python -c`, which imports from the working folder.
    "PYTHONSAFEPATH": "1",
    # Whoever Ray lets in can run code as this user. The user's own value is for other clusters.
    "RAY_AUTH_MODE": "token",
}


def ray_environment(home: Path, *, loopback: bool = True) -> dict[str, str]:
    """Prepares a private home for Ray, and gives the variables that its processes need."""
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    # Without this file Ray asks cloud metadata addresses where it runs, even with statistics off.
    (home / NO_CLOUD).write_text("{}\n")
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


def set_for_own_ray(home: Path, *, loopback: bool) -> None:
    quiet = ray_environment(home, loopback=loopback)
    os.environ.update(_SMALL_LOGS | dict(os.environ) | quiet | _FORCED)


def wait_long_for_the_head() -> None:
    """After a minute without it, Ray would end this process and those that it starts."""
    os.environ.setdefault("RAY_gcs_rpc_server_reconnect_timeout_s", "600")
