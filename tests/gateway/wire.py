"""Speaks frames on a bare socket, for what the client would never send or does not show."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from copas.client import Client

PATIENCE = 60


async def send(socket: ClientConnection, **fields: object) -> None:
    await socket.send(json.dumps(fields))


async def receive(socket: ClientConnection, *types: str) -> dict[str, Any]:
    """The next message of one of these types, or of any if none is given."""
    async with asyncio.timeout(PATIENCE):
        while True:
            frame = await socket.recv()
            assert isinstance(frame, str), "the protocol has text frames only"
            message = json.loads(frame)
            if not types or message["type"] in types:
                return message


async def close_code(socket: ClientConnection) -> int | None:
    async with asyncio.timeout(PATIENCE):
        with suppress(ConnectionClosed):
            while True:
                await socket.recv()
    return socket.close_code


@asynccontextmanager
async def entered(
    client: Client, code: str, token: str | None = None, **options: Any
) -> AsyncIterator[ClientConnection]:
    """A socket that has said hello and read its first state."""
    async with await client.websocket(f"/ws/rooms/{code}", **options) as socket:
        await send(socket, type="hello", name="Eva", token=token)
        await receive(socket, "state")
        yield socket
