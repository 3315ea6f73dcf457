"""Whether the hard bot makes its own moves, from the first game after an install."""

import asyncio
import operator
import os
import statistics
import time
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.bench import Bench, Figures, read_metrics
from copas.client import Client, Player

_COUNTS_SECONDS = 5
"""An actor's counts take a while to reach the metrics."""


@dataclass
class _Seen:
    hint_seconds: list[float] = field(default_factory=list)
    levels: Counter[str | None] = field(default_factory=Counter)
    waits: list[float] = field(default_factory=list)
    """From each state to the next. That includes a bot's pause, or a trick's on the table."""


async def hard_tables(bench: Bench, tables: int) -> Figures:
    """Each has a person and three hard bots. All deal at once, on a cold server and then again."""
    with TemporaryDirectory() as empty, patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
        async with (
            bench.server(packed=False) as (target, _),
            Client(target.url, operator_token=target.operator_token) as client,
        ):
            people = await asyncio.gather(*(_seat(client) for _ in range(bench.scaled(tables))))
            return {name: await _round(client, people) for name in ("cold", "warm")}


async def _seat(client: Client) -> Player:
    room = await client.create_room()
    me = await client.connect(room.code, "Ana", token=room.token)
    await asyncio.gather(me.sit(1), *(me.add_bot(seat, "hard") for seat in (2, 3, 4)))
    return me


async def _round(client: Client, people: list[Player]) -> Figures:
    before, seen = await read_metrics(client), _Seen()
    await asyncio.gather(*(_follow_hints(me, seen) for me in people))
    await asyncio.sleep(_COUNTS_SECONDS)
    after = await read_metrics(client)
    return {
        "hard_moves": after.added_since(before, "copas_hard_moves_total"),
        "hurried": after.added_since(before, "copas_hard_hurried_total"),
        "fallbacks": after.added_since(before, "copas_hard_fallbacks_total"),
        "longest_wait_s": round(max(seen.waits), 2),
        "hints": dict(seen.levels),
        "hint_median_s": round(statistics.median(seen.hint_seconds), 3),
        "hint_longest_s": round(max(seen.hint_seconds), 3),
    }


async def _follow_hints(me: Player, seen: _Seen) -> None:
    await me.start()
    timing = asyncio.create_task(_time_states(me, seen))
    async for state in me.turns(until=lambda state: not state.in_round):
        asked = time.monotonic()
        hint = await me.hint()
        if len(state.you["legal"]) != 1:
            seen.hint_seconds.append(time.monotonic() - asked)
            seen.levels[hint.level] += 1
        if state.you["legal"]:
            await me.play(hint.cards[0])
        else:
            await me.pass_cards(hint.cards)
    await timing


async def _time_states(me: Player, seen: _Seen) -> None:
    while (last := me.state).in_round:
        began = time.monotonic()
        await me.wait_for(partial(operator.is_not, last))
        seen.waits.append(time.monotonic() - began)
