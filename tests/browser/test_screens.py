"""Every screen and dialog passes the audit. The pages that end a visit are in test_endings.py."""

import pytest
from playwright.async_api import expect

from copas.client import Client
from tests.browser.audit import audit
from tests.browser.link import Link
from tests.browser.tab import DESKTOP, IN_BROWSER, Devices, Tab
from tests.browser.table import Table, to_play
from tests.servers.tables import code_of, seat_table

pytestmark = IN_BROWSER

LONG_NAME = "Maria Aparecida Conceiçã"


async def audit_dialogs(tab: Tab, *buttons: str) -> None:
    for button in buttons:
        await tab.press(tab.page.get_by_role("button", name=button).first)
        await expect(tab.dialog).to_be_visible()
        await audit(tab, f"the dialog of {button}")
        await tab.close_dialog()


async def test_the_audit_finds_what_it_should(devices: Devices):
    tab = await devices.new(DESKTOP)
    await tab.page.set_content(
        '<!doctype html><button></button><p style="width: 340px; height: 900px">Text'
    )
    await audit(tab, "bad", must_fit=True)
    found, tab.problems = "\n".join(tab.problems), []
    for fault in ("button-name", "px wide", "px tall", '"" is 16 by', '"Text" is off the screen'):
        assert fault in found


async def test_the_screens_before_a_room(devices: Devices, client: Client):
    (host,) = await seat_table(client, name="Campeonato de domingo na casa da vovó", public=True)
    await host.start()
    tab = await devices.new(DESKTOP)
    await tab.page.goto("/")
    await expect(tab.page.get_by_role("link", name="Campeonato")).to_be_visible()
    await tab.press("Entrar")
    await expect(tab.alert("O código tem")).to_be_visible()
    await audit(tab, "home")
    await audit_dialogs(tab, "Ajuda", "Ajustes")

    await tab.press("Criar sala")
    await tab.page.get_by_label("Sala pública").check()
    await tab.press("Criar e entrar")
    await expect(tab.alert("Digite um nome")).to_be_visible()
    await audit(tab, "creating a room")
    await tab.close_dialog()

    await tab.press(tab.page.get_by_role("link", name="Campeonato"))
    await expect(tab.page.get_by_text("A partida já começou")).to_be_visible()
    await audit(tab, "the entrance")
    await tab.page.get_by_label("Seu nome").fill(LONG_NAME)
    await tab.press("Entrar")
    await expect(tab.prompt).to_contain_text("Você joga na próxima rodada")
    await audit(tab, "watching", must_fit=True)
    await host.close_room()


async def test_the_screens_before_a_deal(devices: Devices, client: Client, link: Link):
    (host,) = await seat_table(client)
    await host.remove_bot(2)
    await host.remove_bot(3)
    await (await client.connect(code_of(host), LONG_NAME)).sit(2)
    await client.connect(code_of(host), "W" * 24)
    tab = await devices.new(DESKTOP, url=link.url)
    await tab.become(host)
    await audit(tab, "the seats", must_fit=True)
    await audit_dialogs(tab, "Convidar", "Placar", "Sala")
    await tab.press("Sala")
    await tab.press(tab.button("Remover").last)
    await audit(tab, "a confirmation")

    link.hold()
    await tab.page.reload()
    await expect(tab.heading("Entrando na sala…")).to_be_visible()
    await audit(tab, "connecting")


async def test_the_screens_of_a_round(devices: Devices, client: Client, link: Link):
    table = await Table.seat(client, turn_seconds=300)
    await table.deal()
    tab = await devices.of(table.host, DESKTOP, url=link.url)
    await tab.press(tab.hand.first)
    await audit(tab, "passing", must_fit=True)

    player = await table.reach(to_play(after=3, trick=2))
    await tab.page.close()
    tab = await devices.of(player, DESKTOP, url=link.url)
    await audit(tab, "playing", must_fit=True)
    await audit_dialogs(tab, "Última vaza")

    await table.host.pause()
    await expect(tab.page.get_by_text("Jogo pausado")).to_be_visible()
    await tab.press(tab.hand.first)
    link.hold()
    link.cut()
    await expect(tab.alert("Sem conexão")).to_be_visible()
    await audit(tab, "paused and offline", must_fit=True)


@pytest.mark.slow
async def test_the_screens_of_results(devices: Devices, table: Table):
    await table.shoot_the_moon()
    tab = await devices.of(table.host, DESKTOP)
    await audit(tab, "a moon", must_fit=True)

    await table.reach(lambda state: state.room["result"] and not state.room["result"]["moon"])
    await expect(tab.page.locator("[data-result=round]")).to_be_visible()
    await audit(tab, "a result", must_fit=True)

    await tab.page.close()  # Drawing every move of a match would take long.
    await table.finish_match()
    tab = await devices.of(table.host, DESKTOP)
    await expect(tab.button("Nova partida")).to_be_visible()
    await audit(tab, "a win")
    await audit_dialogs(tab, "Placar")
