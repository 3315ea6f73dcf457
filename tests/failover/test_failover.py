"""Tables play on while real Sentinels replace a primary that was killed."""

import asyncio
from contextlib import closing, suppress
from pathlib import Path

import pytest
import redis

from cluster.store.opening import open_store
from tests.recovery.deployment import PATIENT, TOKEN, Deployment
from tests.recovery.table import playing
from tests.servers.gateway import QUICK, Gateway
from tests.servers.redis import RedisServer, wait_until
from tests.servers.sentinels import NAME, Watched, watched
from tests.servers.tables import eventually

pytestmark = pytest.mark.slow

PATIENT_MS = 60_000


def role(client: redis.Redis) -> str | None:
    """Sentinel closes every connection to a server whose role it changes."""
    with suppress(redis.ConnectionError):
        return client.info()["role"]
    return None


def kill_and_wait_for_another(group: Watched, primary: RedisServer) -> None:
    """The Sentinels are impatient only meanwhile, or a busy machine could cause another."""

    def set_patience(milliseconds: int) -> None:
        for sentinel in group.sentinels:
            for setting in ("down-after-milliseconds", "failover-timeout"):
                sentinel.client.sentinel_set(NAME, setting, milliseconds)

    others = [server.client for server in group.servers if server is not primary]
    primary.kill()
    set_patience(2000)
    wait_until(lambda: any(role(other) == "master" for other in others), 120)
    set_patience(PATIENT_MS)


async def test_no_move_is_lost_when_the_primary_is_killed_or_when_it_comes_back(tmp_path: Path):
    flags = (*QUICK, *PATIENT, "--operator-token", TOKEN, "--rooms-per-actor", "50")
    with (
        watched(tmp_path, PATIENT_MS) as group,
        Gateway(tmp_path / "data", *flags, "--store", group.url) as gateway,
        closing(open_store(group.url)) as store,
    ):
        server, old = Deployment([gateway], store, None, None), group.primary()
        async with playing(server, pace=0.1) as table, playing(server, 1, pace=0.1) as other:
            await asyncio.to_thread(kill_and_wait_for_another, group, old)
            await table.goes_on()
            await other.goes_on()

            await asyncio.to_thread(old.start)  # It takes itself for the primary, for a while.
            group.sentinels[0].kill()
            async with playing(server, 1):
                await eventually(lambda: role(old.client) == "slave", 120)
            assert (table.reconnections, other.reconnections) == (0, 0)
        assert gateway.metric("copas_rollbacks_total") == 0
        status = await server.admin("status")
    assert "s3cret" not in gateway.output + status
