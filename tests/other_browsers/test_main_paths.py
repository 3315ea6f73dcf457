"""Getting to a table, playing a round, and coming back to it."""

import asyncio

import pytest
from selenium.webdriver import Keys

from copas.client import Client
from tests.browser.link import Link
from tests.browser.tab import DESKTOP, IN_BROWSER
from tests.other_browsers.devices import Devices
from tests.other_browsers.moves import (
    drag_to_table,
    pass_by_taps,
    play_by_taps,
    play_now,
    reach_mid_trick,
    reorder,
    turn_with,
)
from tests.other_browsers.tab import Tab
from tests.other_browsers.watch import take_problems

pytestmark = [*IN_BROWSER, pytest.mark.slow]


async def expect_result(tab: Tab, client: Client, passed: list[str], played: list[str]) -> None:
    """The page shows the round's points, and the server recorded these moves."""
    await tab.aim("button", "Próxima rodada")
    assert sum(map(int, await tab.read("[data-result] td.total"))) in (26, 78)
    (recorded,) = (await client.record(await tab.code()))["rounds"]
    own, neighbours, *_ = recorded["hands"]
    assert set(passed) < set(neighbours)
    assert [card for card in recorded["plays"] if card in own] == played


@pytest.mark.long
async def test_errors_in_the_page_are_noticed_and_outlast_a_reload(devices: Devices):
    tab = await devices.new()
    await tab.goto("/")
    await tab.script(
        "document.head.append(Object.assign(document.createElement('script'), arguments[0]))",
        {"src": "/faults.js"},
    )
    await tab.expect(lambda: tab.script("return JSON.parse(sessionStorage.problems).length"), 5)
    await tab.reload()
    problems = await asyncio.to_thread(take_problems, tab.driver)
    kinds = sorted(problem.split()[0].rstrip(":") for problem in problems)
    assert kinds == ["Console", "Failed", "Refused", "Uncaught", "Unhandled"]


async def test_one_tap_deals_a_hand_and_taps_play_the_round(devices: Devices, client: Client):
    tab = await devices.new()
    await play_now(tab)
    await tab.expect_text("[data-prompt]", "Escolha 3 cartas")
    passed = await pass_by_taps(tab)
    played = []
    for count in range(13, 0, -1):
        played.append(await turn_with(tab, count))
        await play_by_taps(tab, played[-1])
    await expect_result(tab, client, passed, played)


@pytest.mark.long
async def test_drags_reorder_the_hand_and_play_a_round(devices: Devices, client: Client):
    tab = await devices.new()
    passed = (await play_now(tab))[:3]
    for card in passed:
        await drag_to_table(tab, card)
    await tab.press("Confirmar troca")
    await turn_with(tab, 13)
    await reorder(tab, 0, 5)
    order = await reorder(tab, 7, 2)
    assert await tab.cards("[aria-pressed=true]") == []
    played = []
    for count in range(13, 0, -1):
        card = await turn_with(tab, count)
        await tab.expect(tab.cards, [held for held in order if held not in played])
        await drag_to_table(tab, card)
        played.append(card)
    await expect_result(tab, client, passed, played)


@pytest.mark.long
async def test_a_second_browser_joins_by_the_link_and_gets_the_hosts_pass(devices: Devices):
    ana = await devices.new(DESKTOP)
    await ana.goto("/")
    await ana.press("Criar sala")
    await ana.type("Ana")
    await ana.press("Criar e entrar")
    await ana.press(selector='button[data-seat="1"]')
    await ana.press("Convidar")
    await ana.aim("dialog input")
    (invite,) = await ana.read("dialog input", "element.value")
    await ana.press("Fechar")

    bia = await devices.new()
    await bia.goto(invite)
    await bia.type("Bia" + Keys.ENTER)
    await bia.press(selector='button[data-seat="2"]')
    await ana.expect_text(".seat", "Bia")
    await ana.press("Completar com bots")
    await bia.expect_text("[data-prompt]", "Esperando Ana iniciar a rodada.")
    await ana.press("Iniciar rodada")

    passed = await pass_by_taps(ana)
    await pass_by_taps(bia)
    assert sorted(await bia.hand_of(3, "[data-received=true]")) == sorted(passed)


@pytest.mark.long
async def test_a_reload_in_mid_trick_keeps_the_hand_its_order_and_the_trick(devices: Devices):
    tab = await devices.new()
    hand = await reach_mid_trick(tab)
    trick = await tab.trick()
    await tab.reload()

    await tab.expect(tab.cards, hand)
    await tab.expect(tab.trick, trick)
    await play_by_taps(tab, await turn_with(tab, len(hand)))
    await turn_with(tab, len(hand) - 1)


async def test_a_cut_socket_comes_back_and_carries_a_move_made_meanwhile(
    devices: Devices, link: Link
):
    tab = await devices.new(url=link.url)
    hand = await reach_mid_trick(tab)
    card = await turn_with(tab, len(hand))
    link.hold()
    link.cut()
    await tab.expect_text("[role=alert]", "Sem conexão")
    await play_by_taps(tab, card)
    await tab.expect_text("[data-prompt]", "Enviando…")

    link.release()
    await turn_with(tab, len(hand) - 1)
    await tab.expect(tab.cards, [held for held in hand if held != card])
    assert "Sem conexão" not in "".join(await tab.read("[role=alert]"))
