"""What the log says when a proxy is set up wrongly. No cluster is needed."""

import httpx
import pytest

from gateway.app import create_app
from gateway.server import behind_proxy
from gateway.settings import Settings

PROXY = "10.0.0.7"
RIGHT = {
    "origin": "https://copas.test",
    "x-forwarded-for": "192.0.2.1",
    "x-forwarded-proto": "https",
}


def without(*names: str) -> dict[str, str]:
    return {name: text for name, text in RIGHT.items() if name not in names}


async def ask_thrice(path: str, headers: dict[str, str], **given: str) -> None:
    settings = Settings(**{"trusted_proxies": "10.0.0.0/24", **given})
    app = behind_proxy(create_app(settings, "token", lambda: None), settings)
    transport = httpx.ASGITransport(app, client=(PROXY, 1234))
    async with httpx.AsyncClient(transport=transport, base_url="http://copas.test") as client:
        for _ in range(3):
            await client.get(path, headers=headers)


@pytest.mark.parametrize(
    ("path", "headers", "settings", "advice"),
    [
        ("/", RIGHT, {"trusted_proxies": ""}, f"If {PROXY} is your proxy, add it to --trusted"),
        ("/", RIGHT, {"trusted_proxies": "127.0.0.1"}, "add it to --trusted-proxies"),
        ("/", RIGHT | {"x-forwarded-for": "::ffff:10.0.0.9"}, {}, "gave 10.0.0.9 as the visitor's"),
        ("/", without("x-forwarded-for"), {}, "no X-Forwarded-For"),
        ("/", {"x-real-ip": "192.0.2.1"}, {}, "no X-Forwarded-For"),
        ("/", without("x-forwarded-proto"), {}, "X-Forwarded-Proto"),
        ("/ws/lobby", RIGHT | {"sec-websocket-key": "a"}, {}, "Upgrade and Connection"),
        ("/r/ABC234", RIGHT, {"base_path": "copas"}, "outside --base-path /copas."),
        ("/", RIGHT | {"x-forwarded-prefix": "/copas"}, {}, "give it as --base-path"),
    ],
)
async def test_a_fault_is_logged_once_with_what_to_change(caplog, path, headers, settings, advice):
    await ask_thrice(path, headers, **settings)

    [line] = caplog.messages
    assert advice in line
    assert "ABC234" not in line, "an invite is a secret"


async def test_one_fault_does_not_hide_another(caplog):
    await ask_thrice("/ws/lobby", {"origin": "https://copas.test", "sec-websocket-key": "a"})

    assert len(caplog.messages) == 3


@pytest.mark.parametrize(
    ("path", "headers", "settings"),
    [
        ("/", RIGHT, {}),
        ("/", RIGHT, {"trusted_proxies": "*"}),
        ("/copas/", RIGHT | {"x-forwarded-prefix": "/copas"}, {"base_path": "copas"}),
        ("/copas", RIGHT, {"base_path": "copas"}),
        ("/favicon.ico", RIGHT, {"base_path": "copas"}),
        ("/healthz", {"x-forwarded-proto": "http"}, {"base_path": "copas"}),
        ("/", {}, {}),
        ("/", {"origin": "http://copas.test"}, {"trusted_proxies": ""}),
        ("/", {"origin": "https://friend.test"}, {"allowed_origins": "https://friend.test"}),
    ],
)
async def test_a_right_proxy_or_none_is_not_logged(caplog, path, headers, settings):
    await ask_thrice(path, headers, **settings)

    assert caplog.messages == []
