"""Four scripted people, who move only when told to.

Deals are random and the server has no way to stack them. So a test says what position it needs,
the table plays and deals again until that comes up, and a browser then joins as one of the four.
"""

import asyncio
from collections.abc import Callable
from typing import Any, Self

from copas.client import Client, Player, State
from tests.servers.tables import NAMES, code_of, seat_table

RANKS = "23456789TJQKA"
SUIT_NAMES = {"C": "paus", "D": "ouros", "H": "copas", "S": "espadas"}
RANK_NAMES = "dois três quatro cinco seis sete oito nove dez valete dama rei ás"
_SEARCH_SECONDS = 200

Position = Callable[[State], object]
Choose = Callable[[State], list[str]]
"""Gives the choices, best first."""


def spoken(card: str) -> str:
    return f"{RANK_NAMES.split()[rank(card)]} de {SUIT_NAMES[card[1]]}"


def rank(card: str) -> int:
    return RANKS.index(card[0])


def points(card: str) -> int:
    return 13 if card == "QS" else int(card[1] == "H")


def name_of(player: Player) -> str:
    return NAMES[player.state.you["seat"] - 1]


def to_play(*, after: int, trick: int = 1) -> Position:
    """It is this person's turn in that trick, with so many cards on the table."""
    return lambda state: (
        state.you["must"] == "play"
        and len(state.room["trick"]) == after
        and state.room["tricks_collected"] == trick - 1
    )


class Table:
    def __init__(self, players: list[Player]) -> None:
        self.players = players
        self.host = players[0]
        self.code = code_of(self.host)

    @classmethod
    async def seat(cls, client: Client, **options: Any) -> Self:
        table = cls(await seat_table(client, 4, **options))
        await table.catch_up(table.players[-1].state.seq)
        return table

    @property
    def room(self) -> dict[str, Any]:
        return self.host.state.room

    async def catch_up(self, seq: int) -> None:
        for player in self.players:
            await player.wait_for(lambda state: state.seq >= seq)

    async def deal(self) -> None:
        await self.catch_up((await self.host.start()).seq)

    async def step(self, choose: Choose | None = None) -> None:
        """One pass or play, by the first who owes one."""
        player = next(player for player in self.players if player.state.my_turn)
        cards = (choose or _plainly)(player.state)
        passing = player.state.you["must"] == "pass"
        state = await (player.pass_cards(cards[:3]) if passing else player.play(cards[0]))
        if not self.room["collect_seconds"]:
            state = await player.wait_for(lambda state: state.room["phase"] != "collecting")
        await self.catch_up(state.seq)

    async def reach(self, position: Position, choose: Choose | None = None) -> Player:
        """Gives the first person to be in that position."""
        async with asyncio.timeout(_SEARCH_SECONDS):
            while not (found := [player for player in self.players if position(player.state)]):
                if self.host.state.in_round:
                    await self.step(choose)
                else:
                    await self._deal_anew()
        return found[0]

    async def finish_round(self) -> None:
        while self.host.state.in_round:
            await self.step()

    async def finish_match(self) -> None:
        await self.finish_round()
        while not self.room["winner"]:
            await self.deal()
            await self.finish_round()

    async def shoot_the_moon(self) -> Player:
        """A first round in which the others help the best hand to take every point."""
        async with asyncio.timeout(_SEARCH_SECONDS):
            while not (self.room["result"] or {}).get("moon"):
                await self._deal_anew()
                shooter = max(self.players, key=lambda p: sum(map(rank, p.state.you["hand"])))
                seat = shooter.state.you["seat"]
                while self.host.state.in_round and not any(
                    other["points"] for other in self.room["seats"] if other["seat"] != seat
                ):
                    await self.step(lambda state, seat=seat: _for_the_moon(state, seat))
        return self.players[self.room["result"]["moon"] - 1]

    async def _deal_anew(self) -> None:
        if self.room["phase"] != "lobby":
            await self.host.new_match()
        await self.deal()


def _plainly(state: State) -> list[str]:
    if state.you["must"] == "play":
        return state.you["legal"]
    # Only the first seat passes clubs, so it often begins with none.
    keeps_clubs = state.you["seat"] != 1
    return sorted(state.you["hand"], key=lambda card: (card[1] == "C") == keeps_clubs)


def _for_the_moon(state: State, shooter: int) -> list[str]:
    seat, trick = state.you["seat"], state.room["trick"]
    if state.you["must"] == "pass":
        return sorted(state.you["hand"], key=rank, reverse=seat % 4 + 1 == shooter)
    legal = sorted(state.you["legal"], key=rank, reverse=True)
    following = [play for play in trick if play["card"][1] == trick[0]["card"][1]]
    best = max(following, key=lambda play: rank(play["card"]), default=None)
    if seat == shooter:
        return legal
    if best and best["seat"] == shooter:
        return sorted(
            legal, key=lambda card: card[1] == best["card"][1] and rank(card) > rank(best["card"])
        )
    return sorted(legal, key=lambda card: (points(card), rank(card)))
