"""The bytes of a move, both ways: with its packets' headers, and above TCP for large states."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from benchmarks.bench import Bench, Figures
from benchmarks.peer import peer
from copas.client import Client, Player
from copas.loadtest.plan import Limits

_SEATS = 4
_ROOMS = 200
_HEADER_BYTES = 52
"""Of IPv4, and of TCP with timestamps."""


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
    theirs = await peer(bench, "colyseus", _ROOMS, "move", "--packets")
    colyseus = _on_the_wire(theirs["bytes_per_move"], theirs["packets_per_move"])
    copas = await _under_the_same_load(bench)
    ratio = round(copas["with_headers"] / colyseus["with_headers"], 2)
    return {"ratio": ratio, "copas": copas, "colyseus": colyseus, **await _whole_matches(bench)}


def _on_the_wire(size: float, packets: float) -> Figures:
    return {
        "above_tcp": round(size),
        "packets": round(packets, 1),
        "with_headers": round(size + _HEADER_BYTES * packets),
    }


async def _under_the_same_load(bench: Bench) -> Figures:
    rooms = bench.scaled(_ROOMS)
    async with bench.trial("players", rooms, Limits(), packed=True) as trial:
        rate = (await trial.measure(rooms)).moves_per_s
        before = await _traffic(trial.client.url)
        await asyncio.sleep(bench.seconds)
        after = await _traffic(trial.client.url)
    return _on_the_wire(
        *((a - b) / rate / bench.seconds for a, b in zip(after, before, strict=True))
    )


async def _traffic(url: str) -> list[int]:
    """The bytes and the packets of the server's websockets, as the kernel has counted them."""
    command = ("ss", "-HtinO", f"sport = :{urlsplit(url).port}")
    process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    sockets = (await process.communicate())[0].decode().splitlines()

    def total(fields: str, line: str) -> int:
        return sum(map(int, re.findall(rf" (?:{fields}):(\d+)", line)))

    counts = [
        (total("bytes_sent|bytes_received", s), total("segs_in|segs_out", s)) for s in sockets
    ]
    # The load tester also reads /metrics, whose socket has long packets.
    return [sum(column) for column in zip(*(c for c in counts if c[0] < 500 * c[1]), strict=True)]


async def _whole_matches(bench: Bench) -> Figures:
    """At a table of four, and at one with 28 watchers, whose own bytes are left out."""
    figures: Figures = {}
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
