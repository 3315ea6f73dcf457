"""A websocket that can also send without an await, and be cut off."""

import asyncio
from typing import cast

from websockets.asyncio.client import ClientConnection
from websockets.asyncio.server import broadcast


class Socket(ClientConnection):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        # `websockets` keeps it too, but not under a name that it promises.
        self.__transport = cast(asyncio.Transport, transport)
        super().connection_made(transport)

    def send_now(self, text: bytes) -> None:
        """Never waits. On a socket that has closed it does nothing, and `recv` raises."""
        if not self.__transport.is_closing():
            broadcast([self], text, text=True)  # The library's one way to send without an await.

    def abort(self) -> None:
        """Closes at once, and tells the other end nothing."""
        self.__transport.abort()
