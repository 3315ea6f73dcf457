"""Ending every process that this one started, and those that they started."""

import time
from contextlib import suppress

import psutil


def end_descendants() -> None:
    """Rooms are saved at every step, so there is nothing for Ray's processes to finish."""
    give_up = time.monotonic() + 2
    for process in kill_descendants():
        # Not `wait_procs`, which would also wait for init to reap those that lost their parent.
        with suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < give_up:
                time.sleep(0.01)
            with suppress(psutil.TimeoutExpired):
                process.wait(0)


def kill_descendants() -> set[psutil.Process]:
    family: set[psutil.Process] = set()
    # Stopped first, so that none can start another process after it was counted.
    while more := set(psutil.Process().children(recursive=True)) - family:
        family |= more
        for process in more:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    return family
