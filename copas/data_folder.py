"""Keeps what a server leaves in its data folder from other users."""

import os
import stat
from contextlib import suppress
from pathlib import Path

LOCK = "server.lock"
_OURS = (
    *(LOCK, "server.json", "operator-token", "operator-token.lock", "cluster-token"),
    *("rooms.sqlite", "rooms.sqlite-wal", "rooms.sqlite-shm"),
    *("home/.ray", "home/.ray/auth_token", "home/ray_bootstrap_config.yaml"),
)


def make_new_files_private() -> None:
    """Those of every process that this one starts, too."""
    os.umask(0o077)


def make_old_files_private(folder: Path) -> None:
    """The folder's own mode, and all else in it, are left alone: it may be someone's home."""
    for name in _OURS:
        with suppress(OSError):  # It is missing, or another user's, as a mounted secret is.
            mode = (folder / name).lstat().st_mode
            if not stat.S_ISLNK(mode):
                (folder / name).chmod(mode & 0o700)
