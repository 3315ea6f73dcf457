"""The shipped Caddy and nginx files, over TLS, at the root and under a base path."""

import asyncio
import itertools
import ssl
import subprocess
from collections.abc import Iterator
from pathlib import Path

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from copas.client import Client
from gateway.open_files import allow_many_files
from tests.loadtest.running import ENVIRONMENT, loadtest
from tests.servers.gateway import COPAS, QUICK, Gateway
from tests.servers.tables import play_round, seat_table
from tests.servers.web_proxies import SHARING, Site, proxy, shipped_settings

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]  # The first may install a proxy.

ROOMS_EACH = 4
VISITORS = (f"127.0.1.{number}" for number in itertools.count(1))


def server_under(base: str, folder: Path) -> Gateway:
    flags = ("--base-path", base, "--rooms-per-address", str(ROOMS_EACH))
    return Gateway(folder, *QUICK, *flags, "--expiry-seconds", "3600", env=shipped_settings())


@pytest.fixture(scope="module")
def at_root(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    with server_under("", tmp_path_factory.mktemp("root")) as server:
        yield server


@pytest.fixture(scope="module")
def prefixed(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    with server_under("copas/", tmp_path_factory.mktemp("prefixed")) as server:
        yield server


def visitor(site: Site) -> httpx.AsyncClient:
    """One whose address no other has."""
    trust = ssl.create_default_context(cafile=site.ca_file)
    transport = httpx.AsyncHTTPTransport(verify=trust, local_address=next(VISITORS))
    return httpx.AsyncClient(transport=transport, base_url=site.url, timeout=60)


def as_page(site: Site, base: str) -> Client:
    return Client(site.url + base, ca_file=site.ca_file, headers={"Origin": site.url})


def advice(output: str) -> list[str]:
    loggers = ("gateway.http.proxy_advice", "gateway.http.request_checks")
    lines = [line for line in output.splitlines() if any(name in line for name in loggers)]
    # `as_page` comes from the proxy's own address, and the server is right to say so.
    return [line for line in lines if "gave 127.0.0.1 as the visitor's" not in line]


@pytest.mark.parametrize(
    ("base", "sharing"), [("", False), ("/copas", False), ("/copas", True)], ids=str
)
@pytest.mark.parametrize("name", ["caddy", "nginx"])
async def test_a_shipped_file_serves_players_and_nothing_private(
    name: str, base: str, sharing: bool, at_root: Gateway, prefixed: Gateway, tmp_path: Path
):
    server = prefixed if base else at_root
    logged = len(server.output)
    with proxy(name, tmp_path, server.port, SHARING[name] if sharing else {}) as site:
        async with as_page(site, base) as client:
            players = await seat_table(client, people=2)
            assert len((await play_round(players)).room["sheet"]) == 1
            await players[0].close_room()

        async with visitor(site) as ana, visitor(site) as bia:
            page = await ana.get(base or "/", follow_redirects=True)
            assert f'content="{site.url}{base}/preview.jpg"' in page.text

            # Ana's limit is hers alone, and she cannot leave it by naming another address.
            rooms = f"{base}/api/rooms"
            for expected in [201] * ROOMS_EACH + [429]:
                claimed = {"X-Forwarded-For": next(VISITORS)}
                assert (await ana.post(rooms, json={}, headers=claimed)).status_code == expected
            assert (await bia.post(rooms, json={})).status_code == 201

            ana.headers["Authorization"] = f"Bearer {server.operator_token}"
            async with server.client(operator=True) as direct:
                for path in ("/metrics", "/%6detrics", "/operator", "/api/operator/status"):
                    assert (await direct.http.get(base + path)).status_code == 200
                    assert (await ana.get(base + path)).status_code == 404
            assert "copas_rooms" not in (await ana.get("/metrics")).text
    assert advice(server.output[logged:]) == []


async def test_nginx_leads_to_https_and_logs_no_invite(at_root: Gateway, tmp_path: Path):
    with proxy("nginx", tmp_path, at_root.port) as site:
        async with visitor(site) as ana:
            moved = await ana.get(f"{site.plain_url}/r/ABC234")
            assert moved.headers["location"] == "https://127.0.0.1/r/ABC234"
            assert (await ana.get("/r/ABC234")).status_code == 200
            await ana.get("/")  # By its answer, nginx has done with the others.
    assert "ABC234" not in (tmp_path / "access.log").read_text()


@pytest.mark.parametrize(
    ("line", "instead", "refusal", "said"),
    [
        ("proxy_set_header Host $http_host;", "", 403, "pass on the Host header"),
        ("proxy_set_header Upgrade $http_upgrade;", "", 404, "the Upgrade and Connection"),
        ("proxy_pass http://127.0.0.1:8000", "proxy_pass http://127.0.0.1:8000/", 403, "prefix"),
        ("proxy_set_header X-Forwarded-For $remote_addr;", "", None, "no X-Forwarded-For"),
        ("proxy_set_header X-Forwarded-Proto $scheme;", "", None, "set X-Forwarded-Proto"),
        ("proxy_http", "proxy_bind 127.0.0.9; proxy_http", None, "If 127.0.0.9 is your proxy"),
    ],
    ids=["host", "upgrade", "prefix", "address", "scheme", "peer"],
)
async def test_one_wrong_line_in_nginx_is_logged_once(
    line: str, instead: str, refusal: int | None, said: str, prefixed: Gateway, tmp_path: Path
):
    logged = len(prefixed.output)
    with proxy("nginx", tmp_path, prefixed.port, {**SHARING["nginx"], line: instead}) as site:
        async with as_page(site, "/copas") as client:
            for _ in range(3):
                status = None
                try:
                    await (await client.websocket("/ws/lobby")).close()
                except InvalidStatus as error:
                    status = error.response.status_code
                assert status == refusal
    [given] = advice(prefixed.output[logged:])
    assert said in given


async def test_nginx_holds_the_sockets_of_a_thousand_people(at_root: Gateway, tmp_path: Path):
    allow_many_files()
    with proxy("nginx", tmp_path, at_root.port) as site:
        token = at_root.operator_token  # They come from one address.
        async with Client(site.url, ca_file=site.ca_file, operator_token=token) as client:
            sockets = [await client.websocket("/ws/lobby") for _ in range(1000)]
            assert all(await asyncio.gather(*(socket.recv() for socket in sockets)))
            await asyncio.gather(*(socket.close() for socket in sockets))


async def test_under_a_base_path_probes_and_commands_find_the_server(prefixed: Gateway):
    link = f"{prefixed.url}/copas/"
    assert f"Play at {link}\n" in prefixed.output
    async with prefixed.client() as client:
        for base, probe in itertools.product(("", "/copas"), ("healthz", "readyz", "metrics")):
            assert (await client.http.get(f"{base}/{probe}")).status_code == 200

    token = f"--operator-token={prefixed.operator_token}"
    for place in (["--data-dir", prefixed.data_dir], ["--url", link.rstrip("/"), token]):
        command = [*COPAS, "admin", "status", *place]
        status = await asyncio.to_thread(subprocess.check_output, command, env=ENVIRONMENT)
        assert b"(active)" in status

    run = f"--url {link} {token} --mode players --rooms 1 --seconds 1 --pace 0.1 --warm-up 0"
    assert "metrics could not be read" not in await asyncio.to_thread(loadtest, run)
