"""Gateways, the Ray head and Redis killed or frozen in mid-play, and what two gateways agree on."""

import asyncio
import signal
import time
from contextlib import suppress

import psutil
import pytest

from copas.client import ApiError
from tests.recovery.deployment import Deployment, frozen
from tests.recovery.table import playing, seated
from tests.servers.gateway import is_alive
from tests.servers.tables import eventually

pytestmark = pytest.mark.slow


async def listed(server: Deployment, gateway: int) -> set[str]:
    async with server.client(gateway) as client:
        return {room["code"] for room in (await client.list_rooms()).rooms}


async def both_list(server: Deployment, *codes: str) -> None:
    async def agree() -> bool:
        return await listed(server, 0) == await listed(server, 1) == set(codes)

    await eventually(agree)


async def test_a_frozen_directory_is_replaced(cluster) -> None:
    async with playing(cluster, pace=0.2) as table:
        old = await cluster.directory()
        actor = await cluster.actor_of(table.code)
        with frozen(old):
            actor.kill()
            await table.goes_on()
            assert await cluster.directory() != old
        await eventually(lambda: not is_alive(old))


async def test_people_carry_on_through_the_other_gateway_when_theirs_dies(cluster) -> None:
    async with seated(cluster, people=2) as table, cluster.client(0) as survivor:
        await table.play_until_mid_trick()
        bia = table.players[1]
        before = bia.state
        await asyncio.to_thread(cluster.gateways[1].kill)
        try:
            await table.host.wait_for(lambda state: not state.room["seats"][1]["connected"])
            elsewhere = await survivor.connect(table.code, "Bia", token=bia.token)
            assert elsewhere.state.you == before.you
            assert elsewhere.state.room["trick"] == before.room["trick"]
        finally:
            await asyncio.to_thread(cluster.gateways[1].start)
        table.play()
        await table.goes_on()
        await table.finish()
        assert table.host.reconnections == 0


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=lambda how: how.name)
async def test_rooms_outlive_both_gateways(cluster, how) -> None:
    async with playing(cluster) as table:
        actor = await cluster.actor_of(table.code)
        for gateway in cluster.gateways:
            await asyncio.to_thread(gateway.stop, how)
        await asyncio.to_thread(cluster.start_gateways)
        await table.goes_on()
        assert await cluster.actor_of(table.code) == actor


async def test_a_whole_node_that_wakes_after_being_given_up_changes_nothing(cluster) -> None:
    async with playing(cluster) as table:
        old = await cluster.actor_of(table.code)
        node = cluster.node_of(old)
        try:
            with frozen(*node.processes()):
                await table.goes_on()
            await eventually(lambda: not is_alive(old))
        finally:
            await asyncio.to_thread(node.kill)
            await asyncio.to_thread(node.start)


async def test_gateways_exit_when_the_head_dies_and_play_goes_on_in_a_new_cluster(cluster) -> None:
    async with playing(cluster, pace=0.1):
        await asyncio.to_thread(cluster.ray.head.kill)
        statuses = await asyncio.to_thread(cluster.replace_head)
        assert all(statuses)


@pytest.mark.parametrize("failure", ["killed", "frozen", "full"])
async def test_rooms_hold_still_and_say_so_while_redis_is(cluster, failure) -> None:
    redis = cluster.redis
    fail, mend = {
        "killed": (redis.kill, redis.start),
        "frozen": (redis.freeze, redis.thaw),
        "full": (
            lambda: redis.client.config_set("maxmemory", 1),
            lambda: redis.client.config_set("maxmemory", 0),
        ),
    }[failure]
    # Longer than a turn, and than a lease. A move made for someone would fail the final check.
    async with playing(cluster, turn_seconds=5) as table, cluster.client() as client:
        fail()
        try:
            since = time.monotonic()
            await eventually(lambda: all(player.stalled for player in table.players))
            seqs = [player.state.seq for player in table.players]
            with pytest.raises(ApiError) as refusal:
                await client.create_room()
            assert refusal.value.status == 503
            await asyncio.sleep(since + 7 - time.monotonic())
            assert [player.state.seq for player in table.players] == seqs
        finally:
            mend()
        await eventually(lambda: not any(player.stalled for player in table.players))
        assert table.reconnections == 0


async def test_a_crowd_waiting_on_a_frozen_store_is_not_taken_for_a_dead_ray(cluster) -> None:
    async with playing(cluster, pace=0.2) as table, cluster.client() as client:

        async def keep_asking() -> None:
            while True:
                with suppress(ApiError):
                    await client.summary(table.code)

        # Each request holds a thread for the store's time limit, and many more wait for one.
        with frozen(psutil.Process(cluster.redis.process.pid)), suppress(TimeoutError):
            async with asyncio.timeout(15), asyncio.TaskGroup() as crowd:
                for _ in range(100):
                    crowd.create_task(keep_asking())
        await table.goes_on()
        assert table.reconnections == 0


async def test_both_gateways_show_one_list_with_no_ghost_or_missing_room(cluster) -> None:
    async with seated(cluster, 2, public=True) as kept, seated(cluster, 1):
        async with seated(cluster, 1, public=True) as closed:
            await both_list(cluster, kept.code, closed.code)
        await both_list(cluster, kept.code)
        async with cluster.client(1) as client:
            room = await client.create_room(public=True)
            await client.connect(room.code, "Eva")
            await both_list(cluster, kept.code, room.code)
            (await cluster.actor_of(kept.code)).kill()
            await kept.host.pause()
            await both_list(cluster, kept.code, room.code)
            # Eva's gateway dies, so nobody reports that she has gone.
            await asyncio.to_thread(cluster.gateways[1].kill)
            await asyncio.to_thread(cluster.gateways[1].start)
            await both_list(cluster, kept.code)


async def test_an_actor_that_was_starting_when_the_directory_died_is_not_leaked(cluster) -> None:
    async def rested() -> bool:
        return (await cluster.status())["directory"]["spares"] >= 2

    await eventually(rested)
    directory, before = await cluster.directory(), set(cluster.processes())
    for spare in cluster.titled("ray::RoomActor"):
        spare.kill()
    await eventually(lambda: set(cluster.processes()) - before)
    directory.kill()
    await eventually(rested)
    await eventually(cluster.knows_every_actor, 30)
