"""Reads a file that a user has named, which may be huge, endless, or a pipe that nobody feeds."""

import errno
import os
import select
import stat
from pathlib import Path

KIB, MIB = 2**10, 2**20
_WRITER_MS = 2000


def read_small(path: Path, most: int, *, pipes: bool = True) -> bytes:
    """Raises `OSError`, whose `strerror` gives the cause or the limit. Without `pipes`, it never
    waits."""
    # A plain open would wait for ever for a pipe's writer.
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            if not pipes:
                raise OSError(errno.EINVAL, "it is not a regular file", str(path))
            waiting = select.poll()
            waiting.register(file, select.POLLIN)
            waiting.poll(_WRITER_MS)  # If no writer has come by then, the pipe reads as empty.
        os.set_blocking(file.fileno(), True)
        data = file.read(most + 1)
    if len(data) > most:
        limit = f"{most // MIB} MiB" if most >= MIB else f"{most // KIB} KiB"
        raise OSError(errno.EFBIG, f"it is over {limit}", str(path))
    return data
