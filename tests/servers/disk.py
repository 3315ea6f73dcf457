"""Real file systems: one that is small enough to fill, and one whose power can be cut."""

import errno
import fcntl
import os
import shutil
import struct
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.servers.installers import run, system_program
from tests.servers.redis import wait_until


@contextmanager
def small_disk(folder: Path) -> Iterator[Path]:
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=20m", "none", folder]
    if os.geteuid() != 0 or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs root, to mount a small file system")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(file: Path, leaving: int) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        file.write_bytes(bytes(shutil.disk_usage(file.parent).free - leaving))
    except OSError as error:  # A running server took some of that space meanwhile.
        if error.errno != errno.ENOSPC or leaving:
            raise


class CuttableDisk:
    """ext4 on a loop device."""

    _SHUTDOWN, _NO_LOG_FLUSH = 0x8004587D, 2  # EXT4_IOC_SHUTDOWN, and its flag.

    def __init__(self, folder: Path) -> None:
        self.folder, self._image = folder, folder.with_suffix(".img")

    def __enter__(self) -> "CuttableDisk":
        if os.geteuid() != 0 or not Path("/dev/loop-control").exists():
            pytest.skip("needs root, to mount a file system on a loop device")
        self.folder.mkdir()
        mkfs = system_program("mkfs.ext4", {"apt-get": "e2fsprogs", "dnf": "e2fsprogs"})
        run(mkfs, "-q", self._image, "400M")
        run("mount", "-o", "loop", self._image, self.folder)
        return self

    def __exit__(self, *_: object) -> None:
        run("umount", "--lazy", self.folder)
        self._image.unlink()

    def cut_power(self) -> None:
        """Whatever has not been synced is lost, and every later write fails."""
        handle = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.ioctl(handle, self._SHUTDOWN, struct.pack("I", self._NO_LOG_FLUSH))
        finally:
            os.close(handle)

    def mount_again(self) -> None:
        """A process that was killed may hold its files for a moment more."""
        unmount = ["umount", self.folder]
        wait_until(lambda: subprocess.run(unmount, capture_output=True).returncode == 0)
        run("mount", "-o", "loop", self._image, self.folder)
