"""What waits to be written to one socket. Putting never blocks, so a slow client slows nobody."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Raw, Struct
from msgspec.json import encode
from starlette.websockets import WebSocket, WebSocketDisconnect

from cluster.protocol.wire import Shown
from gateway.ws.protocol import SEND_NOW

_STATES_KEPT = 16
_LONGEST = 256


class _Close(NamedTuple):
    code: int
    reason: str


class _Latest(NamedTuple):
    """A message that makes an earlier one of its kind needless."""

    text: str


class _State(Struct, tag="state", gc=False):
    """`engine.protocol.messages.State`, with its two views already encoded."""

    seq: int
    acks: list[str]
    room: Raw
    you: Raw


class Outbox:
    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._send_now: Callable[[bytes], bool] = socket.scope["extensions"][SEND_NOW]["send"]
        self._queue: deque[str | Shown | _Latest | _Close] = deque()
        self._filled: asyncio.Future[None] | None = None
        """None unless the writer has emptied the queue, and has yet to run again."""
        self.closing = False

    @property
    def overflowing(self) -> bool:
        """Only a client that asks and never reads the answers gets here."""
        return len(self._queue) > _LONGEST

    def put(self, text: str) -> None:
        self._append(text)

    def put_latest(self, text: str) -> None:
        self._queue = deque(item for item in self._queue if not isinstance(item, _Latest))
        self._append(_Latest(text))

    def put_state(self, state: Shown) -> None:
        # Many may come at once, and a writer that has had no turn yet is not a slow client.
        if self._filled is None and len(self._queue) >= _STATES_KEPT:
            skipped = [item for item in self._queue if isinstance(item, Shown)]
            state.acks = [id_ for earlier in [*skipped, state] for id_ in earlier.acks]
            self._queue = deque(item for item in self._queue if not isinstance(item, Shown))
        self._append(state)

    def close(self, code: int, reason: str = "") -> None:
        self._append(_Close(code, reason))
        self.closing = True

    async def write_until_closed(self) -> None:
        send = self._socket.send
        try:
            while True:
                if not self._queue:
                    self._filled = asyncio.get_running_loop().create_future()
                    await self._filled
                    self._filled = None
                item = self._queue.popleft()
                if isinstance(item, _Close):
                    await self._socket.close(item.code, item.reason)
                    return
                await send({"type": "websocket.send", "text": _text(item).decode()})
        except (WebSocketDisconnect, RuntimeError):
            pass  # The RuntimeError is uvicorn's, for a socket that it has already closed.
        finally:
            self.closing = True

    def _append(self, item: str | Shown | _Latest | _Close) -> None:
        if self.closing:
            return
        idle = self._filled if self._filled and not self._filled.done() else None
        # The writer is woken only for what has to wait.
        if idle and not isinstance(item, _Close) and self._send_now(_text(item)):
            return
        self._queue.append(item)
        if idle:
            idle.set_result(None)


def _text(item: str | Shown | _Latest) -> bytes:
    if isinstance(item, Shown):
        return encode(_State(item.seq, item.acks, Raw(item.room), Raw(item.you)))
    return (item if isinstance(item, str) else item.text).encode()
