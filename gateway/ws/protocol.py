"""uvicorn's websocket, with our compression."""

from typing import Any

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from gateway.ws.compression import GrowingDeflateFactory

_EXTENSIONS = [GrowingDeflateFactory()]


class WebSocketProtocol(WebSocketsSansIOProtocol):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.conn.available_extensions = _EXTENSIONS
