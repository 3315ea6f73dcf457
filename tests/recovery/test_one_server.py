"""The default server, with its own Ray and SQLite, killed in whole or in part."""

import asyncio
import resource
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from copas.client import ApiError, CloseCode, Closed
from engine.saving.snapshot import FORMAT
from tests.recovery.deployment import PATIENT, Deployment, embedded, frozen
from tests.recovery.table import playing, seated
from tests.servers.gateway import is_alive
from tests.servers.tables import eventually

pytestmark = pytest.mark.slow


def sql(server: Deployment, query: str, *values: object) -> list[tuple]:
    with closing(sqlite3.connect(server.gateways[0].data_dir / "rooms.sqlite")) as db, db:
        return db.execute(query, values).fetchall()


async def test_people_carry_on_in_mid_trick_after_the_whole_server_is_killed(
    tmp_path, shape
) -> None:
    with embedded(tmp_path, *shape, *PATIENT) as server:
        async with seated(server, turn_seconds=6) as table, playing(server, people=1):
            await table.play_until_mid_trick()
            before = [player.state for player in table.players]
            await asyncio.to_thread(server.kill_everything)
            await asyncio.sleep(6)  # The turn would have run out by now.
            await asyncio.to_thread(server.start_everything)
            await eventually(lambda: all(player.reconnections for player in table.players))
            for player, old in zip(table.players, before, strict=True):
                assert player.state.seq > old.seq
                assert player.state.you == old.you
                assert player.state.room["trick"] == old.room["trick"]
            await table.finish()


async def test_a_room_with_people_takes_the_last_spare_before_any_gateway_asks(tmp_path) -> None:
    with embedded(tmp_path, *PATIENT, "--spare-actors", "1") as server:
        async with playing(server) as table:
            await eventually(lambda: len(server.store.owners()) == 2)
            started = {owner.name for owner in server.store.owners()}
            actor = await server.actor_of(table.code)
            with frozen(server.process(server.gateways[0].pid)):
                actor.kill()
                await eventually(lambda: server.stored(table.code).epoch == 2)
                assert {owner.name for owner in server.store.owners()} < started


async def test_a_server_killed_alone_leaves_no_process_and_starts_again(alone) -> None:
    async with playing(alone):
        (gateway,) = alone.gateways
        old = gateway.processes()
        await asyncio.to_thread(gateway.stop, signal.SIGKILL)
        await asyncio.to_thread(gateway.start)
        await eventually(lambda: not any(map(is_alive, old)))


@pytest.mark.parametrize("daemon", ["gcs_server", "raylet"])
async def test_the_server_restarts_in_place_when_its_ray_dies(alone, daemon) -> None:
    async with playing(alone, pace=0.1) as table, alone.client() as client:
        watcher = await client.connect(table.code, "Eva", watch=True)
        old = [process for process in alone.processes() if process.pid != alone.gateways[0].pid]
        (victim,) = alone.titled(daemon)
        victim.kill()
        assert await asyncio.wait_for(watcher.wait_closed(), 90) == CloseCode.RESTART
        await table.goes_on()
        assert (await alone.status())["gateway_pid"] == alone.gateways[0].pid
        # A worker that was still starting is an orphan, and tries its raylet for nine seconds.
        await eventually(lambda: not any(map(is_alive, old)))


async def test_rooms_hold_still_while_another_program_locks_the_file(alone) -> None:
    async with playing(alone, turn_seconds=5) as table:
        with closing(sqlite3.connect(alone.gateways[0].data_dir / "rooms.sqlite")) as db:
            db.execute("BEGIN IMMEDIATE")
            await eventually(lambda: all(player.stalled for player in table.players))
            await asyncio.sleep(7)  # Longer than a turn, and than a lease.
            assert table.host.state.seq <= alone.stored(table.code).seq
        await eventually(lambda: not any(player.stalled for player in table.players))
        assert table.reconnections == 0


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
async def test_rooms_hold_still_while_the_disk_takes_no_writes(alone) -> None:
    async with playing(alone) as table:
        actor = await alone.actor_of(table.code)
        usual = actor.rlimit(resource.RLIMIT_FSIZE)
        actor.rlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
        await eventually(lambda: all(player.stalled for player in table.players))
        await asyncio.sleep(2)
        assert table.host.state.seq == alone.stored(table.code).seq
        actor.rlimit(resource.RLIMIT_FSIZE, usual)
        await eventually(lambda: not any(player.stalled for player in table.players))
        assert await alone.actor_of(table.code) == actor


async def test_an_unreadable_snapshot_is_set_aside_and_a_newer_one_is_left_alone(
    tmp_path: Path,
) -> None:
    """With packed rooms, where a bad one could harm its neighbours."""
    with embedded(tmp_path, "--rooms-per-actor", "50", *PATIENT) as server:
        async with playing(server) as sound, server.client() as client:
            torn, newer, emptied = [(await client.create_room()).code for _ in range(3)]
            await asyncio.to_thread(server.kill_everything)
            future = b'{"format": %d, "hand": ["QS"]}' % (FORMAT + 1)
            change = "UPDATE snapshots SET format = ?, data = ? WHERE code = ?"
            sql(server, change, FORMAT, b'{"hand": ["QS"', torn)
            sql(server, change, FORMAT + 1, future, newer)
            sql(server, change, FORMAT, b"", emptied)
            untouched = server.stored(newer)
            await asyncio.to_thread(server.start_everything)
            waiting = asyncio.create_task(client.connect(newer, "Eva"))

            with pytest.raises(Closed) as refusal:
                await client.connect(torn, "Eva")
            assert refusal.value.code == CloseCode.NO_ROOM
            await eventually(lambda: server.stored(emptied) is None)
            with pytest.raises(ApiError, match="404"):
                await client.summary(torn)
            assert sql(server, "SELECT data FROM set_aside WHERE code = ?", torn) == [
                (b'{"hand": ["QS"',)
            ]
            await eventually(lambda: f"Room {torn} is set aside" in server.gateways[0].output)
            assert '"QS"' not in server.gateways[0].output

            await sound.goes_on()
            assert not waiting.done()
            waiting.cancel()
            status = await client.request("GET", "/api/operator/status")
            assert "have no actor" in " ".join(status["warnings"])
            assert server.stored(newer).epoch == untouched.epoch
            assert sql(server, "SELECT data FROM snapshots WHERE code = ?", newer) == [(future,)]
