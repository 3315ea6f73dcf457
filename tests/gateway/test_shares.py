"""What one visitor can take from the others, on a real server."""

import asyncio

import pytest

from copas.client import ApiError
from tests.servers.gateway import QUICK, Gateway
from tests.servers.tables import code_of, eventually, seat_table

pytestmark = pytest.mark.slow

VISITOR, OTHERS = "203.0.113.66", ("198.51.100.1", "198.51.100.2")


async def abandon_a_match(server, address):
    async with server.client(headers={"X-Forwarded-For": address}) as client:
        [ana] = await seat_table(client)
        await ana.start()
        await ana.disconnect()
        return code_of(ana)


async def resumable(server, code):
    async def answer():
        async with server.client() as client:
            try:
                await client.summary(code)
            except ApiError:
                return (await client.http.get(f"/api/rooms/{code}")).json()

    return (await eventually(answer))["resumable"]


async def test_a_visitor_who_floods_the_saved_matches_loses_only_their_own(tmp_path):
    flags = ("--max-saved-matches", "5", "--expiry-seconds", "2", "--rooms-per-actor", "50")
    with Gateway(tmp_path, *QUICK, *flags, "--trusted-proxies", "127.0.0.1") as server:
        theirs = [await abandon_a_match(server, address) for address in OTHERS]
        assert [await resumable(server, code) for code in theirs] == [True, True]
        flood = [await abandon_a_match(server, VISITOR) for _ in range(8)]
        await asyncio.gather(*(resumable(server, code) for code in flood))
        kept = [await resumable(server, code) for code in (*theirs, *flood)]
        assert (kept[:2], sum(kept[2:])) == ([True, True], 3)
        assert server.metric("copas_dropped_matches_total") == 5
        await eventually(lambda: server.output.count("is dropped") == 5)
        stored = b"".join(file.read_bytes() for file in tmp_path.glob("rooms.sqlite*"))
    assert VISITOR.encode() not in stored + server.output.encode()


async def test_an_address_gets_no_new_share_of_max_rooms_from_a_restart(tmp_path):
    with Gateway(tmp_path, "--max-rooms", "5", "--rooms-per-actor", "50") as server:
        async with server.client() as client:
            for _ in range(2):
                await client.create_room()
            server.stop()
            server.start()
            await eventually(lambda: server.metric("copas_rooms") == 2)
            with pytest.raises(ApiError, match="2 rooms open"):
                await client.create_room()
