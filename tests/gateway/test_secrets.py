"""Tokens and hidden cards stay out of logs, and tokens out of the store."""

import re
from pathlib import Path

from tests.gateway.wire import close_code, entered, receive, send
from tests.servers.gateway import Gateway
from tests.servers.tables import code_of, move, play_round, seat_table

CARD = re.compile(r"(?<![\w/-])[2-9TJQKA][CDHS](?![\w/-])")


def contents(folder: Path, pattern: str) -> bytes:
    return b"".join(path.read_bytes() for path in folder.glob(pattern) if path.is_file())


async def test_a_game_and_its_mistakes_leave_no_secret_behind(server: Gateway) -> None:
    key = "a-key-that-is-a-secret"
    async with server.client(operator=True) as client:
        ana, bia = await seat_table(client, people=2)
        caio = await client.connect(code_of(ana), "Caio", key=key)
        await play_round([ana, bia])
        hand = (await move(ana, await ana.start())).you["hand"]
        async with entered(client, code_of(ana), ana.token) as socket:
            for cards in (hand, [*hand, "nonsense"]):
                await send(socket, type="pass", id="1", cards=cards)
                await receive(socket, "error")
            await send(socket, type="hello", name="x" * 5000, token=ana.token)
            await close_code(socket)
        async with await client.websocket(f"/ws/rooms/{code_of(ana)}") as socket:
            await send(socket, type="hello", name="", token=bia.token, key=key)
            assert bia.token not in str(await receive(socket, "error"))
        await client.http.get(f"/r/{code_of(ana)}?token={ana.token}")

        logs = server.data_dir / "ray/session_latest/logs"
        store = contents(server.data_dir, "rooms.sqlite*")
        everything = server.output.encode() + contents(logs, "**/*") + store
        printed = server.output + contents(logs, "worker-*").decode(errors="replace")
        await ana.close_room()

    assert code_of(ana).encode() in store
    assert "RoomActor" in printed
    secrets = [ana.token, bia.token, caio.token, key, server.operator_token]
    assert [secret for secret in secrets if secret.encode() in everything] == []
    assert CARD.findall(printed) == []
