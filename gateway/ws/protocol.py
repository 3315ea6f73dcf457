"""uvicorn's websocket, with our compression, fewer pings, and a way to send without a task."""

from typing import Any, cast

from typing_extensions import override
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.http11 import Request
from websockets.protocol import State

from gateway.ws.compression import GrowingDeflate, GrowingDeflateFactory

SEND_NOW = "copas.send_now"
"""The ASGI extension whose `send` is `WebSocketProtocol.send_now`."""

_EXTENSIONS = [GrowingDeflateFactory()]


class WebSocketProtocol(WebSocketsSansIOProtocol):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.conn.available_extensions = _EXTENSIONS
        self._heard_at = 0.0

    def send_now(self, text: bytes) -> bool:
        """False, with nothing sent, if the socket is full or closing."""
        if self.conn.state is not State.OPEN or self.transport.is_closing():
            return False
        if not self.writable.is_set():
            return False
        self.conn.send_text(text)
        self.transport.write(b"".join(self.conn.data_to_send()))
        return True

    @override
    def data_received(self, data: bytes) -> None:
        for extension in self.conn.extensions:
            cast(GrowingDeflate, extension).begin_read()
        super().data_received(data)

    @override
    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.conn.parser.close()  # See `run_asgi`.

    @override
    async def run_asgi(self) -> None:
        """Undoes the cycles of references. A socket that lived long would otherwise keep its
        memory until a full collection, and those are rare (`cluster.tasks`)."""
        await super().run_asgi()
        cast(dict[str, Any], self.scope).clear()

    @override
    def handle_connect(self, event: Request) -> None:
        super().handle_connect(event)
        if not self.close_sent:
            self.scope["extensions"][SEND_NOW] = {"send": self.send_now}

    @override
    def send_receive_event_to_app(self) -> None:
        self._heard_at = self.loop.time()
        super().send_receive_event_to_app()

    @override
    def send_keepalive_ping(self) -> None:
        """A message is as good a sign of life as a pong, and a ping costs as much as a state."""
        wait = self._heard_at + (self.ping_interval or 0) - self.loop.time()
        if wait > 0.1:
            self.ping_timer = self.loop.call_later(wait, self.send_keepalive_ping)
        else:
            super().send_keepalive_ping()
