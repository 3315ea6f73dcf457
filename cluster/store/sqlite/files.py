"""SQLite's three files on the disk: keeping them private, syncing them, and writing them back."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock

from cluster.store.interface import TIMEOUT_SECONDS


def _files_of(path: str) -> list[Path]:
    """The database, its write-ahead log, and the log's index."""
    real = os.path.realpath(path)
    return [Path(real + ending) for ending in ("", "-wal", "-shm")]


def make_private(path: str) -> None:
    """Creates the database if need be. SQLite gives its mode to any new log and index."""
    files = _files_of(path)
    # An existing file is not opened, since closing it would drop this process's locks on it.
    with suppress(FileExistsError):
        files[0].touch(0o600, exist_ok=False)
    for file in files:
        with suppress(FileNotFoundError, PermissionError):
            file.chmod(file.stat().st_mode & 0o700)


class OpenFiles:
    """The files that a connection has open, whatever becomes of their names."""

    def __init__(self, path: str, db: sqlite3.Connection) -> None:
        self.db = db
        self._main, log, _ = files = _files_of(path)
        self._inodes = {file: file.stat().st_ino for file in files}
        self._log = os.open(log, os.O_RDONLY)  # SQLite holds no lock on this one.
        _sync_folder(log.parent)

    def sync(self) -> None:
        """Every commit so far, by any process, is then on the disk.

        SQLite's own `synchronous = FULL` would wait with the write lock held, so that processes
        took turns. These waits overlap.
        """
        os.fdatasync(self._log)
        # ext4 can report success for a sync during which it was shut down. A read then fails.
        os.pread(self._log, 1, 0)

    @property
    def log_bytes(self) -> int:
        return os.fstat(self._log).st_size

    @property
    def gone(self) -> bool:
        """One of them has been deleted, moved or replaced."""
        return any(_inode(file) != inode for file, inode in self._inodes.items())

    def write_back(self, amend: Callable[[sqlite3.Connection], None]) -> bool:
        """Copies all that they hold to a new database, unless another has taken the name."""
        main, copy = self._main, Path(f"{self._main}.new")
        main.parent.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(f"{main}.lock", timeout=TIMEOUT_SECONDS, mode=0o600):
            if needed := _inode(main) in (None, self._inodes[main]):
                for file in _files_of(str(copy)):
                    file.unlink(missing_ok=True)
                make_private(str(copy))
                with closing(sqlite3.connect(copy)) as target, target:
                    self.db.backup(target)
                    amend(target)
            # SQLite would apply the old database's log to the new one.
            for file, inode in self._inodes.items():
                if needed or _inode(file) == inode:
                    file.unlink(missing_ok=True)
            if needed:
                copy.replace(main)
                _sync_folder(main.parent)
        return needed

    def close(self) -> None:
        self.db.close()
        os.close(self._log)


def _inode(file: Path) -> int | None:
    try:
        return file.stat().st_ino
    except FileNotFoundError:
        return None


def _sync_folder(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems cannot.
            os.fsync(handle)
    finally:
        os.close(handle)
