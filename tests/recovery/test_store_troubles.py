"""A store that is full, unsafe, behind or out of one actor's reach, under a real server."""

import asyncio
import resource
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cluster.store.identity import UPGRADED, identity_in
from cluster.store.interface import ACTIVE_MARK
from cluster.store.opening import open_store
from copas.client import ApiError
from tests.recovery.deployment import PATIENT, TOKEN, Deployment, embedded, frozen
from tests.recovery.table import playing, seated
from tests.servers.disk import fill
from tests.servers.gateway import QUICK, Gateway, is_alive
from tests.servers.redis import RedisServer
from tests.servers.tables import eventually

pytestmark = pytest.mark.slow


async def test_a_disk_that_fills_is_named_and_play_goes_on_once_there_is_space(disk: Path) -> None:
    with embedded(disk, *PATIENT) as server:
        (gateway,) = server.gateways
        async with playing(server) as table, server.client() as client:
            with closing(sqlite3.connect(disk / "rooms.sqlite")) as db:
                await eventually(
                    lambda: not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
                )
            fill(disk / "films", leaving=0)
            await eventually(lambda: table.host.stalled)
            await asyncio.sleep(7)  # Longer than a lease.
            assert gateway.metric("copas_store_up") == 0
            assert gateway.metric("copas_store_failures_total") > 0
            assert gateway.metric("copas_rooms") == 1
            with pytest.raises(ApiError, match=r"503.*full"):
                await client.create_room()
            assert "Warning: The store takes no writes." in await server.admin("status")

            (disk / "films").unlink()
            await table.goes_on()
            await eventually(lambda: gateway.metric("copas_store_up") == 1)
            assert (server.stored(table.code).epoch, table.reconnections) == (1, 0)


async def test_an_old_primary_that_lacks_a_room_turns_nobody_away(tmp_path: Path) -> None:
    with (
        RedisServer(tmp_path / "redis") as redis,
        Gateway(tmp_path / "data", "--operator-token", TOKEN, "--store", redis.url) as gateway,
    ):
        async with gateway.client(operator=True) as client:
            code = (await client.create_room()).code
            with redis.client.pipeline() as at_once:
                at_once.rename(f"copas:room:{code}", "at the new primary")
                at_once.config_set("min-replicas-to-write", 1).execute()

            joining = asyncio.create_task(client.connect(code, "Ana"))
            await eventually(lambda: gateway.metric("copas_connections") == 1 or joining.done())
            with pytest.raises(ApiError, match="503"):
                await client.summary(code)
            with pytest.raises(ApiError, match=r"503.*NOREPLICAS"):
                await client.request("GET", "/api/operator/status")

            redis.client.config_set("min-replicas-to-write", 0)
            redis.client.rename("at the new primary", f"copas:room:{code}")
            assert (await joining).state.room["code"] == code


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
async def test_an_actor_that_alone_cannot_save_is_replaced(alone: Deployment) -> None:
    async with playing(alone) as table:
        actor = await alone.actor_of(table.code)
        actor.rlimit(resource.RLIMIT_FSIZE, (0, 0))
        await eventually(lambda: not is_alive(actor))
        await table.goes_on()
        assert table.reconnections == 0
        await eventually(lambda: "is cut off from the store" in alone.gateways[0].output)


async def test_an_actor_that_freezes_holding_sqlites_lock_is_killed(alone: Deployment) -> None:
    async with playing(alone, pace=0) as table, playing(alone, people=1) as other:
        actor = await alone.actor_of(table.code)
        with closing(
            sqlite3.connect(alone.gateways[0].data_dir / "rooms.sqlite", timeout=0.2)
        ) as db:
            while is_alive(actor):
                await asyncio.sleep(0.001)
                with frozen(actor):
                    try:
                        db.executescript("BEGIN IMMEDIATE; ROLLBACK")
                    except sqlite3.OperationalError:  # It was caught in a save.
                        await eventually(lambda: not is_alive(actor))
        await table.goes_on()
        await other.goes_on()


async def test_open_sockets_follow_a_copy_that_is_put_back_under_them(alone: Deployment) -> None:
    file = alone.gateways[0].data_dir / "rooms.sqlite"
    async with seated(alone, people=2) as table:
        before = await table.play_until_mid_trick()
        with closing(sqlite3.connect(file)) as live, closing(sqlite3.connect(":memory:")) as copy:
            live.backup(copy)
            table.play()
            await eventually(lambda: table.host.state.room["round"] == 2)
            await table.rest()
            await asyncio.sleep(0.5)  # The bots have their turns.
            lost = range(before.seq + 1, alone.stored(table.code).seq + 1)
            copy.backup(live)
        await table.go_back(lost)
        assert table.players[before.you["seat"] - 1].state.you == before.you
        assert (table.moves_undone > 0, table.reconnections) == (True, 0)
        await table.finish()
        await eventually(lambda: alone.gateways[0].metric("copas_rollbacks_total") == 1)


async def test_a_room_that_is_confirmed_late_is_not_made_twice(tmp_path: Path) -> None:
    with embedded(tmp_path, "--rooms-per-actor", "50", "--spare-actors", "1") as server:
        async with server.client() as client:
            await client.create_room()
            with frozen(*server.titled("ray::RoomActor")):
                creating = asyncio.create_task(client.create_room())
                await asyncio.sleep(4)  # Past the directory's patience, and short of a lease.
            second = await creating
            await asyncio.sleep(2)
            assert (server.store.count(), bool(server.stored(second.code))) == (2, True)


async def test_a_lossy_redis_is_refused_while_new_and_then_served_with_a_warning(tmp_path) -> None:
    with RedisServer(tmp_path / "redis", flags=("--appendfsync", "everysec")) as redis:
        flags = (tmp_path / "data", "--store", redis.url, "--operator-token", TOKEN)
        assert "CONFIG SET appendfsync always" in Gateway(*flags).refusal()
        for more, risks in ((("--lossy-store", "true"), 0), ((), 1)):
            with Gateway(*flags, *more) as gateway:
                status = await Deployment([gateway], None, None, redis).admin("status")
                assert gateway.metric("copas_store_risks") == risks
            assert [said.count("everysec") for said in (gateway.output, status)] == [risks] * 2


async def test_a_redis_that_is_emptied_is_noticed_and_becomes_another_store(tmp_path) -> None:
    with (
        RedisServer(tmp_path / "redis") as redis,
        Gateway(tmp_path / "data", "--store", redis.url, "--operator-token", TOKEN) as gateway,
        closing(open_store(redis.url)) as store,
    ):
        server, before = Deployment([gateway], store, None, redis), identity_in(store.marks())
        assert gateway.metric("copas_store_lost_timestamp_seconds") == 0
        redis.client.flushall()
        await eventually(lambda: ACTIVE_MARK in store.marks())
        assert gateway.metric("copas_store_lost_timestamp_seconds") > 0
        assert "Warning: The store was emptied" in await server.admin("status")
        await eventually(lambda: "The store was emptied" in gateway.output)
        after = identity_in(store.marks())
        assert after != before
        assert not after.startswith(UPGRADED)


async def test_games_go_on_in_files_that_exist_when_sqlites_are_deleted(alone: Deployment) -> None:
    (gateway,) = alone.gateways
    async with playing(alone) as table:
        for file in gateway.data_dir.glob("rooms.sqlite*"):
            file.unlink()
        await table.goes_on()
        assert gateway.metric("copas_store_rescues_total") == 1
        assert "Warning: The store's files were deleted" in await alone.admin("status")
        await eventually(lambda: "files were deleted" in gateway.output)
        await asyncio.to_thread(alone.kill_everything)
        await asyncio.to_thread(alone.start_everything)


async def test_a_second_server_on_one_redis_is_refused_until_the_first_is_dead(tmp_path) -> None:
    with RedisServer(tmp_path / "redis") as redis:
        flags = ("--store", redis.url, "--operator-token", TOKEN, *QUICK, *PATIENT)
        with Gateway(tmp_path / "first", *flags) as first:
            server = Deployment([first], None, None, None)
            async with playing(server, pace=0.2) as table:
                second = Gateway(tmp_path / "second", *flags)
                assert "Another server is using it" in await asyncio.to_thread(second.refusal)
                assert (table.reconnections, first.metric("copas_recoveries_total")) == (0, 0)
                await asyncio.to_thread(server.kill_everything)
                await asyncio.to_thread(server.start_everything)
