"""Stands in for a slow disk: a library that delays each sync of the programs that preload it."""

import subprocess
from pathlib import Path

_SOURCE = """
#include <sys/syscall.h>
#include <unistd.h>
int fsync(int file) { usleep(MICROSECONDS); return syscall(SYS_fsync, file); }
int fdatasync(int file) { usleep(MICROSECONDS); return syscall(SYS_fdatasync, file); }
"""


def with_slow_syncs(milliseconds: float, folder: Path) -> list[str]:
    """The words to put before a command."""
    library = folder.absolute() / "slow_disk.so"
    flags = ["-shared", "-fPIC", f"-DMICROSECONDS={round(milliseconds * 1000)}", "-xc", "-"]
    subprocess.run(["cc", *flags, "-o", library], input=_SOURCE, text=True, check=True)
    return ["env", f"LD_PRELOAD={library}"]
