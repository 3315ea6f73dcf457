"""The failures that the chaos run draws from on several hosts."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from tests.hosts.deployment import HostedDeployment
from tests.hosts.release import HostedPod
from tests.recovery.deployment import WAIT_SECONDS
from tests.recovery.faults import Fault, Striker
from tests.recovery.table import Table
from tests.servers.tables import eventually


class HostStriker(Striker):
    """Each of these gives the table's longest wait for a move, from the blow until it is mended."""

    pace = 0.1
    _server: HostedDeployment

    async def gateway(self, table: Table) -> float:
        """Never the first, so that one lives long enough to show a leak."""
        return await self._restarted(table, self._server.gateways[1])

    async def store(self, table: Table) -> float:
        return await self._restarted(table, self._server.redis.pod)

    async def head(self, table: Table) -> float:
        """No other pod may restart with it."""
        await self._server.whole()
        others = [*self._server.workers, *self._server.gateways]
        wait = await self._restarted(table, self._server.head)
        assert all(pod.running for pod in others)
        return wait

    async def everything(self, table: Table) -> float:
        return await self._restarted(table, *self._server.pods)

    async def node(self, table: Table) -> float:
        """Its power is cut, so that no connection is closed."""
        worker = await self._worker(table)
        struck = time.monotonic()
        self._server.network.unplug(worker.host)
        worker.terminating = True
        return await _longest_wait(table, struck)

    async def worker_from_head(self, table: Table) -> float:
        worker = await self._worker(table)
        return await self._cut(table, worker, [self._server.head], self._a_while)

    async def worker_from_store(self, table: Table) -> float:
        worker = await self._worker(table)
        return await self._cut(table, worker, [self._server.redis.pod], self._a_while)

    async def gateway_from_worker(self, table: Table) -> float:
        worker = await self._worker(table)
        gateway = self._chance.choice(self._server.gateways[: len(table.players)])
        return await self._cut(table, worker, [gateway], self._a_while)

    async def any_two_hosts(self, table: Table) -> float:
        await self._server.whole()
        one, other = self._chance.sample(self._server.pods, 2)
        return await self._cut(table, one, [other], self._a_while)

    async def worker_from_head_until_given_up(self, table: Table) -> float:
        worker = await self._worker(table)

        async def moved() -> bool:
            given_up = worker.address not in await self._server.nodes()
            return given_up and await self._server.worker_of(table.code) is not worker

        async def given_up() -> None:
            await eventually(moved, 2 * WAIT_SECONDS)
            await table.goes_on()

        return await self._cut(table, worker, [self._server.head], given_up)

    async def worker_from_store_until_moved(self, table: Table) -> float:
        worker = await self._worker(table)
        return await self._cut(table, worker, [self._server.redis.pod], table.goes_on)

    async def worker_from_all_until_moved(self, table: Table) -> float:
        worker = await self._worker(table)
        others = [pod for pod in self._server.pods if pod is not worker]
        return await self._cut(table, worker, others, table.goes_on)

    async def actor_on_a_bad_network(self, table: Table) -> float:
        with self._server.network.slowed(
            self._chance.uniform(5, 40), self._chance.uniform(0, 0.03)
        ):
            await table.goes_on()
            return await self.actor(table)

    async def _a_while(self) -> None:
        """Mostly a moment, and at times longer than a lease."""
        long = self._chance.random() < 0.25
        await asyncio.sleep(self._chance.uniform(*((4, 9) if long else (0.5, 3))))

    async def _worker(self, table: Table) -> HostedPod:
        """Once there is another for its rooms to go to."""
        await self._server.whole()
        return await self._server.worker_of(table.code)

    async def _cut(
        self,
        table: Table,
        pod: HostedPod,
        others: list[HostedPod],
        until: Callable[[], Awaitable[object]],
    ) -> float:
        with self._server.network.cut(pod.host, *(other.host for other in others)):
            struck = time.monotonic()
            await until()
        return await _longest_wait(table, struck)

    async def _restarted(self, table: Table, *pods: HostedPod) -> float:
        self._server.kill(*pods)
        struck = time.monotonic()
        await self._server.whole()
        return await _longest_wait(table, struck)


async def _longest_wait(table: Table, struck: float) -> float:
    await table.goes_on()
    return table.longest_wait(struck)


# A partition counts as a kill. What ends a long-lived process comes early, so that the process
# which takes its place has time to show a leak.
FAULTS = [
    Fault(HostStriker.actor, 52),
    Fault(HostStriker.actor_on_a_bad_network, 3),
    Fault(HostStriker.actor_and_spares, 4),
    Fault(HostStriker.mid_move, 3, until=0.7),
    Fault(HostStriker.directory, 7, until=0.7),
    Fault(HostStriker.actor_and_directory, 3, until=0.7),
    Fault(HostStriker.gateway, 1.5),
    Fault(HostStriker.store, 9),
    Fault(HostStriker.node, 1, until=0.7),
    Fault(HostStriker.head, 0.2, until=0.1),
    Fault(HostStriker.everything, 0.2, until=0.1),
    Fault(HostStriker.worker_from_head, 3.5),
    Fault(HostStriker.worker_from_store, 3.5),
    Fault(HostStriker.gateway_from_worker, 3.5),
    Fault(HostStriker.any_two_hosts, 3.5),
    Fault(HostStriker.worker_from_head_until_given_up, 0.3, until=0.7),
    Fault(HostStriker.worker_from_store_until_moved, 0.8),
    Fault(HostStriker.worker_from_all_until_moved, 0.8, until=0.7),
    Fault(HostStriker.frozen_actor, 0.8, kills=False),
    Fault(HostStriker.frozen_store, 1, kills=False),
    Fault(HostStriker.store_failover, 1.5, kills=False),
    Fault(HostStriker.lost_writes, 1.5, kills=False),
]
