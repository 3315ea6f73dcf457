"""Whose address a request has, which are a proxy's own, and who reads the metrics. No cluster."""

from types import SimpleNamespace

import httpx
import pytest
from fastapi import FastAPI, Request

from gateway.app import create_app
from gateway.context import Caller, identify
from gateway.limits import address_group
from gateway.moderation import read_network
from gateway.proxies import Proxies
from gateway.server import behind_proxy
from gateway.settings import Settings

CHART = "10.0.0.0/8,100.64.0.0/10,172.16.0.0/12,192.168.0.0/16,fc00::/7"
VISITOR = "203.0.113.7"


async def get(app: FastAPI, peer: str, path: str, headers: dict[str, str]) -> httpx.Response:
    transport = httpx.ASGITransport(behind_proxy(app, Settings()), client=(peer, 1234))
    async with httpx.AsyncClient(transport=transport, base_url="http://copas.test") as client:
        return await client.get(path, headers=headers)


@pytest.mark.parametrize(
    ("trusted", "peer", "hops", "address", "named", "protected"),
    [
        ("127.0.0.1", "::ffff:127.0.0.1", VISITOR, VISITOR, False, False),
        ("::ffff:127.0.0.1", "127.0.0.1", VISITOR, VISITOR, False, False),
        ("127.0.0.1", "127.0.0.1", f"{VISITOR}, ::ffff:127.0.0.1", VISITOR, False, False),
        (CHART, "10.1.0.5", f"{VISITOR}, [::ffff:a02:3]:80", VISITOR, False, False),
        (CHART, "10.1.0.5", "172.18.0.2", "172.18.0.2", True, True),
        (CHART, "fd00::5", "fd01::2", "fd01::/64", True, True),
        ("", "::ffff:172.17.0.1", VISITOR, "172.17.0.1", True, True),
        ("*", "10.1.0.5", "10.2.0.1", "10.2.0.1", True, True),
        ("*", "10.1.0.5", VISITOR, VISITOR, False, False),
        ("0.0.0.0/0", "10.1.0.5", VISITOR, VISITOR, False, False),
        # A visitor's own header, through the proxy and around it.
        (CHART, "10.1.0.5", f"10.1.0.5, {VISITOR}", VISITOR, False, False),
        ("10.1.0.5", "10.1.0.5", "10.1.0.5, 192.168.0.9", "192.168.0.9", False, False),
        (CHART, VISITOR, "10.1.0.5", VISITOR, True, False),
    ],
)
async def test_the_visitors_address(trusted, peer, hops, address, named: bool, protected: bool):
    app = create_app(Settings(trusted_proxies=trusted), "token", lambda: None)

    @app.get("/api/who/am/i")
    async def who(request: Request) -> str:
        return address_group(request.client.host)

    assert (await get(app, peer, "/api/who/am/i", {"x-forwarded-for": hops})).json() == address
    proxies, network = app.state.proxies, read_network(address)
    assert bool(proxies.warnings([])) == named
    assert bool(proxies.trusted_in(network) or proxies.seen_in(network)) == protected


def test_strangers_do_not_crowd_a_proxy_out_and_it_is_forgotten_once_mended() -> None:
    now = 0.0
    proxies = Proxies(clock=lambda: now)
    for now, address in enumerate(["10.0.0.7", *(f"203.0.113.{n}" for n in range(250))]):  # noqa: B007
        proxies.note(address, address)
    [warning] = proxies.warnings([])
    assert "visitor's: 10.0.0.7, " in warning
    assert warning.count("203.0.113.") == 4
    now += 3600
    assert (proxies.warnings([]), proxies.seen_in(read_network("10.0.0.7"))) == ([], None)


@pytest.mark.parametrize(
    ("peer", "header", "status"),
    [
        *((peer, "accept", 200) for peer in ("127.0.0.1", "::1", "::ffff:10.0.0.7", "100.64.3.2")),
        *((peer, "accept", 401) for peer in (VISITOR, f"::ffff:{VISITOR}", "2001:db8::7")),
        *(("10.0.0.7", name, 401) for name in ("X-Forwarded-For", "X-Forwarded-Host", "Via")),
        *(("127.0.0.1", name, 401) for name in ("X-Forwarded-For", "Forwarded", "X-Real-IP")),
    ],
)
async def test_the_metrics_are_open_only_to_a_direct_private_request(peer, header, status: int):
    async def render() -> bytes:
        return b""

    app = create_app(Settings(trusted_proxies="127.0.0.1"), "token", lambda: None)
    gateway = SimpleNamespace(metrics=SimpleNamespace(render=render))
    app.dependency_overrides[identify] = lambda: Caller(gateway, peer, operator=False)
    assert (await get(app, peer, "/metrics", {header: "10.0.0.1"})).status_code == status
