"""Our own bugs in a real server. tests/cluster/test_failures.py has every kind, without Ray."""

import asyncio
from pathlib import Path

import httpx
import pytest

from cluster.ray_internals.environment import ray_environment
from copas.client import ApiError
from tests.recovery.deployment import PATIENT, embedded
from tests.recovery.table import playing
from tests.servers.tables import eventually

pytestmark = pytest.mark.slow


def with_bug(method: str, switch: Path) -> dict[str, str]:
    bug = {"PYTHONPATH": str(Path(__file__).with_name("bugs")), "BUG": method}
    # Planting it may import Ray, before the server has set Ray's variables.
    return ray_environment(switch.with_name("home")) | bug | {"BUG_SWITCH": str(switch)}


async def test_a_room_whose_timers_fail_waits_with_its_sockets_until_restored(tmp_path, shape):
    switch = tmp_path / "switch"
    env = with_bug("engine.room.room:Room.tick", switch)
    with embedded(tmp_path, *shape, *PATIENT, env=env) as server:
        # With no pause, a trick is collected as part of the command that completes it.
        async with playing(server, 2, collect_seconds=0.05) as table, server.client() as client:
            switch.touch()
            await eventually(server.store.copies)
            await eventually(lambda: table.host.stalled)
            with pytest.raises(ApiError, match=r"503.*restore"):
                await client.summary(table.code)
            assert table.code in await server.admin("set-aside")

            switch.unlink()
            assert await server.admin("restore", table.code) == f"Restored {table.code}\n"
            await table.goes_on()
            assert table.reconnections == 0
        assert server.gateways[0].metric("copas_set_aside_total") == 1
        assert f"copas admin restore {table.code}" in server.gateways[0].output


async def test_a_gateway_is_not_ready_while_its_router_fails(tmp_path) -> None:
    switch = tmp_path / "switch"
    env = with_bug("cluster.client.router:Router._settle", switch)
    with embedded(tmp_path, env=env) as server:
        (gateway,) = server.gateways
        async with server.client() as client, httpx.AsyncClient(trust_env=False) as http:

            async def answers(status: int) -> bool:
                return (await http.get(f"{gateway.url}/readyz")).status_code == status

            room = await client.create_room()
            switch.touch()
            entering = asyncio.create_task(client.connect(room.code, "Ana"))
            await eventually(lambda: answers(503))
            assert "Warning: The router keeps failing." in await server.admin("status")

            switch.unlink()
            assert (await entering).state.room["code"] == room.code
            await eventually(lambda: answers(200))
