"""Has a server start a thinker, and waits for it."""

import psutil

from copas.client import Client, Player
from tests.servers.gateway import Gateway
from tests.servers.tables import eventually, seat_table

WARM_UP_SECONDS = 240  # The first on a machine compiles.


async def warm_thinker(
    server: Gateway, client: Client, but: int = 0, warm: bool = True
) -> psutil.Process:
    async def find() -> psutil.Process | None:
        status = await client.request("GET", "/api/operator/status")
        pids = {
            thinker["pid"]
            for thinker in status["directory"]["thinkers"]
            if thinker["compiled"] or not warm
        }
        pids -= {but}
        return next((p for p in server.processes() if p.pid in pids), None) if pids else None

    return await eventually(find, WARM_UP_SECONDS)


async def hard_table(client: Client) -> Player:
    [ana] = await seat_table(client)
    await ana.set_bot(2, "hard")
    return ana
