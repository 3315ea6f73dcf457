"""The files in which Ray keeps an actor's output, unless its node logs to standard error."""

import os
from pathlib import Path
from typing import Any

import ray


def delete_own_logs() -> None:
    """Unless they hold something of ours. Ray would keep them for ever, and fill the disk."""
    node: Any = ray._private.worker.global_worker.node
    logs = Path(node.get_logs_dir_path())
    errors = list(logs.glob(f"worker-*-{os.getpid()}.err"))
    said = [line for path in errors for line in path.read_text(errors="replace").splitlines()]
    if all(line.startswith(":") for line in said):  # Ray's own markers.
        for path in logs.rglob(f"*[-_]{os.getpid()}.*"):
            path.unlink(missing_ok=True)
