"""The page under a prefix, through the shipped Caddyfile, over TLS."""

import re
from pathlib import Path

import pytest
from playwright.async_api import Browser, expect

from tests.browser.tab import DESKTOP, IN_BROWSER, Devices
from tests.servers.gateway import QUICK, Gateway
from tests.servers.web_proxies import SHARING, proxy, shipped_settings

pytestmark = [*IN_BROWSER, pytest.mark.slow]


async def test_links_sockets_and_the_way_home_stay_under_the_prefix(
    browser: Browser, tmp_path: Path
):
    with (
        Gateway(tmp_path / "data", *QUICK, "--base-path=/copas", env=shipped_settings()) as server,
        proxy("caddy", tmp_path / "caddy", server.port, SHARING["caddy"]) as site,
    ):
        devices = Devices(browser, site.url)
        try:
            await visit(devices, f"{site.url}/copas/")
        finally:
            problems = await devices.close()
    assert problems == []
    # The browsers really are at the proxy's own address, and nothing else is wrong.
    [advice] = (line for line in server.output.splitlines() if "gateway.http" in line)
    assert "gave 127.0.0.1 as the visitor's address" in advice


async def visit(devices: Devices, home: str) -> None:
    ana = await devices.new(DESKTOP, ignore_https_errors=True)
    phone = await devices.new(ignore_https_errors=True)
    bia = await devices.new(ignore_https_errors=True)
    asked: list[str] = []
    for tab in (ana, phone, bia):
        tab.page.on("request", lambda request: asked.append(request.url))

    await ana.page.goto(home.rstrip("/"))
    await expect(ana.page).to_have_url(home)
    await ana.press("Jogar agora")
    await expect(ana.hand).to_have_count(13)
    room = f"{home}r/{ana.room['code']}"
    await expect(ana.page).to_have_url(room)
    assert "copas.visits" in await ana.page.evaluate("Object.keys(localStorage)")

    await ana.press("Convidar")
    await expect(ana.page.get_by_label("Link do convite")).to_have_value(room)
    await ana.page.reload()

    await phone.page.goto(await ana.seat_link())
    await phone.expect_cards(ana.you["hand"], in_order=False)
    await expect(phone.page).to_have_url(room)
    await phone.pass_cards(phone.you["hand"][:3])
    await phone.until(lambda: phone.you["must"] == "play")

    await bia.page.goto(home)
    await bia.page.get_by_label("Código da sala").fill(room)
    await bia.press("Entrar")
    await expect(bia.page).to_have_url(room)

    await phone.leave()
    await phone.press("Voltar ao início")
    await expect(phone.page).to_have_url(home)

    assert any(re.search(r"/assets/.*\.css$", address) for address in asked)
    assert {address for address in asked if not address.startswith(home)} == {home.rstrip("/")}
