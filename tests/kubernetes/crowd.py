"""People who play through the Ingress while things are done to the cluster."""

import asyncio
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import httpx

from copas.client import ApiError, Client, Player
from tests.kubernetes.operator import PATIENCE_SECONDS, Operator
from tests.servers.tables import NAMES, eventually, move

TABLES = 20
_THINK_SECONDS = 0.5


class Table:
    """Four people who play round after round, and check each against the server's record."""

    def __init__(self, client: Client) -> None:
        self.players: list[Player] = []
        self.waits: list[tuple[float, float]] = []
        """When each move was acknowledged, and how long the table had waited, thinking aside."""
        self.finishing = False
        self._client = client

    async def open(self) -> None:
        room = await self._client.create_room(collect_seconds=0)
        self.code = room.code
        for seat, name in enumerate(NAMES, 1):
            player = await self._client.connect(
                room.code,
                name,
                token=None if self.players else room.token,
                reconnect_seconds=PATIENCE_SECONDS,
                on_state=_in_order(),
            )
            await player.sit(seat)
            self.players.append(player)

    async def play(self) -> None:
        host, self._moved_at = self.players[0], time.monotonic()
        while not self.finishing:
            if host.state.room["phase"] == "match_over":
                await host.new_match()
            started = await host.start()
            played = await asyncio.gather(*(self._play(p, started.seq) for p in self.players))
            recorded = (await eventually(self._record, PATIENCE_SECONDS))["rounds"][-1]["plays"]
            for cards in played:
                assert len(cards) == 13, "the server moved for someone, or asked twice"
                assert cards == [card for card in recorded if card in cards]

    def moves_since(self, start: float) -> list[float]:
        return [wait for moved_at, wait in self.waits if moved_at > start]

    async def _play(self, player: Player, first_seq: int) -> list[str]:
        await player.wait_for(lambda state: state.seq >= first_seq)
        cards = []
        async for state in player.turns(until=lambda state: not state.in_round):
            thought = 0 if self.finishing else random.uniform(0, 2 * _THINK_SECONDS)
            await asyncio.sleep(thought)
            sent = time.monotonic()
            await move(player, state)
            now = time.monotonic()
            self.waits.append((now, now - min(sent, self._moved_at + thought)))
            self._moved_at = now
            cards += state.you["legal"][:1]
        return cards

    async def _record(self) -> dict | None:
        with suppress(ApiError, httpx.TransportError):
            return await self._client.record(self.code)
        return None


def _in_order():
    latest = 0

    def check(state) -> None:
        nonlocal latest
        assert state.seq >= latest, "a state went back in time"
        latest = state.seq

    return check


class Crowd:
    def __init__(self, tables: list[Table]) -> None:
        self.tables = tables

    @property
    def reconnections(self) -> int:
        return sum(player.reconnections for table in self.tables for player in table.players)

    @asynccontextmanager
    async def through(self, what: str) -> AsyncIterator[None]:
        """Waits for every table to go on after the block, and prints what they went through."""
        start, before = time.monotonic(), self.reconnections
        yield
        end = time.monotonic()
        await eventually(
            lambda: all(len(t.moves_since(end)) > 4 for t in self.tables), PATIENCE_SECONDS
        )
        longest = max(max(table.moves_since(start)) for table in self.tables)
        print(
            f"\n{what}: took {end - start:.0f} s, the longest wait for a move was {longest:.1f} s,"
            f" and {self.reconnections - before} sockets reconnected.",
            flush=True,
        )


@asynccontextmanager
async def playing(operator: Operator) -> AsyncIterator[Crowd]:
    async with operator.visitor() as client:
        tables = [Table(client) for _ in range(TABLES)]
        for table in tables:
            await table.open()
        await operator.settled()
        async with asyncio.TaskGroup() as games:
            for table in tables:
                games.create_task(table.play())
            await eventually(lambda: all(table.waits for table in tables))
            yield Crowd(tables)
            for table in tables:
                table.finishing = True
        print(f"All {sum(len(t.waits) for t in tables)} moves are in the records.", flush=True)
        for table in tables:
            await table.players[0].close_room()
