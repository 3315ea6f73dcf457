"""The failures that the chaos run draws from. Each strikes, and then does its operator's part."""

import asyncio
import random
import signal
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass

from tests.recovery.deployment import WAIT_SECONDS, Deployment, frozen, kill
from tests.recovery.moves import PARTIES, mid_move
from tests.recovery.table import Table
from tests.servers.redis import RedisServer
from tests.servers.tables import eventually


class Striker:
    """Each method gives the seconds from its blow until a move sent after it was acknowledged."""

    pace = 0.05
    """How long people think."""

    def __init__(self, server: Deployment, chance: random.Random, tables: list[Table]) -> None:
        self._server = server
        self._tables = tables
        self._chance = chance

    async def actor(self, table: Table) -> float:
        """A spare is ready, as it is when failures come one at a time."""

        async def rested() -> bool:
            return (await self._server.status())["directory"]["spares"] > 0

        await eventually(rested, 2 * WAIT_SECONDS)
        (await self._server.actor_of(table.code)).kill()
        return await table.goes_on()

    async def actor_and_spares(self, table: Table) -> float:
        kill(*await self._server.spares(), await self._server.actor_of(table.code))
        return await table.goes_on()

    async def directory(self, table: Table) -> float:
        (await self._server.directory()).kill()
        return await table.goes_on()

    async def actor_and_directory(self, table: Table) -> float:
        kill(await self._server.directory(), await self._server.actor_of(table.code))
        return await table.goes_on()

    async def mid_move(self, table: Table) -> float:
        """A party to a room's move out of a shared actor dies, just before or during the claim."""
        if (await self._server.status())["rooms_per_actor"] > 1:  # So few rooms never overflow.
            return await self.actor(table)
        party, delay = self._chance.choice(PARTIES), self._chance.uniform(-0.01, 0.01)
        async with mid_move(self._server, table) as parties:
            if delay < 0:
                kill(parties[party])
        await asyncio.sleep(delay)
        kill(parties[party])
        return await table.goes_on()

    async def gateway(self, table: Table) -> float:
        gateway = self._chance.choice(self._server.gateways)
        await asyncio.to_thread(gateway.stop, signal.SIGKILL)
        return await _restarted(table, gateway.start)

    async def node(self, table: Table) -> float:
        node = self._server.node_of(await self._server.actor_of(table.code))
        struck = time.monotonic()
        await asyncio.to_thread(node.kill)
        await table.goes_on()
        seconds = time.monotonic() - struck
        await asyncio.to_thread(node.start)
        return seconds

    async def store(self, table: Table) -> float:
        self._server.redis.kill()
        return await _restarted(table, self._server.redis.start)

    async def head(self, table: Table) -> float:
        await asyncio.to_thread(self._server.ray.head.kill)
        return await _restarted(table, self._server.replace_head)

    async def everything(self, table: Table) -> float:
        await asyncio.to_thread(self._server.kill_everything)
        return await _restarted(table, self._server.start_everything)

    async def frozen_actor(self, table: Table) -> float:
        with frozen(await self._server.actor_of(table.code)):
            return await table.goes_on()

    async def frozen_store(self, table: Table) -> float:
        self._server.redis.freeze()
        try:
            await asyncio.sleep(self._chance.uniform(1.2, 3))  # Past the store's time limit.
        finally:
            self._server.redis.thaw()
        return await table.goes_on()

    async def store_failover(self, table: Table) -> float:
        """The old primary turns read-only, with our connections open."""
        async with self._server.replica() as replica:
            return await _restarted(table, lambda: self._server.redis.fail_over_to(replica))

    async def lost_writes(self, table: Table) -> float:
        """A failover to a replica that was cut off for too long. People rest while it happens, so
        that it is known which of their moves it has lost."""
        async with self._server.replica() as replica, AsyncExitStack() as stack:
            for each in self._tables:
                await stack.enter_async_context(each.between_matches)
            replica.client.replicaof("no", "one")
            kept = self._seqs(replica)
            await table.goes_on()  # Once the replica has been given up.
            await asyncio.sleep(self._chance.uniform(0.2, 1.5))
            await asyncio.gather(*(each.rest() for each in self._tables))
            await asyncio.sleep(0.2)  # The bots have their turns.
            struck = time.monotonic()
            await asyncio.to_thread(self._server.redis.fail_over_to, replica)
            last = self._seqs(replica)  # The two have changed places.
            lost = {each: range(kept[each] + 1, last[each] + 1) for each in self._tables}
            await asyncio.gather(*(each.go_back(lost[each]) for each in self._tables))
            for each in self._tables:
                each.play()
            await stack.aclose()
            return await table.goes_on(struck)

    def _seqs(self, redis: RedisServer) -> dict[Table, int]:
        return {t: int(redis.client.hget(f"copas:room:{t.code}", "seq")) for t in self._tables}


@dataclass(frozen=True)
class Fault:
    strike: Callable[[Striker, Table], Awaitable[float]]
    share: float
    """Of a hundred kills. A freeze or a failover comes on top of those."""
    kills: bool = True
    until: float = 1
    """The share of the run within which it comes."""

    @property
    def name(self) -> str:
        return self.strike.__name__.replace("_", " ")


# Those that take longest to mend are the rarest, which keeps 200 kills to about ten minutes.
FAULTS = [
    Fault(Striker.actor, 50),
    Fault(Striker.mid_move, 10),
    Fault(Striker.actor_and_spares, 6),
    Fault(Striker.directory, 8),
    Fault(Striker.actor_and_directory, 5),
    Fault(Striker.gateway, 8),
    Fault(Striker.store, 8),
    Fault(Striker.node, 3),
    Fault(Striker.head, 1),
    Fault(Striker.everything, 1),
    Fault(Striker.frozen_actor, 2, kills=False),
    Fault(Striker.frozen_store, 2, kills=False),
    Fault(Striker.store_failover, 5, kills=False),
    Fault(Striker.lost_writes, 5, kills=False),
]


def schedule(kills: int, chance: random.Random, among: list[Fault] = FAULTS) -> list[Fault]:
    """Each fault in its share, rounded down, with dead actors for the remainder, shuffled."""
    counts = Counter({fault: int(fault.share * kills / 100) for fault in among})
    counts[among[0]] += kills - sum(count for fault, count in counts.items() if fault.kills)
    return sorted(counts.elements(), key=lambda fault: chance.uniform(0, fault.until))


async def _restarted(table: Table, restart: Callable[[], object]) -> float:
    struck = time.monotonic()
    await asyncio.to_thread(restart)
    await table.goes_on()
    return time.monotonic() - struck
