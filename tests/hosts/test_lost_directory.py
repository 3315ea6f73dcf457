"""A directory that refuses every connection, while Ray goes on saying that it is alive.

Ray is left so when its head dies between noting a node's death and that of the node's actors.
"""

from pathlib import Path

import psutil
import pytest

from copas.client import ApiError
from tests.hosts.network import Network, nft
from tests.servers.gateway import QUICK, Gateway, plays_a_round
from tests.servers.tables import eventually

pytestmark = pytest.mark.slow


async def test_a_directory_that_only_ray_takes_for_alive_is_replaced(tmp_path: Path) -> None:
    with Network(), Gateway(tmp_path, *QUICK) as server:
        async with server.client(operator=True) as client:

            async def directory_pid() -> int | None:
                try:
                    status = await client.request("GET", "/api/operator/status")
                except ApiError:
                    return None
                return status["directory"] and status["directory"]["pid"]

            old = psutil.Process(await directory_pid())
            [port] = {c.laddr.port for c in old.net_connections() if c.status == "LISTEN"}
            nft(
                "add chain ip hosts arriving { type filter hook input priority filter; }",
                f"add rule ip hosts arriving tcp dport {port} reject with tcp reset",
            )

            async def is_replaced() -> bool:
                return await directory_pid() not in (None, old.pid)

            await eventually(is_replaced)
        await plays_a_round(server)
