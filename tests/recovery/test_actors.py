"""Room actors, the directory and Ray nodes killed or frozen in mid-play, in both shapes.

`playing` fails unless the table goes on afterwards, no command is refused, and all that each person
saw and had acknowledged agrees with the record.
"""

import asyncio

import pytest

from tests.recovery.deployment import frozen
from tests.recovery.table import playing, seated
from tests.servers.gateway import is_alive
from tests.servers.tables import eventually

pytestmark = [
    pytest.mark.slow,
    pytest.mark.parametrize(
        "shape", ["1", "50"], ids=["single", "packed"], indirect=True, scope="module"
    ),
]


async def test_sockets_stay_open_and_play_goes_on_when_a_room_actor_dies(cluster) -> None:
    async with playing(cluster) as table, playing(cluster, people=2) as other:
        for _ in range(3):
            epoch = cluster.stored(table.code).epoch
            (await cluster.actor_of(table.code)).kill()
            await table.goes_on()
            assert cluster.stored(table.code).epoch > epoch
        assert table.reconnections == other.reconnections == 0


async def test_a_command_sent_again_after_its_actor_died_is_not_applied_twice(cluster) -> None:
    async with seated(cluster) as table:
        first = await table.host.command("new_match", id="once")
        (await cluster.actor_of(table.code)).kill()
        again = await table.host.command("new_match", id="once")
        assert first.room["match"] == again.room["match"] == 2


async def test_play_needs_no_directory_and_a_new_one_takes_over_its_actors(cluster) -> None:
    async with playing(cluster) as table:
        actor, old = await cluster.actor_of(table.code), await cluster.directory()
        with frozen(old):
            await table.goes_on()
            old.kill()
        async with playing(cluster, people=1):
            assert await cluster.directory() != old
        assert await cluster.actor_of(table.code) == actor
        actor.kill()


async def test_a_room_is_recovered_when_its_actor_and_the_directory_die_together(cluster) -> None:
    async with playing(cluster) as table:
        for process in (await cluster.actor_of(table.code), await cluster.directory()):
            process.kill()
        await table.goes_on()
        assert table.reconnections == 0


async def test_rooms_move_to_the_other_node_when_theirs_dies(cluster) -> None:
    async with playing(cluster) as table, playing(cluster, people=2) as other:
        node = cluster.node_of(await cluster.actor_of(table.code))
        await asyncio.to_thread(node.kill)
        try:
            await table.goes_on()
            await other.goes_on()
            assert cluster.node_of(await cluster.actor_of(table.code)) is not node
            assert table.reconnections == other.reconnections == 0
        finally:
            await asyncio.to_thread(node.start)


async def test_a_frozen_owner_that_wakes_changes_nothing_and_exits(cluster) -> None:
    async with seated(cluster, people=1, bot_seconds=1) as table:
        # The old owner sleeps with three bots about to pass, which it does when it wakes.
        await table.host.start()
        old = await cluster.actor_of(table.code)
        with frozen(old):
            await eventually(lambda: table.host.stalled or cluster.stored(table.code).epoch > 1)
            await table.host.new_match()
            await eventually(lambda: not table.host.stalled)
            before = cluster.stored(table.code)
        await eventually(lambda: not is_alive(old))
        assert cluster.stored(table.code) == before
        assert (table.host.state.seq, table.host.state.room["phase"]) == (before.seq, "lobby")


async def test_a_frozen_actor_is_killed(cluster) -> None:
    async with playing(cluster) as table:
        old = await cluster.actor_of(table.code)
        with frozen(old):
            await table.goes_on()
            await eventually(lambda: not is_alive(old))
        assert table.reconnections == 0


async def test_play_goes_on_when_redis_fails_over(cluster) -> None:
    async with playing(cluster) as table, cluster.replica() as replica:
        actor = await cluster.actor_of(table.code)
        await asyncio.to_thread(cluster.redis.fail_over_to, replica)
        await table.goes_on()
        assert (await cluster.actor_of(table.code), table.reconnections) == (actor, 0)
        async with playing(cluster, people=1):
            assert replica.client.info()["role"] == "slave"  # It still runs, read-only.
