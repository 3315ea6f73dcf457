"""The bytes of a move, both ways and above TCP, as a relay between the two ends counts them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from benchmarks.bench import Bench, Figures
from benchmarks.peer import peer
from copas.client import Client, Player

_SEATS = 4


class _Relay:
    def __init__(self, url: str) -> None:
        self.bytes = 0
        self._server = urlsplit(url)

    @asynccontextmanager
    async def client(self, token: str | None) -> AsyncIterator[Client]:
        async with await asyncio.start_server(self._carry, "127.0.0.1") as server:
            port = server.sockets[0].getsockname()[1]
            async with Client(f"http://127.0.0.1:{port}", operator_token=token) as client:
                yield client

    async def _carry(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        answers, server = await asyncio.open_connection(self._server.hostname, self._server.port)
        await asyncio.gather(self._copy(reader, server), self._copy(answers, writer))

    async def _copy(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while data := await reader.read(2**16):
            self.bytes += len(data)
            writer.write(data)
        writer.close()


async def wire(bench: Bench) -> Figures:
    """A whole match at a table of four, and one with 28 watchers, whose own bytes are left out."""
    figures: Figures = {"colyseus": (await peer(bench, "colyseus", 200, "move"))["bytes_per_move"]}
    async with bench.server(packed=True) as (target, _):
        for name, watchers in (("four people", 0), ("32 people", 28)):
            relay = _Relay(target.url)
            async with relay.client(target.operator_token) as client, target.client() as aside:
                room = await client.create_room(collect_seconds=0)
                players = [await client.connect(room.code, "Ana", token=room.token)]
                players += [
                    await client.connect(room.code, f"Player {n}") for n in range(1, _SEATS)
                ]
                for player in players:
                    await player.sit()
                for number in range(watchers):
                    await aside.connect(room.code, f"Watching person {number}", watch=True)
                before, moves = relay.bytes, await _match(players)
                figures[name] = round((relay.bytes - before) / moves)
    return figures


async def _match(players: list[Player]) -> int:
    moves = 0

    async def play(player: Player, dealt: int) -> None:
        nonlocal moves
        await player.wait_for(lambda state: state.seq >= dealt)
        async for state in player.turns(until=lambda state: not state.in_round):
            legal, hand = state.you["legal"], state.you["hand"]
            await (player.play(legal[0], state.seq) if legal else player.pass_cards(hand[:3]))
            moves += 1

    while players[0].state.room["phase"] != "match_over":
        dealt = await players[0].start()
        await asyncio.gather(*(play(player, dealt.seq) for player in players))
    return moves
