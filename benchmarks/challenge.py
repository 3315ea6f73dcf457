"""What one day's challenge costs the thinkers, with one person and with many."""

import asyncio
import time

import psutil

from benchmarks.bench import Bench, Figures, read_metrics, status
from copas.client import Client
from copas.loadtest.usage import cpu_seconds

_DAY, _ANOTHER_DAY = "2026-06-15", "2026-06-14"
_AT_ONCE = 100


async def challenge(bench: Bench, people: int) -> Figures:
    return {f"{count} people": await _cost(bench, count) for count in (1, bench.scaled(people))}


async def _cost(bench: Bench, people: int) -> Figures:
    """Each plays the first round and asks for the hard bot's. It plays all four, in any case."""
    async with bench.server(packed=True, thinkers=1) as (target, _), target.client() as client:
        await _play(client, _ANOTHER_DAY)  # By when the thinker has started.
        thinker = psutil.Process((await status(client))["directory"]["thinkers"][0]["pid"])
        began, cpu, before = time.monotonic(), cpu_seconds(thinker), await read_metrics(client)
        for done in range(0, people, _AT_ONCE):
            await asyncio.gather(
                *(_play(client, _DAY) for _ in range(min(_AT_ONCE, people - done)))
            )
        seconds, playing = time.monotonic() - began, cpu_seconds(thinker)
        await asyncio.sleep(bench.seconds)
        at_rest = (cpu_seconds(thinker) - playing) / bench.seconds * seconds
        return {
            "thinker_cpu_s": round(playing - cpu - at_rest, 2),
            "days_played": (await read_metrics(client)).added_since(
                before, "copas_challenges_total"
            ),
        }


async def _play(client: Client, day: str) -> None:
    room = await client.create_room(challenge=day, bot_seconds=0, collect_seconds=0)
    async with await client.connect(room.code, "Ana", token=room.token) as me:
        await me.start()
        async for state in me.turns(until=lambda state: not state.in_round):
            legal, hand = state.you["legal"], state.you["hand"]
            await (me.play(legal[0], state.seq) if legal else me.pass_cards(hand[:3]))
        while (await client.request("GET", f"/api/rooms/{room.code}/challenge"))["pending"]:  # noqa: ASYNC110
            await asyncio.sleep(0.5)
