"""A client that stops reading costs the others nothing."""

import asyncio
import socket
from collections.abc import AsyncIterator

import pytest
from websockets.asyncio.client import ClientConnection

from copas.client import Client, Player, State
from tests.gateway.wire import entered, receive, send
from tests.servers.gateway import Gateway
from tests.servers.tables import code_of, seat_table


@pytest.fixture
async def host(operator: Client) -> Player:
    """In a room whose states are large, so that a few dozen overfill every buffer on the way."""
    [ana] = await seat_table(operator)
    crowd = await asyncio.gather(*(operator.connect(code_of(ana), "🂡" * 24) for _ in range(30)))
    await asyncio.gather(*(person.disconnect() for person in crowd))
    return ana


@pytest.fixture
async def deaf(
    client: Client, packed_server: Gateway, host: Player
) -> AsyncIterator[ClientConnection]:
    """A watcher who has stopped reading, on a link whose buffers fill soon."""
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    narrow.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1000)
    narrow.connect(("127.0.0.1", packed_server.port))
    options = {"sock": narrow, "ping_interval": None, "compression": None}
    async with entered(client, code_of(host), **options) as connection:
        connection.transport.pause_reading()
        yield connection
        connection.transport.abort()


async def test_it_skips_to_the_latest_state_and_misses_no_answer(
    host: Player, deaf: ClientConnection
) -> None:
    ids = [str(number) for number in range(80)]
    for number, id in enumerate(ids):
        await send(deaf, type="sit", id=id, seat=2 + number % 2)
        await host.wait_for(lambda state, seat=2 + number % 2: seat_of_watcher(state) == seat)
        if number == 70:
            await send(deaf, type="start", id="refused")
    latest = await host.pause()

    deaf.transport.resume_reading()
    states, errors = [], []
    while not states or states[-1]["seq"] < latest.seq:
        message = await receive(deaf, "state", "error")
        (states if message["type"] == "state" else errors).append(message)
    assert len(states) < len(ids)
    assert [id for state in states for id in state["acks"]] == ids
    assert [error["id"] for error in errors] == ["refused"]


@pytest.mark.slow
async def test_it_is_dropped_in_the_end(host: Player, deaf: ClientConnection) -> None:
    for _ in range(80):
        await host.pause()
    await host.wait_for(lambda state: not state.room["people"][-1]["connected"])
    assert not (await host.resume()).room["paused"]


@pytest.mark.slow
async def test_a_client_that_answers_no_ping_is_dropped_and_a_quiet_one_is_not(
    client: Client,
) -> None:
    room = await client.create_room()
    ana = await client.connect(room.code, "Ana", token=room.token)
    async with entered(client, room.code, ping_interval=None) as dead:
        dead.transport.pause_reading()
        await ana.wait_for(lambda state: len(state.room["people"]) == 2)
        async with asyncio.timeout(30):
            await ana.wait_for(
                lambda state: sum(person["connected"] for person in state.room["people"]) == 1
            )
        dead.transport.abort()
    await ana.sit(1)


def seat_of_watcher(state: State) -> int | None:
    return state.room["people"][-1]["seat"]
