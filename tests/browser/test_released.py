"""What the page of a release left in a browser opens in today's page."""

import json
from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.browser.tab import DESKTOP, IN_BROWSER, Devices, Tab
from tests.released.stored import LAST_RELEASE, RELEASE, read_copy
from tests.servers.gateway import Gateway

pytestmark = [*IN_BROWSER, pytest.mark.slow]


@pytest.fixture
def upgraded(release: Path, tmp_path: Path) -> Iterator[Gateway]:
    flags = ("--rooms-per-actor", "50")
    with read_copy("sqlite", tmp_path, *flags, release=release) as stored, stored.server:
        yield stored.server


async def open_again(release: Path, server: Gateway, devices: Devices) -> tuple[Tab, dict]:
    """Gives the first page, with the person's figures checked, and what the release showed."""
    left = json.loads((release / "browser.json").read_text(encoding="utf-8"))
    tab = await devices.new(DESKTOP, url=server.url)
    for visit in json.loads(left["storage"]["copas.visits"]):
        tab.expect_failure(f"/api/rooms/{visit[1:]}", 404)  # Some have ended.
    await tab.page.clock.set_system_time(left["written_at"] + 60)
    await tab.page.goto("/")
    await tab.page.evaluate("stored => { Object.assign(localStorage, stored) }", left["storage"])
    await tab.page.reload()
    await tab.press("Números")
    await expect(tab.dialog.locator("dd")).to_have_text(left["shown"]["figures"])
    await tab.close_dialog()
    return tab, left["shown"]


@pytest.mark.parametrize("release", [RELEASE], ids=["004529e"])
async def test_preferences_and_a_seat_open_whole(release: Path, upgraded: Gateway, devices):
    tab, shown = await open_again(release, upgraded, devices)
    await expect(tab.page.locator("html")).to_have_class("four-colours")
    await tab.press(tab.page.get_by_text("Voltar: Mesa do João"))
    await tab.expect_cards(shown["hand"])


@pytest.mark.parametrize("release", [LAST_RELEASE], ids=["aa6eb8b"])
async def test_a_record_and_a_saved_match_open_whole(release: Path, upgraded: Gateway, devices):
    tab, shown = await open_again(release, upgraded, devices)
    await tab.press("Gravações")
    record = tab.dialog.get_by_role("button", name="Tatu venceu!")
    await expect(record).to_contain_text("Ana 61 Capivara 27 Sabiá 38 Tatu 4")
    await tab.press(record)
    await expect(tab.page.locator("[data-caption]")).to_be_visible()

    await tab.page.reload()
    await tab.press("Continuar partida")
    await tab.expect_cards(shown["hand"])
