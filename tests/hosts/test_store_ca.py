"""A store of the operator's own, behind TLS with a private CA, from each pod that opens it."""

import subprocess

import pytest

from copas.client import Client
from tests.deploy.chart import Rendered
from tests.hosts.release import HostedRelease
from tests.servers.certificates import self_signed
from tests.servers.redis import server_program
from tests.servers.tables import eventually, play_round, seat_table

pytestmark = pytest.mark.long


async def test_a_round_is_played_on_a_store_that_only_the_mounted_ca_vouches_for(tmp_path) -> None:
    signed, key = self_signed(tmp_path, "DNS:database")
    chart = Rendered(
        valkey={"enabled": False},
        storeUrl="rediss://database:6379/0?ssl_ca_certs=/etc/copas/store-ca/ca.crt",
        storeCaSecret="private-ca",
        rooms={"spareActors": 1},
        settings={"bot-seconds": 0, "collect-seconds": 0},
    )
    release = HostedRelease(chart, tmp_path)
    release.secrets["ca.crt"] = signed.read_text()
    async with release:
        database = release.add_host("database", {}, namespace=None)
        release.network.names["database"] = database.address
        options = ["--port", 0, "--tls-port", 6379, "--tls-auth-clients", "no", "--save", ""]
        options += ["--protected-mode", "no", "--tls-cert-file", signed, "--tls-key-file", key]
        options += ["--appendonly", "yes", "--appendfsync", "always", "--dir", tmp_path]
        store = subprocess.Popen(database.inside(server_program(), *options))  # noqa: ASYNC220
        await release.start("blue-head")
        _, gateway = await release.start("blue-worker", "blue-gateway")
        await eventually(lambda: gateway.ready)
        async with Client(gateway.url) as client:
            state = await play_round(await seat_table(client))
        assert len(state.room["sheet"]) == 1
    store.wait()
