"""How long creating and listing take, and whether anything costs more with more rooms."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

from benchmarks.bench import Bench, Figures, wait_for_spares
from copas.client import Client
from copas.loadtest.closing import close_rooms
from copas.loadtest.plan import Limits, microseconds
from copas.loadtest.results import Spread

_TIMED_CALLS = 50
_ROOMS_A_PUBLIC_ROOM = 5
_AT_ONCE = 25


async def creation(bench: Bench, rooms: int) -> Figures:
    """With an actor a room, each asked for once the spare actors are all ready."""
    async with (
        bench.server(packed=False) as (target, _),
        Client(target.url, operator_token=target.operator_token) as client,
    ):
        times = Counter[int]()
        for _round in range(bench.scaled(rooms)):
            await wait_for_spares(client)
            times += await _timed(client.create_room, 1)
    spread = Spread.of(times)
    return {"rooms": spread.count, "p50_ms": spread.p50, "max_ms": spread.max}


async def growth(bench: Bench, rooms: int) -> Figures:
    """Bot-only rooms at one and ten times `rooms`, and a fifth as many public ones to list.

    Ten times the rooms at a tenth of the pace tell the cost of more rooms from that of more moves.
    """
    rooms, figures = bench.scaled(rooms), {}
    for pace, sizes in ((10, {"10x_slow": 10 * rooms}), (1, {"1x": rooms, "10x": 10 * rooms})):
        async with bench.trial("bots", 10 * rooms, Limits(), packed=True, pace=pace) as trial:
            for name, size in sizes.items():
                step = bench.keep(trial, await trial.measure(size))
                public = max(1, size // _ROOMS_A_PUBLIC_ROOM)
                figures[name] = step | await _list_and_create(trial.client, public)
    return figures


async def _list_and_create(client: Client, public: int) -> Figures:
    codes = []
    async with AsyncExitStack() as stack:

        async def create() -> str:
            room = await client.create_room(public=True)
            codes.append(room.code)
            return room.code

        async def occupy() -> None:  # A room is listed only while someone is in it.
            await stack.enter_async_context(await client.connect(await create(), "Host"))

        for done in range(0, public, _AT_ONCE):
            await asyncio.gather(*(occupy() for _ in range(min(_AT_ONCE, public - done))))
        # The first page is served from memory. With a cursor, each call reads the store.
        first = await _timed(client.list_rooms, _TIMED_CALLS)
        later = await _timed(lambda: client.list_rooms("0"), _TIMED_CALLS)
        created = await _timed(create, min(public, _TIMED_CALLS))
        await close_rooms(client, codes)
    return {
        "public_rooms": public,
        "first_page_p50_ms": Spread.of(first).p50,
        "later_page_p50_ms": Spread.of(later).p50,
        "create_p50_ms": Spread.of(created).p50,
    }


async def _timed(call: Callable[[], Awaitable[object]], times: int) -> Counter[int]:
    taken = Counter[int]()
    for _ in range(times):
        start = time.monotonic()
        await call()
        taken[microseconds(time.monotonic() - start)] += 1
    return taken
