"""The commands of `copas admin` for a public server, against a real one."""

import re
from collections.abc import Iterator
from pathlib import Path

import httpx
import pytest

from copas.client import ApiError, Client, CloseCode, Closed, CommandError
from copas.loadtest.metrics import Metrics
from copas.loadtest.plan import Target
from tests.copas.terminal import Terminal
from tests.gateway.wire import close_code, receive, send
from tests.servers.gateway import QUICK, Gateway
from tests.servers.tables import code_of, eventually, play_round, seat_table

pytestmark = pytest.mark.slow

TROLL = "203.0.113.7"


@pytest.fixture(scope="module")
def own_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    flags = (*QUICK, "--rooms-per-actor", "50", "--trusted-proxies", "127.0.0.1")
    with Gateway(tmp_path_factory.mktemp("moderation"), *flags) as gateway:
        yield gateway


@pytest.fixture
def terminal(own_server: Gateway, monkeypatch: pytest.MonkeyPatch, capsys) -> Terminal:
    for name in ("COPAS_URL", "COPAS_PORT", "COPAS_OPERATOR_TOKEN", "COPAS_OPERATOR_TOKEN_FILE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("COPAS_DATA_DIR", str(own_server.data_dir))
    return Terminal(capsys)


@pytest.fixture
async def client(own_server: Gateway):
    async with own_server.client() as client:
        yield client


@pytest.fixture
async def troll(own_server: Gateway):
    async with own_server.client(headers={"X-Forwarded-For": TROLL}) as client:
        yield client


async def listed(client: Client) -> list[str]:
    return [room["code"] for room in (await client.request("GET", "/api/rooms"))["rooms"]]


async def test_a_notice_reaches_open_and_new_sockets_until_it_is_cleared(client, terminal):
    [ana] = await seat_table(client)
    async with await client.websocket("/ws/lobby") as lobby:
        assert await terminal.text("notice", " Reinício\nàs <b>22h\x1b ")
        text = "Reinício às <b>22h"
        assert await receive(lobby, "notice") == {"type": "notice", "text": text}
        await eventually(lambda: ana.notice == text)
        async with await client.websocket(f"/ws/rooms/{code_of(ana)}") as late:
            await send(late, type="hello", name="Eva")
            assert [(await receive(late))["type"] for _ in range(2)] == ["welcome", "notice"]
        assert (await client.request("GET", "/api/notice"))["text"] == text
        assert f"\nNotice: {text}\n" in await terminal.text("status")

        assert "at most 200" in await terminal.refusal("notice", "x" * 201)
        assert await terminal.json("notice") == {"text": text}
        assert await terminal.text("notice", "--clear") == "There is no notice.\n"
        assert (await receive(lobby, "notice"))["text"] == ""
    await eventually(lambda: ana.notice == "")


async def test_an_unlisted_room_plays_on_and_gets_no_strangers(client: Client, terminal):
    [ana] = await seat_table(client, public=True, turn_seconds=30, name="Palavrão")
    code = code_of(ana)

    async def is_listed(wanted: bool = True) -> bool:
        return (code in await listed(client)) == wanted

    await eventually(is_listed)
    assert await terminal.text("unlist", code.lower()) == f"Unlisted {code}\n"
    await eventually(lambda: is_listed(False))
    assert (await client.quick_join()).code != code
    assert not (await play_round([ana])).room["public"]
    assert "404 no_room" in await terminal.refusal("unlist", "ZZZZZZ")


async def test_not_even_the_creator_comes_back_from_a_removal(client, troll: Client, terminal):
    room = await troll.create_room()
    host = await troll.connect(room.code, "p2", token=room.token)
    bia, other_bia = [await client.connect(room.code, "Bia") for _ in range(2)]
    await host.sit(1)
    assert re.search(rf"^p1 +{TROLL} +p2$", await terminal.text("inspect", room.code), re.M)
    assert "p2 (Bia), p3 (Bia)" in await terminal.refusal("remove", room.code, "Bia")
    assert "0 people" in await terminal.refusal("remove", room.code, "Caio")

    assert f"copas admin block {TROLL}" in await terminal.text("remove", room.code, "p1")
    with pytest.raises(Closed, match="4403"):
        await host.wait_for(lambda state: False)
    await bia.wait_for(lambda state: state.you["host"])
    assert (bia.state.room["seats"][0]["kind"], bia.state.you["removed"]) == ("free", [])
    with pytest.raises(CommandError, match="no_person"):
        await bia.readmit("p1")
    async with await troll.websocket(f"/ws/rooms/{room.code}") as again:
        await send(again, type="hello", name="Outro", token=room.token)
        assert (await close_code(again), again.close_reason) == (4403, "by_operator")

    await terminal.text("remove", room.code, "p2")
    await other_bia.wait_for(lambda state: state.you["host"])


async def test_a_blocked_address_is_sent_away_until_the_block_is_lifted(client, troll, terminal):
    [ana] = await seat_table(client)
    code = code_of(ana)
    inside = await troll.connect(code, "Troll")
    assert re.search(rf"\n{TROLL} +20\d\d-", await terminal.text("block", TROLL, "--for", "2h"))
    with pytest.raises(Closed, match="4403"):
        await inside.wait_for(lambda state: False)
    for path in (f"/ws/rooms/{code}", "/ws/lobby"):
        async with await troll.websocket(path) as socket:
            assert (await close_code(socket), socket.close_reason) == (CloseCode.REMOVED, "blocked")
    for ask in (troll.create_room, troll.quick_join, troll.list_rooms, lambda: troll.summary(code)):
        with pytest.raises(ApiError, match="403 blocked"):
            await ask()
    await play_round([ana])
    assert "\nBlocked addresses: 1\n" in await terminal.text("status")

    assert "Give an address" in await terminal.refusal("block", "Troll")
    assert "No block" in await terminal.refusal("unblock", "203.0.113.8")
    assert len((await terminal.json("blocks"))["blocks"]) == 1
    assert await terminal.text("unblock", TROLL) == "No address is blocked.\n"
    await troll.connect(code, "Troll", token=inside.token)


async def test_status_counts_people_and_finished_matches(client: Client, terminal: Terminal):
    [ana] = await seat_table(client, target_score=50)
    await client.connect(code_of(ana), "Bia", watch=True)
    while (await play_round([ana])).room["phase"] != "match_over":
        pass

    async def shows_both() -> bool:
        text = await terminal.text("status")
        return "\nPeople connected: 2\n" in text and "\nFinished matches: 1\n" in text

    await eventually(shows_both)


async def test_orders_outlast_a_restart_as_a_server_with_only_private_rooms(tmp_path: Path):
    flags = (*QUICK, "--rooms-per-actor", "50")
    with Gateway(tmp_path, *flags) as server:
        async with server.client(operator=True) as operator:
            room = await operator.create_room(public=True, turn_seconds=30)
            await operator.request("POST", "/api/operator/notice", {"text": "Oi"})
    with Gateway(tmp_path, *flags, "--public-rooms", "false") as server:
        async with server.client() as client:
            ana = await client.connect(room.code, "Ana", token=room.token)
            await eventually(lambda: ana.notice == "Oi")
            async with await client.websocket("/ws/lobby") as lobby:
                pushed = await receive(lobby, "rooms")
            assert (await listed(client), pushed["rooms"], pushed["people"]) == ([], [], 0)
            for ask in (client.quick_join, lambda: client.create_room(public=True)):
                with pytest.raises(ApiError, match="403 no_public_rooms"):
                    await ask()
            await play_round(await seat_table(client))


async def test_a_proxys_own_address_is_named_and_not_blocked(own_server: Gateway, terminal):
    async with own_server.client(headers={"X-Forwarded-For": "::ffff:127.0.0.1"}) as client:
        [ana] = await seat_table(client)
        removal = await terminal.text("remove", code_of(ana), "p1")
    assert "admin block" not in removal
    assert "127.0.0.1, seems to be a proxy's" in removal
    assert "arrive as the visitor's: 127.0.0.1." in await terminal.text("status")
    for address in ("127.0.0.1", "::ffff:127.0.0.1", "0.0.0.0/0"):
        refusal = await terminal.refusal("block", address, "--force")
        assert "127.0.0.1 is in --trusted-proxies" in refusal


async def test_a_neighbour_who_sends_a_proxys_header_is_blocked_by_force(own_server, terminal):
    transport = httpx.AsyncHTTPTransport(local_address="127.0.0.9")
    async with httpx.AsyncClient(transport=transport, headers={"X-Forwarded-For": TROLL}) as http:
        assert (await http.get(f"{own_server.url}/api/rooms")).status_code == 200
        assert "add --force" in await terminal.refusal("block", "127.0.0.8/30")
        await terminal.text("block", "127.0.0.9", "--force")
        assert (await http.get(f"{own_server.url}/api/rooms")).status_code == 403
    assert "copas admin unblock 127.0.0.9" in await terminal.text("status")
    await terminal.text("unblock", "127.0.0.9")


async def test_forwarded_metrics_need_the_token_and_the_load_tester_gives_it(own_server, troll):
    assert (await troll.http.get("/metrics")).status_code == 401
    metrics = Metrics(Target(own_server.url, own_server.operator_token))
    assert "copas_rooms" in await metrics._fetch(troll.http)
