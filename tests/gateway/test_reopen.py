"""Opening an expired room's code again, on a real server whose rooms soon expire."""

import asyncio
from collections.abc import AsyncIterator, Iterator

import pytest

from copas.client import ApiError, Client, CloseCode, Closed, NewRoom, Player
from tests.servers.gateway import QUICK, Gateway
from tests.servers.tables import code_of, eventually, play_round, seat_table

pytestmark = pytest.mark.slow

MOST_ROOMS = 5


@pytest.fixture(scope="module")
def hasty(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    flags = ("--expiry-seconds", "3", "--rooms-per-actor", "50")
    flags += ("--rooms-per-address", "2", "--max-rooms", str(MOST_ROOMS))
    with Gateway(tmp_path_factory.mktemp("reopen"), *QUICK, *flags) as gateway:
        yield gateway


@pytest.fixture
async def client(hasty: Gateway) -> AsyncIterator[Client]:
    async with hasty.client() as client:
        yield client


@pytest.fixture
async def operator(hasty: Gateway) -> AsyncIterator[Client]:
    async with hasty.client(operator=True) as operator:
        yield operator
        rooms = (await operator.request("GET", "/api/operator/rooms"))["rooms"]
        codes = [room["code"] for room in rooms]
        await operator.request("POST", "/api/operator/rooms/close", {"codes": codes})


async def problem(request) -> tuple[int, str]:
    with pytest.raises(ApiError) as caught:
        await request
    return caught.value.status, caught.value.code


async def expired(client: Client, room: NewRoom) -> None:
    async def check() -> bool:
        return (await client.http.get(f"/api/rooms/{room.code}")).json()["code"] == "room_expired"

    await eventually(check)


async def occupied(client: Client, **options) -> tuple[NewRoom, Player]:
    room = await client.create_room(**options)
    return room, await client.connect(room.code, "Ana", token=room.token)


async def test_the_creator_reopens_the_same_code_and_nobody_else_can(client, operator):
    room, ana = await occupied(client, name="Sexta", turn_seconds=30, hints=True)
    bia = await client.connect(room.code, "Bia")
    seq = (await ana.sit(1)).seq
    assert await client.reopen(*room) == room
    assert await problem(client.reopen(room.code, bia.token)) == (403, "forbidden")
    await asyncio.gather(ana.disconnect(), bia.disconnect())
    await expired(client, room)

    for token in (bia.token, ""):
        assert await problem(client.reopen(room.code, token)) == (403, "forbidden")
    attempts = [operator.reopen(room.code.lower(), room.token) for _ in range(3)]
    assert await asyncio.gather(*attempts) == [room] * 3
    state = (await client.connect(room.code, "Ana", token=room.token)).state
    assert (state.you["host"], state.you["seat"], state.seq > seq) == (True, None, True)
    assert [state.room[key] for key in ("name", "turn_seconds", "hints")] == ["Sexta", 30, True]


@pytest.mark.usefixtures("operator")
async def test_a_closed_room_stays_closed_and_bad_requests_are_told_apart(client):
    room, ana = await occupied(client)
    await ana.close_room()
    assert await problem(client.reopen(*room)) == (404, "room_closed")
    for code in ("AAAAAA", "no code"):
        assert await problem(client.reopen(code, room.token)) == (404, "no_room")
    for body in ({"reopen": room._asdict(), "public": True}, {"reopen": {"code": room.code}}):
        assert await problem(client.request("POST", "/api/rooms", body)) == (422, "bad_request")


async def test_a_reopened_room_counts_for_its_address_and_for_the_server(client, operator):
    room = await operator.create_room()
    await expired(client, room)
    own = [(await occupied(client))[1] for _ in range(2)]
    assert await problem(client.reopen(*room)) == (429, "too_many_rooms")
    others = [(await occupied(operator))[1] for _ in range(MOST_ROOMS - 2)]
    assert await problem(operator.reopen(*room)) == (503, "server_full")

    await asyncio.gather(own[0].close_room(), others[0].close_room())
    await client.reopen(*room)
    await client.connect(room.code, "Ana", token=room.token)
    assert await problem(client.create_room()) == (429, "too_many_rooms")


async def lookup(client: Client, code: str) -> bool:
    await expired(client, NewRoom(code, ""))
    return (await client.http.get(f"/api/rooms/{code}")).json()["resumable"]


async def test_any_player_resumes_the_match_and_nobody_else(hasty, client, operator):
    ana, bia, caio = players = await seat_table(operator, 3)
    code, watcher = code_of(ana), await client.connect(code_of(ana), "Eva", watch=True)
    await play_round(players)
    await ana.start()
    await ana.remove_person(caio.state.you["person"])
    hand = (await bia.wait_for(lambda state: state.in_round)).you["hand"]
    record, resumed = await client.record(code), hasty.metric("copas_resumed_matches_total")
    await asyncio.gather(*(player.disconnect() for player in (ana, bia, watcher)))
    assert await lookup(client, code) is True
    status = await operator.request("GET", "/api/operator/status")
    assert status["saved_matches"] == hasty.metric("copas_saved_matches") > 0

    for token in (watcher.token, caio.token, ""):
        assert await problem(client.resume(code, token)) == (403, "forbidden")
    assert await problem(client.reopen(code, bia.token)) == (403, "forbidden")
    opened = await asyncio.gather(
        *(operator.resume(code.lower(), p.token) for p in (bia, ana, bia))
    )
    assert opened == [(code, bia.token), (code, ana.token), (code, bia.token)]
    state = (await client.connect(code, "Bia", token=bia.token)).state
    assert (state.you["hand"], state.room["pause_reason"]) == (hand, "host")
    assert await client.record(code) == record
    assert record["rounds"][0]["players"] == ["Ana", "Bia", "Caio", "Tatu"]
    assert await problem(client.resume(code, watcher.token)) == (403, "forbidden")
    await eventually(lambda: hasty.metric("copas_resumed_matches_total") == resumed + 1)


async def test_starting_afresh_drops_the_match_but_not_a_removal(client, operator):
    ana, bia = await seat_table(operator, 2)
    code = code_of(ana)
    await ana.start()
    await ana.remove_person(bia.state.you["person"])
    await ana.disconnect()
    assert await lookup(client, code) is True
    await client.reopen(code, ana.token)
    with pytest.raises(Closed) as refusal:
        await client.connect(code, "Bia", token=bia.token)
    assert refusal.value.code == CloseCode.REMOVED
    assert await problem(client.resume(code, ana.token)) == (409, "no_saved_match")
    assert await lookup(client, code) is False
    assert await problem(client.resume(code, ana.token)) == (409, "no_saved_match")


async def test_a_seat_link_resumes_the_match_once_even_if_its_creator_was_removed(client, operator):
    ana, bia = await seat_table(operator, 2)
    code = code_of(ana)
    await ana.start()
    await ana.leave()
    ana = await client.connect(code, "Ana", token=ana.token)
    before = (await bia.remove_person("p1")).you
    secret = (await bia.transfer()).secret
    await bia.disconnect()
    assert await lookup(client, code) is True

    assert await problem(client.reopen(code, ana.token)) == (403, "forbidden")
    assert await problem(client.resume(code, transfer="wrong")) == (403, "forbidden")
    opened = await client.resume(code, transfer=secret)
    assert opened == await client.resume(code, transfer=secret)
    phone = await client.connect(code, "Outra", token=opened.token)
    assert phone.state.you == before | {"devices": 2}
    assert (phone.token, phone.state.room["seats"][1]["name"]) == (opened.token, "Bia")
    assert await problem(client.resume(code, transfer=secret)) == (403, "forbidden")


async def test_resuming_counts_against_the_limits_and_a_refusal_loses_nothing(client, operator):
    [ana] = await seat_table(operator)
    await ana.start()
    await ana.disconnect()
    assert await lookup(client, code_of(ana)) is True
    own = [(await occupied(client))[1] for _ in range(2)]
    assert await problem(client.resume(code_of(ana), ana.token)) == (429, "too_many_rooms")
    others = [(await occupied(operator))[1] for _ in range(MOST_ROOMS - 2)]
    assert await problem(operator.resume(code_of(ana), ana.token)) == (503, "server_full")
    await asyncio.gather(own[0].close_room(), others[0].close_room())
    await client.resume(code_of(ana), ana.token)
    assert await problem(client.create_room()) == (429, "too_many_rooms")
