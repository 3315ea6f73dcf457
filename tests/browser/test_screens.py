"""Every screen and dialog passes the audit. The pages that end a visit are in test_endings.py."""

import pytest
from playwright.async_api import expect

from copas.client import Client
from tests.browser.audit import EVERY_SIZE, audit, resized
from tests.browser.link import Link
from tests.browser.tab import DESKTOP, IN_BROWSER, Devices
from tests.browser.table import Table, to_play
from tests.browser.tour import LEGS, Tour
from tests.servers.tables import seat_table

pytestmark = IN_BROWSER

BAD_PAGE = """<!doctype html><button></button><p style="width: 340px; height: 900px">Text
    <p style="margin-left: 310px; white-space: nowrap">Far
    <p style="width: 30px; overflow: hidden; text-overflow: ellipsis">Guilherme
    <p style="height: 8px; overflow: clip">Low
    <p><button style="width: 44px; padding: 0">Continuar</button>
    <p style="position: relative"><b>Under</b>
    <i style="position: absolute; inset: 0; background: white; pointer-events: none">Banner</i>"""


async def test_the_audit_finds_what_it_should(devices: Devices):
    tab = await devices.new(DESKTOP)
    await tab.page.set_content(BAD_PAGE)
    await audit(tab, "bad", must_fit=True)
    found, tab.problems = "\n".join(tab.problems), []
    for fault in ("button-name", "px wide", "px tall", '"" is 16 by', 'is covered by "Banner"'):
        assert fault in found
    for text in ("Far", "Guilherme", "Low", "Continuar"):
        assert f'"{text}" is cut' in found


@pytest.mark.slow
@pytest.mark.parametrize("leg", LEGS)
async def test_the_screens_pass_the_audit_at_any_size(
    leg, devices: Devices, client: Client, link: Link
):
    await leg(Tour(devices, client, link))


async def test_the_score_sheet_keeps_the_default_names_on_one_line(
    devices: Devices, client: Client
):
    (host,) = await seat_table(client)
    await host.command("rename", name="Visitante")
    tab = await devices.of(host, DESKTOP)
    names = tab.page.locator(".side .sheet .name")
    await expect(names).to_contain_text(["Visitante", "Capivara"])
    ems = await names.evaluate_all(
        "all => all.map(name => name.clientHeight / parseFloat(getComputedStyle(name).fontSize))"
    )
    assert max(ems) < 2


async def test_large_cards_are_larger_in_the_hand_and_on_the_table(devices: Devices, table: Table):
    tab = await devices.of(await table.reach(to_play(after=3, trick=2)), DESKTOP)
    widths = {}
    async for size in resized(tab, EVERY_SIZE):
        faces = (tab.hand.locator(".face").first, tab.trick.locator(".face").first)
        widths[size] = [await face.evaluate("face => face.clientWidth") for face in faces]
    for size in filter(lambda size: size.large_cards, widths):
        for large, usual in zip(
            widths[size], widths[size._replace(large_cards=False)], strict=True
        ):
            assert large > usual * 1.05, str(size)
