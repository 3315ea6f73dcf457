"""Leaving a room: what is asked first, and that the room hears of it."""

import pytest
from playwright.async_api import expect

from tests.browser.audit import audit
from tests.browser.link import Link
from tests.browser.tab import IN_BROWSER, PATIENCE_SECONDS, Devices
from tests.browser.table import Table
from tests.servers.tables import eventually

pytestmark = [*IN_BROWSER, pytest.mark.slow]


def names(table: Table) -> list[str]:
    return [person["name"] for person in table.room["people"]]


async def test_a_leave_made_offline_arrives_though_the_page_is_reloaded(
    devices: Devices, table: Table, link: Link
):
    await table.deal()
    tab = await devices.of(table.players[1], url=link.url)
    link.hold()
    link.cut()
    await expect(tab.alert("Sem conexão")).to_be_visible()
    await tab.leave()
    await expect(tab.page.get_by_text("ainda não chegou ao servidor")).to_be_visible()
    await audit(tab, "a leave on its way")
    await tab.page.goto("/")
    await expect(tab.button("Jogar agora")).to_be_visible()
    await expect(tab.button("Continuar partida")).to_have_count(0)
    assert "Bia" in names(table)

    link.release()
    await eventually(lambda: "Bia" not in names(table), PATIENCE_SECONDS)
    assert table.room["seats"][1]["stand_in"]


async def test_a_leave_whose_close_frame_is_lost_is_not_undone(
    devices: Devices, table: Table, link: Link
):
    tab = await devices.of(table.players[1], url=link.url)
    link.lose(received=True)
    await tab.leave(None)
    await eventually(lambda: "Bia" not in names(table), PATIENCE_SECONDS)
    link.cut()
    await expect(tab.heading("Você saiu da sala")).to_be_visible()
    await table.host.add_bot(2)
    assert names(table) == ["Ana", "Caio", "Davi"]


async def test_after_a_transfer_one_leaves_on_a_device_or_on_all(devices: Devices, table: Table):
    await table.deal()
    old = await devices.of(table.players[1])
    address = await old.seat_link()
    await old.close_dialog()
    new = await devices.new()
    await new.page.goto(address)
    await old.until(lambda: old.you["devices"] == 2)

    await old.press("Sala")
    await old.press("Sair da sala")
    await expect(old.dialog).to_contain_text("Você sai em todos os seus aparelhos.")
    await audit(old, "leaving with two devices")
    await old.press("Sair só deste aparelho")
    await expect(old.heading("Você saiu neste aparelho")).to_be_visible()
    await new.pass_cards((await new.cards())[:3])
    await table.host.wait_for(lambda state: state.room["seats"][1]["passed"])
    assert table.room["seats"][1]["name"] == "Bia"

    await new.leave()
    assert await table.players[1].wait_closed() == 1000


async def test_a_device_that_was_cut_off_does_not_undo_a_leave_made_on_another(
    devices: Devices, table: Table, link: Link
):
    tab = await devices.of(table.players[1], url=link.url)
    link.hold()
    link.cut()
    await table.players[1].leave()
    link.release()
    await expect(tab.heading("Você saiu da sala")).to_be_visible()
    await table.host.add_bot(2)
    assert names(table) == ["Ana", "Caio", "Davi"]


async def test_the_host_is_asked_before_leaving_the_lobby(devices: Devices, table: Table):
    tab = await devices.of(table.host)
    await tab.press("Sala")
    await tab.press("Sair da sala")
    await expect(tab.dialog).to_contain_text("A sala passa a ser de outra pessoa.")
    await audit(tab, "the host leaving")
    assert "leave" not in [message["type"] for message in tab.sent]
    await tab.press(tab.button("Sair da sala", tab.dialog))
    await expect(tab.heading("Você saiu da sala")).to_be_visible()
