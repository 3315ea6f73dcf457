"""Ctrl-C, SIGTERM and SIGHUP as a `KeyboardInterrupt`, until the gateway's event loop takes over.

An exception from a signal handler is lost if it lands in a finalizer or in a library's bare
`except`, and importing Ray has many of both. So each signal also leaves its number in a pipe.
"""

import os
import signal
import sys
from contextlib import suppress
from types import FrameType

_STOPS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


class StopSignals:
    def __init__(self) -> None:
        self.stopping = False
        self._arrived, writer = os.pipe()
        os.set_blocking(self._arrived, False)
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
        sys.unraisablehook = _report_unless_a_stop
        self.install()

    def install(self) -> None:
        for number in _STOPS:
            signal.signal(number, self._stop)

    def raise_if_missed(self) -> None:
        with suppress(BlockingIOError):
            if not _STOPS.isdisjoint(os.read(self._arrived, 4096)):
                self.stopping = True
                raise KeyboardInterrupt

    def _stop(self, number: int, frame: FrameType | None) -> None:
        if not self.stopping:  # A second signal must not interrupt the cleaning up.
            self.stopping = True
            raise KeyboardInterrupt


def _report_unless_a_stop(lost: "sys.UnraisableHookArgs") -> None:
    if not issubclass(lost.exc_type, KeyboardInterrupt | SystemExit):
        sys.__unraisablehook__(lost)
