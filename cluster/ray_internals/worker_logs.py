"""Ray keeps a dead worker's logs for ever, which with an actor a room fills the disk."""

import os
from pathlib import Path
from typing import Any

import ray


def delete_own_logs() -> None:
    """Unless they hold something of ours."""
    node: Any = ray._private.worker.global_worker.node
    logs = Path(node.get_logs_dir_path())
    errors = list(logs.glob(f"worker-*-{os.getpid()}.err"))
    said = [line for path in errors for line in path.read_text(errors="replace").splitlines()]
    if all(line.startswith(":") for line in said):  # Ray's own markers.
        for path in logs.rglob(f"*[-_]{os.getpid()}.*"):
            path.unlink(missing_ok=True)
