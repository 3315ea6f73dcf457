"""uvicorn's websocket, with three shortcuts for thousands of sockets.

It leans on uvicorn's internals, so `pyproject.toml` holds uvicorn to one minor release.
"""

from collections.abc import Callable, Mapping
from typing import Any

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.http11 import Request
from websockets.protocol import OPEN

_EXTENSION = "copas.write_now"
_WHOLE_TEXT_FRAME = 0x81


def writer_of(scope: Mapping[str, Any]) -> Callable[[bytes], bool]:
    """A function that sends text at once, or says that it must be sent the usual way."""
    extension = scope.get("extensions", {}).get(_EXTENSION)
    return extension["write"] if extension else lambda text: False


class Socket(WebSocketsSansIOProtocol):
    _heard = 0.0

    def handle_connect(self, event: Request) -> None:
        super().handle_connect(event)
        if not self.close_sent:
            self.scope["extensions"][_EXTENSION] = {"write": self._write_now}

    def _write_now(self, text: bytes) -> bool:
        """ASGI's `send` needs a task woken for each message, which costs more than the write."""
        size = len(text)
        ready = self.conn.state is OPEN and self.writable.is_set()
        if not (ready and 126 <= size < 2**16) or self.transport.is_closing():
            return False
        self.transport.write(b"%c\x7e%b%b" % (_WHOLE_TEXT_FRAME, size.to_bytes(2), text))
        return True

    def send_receive_event_to_app(self) -> None:
        """Reading pauses once two messages wait, and not for each one."""
        self._heard = self.loop.time()
        if self.read_paused or not self.queue.empty():
            super().send_receive_event_to_app()
            return
        self.read_paused = True
        super().send_receive_event_to_app()
        self.read_paused = False

    def send_keepalive_ping(self) -> None:
        """A message is as good a sign of life as a pong."""
        assert self.ping_interval
        early = self._heard + self.ping_interval - self.loop.time()
        if early > 0.01:
            self.ping_timer = self.loop.call_later(early, self.send_keepalive_ping)
        else:
            super().send_keepalive_ping()
