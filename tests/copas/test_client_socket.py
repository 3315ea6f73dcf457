"""The client's shortcut past `recv` must keep messages in order, and lose no error."""

import pytest
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed

from copas.client import Client


async def send_some(socket: ServerConnection) -> None:
    await socket.send("early")
    await socket.recv()
    for message in ["whole", ["in ", "parts"], "after", b"binary", "last"]:
        await socket.send(message)


@pytest.mark.parametrize(
    ("bad", "error", "count"), [(None, ConnectionClosed, 6), (b"whole", KeyError, 2)]
)
async def test_messages_are_delivered_in_order_until_the_first_error(
    bad: bytes | None, error: type[Exception], count: int
) -> None:
    seen = []

    def handle(message: bytes) -> None:
        seen.append(message)
        if message == bad:
            raise KeyError

    async with (
        serve(send_some, "127.0.0.1", 0) as server,
        Client(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}") as client,
    ):
        socket = await client.websocket("/")
        await socket.send("go")
        with pytest.raises(error):
            await socket.deliver(handle)
    assert seen == [b"early", b"whole", b"in parts", b"after", b"binary", b"last"][:count]
