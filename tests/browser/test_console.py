"""The operator's console."""

import os
import re
from collections.abc import Iterator

import pytest
from playwright.async_api import expect

from copas.client import Client, CloseCode
from tests.browser.audit import AXE
from tests.browser.tab import DESKTOP, IN_BROWSER, PHONE, Devices, Tab
from tests.servers.gateway import QUICK, Gateway
from tests.servers.tables import code_of, move, seat_table

pytestmark = [*IN_BROWSER, pytest.mark.slow]

RUDE = "<img src=x> João"


@pytest.fixture(scope="module")
def packed_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    """Instead of the shared one, since it is put under maintenance."""
    flags = (*QUICK, "--rooms-per-actor", "50", "--contact-url", "https://example.com/a?b&c")
    with Gateway(tmp_path_factory.mktemp("console"), *flags) as server:
        yield server


async def console(devices: Devices, token: str, device: dict = DESKTOP) -> Tab:
    tab = await devices.new(device)
    await tab.page.goto("/operator")
    await tab.page.locator("input[type=password]").fill(token)
    await tab.page.keyboard.press("Enter")
    return tab


async def order(tab: Tab, label: str, within=None, **fields: str) -> None:
    await tab.press(tab.button(label, within))
    for name, text in fields.items():
        await tab.dialog.locator(f"[name={name}]").fill(text)
    await tab.press(tab.button(label, tab.dialog))
    await expect(tab.dialog).to_have_count(0)


async def look_at(tab: Tab, screen: str) -> None:
    devtools = await tab.page.context.new_cdp_session(tab.page)
    await devtools.send("Runtime.evaluate", {"expression": AXE.read_text()})
    for size in (PHONE["viewport"], DESKTOP["viewport"]):
        await tab.page.set_viewport_size(size)
        assert await tab.page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        if folder := os.environ.get("COPAS_SCREENSHOTS"):
            await tab.page.screenshot(path=f"{folder}/{screen}-{size['width']}.png", full_page=True)
    found = await tab.page.evaluate("axe.run({runOnly: ['wcag2a', 'wcag2aa'], preload: false})")
    assert found["violations"] == []


async def test_a_stuck_room_is_found_by_a_name_watched_and_freed(devices, client, packed_server):
    await seat_table(client, name="Outra")
    [ana] = await seat_table(client, name="Sexta")
    joao = await client.connect(code_of(ana), RUDE)
    await joao.sit(2)
    await move(ana, await ana.start())
    tab = await console(devices, packed_server.operator_token)
    rooms = tab.page.locator(".rooms li")
    await expect(rooms).to_have_count(2)
    await expect(tab.page.locator(".troubles")).to_contain_text("never been backed up")
    await expect(tab.page.locator("figure").first).to_contain_text("People 3")
    await look_at(tab, "console")

    await tab.page.get_by_label("Search rooms").fill("JOAO")
    await expect(rooms).to_have_count(1)
    await tab.press(rooms.get_by_role("link"))
    waiting = tab.page.locator("[data-waiting]")
    await expect(waiting).to_contain_text(f"Waiting for {RUDE}'s pass for ")
    assert len(ana.state.room["people"]) == 2
    assert not re.search(r"[♣♦♥♠]", await tab.page.inner_text("main"))

    await tab.press(tab.button("Remove", tab.page.locator("[data-person=p2]")))
    await tab.press("Cancel")
    assert not joao.closed
    await order(tab, "Remove", tab.page.locator("[data-person=p2]"))
    assert await joao.wait_closed() == CloseCode.REMOVED
    state = await ana.wait_for(lambda state: state.you["legal"])
    card = state.you["legal"][0]
    await move(ana, state)
    await expect(tab.page.locator(f'[data-played="{card}"]')).to_be_visible()
    await expect(waiting).to_contain_text("Waiting for Ana's card")
    await look_at(tab, "console-room")

    await order(tab, "Rename", tab.page.locator("[data-person=p2]"), name="Visitante")
    await expect(tab.page.locator("main")).not_to_contain_text("João")
    await order(tab, "Close the room")
    assert await ana.wait_closed() == CloseCode.ROOM_CLOSED
    kept = await tab.page.evaluate("JSON.stringify([localStorage, sessionStorage, location.href])")
    assert packed_server.operator_token not in kept


async def test_a_wrong_token_shows_nothing(devices: Devices, client: Client):
    await seat_table(client, name="Secreta")
    tab = await devices.new()
    tab.expect_failure("/api/operator/status", 401)
    await tab.page.goto("/operator")
    await tab.page.locator("input[type=password]").fill("wrong")
    await tab.page.keyboard.press("Enter")
    await expect(tab.alert("refused that token")).to_be_visible()
    await expect(tab.page.locator("section")).to_have_count(0)


async def test_maintenance_and_a_notice_reach_the_first_page(devices, packed_server: Gateway):
    tab, home = await console(devices, packed_server.operator_token, PHONE), await devices.new()
    await order(tab, "Begin maintenance")
    await order(tab, "Post a notice", text="Voltamos já")
    await expect(tab.page.locator(".troubles")).to_contain_text("Maintenance is on")
    home.expect_failure("/api/rooms", 503)
    await home.page.goto("/")
    await expect(home.page.get_by_role("complementary")).to_have_text("Voltamos já")
    contact = home.page.get_by_role("link", name="Contato e privacidade")
    await expect(contact).to_have_attribute("href", "https://example.com/a?b&c")
    await home.press("Jogar agora")
    await expect(home.alert("em manutenção")).to_be_visible()
    await order(tab, "End maintenance")
    await order(tab, "Clear the notice")
    await home.press("Jogar agora")
    await expect(home.hand).to_have_count(13)
