"""A websocket that can also send without an await, be cut off, and count its bytes."""

import asyncio
from dataclasses import dataclass
from typing import Any, cast

from websockets.asyncio.client import ClientConnection
from websockets.asyncio.server import broadcast


@dataclass(slots=True)
class Traffic:
    bytes: int = 0
    """Both ways, as compressed, and without the headers of TLS, TCP and IP."""


@dataclass(slots=True)
class _Counted:
    transport: asyncio.Transport
    traffic: Traffic

    def write(self, data: bytes) -> None:
        self.traffic.bytes += len(data)
        self.transport.write(data)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.transport, name)


class Socket(ClientConnection):
    def __init__(self, *arguments: Any, traffic: Traffic, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.__traffic = traffic

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        # `websockets` keeps it too, but not under a name that it promises.
        self.__transport = cast(asyncio.Transport, transport)
        super().connection_made(cast(asyncio.Transport, _Counted(self.__transport, self.__traffic)))

    def data_received(self, data: bytes) -> None:
        self.__traffic.bytes += len(data)
        super().data_received(data)

    def send_now(self, text: bytes) -> None:
        """Never waits. On a socket that has closed it does nothing, and `recv` raises."""
        if not self.__transport.is_closing():
            broadcast([self], text, text=True)  # The library's one way to send without an await.

    def abort(self) -> None:
        """Closes at once, and tells the other end nothing."""
        self.__transport.abort()
