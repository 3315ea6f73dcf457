"""A websocket that can hand a message straight to a function."""

from collections.abc import Callable

from websockets.asyncio.client import ClientConnection
from websockets.frames import Frame, Opcode
from websockets.protocol import Event


class Socket(ClientConnection):
    _handle: Callable[[bytes], object] | None = None
    _fault: Exception | None = None

    async def deliver(self, handle: Callable[[bytes], object]) -> None:
        """Calls `handle` with each message, until it raises or the socket closes, which raises.

        A plain loop over `recv` wakes a task for each message, which doubles what one costs.
        """
        try:
            while not self._fault:
                self._handle = handle  # `recv` waits only once nothing is queued, so order holds.
                message = await self.recv(decode=False)
                self._handle = None
                if not self._fault:
                    handle(message)
        finally:
            self._handle = None
            if self._fault:
                raise self._fault

    def process_event(self, event: Event) -> None:
        if self._handle and isinstance(event, Frame) and event.opcode is Opcode.TEXT and event.fin:
            try:
                self._handle(bytes(event.data))
            except Exception as error:
                self._handle, self._fault = None, error
                self.transport.abort()
            return
        if isinstance(event, Frame) and event.opcode in (Opcode.TEXT, Opcode.CONT, Opcode.BINARY):
            self._handle = None  # This one is queued, and none may overtake it.
        super().process_event(event)
