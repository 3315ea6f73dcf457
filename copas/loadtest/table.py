"""Four people on four sockets, who play one room to a fixed schedule."""

import asyncio
import math
import random
import time
from collections.abc import Callable

from copas.client import Client, CommandError, NewRoom, Player, State
from copas.loadtest.plan import (
    RECONNECT_SECONDS,
    STALLED_SECONDS,
    Plan,
    Tally,
    Window,
    microseconds,
)

_GOLDEN = (math.sqrt(5) - 1) / 2
_CHURN = ("drops", "reconnections", "late_entries")


def first_due(number: int, pace: float, now: float) -> float:
    """Golden-ratio steps spread the first N rooms evenly over the pace, whatever N is."""
    return now + (number * _GOLDEN * pace - now) % pace if pace else now


class Table:
    def __init__(
        self,
        client: Client,
        plan: Plan,
        number: int,
        room: NewRoom,
        tally: Callable[[], Tally],
        window: Window,
    ) -> None:
        self.room = room
        self.players: list[Player] = []
        self.failed = False
        self._client = client
        self._plan = plan
        self._number = number
        self._tally = tally
        self._window = window
        self._visitor: Player | None = None
        self._news = asyncio.Event()
        self._place = 0
        self._seq = 0
        """Of the last move. An older state may show a turn that has been taken."""
        self.due = self._moved_at = time.monotonic()

    @property
    def people(self) -> int:
        return len(self.players)

    async def sit_down(self) -> None:
        self.players.append(await self._connect("Load 1", self.room.token))
        for seat in (2, 3, 4):
            self.players.append(await self._connect(f"Load {seat}"))
        await asyncio.gather(*(player.sit(seat) for seat, player in enumerate(self.players, 1)))
        self._seq = (await self.players[0].start()).seq

    async def play(self) -> None:
        pace, churn = self._plan.pace, self._plan.churn / 60
        self._moved_at = time.monotonic()
        self.due = first_due(self._number, pace, self._moved_at)
        churn_at = self.due + random.expovariate(churn) if churn else math.inf
        while True:
            # The schedule never waits for the server, so a slow answer also counts against the
            # moves that it held up.
            if (early := self.due - time.monotonic()) > 0:
                await asyncio.sleep(early)
                self._tally().own_lag[microseconds(time.monotonic() - self.due)] += 1
            try:
                await self._move()
            except CommandError as error:
                self._tally().fail(error)
                await asyncio.sleep(0.1)
            self.due += pace
            if not pace:
                self.due = time.monotonic()
            elif self.due < self._window.forgiven:
                self.due = first_due(self._number, pace, self._window.forgiven)
            if self.due >= churn_at:
                await self._churn()
                churn_at = self.due + random.expovariate(churn)

    def account(self, tally: Tally, now: float) -> None:
        """Adds the moves that are more than a pace overdue, at the wait that they have had."""
        pace = self._plan.pace
        tally.checked += 1
        tally.stalled += self.failed or now - self._moved_at > pace + STALLED_SECONDS
        if pace and not self.failed:
            waited = now - max(self.due, self._window.forgiven)
            for behind in range(int(waited / pace)):
                tally.latency[microseconds(waited - behind * pace)] += 1

    async def disconnect(self) -> None:
        people = [*self.players, *filter(None, [self._visitor])]
        await asyncio.gather(*(person.disconnect() for person in people))

    async def _move(self) -> None:
        due = min(self.due, time.monotonic())  # A timer may fire a little early.
        while not (player := self._mover()):
            await self._wait_for_news()
        state = player.state
        if state.you["must"] == "pass":
            state = await player.pass_cards(random.sample(state.you["hand"], 3), state.seq)
        else:
            state = await player.play(random.choice(state.you["legal"]), state.seq)
        self._seq, self._moved_at = state.seq, time.monotonic()
        if self._window.holds(self.due, self._moved_at):
            tally = self._tally()
            tally.moves += 1
            tally.latency[microseconds(self._moved_at - due)] += 1
        if not state.you["hand"] and state.room["phase"] != "playing":
            await self._deal_again(player)

    def _mover(self) -> Player | None:
        """Looks first at the seat after the last mover's, since each look decodes a state."""
        for step in (1, 2, 3, 4):
            player = self.players[place := (self._place + step) % 4]
            if player.state.seq >= self._seq and player.state.you["must"]:
                self._place = place
                return player
        return None

    async def _wait_for_news(self) -> None:
        self._news.clear()
        try:
            async with asyncio.timeout(1):
                await self._news.wait()
        except TimeoutError:
            for player in self.players:
                if player.closed:
                    raise player.closed from None
            # A bot moves for whoever is away too long, and may have played the round's last card.
            if not self.players[0].state.in_round:
                await self._deal_again(self.players[0])

    async def _deal_again(self, witness: Player) -> None:
        over = await witness.wait_for(lambda state: not state.in_round)
        self._tally().rounds += 1
        host = next((player for player in self.players if player.state.you["host"]), witness)
        if over.room["phase"] == "match_over":
            await host.new_match()
        self._seq = (await host.start()).seq

    async def _churn(self) -> None:
        kind, place = random.choice(_CHURN), random.randrange(4)
        player = self.players[place]
        if kind == "drops":
            before = player.reconnections
            player.drop()
            while player.reconnections == before and not player.closed:
                await self._wait_for_news()
        elif kind == "reconnections":
            await player.disconnect()
            self.players[place] = await self._connect(f"Load {place + 1}", player.token)
        else:
            if self._visitor:
                await self._visitor.leave()
            self._visitor = await self._connect("Latecomer")
        self._tally().churn[kind] += 1

    async def _connect(self, name: str, token: str | None = None) -> Player:
        return await self._client.connect(
            self.room.code,
            name,
            token=token,
            reconnect_seconds=RECONNECT_SECONDS,
            on_state=self._on_state,
        )

    def _on_state(self, state: State) -> None:
        self._news.set()
