"""Sets tables and plays at them, for tests that need a game under way on a real server."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any

from copas.client import Client, Player, State

NAMES = ("Ana", "Bia", "Caio", "Davi")


async def seat_table(client: Client, people: int = 1, **options: Any) -> list[Player]:
    """A new room with people in the first seats, the host first, and bots in the rest."""
    room = await client.create_room(**options)
    players = []
    for seat, name in enumerate(NAMES[:people], 1):
        players.append(await client.connect(room.code, name, token=None if players else room.token))
        await players[-1].sit(seat)
    for seat in range(people + 1, 5):
        await players[0].add_bot(seat)
    return players


def code_of(player: Player) -> str:
    return player.state.room["code"]


async def move(player: Player, state: State) -> State:
    if state.you["must"] == "pass":
        return await player.pass_cards(state.you["hand"][:3], state.seq)
    return await player.play(state.you["legal"][0], state.seq)


async def play_round(players: list[Player]) -> State:
    """The host, who comes first, starts a round, and all play it. Gives the host's last state."""
    started = await players[0].start()

    async def play(player: Player) -> None:
        await player.wait_for(lambda state: state.seq >= started.seq)
        async for state in player.turns(until=lambda state: not state.in_round):
            await move(player, state)

    await asyncio.gather(*map(play, players))
    return players[0].state


async def eventually(check: Callable[[], Any], seconds: float = 60) -> Any:
    """Polls a plain or asynchronous function until its answer is true, and gives that answer."""
    async with asyncio.timeout(seconds):
        while True:
            answer = check()
            if answer := await answer if inspect.isawaitable(answer) else answer:
                return answer
            await asyncio.sleep(0.05)
