"""Whose pages may act, and what the log says of those that may not. No cluster is needed."""

import httpx
import pytest
from fastapi import FastAPI, WebSocket

from gateway.app import create_app
from gateway.server import GatewayServer
from gateway.settings import Settings


def app_allowing(origins: str = "") -> FastAPI:
    app = create_app(Settings(allowed_origins=origins), "token", lambda: None)

    @app.post("/act")
    async def act() -> None:
        pass

    @app.websocket("/act")
    async def talk(socket: WebSocket) -> None:
        await socket.accept()

    return app


async def request(app: FastAPI, method: str, path: str, **headers: str | bytes) -> httpx.Response:
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
        return await client.request(method, f"http://copas.example{path}", headers=headers)


async def may_act(app: FastAPI, host: str, origin: str) -> bool:
    """By a POST and by a websocket, which must agree."""
    sent = []

    async def receive():
        return {"type": "websocket.connect"}

    async def send(message):
        sent.append(message["type"])

    headers = [(b"host", host.encode()), (b"origin", origin.encode())]
    scope = {"type": "websocket", "path": "/act", "query_string": b"", "headers": headers}
    await app(scope, receive, send)
    status = (await request(app, "POST", "/act", host=host, origin=origin)).status_code
    assert (status, *sent) in [(200, "websocket.accept"), (403, "websocket.close")]
    return status == 200


@pytest.mark.parametrize(
    ("host", "origin", "expected"),
    [
        ("copas.example:443", "https://copas.example", True),
        ("copas.example", "https://copas.example:443", True),
        ("copas.example:80", "http://copas.example", True),
        ("Copas.Example:8443", "HTTPS://copas.EXAMPLE:8443", True),
        ("[2001:DB8:0::1]:443", "https://[2001:db8::1]", True),
        ("[::1]:8000", "http://[::1]:8000", True),
        ("copas.example:443", "http://copas.example", False),
        ("copas.example:80", "https://copas.example", False),
        ("copas.example:8443", "https://copas.example", False),
        ("copas.example", "https://copas.example:8443", False),
        ("copas.example", "https://copas.example:80", False),
        ("copas.example:443", "https://copas.example.org", False),
        ("copas.example:443", "https://copas.example@other.example", False),
        ("copas.example:443", "https://copas.example:port", False),
        ("[::1]:443", "https://[::1:443]", False),
        ("null", "null", False),
    ],
)
async def test_a_page_is_ours_if_its_host_and_port_are_in_any_spelling(host, origin, expected):
    assert await may_act(app_allowing(), host, origin) is expected


@pytest.mark.parametrize(
    ("allowed", "origin"),
    [
        ("https://Friend.example:443/", "https://friend.example"),
        ("http://friend.example:80", "http://friend.example"),
        ("https://[2001:DB8:0::1]:443", "https://[2001:db8::1]"),
        ("https://joão.example", "https://xn--joo-nla.example"),
        ("capacitor://localhost", "capacitor://localhost"),
        ("null", "null"),
    ],
)
async def test_an_allowed_origin_is_matched_as_a_browser_spells_it(allowed, origin):
    app = app_allowing(allowed)
    assert await may_act(app, "copas.example", origin)
    assert not await may_act(app, "copas.example", f"{origin}:8443")
    answer = await request(app, "GET", "/healthz", origin=origin)
    assert answer.headers["access-control-allow-origin"] == origin


async def test_a_refusal_is_logged_once_with_what_to_change(caplog):
    assert not await may_act(app_allowing(), "10.0.0.7:8000", "https://copas.example")
    [line] = caplog.messages
    for part in ("'https://copas.example'", "'10.0.0.7:8000'", "Host", "--allowed-origins"):
        assert part in line


async def test_refusals_can_neither_flood_the_log_nor_write_in_it(caplog):
    app = app_allowing()
    for number in range(50):
        origin = b"https://%d\x1b[2J\x85\r\n%%s" % number + b"x" * 5000
        assert (await request(app, "POST", "/act", origin=origin)).status_code == 403
    assert len(caplog.messages) == 5
    assert all(line.isprintable() and len(line) < 500 for line in caplog.messages)


def test_an_idle_connection_outlasts_a_load_balancers_ten_minutes():
    assert GatewayServer(Settings(), "token", lambda: None).config.timeout_keep_alive > 600
