"""Where our own Ray keeps its sockets and logs: `ray` in the data folder, or a link there."""

import fcntl
import logging
import os
import re
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

log = logging.getLogger(__name__)

# Ray's Unix sockets lie about 65 bytes below its folder, and a socket's path holds about 104. Ray
# also encodes the path as ASCII, and does not escape it everywhere that it is used.
_FIT_FOR_RAY = re.compile(r"[A-Za-z0-9/._-]{1,36}")
_LENDER = Path("/tmp")
_PREFIX = "copas-"
# A start writes under a megabyte. The rest is for the first games, and for Ray's logs.
_LEAST_FREE_BYTES = 5 * 10**6
_FRESHEN_SECONDS = 600


class DiskFull(Exception):
    """Its text tells the user what to do."""


def require_space(folder: Path) -> None:
    """Ray and SQLite both fail on a full disk, often without saying that it is full."""
    disk = shutil.disk_usage(folder)
    if disk.total and disk.free < _LEAST_FREE_BYTES:  # Some file systems give no sizes.
        raise DiskFull(
            f"the disk that holds {folder} has only {disk.free // 1000:,} KB free."
            f" Free at least {_LEAST_FREE_BYTES // 10**6} MB, and start again."
        )


def choose_folder(data_dir: Path) -> Path:
    """Borrows a folder in /tmp if Ray cannot use the data folder's path."""
    folder = data_dir / "ray"
    if _FIT_FOR_RAY.fullmatch(str(folder)):
        folder.mkdir(exist_ok=True, mode=0o700)
        return folder
    require_space(_LENDER)
    borrowed = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=_LENDER))
    with suppress(FileExistsError):  # The user has a `ray` of their own there.
        folder.symlink_to(borrowed)
    return borrowed


@contextmanager
def kept_from_cleaners(folder: Path) -> Iterator[None]:
    """systemd-tmpfiles passes over a folder that is locked, and all that is in it."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Not every file system has locks.
            fcntl.flock(handle, fcntl.LOCK_SH | fcntl.LOCK_NB)
        yield
    finally:
        os.close(handle)


def needed_in(folder: Path) -> list[Path]:
    """By a Ray that has started there. Without them it runs on, but starts no actor."""
    session = (folder / "session_latest").resolve()
    return [session / "logs", session / "sockets/raylet", session / "sockets/plasma_store"]


class NeededFiles:
    """Notices that one is deleted, and keeps them young for cleaners that go by age."""

    def __init__(self, paths: list[Path]) -> None:
        self._paths = paths
        self._freshened = time.monotonic()

    def intact(self) -> bool:
        if freshen := time.monotonic() - self._freshened > _FRESHEN_SECONDS:
            self._freshened = time.monotonic()
        for path in self._paths:
            try:
                os.utime(path) if freshen else path.stat()
            except (FileNotFoundError, NotADirectoryError):
                log.error("%s has been deleted, so the server will start again.", path)
                return False
            except OSError:  # Such as a disk that has turned read-only. No restart mends that.
                pass
        return True


def give_back(data_dir: Path, folder: Path) -> None:
    """Deletes Ray's folder and the link to it, if it was borrowed."""
    link = data_dir / "ray"
    if folder.parent == _LENDER and folder.name.startswith(_PREFIX):
        shutil.rmtree(folder, ignore_errors=True)
        if link.is_symlink() and link.readlink() == folder:
            link.unlink()


def clear(data_dir: Path) -> None:
    """Deletes what earlier runs left, and no more: the data folder may be someone's home."""
    folder = data_dir / "ray"
    if folder.is_symlink():
        give_back(data_dir, folder.readlink())
    for session in folder.glob("session_????-??-??_*"):
        shutil.rmtree(session, ignore_errors=True)
    with suppress(OSError):
        (folder / "session_latest").unlink(missing_ok=True)
        folder.rmdir()
    with suppress(OSError):
        if stat.S_IMODE(folder.lstat().st_mode) == 0o777 and not folder.is_symlink():
            folder.chmod(0o700)  # It was Ray that opened it to everyone.
