"""The chaos run on several hosts, shortened, and what it cannot show by itself."""

import random

import pytest

from copas.client import Client
from tests.hosts import chaos
from tests.hosts.deployment import chart_for, hosted
from tests.hosts.faults import FAULTS
from tests.recovery.deployment import TOKEN
from tests.recovery.table import playing
from tests.servers.tables import eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

# Each of these takes half a minute or more. The tests on loopback have their like.
LONG_RUN_ONLY = {"everything", "frozen actor", "worker from head until given up", "node"}


async def test_no_saved_move_is_lost_or_doubled_in_one_of_each_failure(tmp_path) -> None:
    chance = random.Random(1)
    faults = [fault for fault in FAULTS if fault.name not in LONG_RUN_ONLY]
    outcome = await chaos.run(tmp_path, chance.sample(faults, len(faults)), chance, packing=1)
    assert outcome.recoveries.keys() == {fault.name for fault in faults}
    assert outcome.undone > 0


@pytest.mark.long
async def test_people_are_sent_on_from_a_gateway_that_cannot_reach_their_room(tmp_path) -> None:
    async with hosted(chart_for(rooms_per_actor=50, spares=1), tmp_path) as server:
        server.client = lambda _: Client(server.release.url, operator_token=TOKEN)
        server.release.route()
        async with playing(server, pace=0.2) as table:
            actor, worker = await server.actor_of(table.code), await server.worker_of(table.code)
            with server.network.cut(server.gateways[1].host, worker.host):
                await eventually(lambda: table.reconnections, 180)
                await table.goes_on()
            assert await server.actor_of(table.code) == actor
