"""Each limit, on a server where all are low.

That server trusts the tests as its proxy, so a header lets each test be an address of its own.
"""

import asyncio
import itertools
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack
from typing import TypeAlias

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from copas.client import ApiError, Client, CloseCode, Closed, CommandError
from gateway.limits import Bucket
from tests.gateway.wire import close_code, entered, receive, send
from tests.servers.gateway import QUICK, Gateway
from tests.servers.tables import code_of, seat_table

pytestmark = pytest.mark.slow

LIMITS = {
    "hello-seconds": 2,
    "commands-per-second": 2,
    "sockets-per-address": 6,
    "rooms-per-address": 2,
    "guesses-per-minute": 2,
    "people-per-room": 4,
    "max-rooms": 12,
    "expiry-seconds": 3600,
    "rooms-per-actor": 50,
    "trusted-proxies": "127.0.0.1, 10.0.0.0/8",
    "allowed-origins": "https://Friend.example/",
    "operator-token": "the-operator",
}
Visitor: TypeAlias = Callable[..., Client]
_addresses = (f"192.0.2.{number}" for number in itertools.count(1))


@pytest.fixture(scope="module")
def strict(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    flags = [word for name, value in LIMITS.items() for word in (f"--{name}", str(value))]
    with Gateway(tmp_path_factory.mktemp("strict"), *QUICK, *flags) as gateway:
        # Two rooms stay open, so that actors do not exit and start again between tests.
        headers = {"Authorization": f"Bearer {gateway.operator_token}"}
        for _ in range(2):
            url = f"{gateway.url}/api/rooms"
            httpx.post(url, headers=headers, trust_env=False, timeout=60).raise_for_status()
        yield gateway


@pytest.fixture
async def visitor(strict: Gateway) -> AsyncIterator[Visitor]:
    """Makes clients, each at a new address unless one is given. Closes their rooms afterwards."""
    codes = []

    async def note_room(response: httpx.Response) -> None:
        if response.status_code == 201:
            await response.aread()
            codes.extend(room["code"] for room in response.json().get("rooms", [response.json()]))

    async with AsyncExitStack() as stack:

        def make(address: str | None = None, *, operator: bool = False) -> Client:
            headers = {"X-Forwarded-For": address or next(_addresses)}
            client = strict.client(operator=operator, headers=headers)
            client.http.event_hooks["response"] = [note_room]
            stack.push_async_exit(client)
            return client

        yield make
        await make(operator=True).request("POST", "/api/operator/rooms/close", {"codes": codes})


async def outcome(attempt: Awaitable[object]) -> int | str:
    try:
        await attempt
    except (ApiError, CommandError, Closed) as error:
        return error.code
    return "done"


def test_a_bucket_refills_at_its_rate_up_to_its_size() -> None:
    now = 0.0
    bucket = Bucket(2, 5, lambda: now)
    assert sum(bucket.take() for _ in range(99)) == 5
    now += 1.5
    assert sum(bucket.take() for _ in range(99)) == 3
    now += 1000
    assert sum(bucket.take() for _ in range(99)) == 5


async def test_a_socket_that_says_no_hello_is_closed_even_if_it_pings(visitor: Visitor) -> None:
    client = visitor()
    room = await client.create_room()
    async with await client.websocket(f"/ws/rooms/{room.code}") as socket:
        closing = asyncio.create_task(close_code(socket))
        while not closing.done():
            await asyncio.gather(send(socket, type="ping"), return_exceptions=True)
            await asyncio.wait([closing], timeout=0.5)
        assert await closing == CloseCode.BAD_HELLO


async def test_commands_past_the_burst_are_refused_and_the_socket_recovers(
    visitor: Visitor,
) -> None:
    client = visitor()
    room = await client.create_room()
    ana = await client.connect(room.code, "Ana", token=room.token)
    answers = await asyncio.gather(*(outcome(ana.pause()) for _ in range(200)))
    assert set(answers) == {"done", "rate_limited"}
    assert answers[:19] == ["done"] * 19
    assert answers.count("rate_limited") > 100
    await asyncio.sleep(0.5)
    assert not (await ana.resume()).room["paused"]


async def test_an_address_has_so_many_sockets_and_gets_back_those_it_closes(
    visitor: Visitor,
) -> None:
    client = visitor()
    room = await client.create_room()
    tabs = [await client.connect(room.code, "Ana", token=room.token) for _ in range(6)]
    assert await outcome(client.connect(room.code, "Bia")) == CloseCode.TOO_MANY
    assert await close_code(await client.websocket("/ws/lobby")) == CloseCode.TOO_MANY
    assert await outcome(visitor().connect(room.code, "Bia")) == "done"
    await tabs[0].disconnect()
    tabs[1].drop()
    for _ in range(2):
        await client.connect(room.code, "Ana", token=room.token, reconnect_seconds=30)


async def test_an_address_has_so_many_rooms_and_gets_back_those_that_end(visitor: Visitor) -> None:
    client = visitor()
    answers = await asyncio.gather(*(client.http.post("/api/rooms") for _ in range(5)))
    assert Counter(answer.status_code for answer in answers) == {201: 2, 429: 3}
    refused = await client.http.post("/api/rooms")
    assert (refused.json()["code"], refused.headers["retry-after"]) == ("too_many_rooms", "5")
    assert await outcome(visitor().create_room()) == "done"

    room = next(answer.json() for answer in answers if answer.is_success)
    await (await client.connect(room["code"], "Ana", token=room["token"])).close_room()
    assert [await outcome(client.create_room()) for _ in "12"] == ["done", "too_many_rooms"]


@pytest.mark.parametrize("by", ["summary", "record", "socket"])
async def test_out_of_guesses_an_address_learns_nothing_but_returns_to_its_own_room(
    visitor: Visitor, by: str
) -> None:
    client = visitor()
    own, other = await client.create_room(), await visitor().create_room()

    def guess(code: str) -> Awaitable[object]:
        return client.connect(code, "Ana") if by == "socket" else getattr(client, by)(code)

    wrong = CloseCode.NO_ROOM if by == "socket" else "no_room"
    assert [await outcome(guess(code)) for code in ("ZZZZZY", "ZZZZZZ")] == [wrong, wrong]
    for code in ("ZZZZZZ", other.code):
        assert await outcome(client.summary(code)) == "rate_limited"
        assert await outcome(client.connect(code, "Ana")) == CloseCode.TOO_MANY
    assert (await client.connect(own.code, "Ana", token=own.token)).state.you["host"]
    assert (await visitor().summary(other.code))["people"] == 0


async def test_looking_up_a_real_room_is_no_guess(visitor: Visitor) -> None:
    client = visitor()
    room = await client.create_room()
    assert [await outcome(client.summary(room.code)) for _ in range(5)] == ["done"] * 5


async def test_more_people_than_there_are_guesses_enter_a_real_room_at_once(
    visitor: Visitor,
) -> None:
    client = visitor()
    room = await client.create_room()
    entering = [client.connect(room.code, "Ana", token=room.token)]
    entering += [client.connect(room.code, name) for name in ("Bia", "Caio", "Davi")]
    assert await asyncio.gather(*map(outcome, entering)) == ["done"] * 4


@pytest.mark.parametrize(
    "forwarded",
    [
        ["203.0.113.1, 198.51.100.1", "203.0.113.2, 198.51.100.1", "198.51.100.1, 10.0.0.7"],
        ["2001:db8::1", "2001:db8::2", "2001:db8::3"],
        ["198.51.100.2", "::ffff:198.51.100.2", "198.51.100.2"],
    ],
    ids=["what the client put before the proxy's entry", "one IPv6 network", "IPv4 in IPv6"],
)
async def test_these_are_all_one_address(visitor: Visitor, forwarded: list[str]) -> None:
    answers = [await outcome(visitor(header).create_room()) for header in forwarded]
    assert answers == ["done", "done", "too_many_rooms"]


async def test_the_operator_token_lifts_the_limits_of_addresses_and_sockets(
    visitor: Visitor,
) -> None:
    client = visitor(operator=True)
    rooms = [await client.create_room() for _ in range(3)]
    tabs = [await client.connect(rooms[0].code, "Ana", token=rooms[0].token) for _ in range(7)]
    assert set(await asyncio.gather(*(outcome(tabs[0].pause()) for _ in range(100)))) == {"done"}
    assert [await outcome(client.summary("ZZZZZZ")) for _ in range(4)] == ["no_room"] * 4


async def test_a_full_room_lets_in_only_its_own_people(visitor: Visitor) -> None:
    ana, bia, *_ = await seat_table(visitor(), people=4)
    code, outsider = code_of(ana), visitor()
    assert await outcome(outsider.connect(code, "Eva", watch=True)) == CloseCode.ROOM_FULL
    await bia.disconnect()
    bia = await outsider.connect(code, "Bia", token=bia.token)
    assert bia.state.you["seat"] == 2
    await bia.leave()
    assert await outcome(outsider.connect(code, "Eva")) == "done"


async def test_a_full_server_stays_ready_and_lets_people_reconnect(visitor: Visitor) -> None:
    client, operator = visitor(), visitor(operator=True)
    [ana] = await seat_table(client)
    hand = (await ana.start()).you["hand"]
    answers = await asyncio.gather(*(outcome(operator.create_room()) for _ in range(12)))
    assert Counter(answers) == {"done": 9, "server_full": 3}
    refused = await client.http.post("/api/rooms")
    assert (refused.status_code, refused.json()["code"]) == (503, "server_full")

    assert (await client.http.get("/readyz")).status_code == 200
    await ana.disconnect()
    ana = await client.connect(code_of(ana), "Ana", token=ana.token)
    assert ana.state.you["hand"] == hand
    await ana.close_room()
    assert await outcome(client.create_room()) == "done"


async def test_bot_only_rooms_leave_the_last_space_to_people(visitor: Visitor) -> None:
    operator = visitor(operator=True)
    bots = {"bot_only": True, "lifetime_seconds": 120, "bot_seconds": 60}

    def create(count: int) -> Awaitable[object]:
        return operator.request("POST", "/api/operator/rooms", {**bots, "count": count})

    assert [await outcome(create(n)) for n in (9, 8, 1)] == ["server_full", "done", "server_full"]
    assert await outcome(visitor().create_room()) == "done"


@pytest.mark.parametrize(
    "origin",
    ["https://other.example", "null", "http://127.0.0.1", "https://friend.example.org", "http://["],
)
async def test_another_sites_page_cannot_act(visitor: Visitor, origin: str) -> None:
    client = visitor()
    response = await client.http.post("/api/rooms", headers={"Origin": origin})
    assert (response.status_code, response.json()["code"]) == (403, "forbidden")
    listed = await client.http.get("/api/rooms", headers={"Origin": origin})
    assert "access-control-allow-origin" not in listed.headers
    for path in ("/ws/lobby", f"/ws/rooms/{(await client.create_room()).code}"):
        with pytest.raises(InvalidStatus, match="403"):
            await client.websocket(path, origin=origin)


async def test_the_servers_own_page_and_an_allowed_one_can_act(visitor: Visitor) -> None:
    client = visitor()
    for origin in (client.url, "https://friend.example"):
        response = await client.http.post("/api/rooms", json={}, headers={"Origin": origin})
        async with entered(client, response.json()["code"], origin=origin) as socket:
            await send(socket, type="sit", id="1", seat=1)
            assert (await receive(socket, "state"))["acks"] == ["1"]
    assert response.headers["access-control-allow-origin"] == "https://friend.example"
