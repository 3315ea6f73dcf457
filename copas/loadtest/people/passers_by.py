"""Strangers who come by a quick join, and people who watch the list of rooms."""

import asyncio
import time
from collections import deque
from contextlib import suppress

from cluster.protocol.load_tests import NAME_PREFIX
from copas.client import ApiError, Client, CloseCode, Closed, Player
from copas.loadtest.closing import uninterrupted
from copas.loadtest.people.person import Person, exponential
from copas.loadtest.people.stopwatch import Stopwatch
from copas.loadtest.plan import RECONNECT_SECONDS
from copas.loadtest.scenario import Habits

_NAME = "Load stranger"
_WATCH_SECONDS = 60
_LEAVE_SECONDS = 10
_real_tables: deque[str] = deque(maxlen=200)


class Stranger:
    """Plays only at a load test's tables, so that it never spoils a real game."""

    def __init__(self, client: Client, habits: Habits, stopwatch: Stopwatch) -> None:
        self.player: Player | None = None
        self._client = client
        self._habits = habits
        self._stopwatch = stopwatch

    async def visit(self) -> None:
        try:
            if player := await uninterrupted(self._arrive()):
                with suppress(TimeoutError):
                    async with asyncio.timeout(exponential(60 * self._habits.stranger_minutes)):
                        await Person(player, self._habits, self._stopwatch).play()
        except ApiError as error:  # A table may close at any moment.
            if error.code != "room_closed":
                raise
        except Closed as closed:
            gone_before = closed.code == CloseCode.NO_ROOM and not self.player
            if not (gone_before or closed.code == CloseCode.ROOM_CLOSED):
                raise
        finally:
            await uninterrupted(self._leave())

    async def _arrive(self) -> Player | None:
        with self._stopwatch.request("quick_join"):
            place = await self._client.quick_join(_real_tables)
        table, churn = await self._client.summary(place.code), self._stopwatch.tally().churn
        ours = table["name"].startswith(NAME_PREFIX)
        if not ours and (table["name"] or table["people"]):
            _real_tables.append(place.code)
            churn["places_declined"] += 1
            return None
        churn["strangers_seated" if ours else "strangers_at_a_new_table"] += 1
        with self._stopwatch.request("enter"):
            self.player = await self._client.connect(
                place.code, _NAME, token=place.token, reconnect_seconds=RECONNECT_SECONDS
            )
        return self.player if ours else None  # Real people could be sent to a new table.

    async def _leave(self) -> None:
        if not (player := self.player):
            return
        state = player.state
        alone = all(person["name"] == _NAME for person in state.room["people"])
        async with player, asyncio.timeout(_LEAVE_SECONDS):
            with suppress(Closed):
                await (player.close_room() if alone and state.you["host"] else player.leave())


async def watch_the_lobby(client: Client, stopwatch: Stopwatch) -> None:
    """For about a minute."""
    with stopwatch.request("list"):
        await client.list_rooms()
    asked = time.monotonic()
    async with await client.websocket("/ws/lobby") as socket:
        with stopwatch.request("lobby", asked):
            await socket.recv(decode=False)
        with suppress(TimeoutError):
            async with asyncio.timeout(exponential(_WATCH_SECONDS)):
                while True:
                    await socket.recv(decode=False)
