"""The Python client, against a real server."""

import asyncio
import re
import socket
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

import pytest
from websockets.asyncio.server import serve

from copas.client import ApiError, Client, CloseCode, Closed, CommandError, State
from tests.servers.gateway import ROOT, Gateway
from tests.servers.tables import code_of, eventually, move, seat_table


class Relay:
    """Stands between a client and the server, and can lose what the server says."""

    def __init__(self, server_port: int) -> None:
        self.server_port = server_port
        self.url = ""
        self.muted = False

    async def connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        answers, server = await asyncio.open_connection("127.0.0.1", self.server_port)
        await asyncio.gather(self.copy(reader, server, False), self.copy(answers, writer, True))

    async def copy(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, mutable: bool
    ) -> None:
        with suppress(ConnectionError):
            while data := await reader.read(65536):
                if not (mutable and self.muted):
                    writer.write(data)
        writer.close()


@pytest.fixture
async def relay(packed_server: Gateway) -> AsyncIterator[Relay]:
    relay = Relay(packed_server.port)
    async with await asyncio.start_server(relay.connected, "127.0.0.1", 0) as listener:
        relay.url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        yield relay


def test_the_bot_in_the_manual_plays_a_match(packed_server: Gateway, tmp_path: Path) -> None:
    manual = (ROOT / "docs/client.md").read_text(encoding="utf-8")
    [bot] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert len(bot.splitlines()) <= 20
    script = tmp_path / "bot.py"
    script.write_text(bot, encoding="utf-8")
    said = subprocess.check_output([sys.executable, script, packed_server.url], text=True)
    totals = [int(total) for total in re.findall(r"\d+", said)]
    assert len(totals) == 4
    assert max(totals) >= 100
    assert sum(totals) % 26 == 0


async def test_refusals_are_raised_with_their_codes(client: Client) -> None:
    with pytest.raises(ApiError, match=r"^404 no_room: ") as api:
        await client.summary("ZZZZZZ")
    assert (api.value.status, api.value.code) == (404, "no_room")
    [ana] = await seat_table(client)
    with pytest.raises(CommandError, match=r"^bad_message: "):
        await ana.sit(9)
    with pytest.raises(ValueError, match="4096 bytes"):
        await ana.remove_person("x" * 5000)
    assert (await ana.pause()).room["paused"]


async def test_a_command_whose_answer_was_lost_is_resent_and_applied_once(
    client: Client, relay: Relay
) -> None:
    room = await client.create_room()
    watcher = await client.connect(room.code, "Bia")
    async with Client(relay.url) as far:
        ana = await far.connect(room.code, "Ana", token=room.token, reconnect_seconds=60)
        relay.muted = True
        # Applied a second time, it would be refused as `seat_taken`.
        adding = asyncio.create_task(ana.add_bot(2))
        await watcher.wait_for(lambda state: state.room["seats"][1]["kind"] == "bot")
        ana.drop()
        relay.muted = False
        assert (await adding).room["seats"][1]["kind"] == "bot"
        assert ana.reconnections == 1


async def test_a_round_survives_a_dropped_socket_before_every_move(client: Client) -> None:
    [host] = await seat_table(client)
    seen: list[State] = []
    ana = await client.connect(
        code_of(host), "Ana", token=host.token, reconnect_seconds=60, on_state=seen.append
    )
    await host.disconnect()
    await ana.start()
    async for state in ana.turns(until=lambda state: not state.in_round):
        ana.drop()
        await move(ana, state)
    assert (ana.state.room["phase"], ana.reconnections) == ("round_over", 1 + 13)
    assert [state.seq for state in seen] == sorted(state.seq for state in seen)


async def test_leaving_ends_with_the_person_gone_even_if_the_close_was_lost(
    client: Client, relay: Relay
) -> None:
    [ana] = await seat_table(client)
    async with Client(relay.url) as far:
        bia = await far.connect(code_of(ana), "Bia", reconnect_seconds=60)
        await ana.wait_for(lambda state: len(state.room["people"]) == 2)
        relay.muted = True
        leaving = asyncio.create_task(bia.leave())
        await ana.wait_for(lambda state: len(state.room["people"]) == 1)
        bia.drop()
        relay.muted = False
        await leaving
    assert len((await ana.pause()).room["people"]) == 1


async def test_without_reconnection_a_lost_socket_fails_whatever_waits(client: Client) -> None:
    [ana] = await seat_table(client)
    waits = [ana.wait_for(lambda state: False), anext(ana.turns()), ana.pause()]
    ana.drop()
    errors = await asyncio.gather(*waits, return_exceptions=True)
    assert [error.code for error in errors if isinstance(error, Closed)] == [CloseCode.LOST] * 3
    with pytest.raises(Closed):
        await ana.resume()


async def test_turns_wait_out_a_pause_and_end_when_the_room_closes(client: Client) -> None:
    ana, tab = await seat_table(client, people=2)
    bia = await client.connect(code_of(ana), "Bia", token=tab.token, reconnect_seconds=60)
    await ana.start()
    # A bot's pass would make another state, and so another turn for someone who has not moved.
    await ana.wait_for(lambda state: all(seat["passed"] for seat in state.room["seats"][2:]))
    await ana.pause()
    await bia.wait_for(lambda state: state.room["paused"])
    turns: list[State] = []

    async def take_turns() -> None:
        async for state in bia.turns():
            turns.append(state)

    taking = asyncio.create_task(take_turns())
    resumed = await ana.resume()
    await eventually(lambda: turns)
    await ana.close_room()
    await taking
    assert [state.seq for state in turns] == [resumed.seq]
    assert (await bia.wait_closed(), bia.reconnections) == (CloseCode.ROOM_CLOSED, 0)


async def test_a_condition_that_raises_fails_its_own_wait_only(client: Client) -> None:
    [ana] = await seat_table(client)
    waiting = asyncio.create_task(ana.wait_for(lambda state: state.room["paused"] and 1 / 0))
    await ana.pause()
    with pytest.raises(ZeroDivisionError):
        await waiting
    assert not (await ana.resume()).room["paused"]


async def test_on_state_sees_every_state_in_order_until_it_raises(client: Client) -> None:
    seats = []

    def note(state: State) -> None:
        seats.append(state.you["seat"])
        if seats[-1] == 3:
            raise KeyError("in the handler")

    room = await client.create_room()
    ana = await client.connect(room.code, "Ana", reconnect_seconds=60, on_state=note)
    await ana.sit(2)
    with pytest.raises(Closed, match="in the handler"):
        await ana.sit(3)
    assert await ana.wait_closed() == CloseCode.LOST
    assert seats == [None, 2, 3]


async def test_a_hello_that_comes_late_in_a_reconnection_is_tried_again() -> None:
    closes = [CloseCode.RESTART, CloseCode.BAD_HELLO, CloseCode.ROOM_CLOSED]

    async def play(socket):
        await socket.recv()
        if (code := closes.pop(0)) != CloseCode.BAD_HELLO:
            await socket.send('{"type": "welcome", "token": "token"}')
            await socket.send('{"type": "state", "seq": 1, "room": {}, "you": {}}')
        await socket.close(code)

    async with serve(play, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        async with Client(f"http://127.0.0.1:{port}") as client:
            ana = await client.connect("AAAAAA", "Ana", reconnect_seconds=60)
            assert await ana.wait_closed() == CloseCode.ROOM_CLOSED


async def test_reconnecting_gives_up_in_the_end() -> None:
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        async with Client(f"http://127.0.0.1:{deaf.getsockname()[1]}") as client:
            with pytest.raises(Closed) as closed:
                await client.connect("ABCDEF", "Ana", reconnect_seconds=0.2)
    assert closed.value.code == CloseCode.LOST


async def test_a_proxy_in_the_environment_is_not_used_for_loopback(
    packed_server: Gateway, monkeypatch: pytest.MonkeyPatch
) -> None:
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for name in ("http_proxy", "https_proxy", "ws_proxy", "all_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{deaf.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        async with packed_server.client() as client:
            [ana] = await seat_table(client)
            assert ana.state.you["seat"] == 1
