"""`copas admin`, against a real server."""

import argparse
import json
import re
import socket
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from cluster.store.interface import Tombstone
from cluster.store.opening import open_store
from copas import admin
from copas.client import CloseCode
from gateway.release import COMMIT, release, release_name
from tests.copas.terminal import Terminal
from tests.servers.gateway import QUICK, Gateway
from tests.servers.tables import code_of, eventually, play_round, seat_table

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def own_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    """Not the shared one, because these tests drain it and make it stand by."""
    flags = (*QUICK, "--rooms-per-actor", "600", "--cluster-name", "blue")
    with Gateway(tmp_path_factory.mktemp("admin"), *flags) as gateway:
        yield gateway


@pytest.fixture
def terminal(own_server: Gateway, monkeypatch: pytest.MonkeyPatch, capsys) -> Terminal:
    """On the server's own machine, where no flag is needed."""
    for name in ("COPAS_URL", "COPAS_OPERATOR_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("COPAS_PORT", str(own_server.port))
    monkeypatch.setenv("COPAS_DATA_DIR", str(own_server.data_dir))
    return Terminal(capsys)


async def test_status(terminal: Terminal) -> None:
    status = await terminal.json("status")
    [node] = status["nodes"]
    text = await terminal.text("status")
    assert (status["version"], status["commit"]) == (release(), COMMIT)
    assert text.startswith(f"Cluster blue (active): Copas {release_name(release(), COMMIT)} on ")
    assert "\nSaved matches: 0\n" in text
    assert re.search(r"\nUptime: \d+ \w+\nLast backup: never\nGateway: ", text)
    assert re.search(rf"127\.0\.0\.1 +\d+ +open +{node['id']}\n", text)


async def test_inspect_shows_the_table_and_no_hand(own_server: Gateway, terminal: Terminal) -> None:
    async with own_server.client() as client:
        ana, bia = await seat_table(client, people=2, name="Sexta")
        await ana.start()
        code = code_of(ana)
        text = await terminal.text("inspect", code.lower())
        assert f"Room {code} (private) Sexta\nRound 1, passing\n" in text
        assert re.search(r"\nWaiting for Ana's.* passes for .*; Ana hosts; no time limit\n", text)
        assert re.search(r"^2 +human +yes +0 +0 +Bia$", text, re.MULTILINE)
        raw = await terminal.text("inspect", code, "--json")
        assert json.loads(raw)["placement"]["seq"] >= bia.state.seq
        assert not re.search(r'"[2-9TJQKA][CDHS]"', raw)


async def test_rooms_lists_every_page_and_close_ends_them(own_server: Gateway, terminal) -> None:
    async with own_server.client(operator=True) as client:
        created = await client.request("POST", "/api/operator/rooms", {"count": 510, "name": "Uma"})
        codes = [room["code"] for room in created["rooms"]]
        ana = await client.connect(codes[0], "Ana")
        listed = [room["code"] for room in (await terminal.json("rooms"))["rooms"]]
        assert len(codes) == 510
        assert sorted(code for code in listed if code in codes) == sorted(codes)
        assert re.search(
            rf"^{codes[0]} +lobby +1 +\d+ seconds? +\d+ seconds? +\w+ +Uma +Ana$",
            await terminal.text("rooms"),
            re.M,
        )

        assert await terminal.text("close", codes[0].lower()) == f"Closed {codes[0]}\n"
        assert await ana.wait_closed() == CloseCode.ROOM_CLOSED
        refusal = await terminal.refusal("close", *codes)
        assert f"did not answer: {codes[0]}. Closed: " in refusal
        assert not {room["code"] for room in (await terminal.json("rooms"))["rooms"]} & set(codes)


async def test_a_person_is_found_and_their_name_replaced(own_server: Gateway, terminal) -> None:
    async with own_server.client() as client:
        [ana] = await seat_table(client, name="Palavrão")
        rude, code = await client.connect(code_of(ana), "Zé Feião"), code_of(ana)
        assert re.fullmatch(
            rf"ROOM.*\n{code} +p2 +- +Zé Feião\n", await terminal.text("people", "FEIAO")
        )
        assert [room["code"] for room in (await terminal.json("rooms", "palavrao"))["rooms"]] == [
            code
        ]
        await terminal.text("rename", code, "Mesa")
        await terminal.text("rename", code, "Visitante", "--person", "Zé Feião")
        state = await rude.wait_for(lambda state: state.room["people"][1]["name"] == "Visitante")
        assert (state.room["name"], (await client.summary(code))["name"]) == ("Mesa", "Mesa")
        assert await terminal.text("people", "feiao") == "Nobody was found.\n"
        assert "at most 24" in await terminal.refusal("rename", code, "x" * 25, "--person", "p2")


async def test_a_room_with_a_frozen_actor_is_still_found(own_server, terminal):
    async with own_server.client(operator=True) as client:
        code = (await client.create_room()).code
        await client.connect(code, "Congelada")
        actor = psutil.Process((await client.placement(code))["pid"])
        actor.suspend()
        try:
            [room] = (await terminal.json("rooms", "congelada"))["rooms"]
        finally:
            actor.resume()
    assert (room["code"], room["wait_seconds"]) == (code, None)
    assert room["waiting"].startswith("Waiting for an actor")


async def test_set_aside_and_restore(own_server: Gateway, terminal: Terminal) -> None:
    assert await terminal.text("set-aside") == "No room is set aside.\n"
    async with own_server.client() as client:
        ana, _ = await seat_table(client, people=2)
        hand, code = (await ana.start()).you["hand"], code_of(ana)
        await ana.wait_for(lambda state: state.room["seats"][2]["passed"])
        with closing(open_store(str(own_server.data_dir / "rooms.sqlite"))) as store:
            store.set_aside(code, store.locate([code])[code].epoch, Tombstone("set_aside", b"-"))
        await eventually(lambda: ana.stalled)
        assert re.search(rf"^{code} +20\d\d-\S+ +20\d\d-", await terminal.text("set-aside"), re.M)

        refusal = await terminal.refusal("restore", "ZZZZZZ", code.lower())
        assert refusal == f"copas: No room ZZZZZZ is set aside. Restored: {code}\n"
        await eventually(lambda: not ana.stalled)
        assert (await ana.pass_cards(hand[:3])).room["seats"][0]["passed"]
        assert await terminal.json("set-aside") == {"rooms": []}


async def test_what_was_typed_cannot_steer_the_terminal(terminal: Terminal) -> None:
    assert "\\x1b[2J\\n" in await terminal.refusal("close", "\x1b[2J\n")


async def test_a_drain_with_nowhere_to_go_can_be_undone(own_server: Gateway, terminal) -> None:
    async with own_server.client() as client:
        players = await seat_table(client)
        refusal = await terminal.refusal("drain", "127.0.0.1", "--wait", "--timeout", "5")
        assert re.fullmatch(r"copas: waited 5 s for \d+ room\(s\) to move\n", refusal)
        assert " draining " in await terminal.text("status")
        assert " open " in await terminal.text("drain", "127.0.0.1", "--undo")
        assert (await play_round(players)).room["phase"] == "round_over"


async def test_a_node_that_is_gone(terminal: Terminal) -> None:
    assert "no such node" in await terminal.refusal("drain", "gone", "--wait")
    assert " open " in await terminal.text("drain", "gone", "--wait", "--missing-ok")


async def test_activate_guards_against_stopping_every_game(terminal: Terminal) -> None:
    assert "cannot tell whether gren is up" in await terminal.refusal("activate", "gren")
    await terminal.text("drain", "127.0.0.1")
    assert "has no node for rooms" in await terminal.refusal("activate")
    assert (await terminal.json("drain", "127.0.0.1", "--undo"))["active_cluster"] == "blue"


async def test_activate_takes_the_rooms_back(own_server: Gateway, terminal: Terminal) -> None:
    async with own_server.client(operator=True) as client:
        code = (await client.create_room()).code
        before = await client.placement(code)
        text = await terminal.text("activate", "green", "--force")
        assert text.startswith("Cluster blue (standing by; green is active)")

        async def handed_over() -> bool:
            return all(room["recovering"] for room in (await terminal.json("rooms"))["rooms"])

        await eventually(handed_over)
        assert (await terminal.json("activate", "--wait"))["active_cluster"] == "blue"
        assert (await client.placement(code))["actor_id"] != before["actor_id"]


async def test_a_data_folder_leads_to_its_server_and_token(
    own_server, terminal, monkeypatch, tmp_path
):
    monkeypatch.setenv("COPAS_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("COPAS_OPERATOR_TOKEN", "that of another server")
    status = await terminal.json("status", "--data-dir", str(own_server.data_dir))
    assert status["gateway_pid"] == own_server.pid
    refusal = await terminal.refusal("--data-dir", str(tmp_path), "status")
    assert f"no server has run with {tmp_path}" in refusal


async def test_the_usual_folder_gives_the_port(own_server, terminal, monkeypatch):
    monkeypatch.delenv("COPAS_PORT")
    assert (await terminal.json("status"))["gateway_pid"] == own_server.pid


async def test_the_token_is_changed_while_people_play(own_server: Gateway, terminal: Terminal):
    file, old = own_server.data_dir / "operator-token", own_server.operator_token
    async with own_server.client() as client:
        [ana] = await seat_table(client)
        file.write_text(f"the-new-one\n{old}\n")
        for token in (old, "the-new-one"):
            assert await terminal.text("status", f"--operator-token={token}")
        file.write_text("the-new-one\n")
        assert "401" in await terminal.refusal("status", f"--operator-token={old}")
        await play_round([ana])
        assert await terminal.text("close", code_of(ana))
        assert ana.reconnections == 0


async def test_each_failure_is_one_clear_line(terminal: Terminal, monkeypatch, tmp_path: Path):
    assert "401 unauthorized" in await terminal.refusal("status", "--operator-token", "wrong")
    assert "404 no_room" in await terminal.refusal("inspect", "ZZZZZZ")
    assert "not a room's code" in await terminal.refusal("inspect", "../status")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert f"cannot reach {url}" in await terminal.refusal("status", "--url", url)
        patient = ("drain", "node", "--wait", "--timeout", "1", "--url", url)
        assert f"waited 1 s for {url}" in await terminal.refusal(*patient)
    monkeypatch.setenv("COPAS_DATA_DIR", str(tmp_path))
    assert "give the operator token" in await terminal.refusal("status")


@pytest.mark.parametrize(
    "arguments",
    [
        ("status", "--url", "localhost:1"),
        ("status", "--timeout", "nan"),
        ("drain",),
        (),
        ("block", "::1", "--for", "5"),
        ("block", "::1", "--for", "-1h"),
        ("notice", "Oi", "--clear"),
    ],
)
def test_bad_arguments_are_refused(arguments: tuple[str, ...]) -> None:
    parser = argparse.ArgumentParser()
    admin.add_arguments(parser)
    with pytest.raises(SystemExit, match="2"):
        parser.parse_args(arguments)
