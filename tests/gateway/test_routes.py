"""Every HTTP route, and what each refuses."""

import stat
from collections.abc import AsyncIterator
from typing import Any

import httpx
import psutil
import pytest

from benchmarks.bench import wait_for_spares
from copas.client import Client, CloseCode, CommandError
from engine.protocol.messages import Problem
from tests.servers.gateway import Gateway
from tests.servers.tables import code_of, eventually, seat_table


def problem(response: httpx.Response) -> tuple[int, str]:
    body = Problem.model_validate_json(response.content)
    assert body.message
    return response.status_code, body.code


async def test_the_probes_answer(each_server: Gateway) -> None:
    async with each_server.client() as client:
        assert await client.request("GET", "/healthz") == {"status": "alive"}
        assert await client.request("GET", "/readyz") == {"status": "ready"}


async def test_head_answers_as_get_does_with_no_body(operator: Client) -> None:
    code = (await operator.create_room()).code
    documented = (await operator.request("GET", "/openapi.json"))["paths"]
    assert not any("head" in methods for methods in documented.values())
    paths = [path.format(code=code) for path, methods in documented.items() if "get" in methods]
    assert "/healthz" in paths
    for path in [*paths, "/", "/openapi.json"]:
        # On one connection, where a body sent after a HEAD would spoil the next answer.
        head, got = await operator.http.head(path), await operator.http.get(path)
        status = 404 if path.endswith(("/result", "/challenge")) else 200  # This room has neither.
        assert (head.status_code, got.status_code) == (status, status), path
        assert head.headers["content-type"] == got.headers["content-type"]
        assert int(head.headers["content-length"]) > 0
    assert (await operator.http.head("/api/rooms/ZZZZZZ")).status_code == 404
    assert (await operator.http.head("/api/operator/drain")).status_code == 405


@pytest.mark.parametrize("path", ["/", "/r/ABCDEF"])
async def test_the_page_is_served_under_a_content_security_policy(
    client: Client, path: str
) -> None:
    page = (await client.http.get(path)).raise_for_status()
    assert page.headers["content-type"].startswith("text/html")
    assert "default-src 'none'" in page.headers["content-security-policy"]


@pytest.mark.parametrize("body", [None, {}, {"name": None, "turn_seconds": None}])
async def test_a_room_needs_no_options(client: Client, body: object) -> None:
    response = await client.http.post("/api/rooms", json=body)
    assert (response.status_code, set(response.json())) == (201, {"code", "token"})
    assert await client.summary(response.json()["code"]) == {
        "code": response.json()["code"],
        "name": "",
        "phase": "lobby",
        "people": 0,
        "free_seats": 4,
        "bot_seats": 0,
        "turn_seconds": None,
        "target_score": 100,
        "locked": False,
        "paused": False,
        "places": 0,
    }


async def test_a_room_keeps_its_options(client: Client) -> None:
    options = {"turn_seconds": 300, "bot_seconds": 0.25, "collect_seconds": 2}
    [ana] = await seat_table(client, name=" Mesa \u202eda vo\u0301 ", **options)
    assert options.items() <= ana.state.room.items()
    assert await client.summary(code_of(ana)) == {
        "code": code_of(ana),
        "name": "Mesa da vó",
        "phase": "lobby",
        "people": 1,
        "free_seats": 0,
        "bot_seats": 3,
        "turn_seconds": 300,
        "target_score": 100,
        "locked": False,
        "paused": False,
        "places": 0,
    }
    assert (await client.record(code_of(ana))).items() >= {"format": 1, "rounds": []}.items()


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"[]",
        b"\xff\xfe",
        b"[" * 4000,
        b'{"turn_seconds": 4}',
        b'{"turn_seconds": 301}',
        b'{"turn_seconds": "15"}',
        b'{"public": "yes"}',
        b'{"turn_second": 15}',
        b'{"bot_seconds": -1}',
        b'{"bot_seconds": NaN}',
        b'{"collect_seconds": 1e999}',
        b'{"name": "' + b"a" * 41 + b'"}',
        b'{"bot_only": true}',
        b'{"lifetime_seconds": 5}',
    ],
    ids=lambda body: repr(body[:30]),
)
async def test_a_bad_body_is_refused(client: Client, body: bytes) -> None:
    headers = {"Content-Type": "application/json"}
    status, code = problem(await client.http.post("/api/rooms", content=body, headers=headers))
    assert status in (400, 422)
    assert code == "bad_request"


async def test_a_body_may_have_4_kb_and_no_more(client: Client) -> None:
    async def post(content: Any) -> httpx.Response:
        headers = {"Content-Type": "application/json"}
        return await client.http.post("/api/rooms", content=content, headers=headers)

    async def with_no_length_declared() -> AsyncIterator[bytes]:
        for piece in (b"{}", b" " * 3000, b" " * 3000):
            yield piece

    assert (await post(b"{}".ljust(4096))).status_code == 201
    assert problem(await post(b"{}".ljust(4097))) == (413, "too_large")
    assert problem(await post(with_no_length_declared())) == (413, "too_large")


async def test_what_is_not_there_is_a_problem_too(client: Client, operator: Client) -> None:
    for path in ("/api/rooms/ZZZZZZ", "/api/rooms/x/record", "/api/operator/rooms/ZZZZZZ"):
        assert problem(await operator.http.get(path)) == (404, "no_room")
    assert problem(await client.http.get("/api/nothing")) == (404, "not_found")
    assert problem(await client.http.delete("/api/rooms")) == (405, "bad_request")
    assert problem(await client.http.get("/api/rooms?cursor=%00")) == (422, "bad_request")
    [ana] = await seat_table(client)
    await ana.close_room()
    assert problem(await client.http.get(f"/api/rooms/{code_of(ana)}")) == (404, "room_closed")


async def test_operator_routes_and_bot_only_rooms_need_the_token(
    client: Client, packed_server: Gateway
) -> None:
    room, token = await client.create_room(), packed_server.operator_token
    requests = [
        ("GET", "/api/operator/status", None),
        ("GET", f"/api/operator/rooms/{room.code}", None),
        ("GET", f"/api/operator/rooms/{room.code}/state", None),
        ("GET", "/api/operator/rooms", None),
        ("POST", "/api/operator/activate", {"cluster": "another"}),
        ("POST", "/api/operator/drain", {"node": "127.0.0.1"}),
        ("POST", "/api/operator/rooms", {"count": 1}),
        ("POST", "/api/operator/rooms/close", {"codes": [room.code]}),
        ("POST", "/api/rooms", {"bot_only": True, "lifetime_seconds": 1}),
    ]
    wrong = ["", "Bearer", f"Bearer {token[:-1]}", f"Bearer {room.token}", token, "Bearer çã"]
    for method, path, body in requests:
        for offered in wrong:
            headers = {b"Authorization": offered.encode()}
            response = await client.http.request(method, path, json=body, headers=headers)
            assert problem(response) == (401, "unauthorized")
    assert (await client.summary(room.code))["phase"] == "lobby"


def test_the_generated_operator_token_is_for_its_owner_alone(packed_server: Gateway) -> None:
    assert stat.S_IMODE((packed_server.data_dir / "operator-token").stat().st_mode) == 0o600
    assert len(packed_server.operator_token) >= 32


async def test_an_operator_learns_where_each_room_is(each_server: Gateway) -> None:
    async with each_server.client(operator=True) as client:
        await wait_for_spares(client)  # Or the two rooms might share an actor at first.
        hosts = [(await seat_table(client))[0] for _ in range(2)]
        places = [await client.placement(code_of(host)) for host in hosts]
        status = await client.request("GET", "/api/operator/status")
        for host, place in zip(hosts, places, strict=True):
            assert set(place) == {"actor_id", "node_id", "pid", "seq"}
            assert place["seq"] == host.state.seq
            seen = await client.request("GET", f"/api/operator/rooms/{code_of(host)}/state")
            assert seen == host.state.room
            assert psutil.Process(place["pid"]) in psutil.Process(each_server.pid).children(True)
            assert place["pid"] in [actor["pid"] for actor in status["actors"]]
            await host.close_room()
    assert status["gateway_pid"] == each_server.pid
    if status["rooms_per_actor"] == 1:
        assert places[0]["pid"] != places[1]["pid"]


async def test_an_operator_creates_and_closes_rooms_in_bulk(operator: Client) -> None:
    created = await operator.request("POST", "/api/operator/rooms", {"count": 60, "name": "Lote"})
    codes = [room["code"] for room in created["rooms"]]
    assert len(set(codes)) == 60
    ana = await operator.connect(codes[0], "Ana", token=created["rooms"][0]["token"])
    assert (ana.state.you["host"], ana.state.room["name"]) == (True, "Lote")
    actors = [(await operator.placement(code))["actor_id"] for code in codes]
    assert 1 < max(map(actors.count, actors)) <= 50

    asked = {"codes": [*codes, "ZZZZZZ", "not a code"]}
    closed = await operator.request("POST", "/api/operator/rooms/close", asked)
    assert sorted(closed["codes"]) == sorted(codes)
    assert await ana.wait_closed() == CloseCode.ROOM_CLOSED
    assert {(await operator.http.get(f"/api/rooms/{code}")).status_code for code in codes} == {404}


async def test_a_bot_only_room_plays_by_itself_and_can_only_be_watched(
    each_server: Gateway,
) -> None:
    timed = each_server.metric("copas_timer_lateness_seconds_count")
    async with each_server.client(operator=True) as operator, each_server.client() as client:
        room = await operator.create_room(
            bot_only=True, lifetime_seconds=120, public=True, bot_seconds=0.002
        )
        visitor = await client.connect(room.code, "Ana")
        await visitor.wait_for(lambda state: state.room["round"] > 1)
        assert [seat["kind"] for seat in visitor.state.room["seats"]] == ["bot"] * 4
        assert (visitor.state.you["reserved"], visitor.state.you["hand"]) == (None, [])
        assert room.code not in [listed["code"] for listed in (await client.list_rooms()).rooms]
        await eventually(lambda: each_server.metric("copas_rooms", kind="bot_only") >= 1)
        await eventually(
            lambda: each_server.metric("copas_timer_lateness_seconds_count") > timed + 52
        )

        creator = await client.connect(room.code, "Bia", token=room.token)
        for command in (lambda: visitor.sit(1), creator.pause):
            with pytest.raises(CommandError, match=r"^bot_only"):
                await command()
        await creator.close_room()
        assert await visitor.wait_closed() == CloseCode.ROOM_CLOSED


async def test_metrics_count_sockets_and_refusals_and_name_no_room_or_person(
    client: Client, packed_server: Gateway
) -> None:
    await eventually(lambda: packed_server.metric("copas_connections") == 0)
    refused = packed_server.metric("copas_refusals_total", code="seat_taken")
    ana, bia = await seat_table(client, people=2, name="Segredo")
    with pytest.raises(CommandError):
        await bia.sit(1)
    assert packed_server.metric("copas_connections") == 2
    assert packed_server.metric("copas_refusals_total", code="seat_taken") == refused + 1
    await eventually(lambda: packed_server.metric("copas_people") == 2)
    text = (await client.http.get("/metrics")).text
    assert [word for word in (code_of(ana), "Segredo", "Ana", ana.token) if word in text] == []
