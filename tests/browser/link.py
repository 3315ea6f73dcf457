"""A loopback relay between the browser and the server, which fails as a phone's link does."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import Self


@dataclass(eq=False)
class _Socket:
    """A room's websocket. Each direction can lose all that is sent, with neither end told."""

    browser: asyncio.StreamWriter
    server: asyncio.StreamWriter
    sends: bool = True
    receives: bool = True


class Link:
    """Pages and requests always get through. Only the rooms' websockets suffer."""

    def __init__(self, server_port: int) -> None:
        self.lost = b""
        """What the server sent and the browser never got."""
        self.attempts = 0
        """How many websockets the browser has tried to open."""
        self.newer_welcomes = 0
        """How many of the next welcomes name a later protocol, as after an upgrade."""
        self._server_port = server_port
        self._sockets: set[_Socket] = set()
        self._relays: set[asyncio.Task] = set()
        self._up = asyncio.Event()
        self._up.set()
        self._next_is_deaf = False

    async def __aenter__(self) -> Self:
        self._listener = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._listener.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._listener.close()
        for relay in self._relays:
            relay.cancel()
        await asyncio.gather(*self._relays, return_exceptions=True)

    def cut(self) -> None:
        """Ends the open sockets, so that both ends know at once."""
        for socket in self._sockets:
            socket.browser.close()
            socket.server.close()

    def lose(self, *, sent: bool = False, received: bool = False) -> None:
        """From now on the open sockets lose what the browser sends, or is sent, or both."""
        for socket in self._sockets:
            socket.sends, socket.receives = not sent, not received

    def deafen_next_socket(self) -> None:
        """It opens and carries the hello, and no answer arrives."""
        self._next_is_deaf = True

    def hold(self) -> None:
        """New sockets wait for `release`."""
        self._up.clear()

    def release(self) -> None:
        self._up.set()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._relays.add(asyncio.create_task(self._relay(reader, writer)))

    async def _relay(self, from_browser: asyncio.StreamReader, browser: asyncio.StreamWriter):
        socket = None
        try:
            with suppress(OSError, asyncio.IncompleteReadError):
                request = await from_browser.readuntil(b"\r\n\r\n")
                is_room = request.startswith(b"GET /ws/rooms/")
                if is_room:
                    self.attempts += 1
                    await self._up.wait()
                from_server, server = await asyncio.open_connection("127.0.0.1", self._server_port)
                socket = _Socket(browser, server)
                server.write(request)
                if is_room:
                    browser.write(await from_server.readuntil(b"\r\n\r\n"))
                    socket.receives, self._next_is_deaf = not self._next_is_deaf, False
                    self._sockets.add(socket)
                await asyncio.gather(
                    self._carry_up(from_browser, socket), self._carry_down(from_server, socket)
                )
        finally:
            browser.close()
            if socket:
                socket.server.close()
                self._sockets.discard(socket)

    async def _carry_up(self, reader: asyncio.StreamReader, socket: _Socket) -> None:
        while data := await _read(reader):
            if socket.sends:
                socket.server.write(data)
        if socket.sends:
            socket.server.close()

    async def _carry_down(self, reader: asyncio.StreamReader, socket: _Socket) -> None:
        while data := await _read(reader):
            if self.newer_welcomes and b'"protocol":1,' in data:
                self.newer_welcomes -= 1
                data = data.replace(b'"protocol":1,', b'"protocol":2,')
            if socket.receives:
                socket.browser.write(data)
            else:
                self.lost += data
        if socket.receives:
            socket.browser.close()


async def _read(reader: asyncio.StreamReader) -> bytes:
    with suppress(OSError):
        return await reader.read(65536)
    return b""
