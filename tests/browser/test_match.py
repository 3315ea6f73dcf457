"""The main job, with nothing set up behind the page's back."""

import asyncio
import re

import pytest
from playwright.async_api import Locator, expect

from copas.client import Client
from tests.browser.tab import DESKTOP, IN_BROWSER, MOVING, PHONE, Devices, Tab
from tests.browser.table import spoken

pytestmark = [*IN_BROWSER, pytest.mark.slow]


async def next_duty(tab: Tab) -> str | None:
    """Waits until the last move is answered and another is due, or else the round is over."""
    chosen_in = tab.moves[-1]["seq"] if tab.moves else 0
    await tab.until(
        lambda: tab.state["seq"] > chosen_in and (tab.you["must"] or tab.room["result"])
    )
    return tab.you["must"]


async def play_round_by_pointer(tab: Tab) -> None:
    await expect(tab.hand).to_have_count(13)
    await tab.pass_cards((await tab.cards())[:3])
    for left in range(13, 0, -1):
        await tab.until(lambda n=left: tab.you["must"] == "play" and len(tab.you["hand"]) == n)
        await tab.play(tab.you["legal"][0])


async def test_two_people_and_two_bots_play_a_round(devices: Devices, client: Client):
    ana = await devices.new(DESKTOP, **MOVING)
    await ana.page.goto("/")
    await ana.press("Criar sala")
    await ana.page.get_by_label("Seu nome").fill("Ana")
    await ana.press("Criar e entrar")
    await ana.press(ana.page.locator('button[data-seat="1"]'))
    await ana.press("Convidar")
    invite = await ana.page.get_by_label("Link do convite").input_value()
    await ana.close_dialog()

    bia = await devices.new(PHONE, **MOVING)
    await bia.enter(invite, "Bia")
    await bia.press(bia.page.locator('button[data-seat="3"]'))
    await expect(ana.seat_of("Bia")).to_be_visible()

    await ana.press("Sala")
    for bots in (1, 2):
        await ana.press(ana.button("Adicionar bot", ana.dialog).first)
        await expect(ana.button("Remover bot")).to_have_count(bots)
    await ana.close_dialog()
    await expect(bia.prompt).to_have_text("Esperando Ana iniciar a rodada.")
    await ana.press("Iniciar rodada")
    await asyncio.gather(play_round_by_pointer(ana), play_round_by_pointer(bia))

    await ana.until(lambda: ana.room["result"])
    assert [seat["kind"] for seat in ana.room["seats"]] == ["human", "bot", "human", "bot"]
    points = ana.room["result"]["points"]
    assert sum(points) in (26, 78)
    for tab in (ana, bia):
        await expect(tab.page.locator("[data-result] td.total")).to_have_text([*map(str, points)])
    (recorded,) = (await client.record(ana.room["code"]))["rounds"]
    for tab, seat in ((ana, 1), (bia, 3)):
        assert sorted(move["card"] for move in tab.moves[1:]) == sorted(recorded["hands"][seat - 1])


async def tab_to(tab: Tab, target: Locator) -> None:
    await expect(target).to_be_visible()
    for _ in range(30):
        if await target.evaluate("element => element === document.activeElement"):
            return
        await tab.page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {target}")


async def activate(tab: Tab, target: Locator) -> None:
    await tab_to(tab, target)
    await tab.page.keyboard.press("Enter")


async def play_round_by_keyboard(tab: Tab, number: int) -> None:
    keyboard = tab.page.keyboard
    await tab.until(lambda: tab.room["round"] == number)
    while duty := await next_duty(tab):
        made = len(tab.moves)
        if duty == "pass":
            await expect(tab.hand.first).to_be_focused()
            for key in ("Space", "ArrowRight", "Enter", "End", "Space"):
                await keyboard.press(key)
            await activate(tab, tab.button("Confirmar troca"))
        else:
            # The focus is waiting on a card that will do, so a turn is two presses.
            await tab.page.locator("[data-legal=true]:focus").wait_for()
            await keyboard.press("Enter")
            await keyboard.press("Enter")
        await tab.until(lambda made=made: len(tab.moves) > made)


async def test_a_match_is_played_and_reviewed_by_keyboard_alone_and_another_begins(
    devices: Devices,
):
    tab = await devices.new(DESKTOP)
    await tab.page.goto("/")
    await activate(tab, tab.button("Criar sala"))
    await expect(tab.page.get_by_label("Seu nome")).to_be_focused()
    await tab.page.keyboard.type("Ana")
    await tab_to(tab, tab.page.get_by_label("100 pontos"))
    await tab.page.keyboard.press("ArrowRight")
    await expect(tab.page.get_by_label("50 pontos")).to_be_checked()
    await tab.page.keyboard.press("Enter")
    await activate(tab, tab.page.locator('button[data-seat="2"]'))
    await activate(tab, tab.button("Completar com bots"))
    await activate(tab, tab.button("Iniciar rodada"))
    await play_round_by_keyboard(tab, 1)
    await expect(tab.log).to_contain_text(f"Você jogou {spoken(tab.moves[-1]['card'])}.")
    await activate(tab, tab.button("Rever rodada"))
    await expect(tab.button("Próxima vaza")).to_be_focused()
    await tab.page.keyboard.press("Escape")
    await expect(tab.button("Rever rodada")).to_be_focused()
    while not tab.room["winner"]:
        number = tab.room["round"] + 1
        await activate(tab, tab.button("Próxima rodada"))
        await play_round_by_keyboard(tab, number)

    seats = tab.room["seats"]
    winner = min(seats, key=lambda seat: seat["total"])
    assert max(seat["total"] for seat in seats) >= 50
    verdict = f"{'Você' if winner['seat'] == 2 else winner['name']} venceu!"
    await expect(tab.heading(verdict)).to_be_visible()
    await expect(tab.log).to_contain_text(verdict)
    await expect(tab.page.locator(".sheet tbody tr")).to_have_count(tab.room["round"])

    await activate(tab, tab.button("Nova partida"))
    await activate(tab, tab.button("Iniciar rodada"))
    await expect(tab.prompt).to_have_text(re.compile("^Escolha 3 cartas"))
    await expect(tab.page.locator(".sheet tfoot td")).to_have_text(["0"] * 4)
