"""The list of public rooms, asked for over HTTP and pushed to the lobby."""

import asyncio
import json
from contextlib import closing
from pathlib import Path

import pytest
from websockets.asyncio.client import ClientConnection

from cluster.actor.connections import Peer
from cluster.actor.room_set import RoomSet
from cluster.client.async_store import AsyncStore
from cluster.protocol.calls import RoomSpec
from cluster.protocol.wire import Attach
from cluster.store.sqlite.store import SqliteStore
from copas.client import Client
from engine.room.state import Options
from engine.room.view_types import Summary
from gateway.public_list import PAGE_SIZE, PublicList
from tests.gateway.wire import receive, send
from tests.servers.gateway import Gateway
from tests.servers.tables import code_of, eventually, seat_table


async def pushed(lobby: ClientConnection, *expected: tuple[str, str, int, int]) -> list[Summary]:
    """Waits for the list to be these rooms, each a code, a phase, its people and its free seats."""
    while True:
        rooms = (await receive(lobby, "rooms"))["rooms"]
        if [(r["code"], r["phase"], r["people"], r["free_seats"]) for r in rooms] == list(expected):
            return rooms


async def test_the_lobby_sees_a_room_come_change_and_go(each_server: Gateway) -> None:
    async with each_server.client() as client, await client.websocket("/ws/lobby") as lobby:
        await pushed(lobby)
        [private] = await seat_table(client)
        room = await client.create_room(name="Mesa", public=True)
        ana = await client.connect(room.code, "Ana", token=room.token)
        rooms = await pushed(lobby, (room.code, "lobby", 1, 4))
        assert (await client.list_rooms()) == (rooms, None)
        assert rooms == [await client.summary(room.code)]

        await asyncio.gather(ana.sit(1), *map(ana.add_bot, (2, 3, 4)), ana.start())
        await pushed(lobby, (room.code, "passing", 1, 0))
        await ana.disconnect()
        await pushed(lobby)
        ana = await client.connect(room.code, "Ana", token=room.token)
        await pushed(lobby, (room.code, "passing", 1, 0))
        async with await client.websocket("/ws/lobby") as newcomer:
            await pushed(newcomer, (room.code, "passing", 1, 0))
        await asyncio.gather(ana.close_room(), private.close_room())
        await pushed(lobby)


async def test_pages_hold_each_room_that_has_people_once_and_full_tables_last(
    client: Client, operator: Client
) -> None:
    asked = {"count": PAGE_SIZE + 6, "public": True}
    created = (await operator.request("POST", "/api/operator/rooms", asked))["rooms"]
    _never_entered, *codes = [room["code"] for room in created]
    await asyncio.gather(*(client.connect(code, "Ana") for code in codes))
    [full] = await seat_table(client, public=True)

    async def pages() -> list[list[str]] | None:
        first = await client.list_rooms()
        if first.next is None:
            return None
        second = await client.list_rooms(first.next)
        found = [[room["code"] for room in page.rooms] for page in (first, second)]
        # The first page may be a moment old.
        return found if second.next is None and {*found[0], *found[1]} >= set(codes) else None

    first, second = await eventually(pages)
    assert (len(first), second[-1]) == (PAGE_SIZE, code_of(full))
    assert sorted(first + second[:-1]) == sorted(codes)


async def test_the_lobby_takes_no_commands(client: Client) -> None:
    async with await client.websocket("/ws/lobby") as lobby:
        await send(lobby, type="start", id="1")
        assert (await receive(lobby, "error"))["code"] == "bad_message"


@pytest.mark.parametrize(("listed", "longest_pause"), [(1, 0.25), (PAGE_SIZE + 10, 5)])
async def test_a_lobby_socket_gets_a_short_list_at_once_and_a_long_one_seldom(
    tmp_path: Path, listed: int, longest_pause: float
) -> None:
    with closing(SqliteStore(str(tmp_path / "rooms.sqlite"))) as store:
        store.renew("actor", 1000, b"", {})
        room_set, peer = RoomSet("actor", store, lambda: 0), Peer(0)
        for number in range(listed):
            room_set.create(RoomSpec(f"R{number:05}", Options("Mesa", public=True), "creator"))
            room_set.receive(
                peer, Attach(number, f"R{number:05}", ["creator"], "Ana", False, False)
            )
        room_set.save()

        public, pages = PublicList(AsyncStore(store)), []
        public.watch(pages.append)
        pause = await public.push()
        await public.push()
    [page] = pages
    assert len(json.loads(page)["rooms"]) == min(listed, PAGE_SIZE)
    assert len(page) / 2_560 <= pause <= longest_pause
