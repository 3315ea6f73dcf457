"""Today's server opens what a release stored, and its games go on to their end."""

import asyncio
import json
from pathlib import Path
from typing import Any

import pytest

from copas.client import ApiError, Client, Closed, Player
from engine.records import read_record, replay
from tests.released.stored import KINDS, LAST_RELEASE, come_back, read_copy, released_part
from tests.servers.tables import move, play_round

pytestmark = pytest.mark.slow


async def finish_round(player: Player) -> None:
    async for state in player.turns(until=lambda state: not state.in_round):
        await move(player, state)


async def finish_match(client: Client, room: dict[str, Any], players: list[Player]) -> None:
    """Plays on from mid-trick, and checks the record against what was seen before and after."""

    await asyncio.gather(*map(finish_round, players))
    host = players[0]
    while host.state.room["phase"] != "match_over":
        await play_round(players)

    record = await client.record(room["code"])
    [first] = room["record"]["rounds"]
    assert released_part(record["rounds"][0], first) == first

    seen = room["people"][0]["room"]
    plays = [play["card"] for play in seen["last_trick"]["cards"] + seen["trick"]]
    start = 4 * (seen["tricks_collected"] - 1)
    assert record["rounds"][1]["plays"][start : start + len(plays)] == plays
    for person in room["people"]:
        assert set(person["you"]["hand"]) < set(
            record["rounds"][1]["hands"][person["you"]["seat"] - 1]
        )

    match, end = replay(read_record(json.dumps(record).encode())), host.state.room
    assert len(record["rounds"]) == len(end["sheet"])
    assert (match.totals, match.winner) == ([s["total"] for s in end["seats"]], end["winner"])


async def refusal(client: Client, code: str) -> tuple[int, str]:
    with pytest.raises(ApiError) as caught:
        await client.summary(code)
    return caught.value.status, caught.value.code


@pytest.mark.parametrize("kind", KINDS)
async def test_every_room_is_as_the_release_left_it(kind: str, tmp_path: Path) -> None:
    with read_copy(kind, tmp_path) as stored, stored.server as server:
        playing, expired, closed = (stored.notes[name] for name in ("playing", "expired", "closed"))
        async with server.client() as client:
            players = await come_back(client, playing)
            await finish_match(client, playing, players)

            assert await refusal(client, closed["code"]) == (404, "room_closed")
            assert await refusal(client, expired["code"]) == (404, "room_expired")
            room = await client.reopen(expired["code"], expired["token"])
            state = (await client.connect(room.code, "Ana", token=room.token)).state
            assert (room.code, state.room["name"]) == (expired["code"], expired["name"])
            assert state.you["host"]
            assert state.seq > expired["seq"]

        room = stored.notes["set_aside"]
        async with server.client(operator=True) as client:
            listed = await client.request("GET", "/api/operator/set-aside")
            assert [each["code"] for each in listed["rooms"]] == [room["code"]]
            await client.request("POST", "/api/operator/restore", {"code": room["code"]})
            await finish_match(client, room, await come_back(client, room))


@pytest.mark.parametrize("kind", [*KINDS, "backup"])
async def test_locks_saved_matches_and_removals_are_as_they_were_left(kind: str, tmp_path: Path):
    packed = ("--rooms-per-actor", "50", "--spare-actors", "1")
    with (
        read_copy(kind, tmp_path, *packed, release=LAST_RELEASE) as stored,
        stored.server as server,
    ):
        playing, saved, expired = (stored.notes[name] for name in ("playing", "saved", "expired"))
        async with server.client() as client:
            players = await come_back(client, playing)
            with pytest.raises(Closed, match="4409"):
                await client.connect(playing["code"], "Caio")
            await finish_match(client, playing, players)
            await finish_match(client, saved, await come_back(client, saved, resume=True))

            await client.reopen(expired["code"], expired["token"])
            with pytest.raises(Closed, match="4403"):
                await client.connect(expired["code"], **expired["removed"])
