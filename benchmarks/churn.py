"""Rooms come and go in waves. Memory, open files and disk should end where they began."""

import asyncio
import math
import os
from contextlib import suppress
from pathlib import Path

from benchmarks.bench import Bench, Figures, status, wait_for_spares
from copas.client import Client
from copas.loadtest.closing import close_rooms
from copas.loadtest.plan import CannotRun
from copas.loadtest.usage import Usage

_WAVES = 10
_ROOMS_A_PERSON = 10
_SETTLE_SECONDS = 3
_EXIT_SECONDS = 30
_BOT_ONLY = {"bot_only": True, "lifetime_seconds": 600, "bot_seconds": 1, "collect_seconds": 0}


async def churn(bench: Bench, rooms: int, *, packed: bool) -> Figures:
    rooms = bench.scaled(rooms)
    size = math.ceil(rooms / _WAVES)
    async with (
        bench.server(packed=packed) as (target, folder),
        Client(target.url, operator_token=target.operator_token, timeout=130) as client,
    ):
        usage = Usage.of_server(target.url, await status(client))
        if usage is None:
            raise CannotRun("the server's processes cannot be inspected on this system.")
        figures = {"fresh": await _at_rest(client, usage, folder)}
        # Caches and the store's file grow once, in the first wave. A leak goes on after it.
        done, waves = 0, math.ceil(rooms / size)
        for wave in range(1, waves + 1):
            done += await _wave(client, min(size, rooms - done))
            if wave in (1, waves // 2, waves):
                figures[f"after_{done}"] = await _at_rest(client, usage, folder)
    return figures


async def _wave(client: Client, rooms: int) -> int:
    """One room in ten has a person on a socket. Bots play in the others."""
    people = math.ceil(rooms / _ROOMS_A_PERSON)
    codes: list[str] = []
    while missing := min(1000, rooms - people - len(codes)):
        made = await client.request("POST", "/api/operator/rooms", {"count": missing, **_BOT_ONLY})
        codes += [room["code"] for room in made["rooms"]]
    for _ in range(people):
        room = await client.create_room(public=True)
        async with await client.connect(room.code, "Host", token=room.token) as host:
            await host.sit(1)
            await host.close_room()
    await close_rooms(client, codes)
    return people + len(codes)


async def _at_rest(client: Client, usage: Usage, folder: Path) -> Figures:
    with suppress(TimeoutError):  # Then the figures show the actors that stayed.
        async with asyncio.timeout(_EXIT_SECONDS):
            while (await status(client))["directory"]["actors"]:  # noqa: ASYNC110
                await asyncio.sleep(0.25)
    await wait_for_spares(client)
    await asyncio.sleep(_SETTLE_SECONDS)
    sizes = _file_sizes(folder)
    return {
        "rooms": (await status(client))["rooms"],
        "processes": len(usage.processes()),
        "memory_mb": round(usage.memory_bytes() / 2**20, 1),
        "open_files": usage.open_files(),
        "disk_files": len(sizes),
        "disk_kb": sum(sizes.values()) // 1024,
        "store_kb": sum(size for path, size in sizes.items() if ".sqlite" in path.name) // 1024,
    }


def _file_sizes(folder: Path) -> dict[Path, int]:
    """By real path: Ray's folder may be a link, and has a second name for its latest session."""
    sizes = {}
    for parent, _, names in os.walk(folder, followlinks=True):
        for name in names:
            with suppress(OSError):
                path = Path(parent, name).resolve()
                sizes[path] = path.stat().st_size
    return sizes
