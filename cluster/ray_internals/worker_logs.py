"""The files in which Ray keeps an actor's output, unless its node logs to standard error."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import ray

_READ_WITHIN_SECONDS = 30
"""By when Ray has passed a line on to the gateway."""


def delete_needless_logs(routine: str) -> None:
    """An exiting actor's own if they are empty, and those of earlier ones if every line holds the
    `routine` text. Ray would keep them for ever, and fill the disk."""
    node: Any = ray._private.worker.global_worker.node
    logs = Path(node.get_logs_dir_path())
    for errors in list(logs.rglob("worker-*.err")):
        with suppress(OSError, ValueError):  # Another actor is deleting it.
            pid = int(errors.stem.rpartition("-")[2])
            own, age = pid == os.getpid(), time.time() - errors.stat().st_mtime
            if own or (age > _READ_WITHIN_SECONDS and not psutil.pid_exists(pid)):
                lines = errors.read_text(errors="replace").splitlines()
                said = [line for line in lines if not line.startswith(":")]  # Ray's own markers.
                # One that died with no word may have crashed, and Ray's other files may say why.
                if not said if own else said and all(routine in line for line in said):
                    for path in logs.rglob(f"*[-_]{pid}.*"):
                        path.unlink(missing_ok=True)
