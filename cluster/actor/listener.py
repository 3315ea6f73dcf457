"""A room actor's one port. Each connection brings the secret, and then one call."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from msgspec import msgpack

from cluster.protocol import calls, channel
from cluster.protocol.channel import Address
from cluster.store.interface import StoreDown

log = logging.getLogger(__name__)


async def listen(
    key: bytes,
    name: str,
    host: str,
    answer: Callable[[calls.AnyCall], Awaitable[object]],
    keep_link: Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]],
) -> tuple[asyncio.Server, Address]:
    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(*channel.BROKEN, StoreDown):
                if await channel.knows_secret(reader, address.secret):
                    call = await channel.read_frame(reader, calls.decode_call)
                    if isinstance(call, calls.OpenLink):
                        channel.write_frame(writer, msgpack.encode(None))
                        await keep_link(reader, writer)
                    else:
                        channel.write_frame(writer, msgpack.encode(await answer(call)))
        except channel.Garbled as error:
            log.error("A caller sent %s, so its connection is ended", error)
        except Exception:
            log.exception("A room actor could not answer a call")
        finally:
            writer.close()

    server = await asyncio.start_server(serve, host, 0, backlog=1024, limit=channel.BUFFER_BYTES)
    address = channel.address(key, name, host, server.sockets[0].getsockname()[1])
    return server, address
