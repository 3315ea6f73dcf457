"""The signals that ask a command to stop. One that was ignored at the start stays ignored, as
`nohup` and a script's `&` intend."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import NoReturn


def stop_signals() -> list[signal.Signals]:
    stops = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    return [number for number in stops if signal.getsignal(number) != signal.SIG_IGN]


def stop_as_on_ctrl_c() -> None:
    """For a command that must tidy up, however it is stopped."""
    for number in stop_signals():
        signal.signal(number, signal.default_int_handler)


class Stopper:
    """Ends a command that runs Ray. Until a gateway runs, it does so in the signal's handler.

    An exception would be lost in a finalizer or a bare `except`, of which importing Ray has many,
    and one that lands in Ray's C++ aborts the process.
    """

    def __init__(self, tidy_up: Callable[[], object]) -> None:
        self.asked = False
        self.stop_gently: Callable[[], object] | None = None
        """Once it is set, a signal only calls it."""
        self._tidy_up = tidy_up
        for number in stop_signals():
            signal.signal(number, self._handle)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if self.asked:  # A second signal must not interrupt the tidying up.
            return
        self.asked = True
        if self.stop_gently:
            self.stop_gently()
            return
        try:
            self._tidy_up()
        finally:
            exit_now(0)


def exit_now(status: int) -> NoReturn:
    """Ray's exit hooks would wait on processes that have already been ended."""
    with suppress(OSError, RuntimeError):  # No terminal, or a signal that came in mid-print.
        sys.stdout.flush()
    os._exit(status)
