"""The store's disk loses its power while people play. POWER_CUTS says how many times."""

import asyncio
import os
import random
from contextlib import closing

import pytest

from cluster.store.opening import open_store
from tests.cluster.stores import create, save
from tests.recovery.deployment import PATIENT, TOKEN, Deployment
from tests.recovery.table import playing
from tests.servers.disk import CuttableDisk
from tests.servers.gateway import QUICK, Gateway
from tests.servers.installers import conda_program
from tests.servers.redis import RedisServer

CUTS = int(os.environ.get("POWER_CUTS", "2"))
FLAGS = (*QUICK, *PATIENT, "--operator-token", TOKEN)

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300 + 60 * CUTS)]


@pytest.fixture
def disk(tmp_path):
    with CuttableDisk(tmp_path / "disk") as disk:
        yield disk


async def cut_in_mid_play(gateway, cut):
    """Each table's history is then checked against its record, move by move."""
    server, chance = Deployment([gateway], None, None, None), random.Random(1)

    async with playing(server, pace=0.01) as people, playing(server, 1, pace=0.01) as with_bots:
        for _ in range(CUTS):
            await asyncio.sleep(chance.uniform(0.2, 1.5))
            await asyncio.to_thread(cut)
            await asyncio.gather(people.goes_on(), with_bots.goes_on())
    assert gateway.metric("copas_rollbacks_total") == 0
    print(f"{CUTS} cuts, {people.moves_checked + with_bots.moves_checked} acknowledged moves")


async def test_sqlite_loses_no_acknowledged_move(disk):
    def cut():
        disk.cut_power()
        gateway.kill()
        disk.mount_again()
        gateway.start()

    with Gateway(disk.folder / "data", *FLAGS) as gateway:
        await cut_in_mid_play(gateway, cut)


async def test_valkey_loses_no_acknowledged_move(disk, tmp_path):
    def cut():
        valkey.freeze()  # As a real cut would, or ext4 might tell it that a lost sync had worked.
        disk.cut_power()
        valkey.kill()
        disk.mount_again()
        valkey.start()

    program = conda_program("valkey-server", "valkey-server")
    with (
        RedisServer(disk.folder / "valkey", program=program) as valkey,
        Gateway(tmp_path / "data", *FLAGS, "--store", valkey.url) as gateway,
    ):
        await cut_in_mid_play(gateway, cut)


@pytest.mark.parametrize(("lossy", "kept"), [(False, b"ROOM at 2"), (True, b"ROOM at 1")])
def test_a_cut_takes_the_last_save_of_a_lossy_store_alone(disk, lossy, kept):
    path = str(disk.folder / "rooms.sqlite")
    with closing(open_store(path)) as store:
        create(store, "a")
    with closing(open_store(path, lossy=lossy)) as store:
        store.commit("a", [save(seq=2)], {})
        disk.cut_power()
    disk.mount_again()
    with closing(open_store(path)) as store:
        assert store.snapshot("ROOM") == kept
