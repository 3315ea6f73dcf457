"""Bots' levels, hints, and having the last cards played."""

import json
from collections.abc import Callable
from typing import get_args

import pytest
from playwright.async_api import WebSocketRoute, expect

from copas.client import Client
from engine.bots.advice import Difference, Reason
from tests.browser.audit import TIGHTEST, audit, audit_every_size
from tests.browser.tab import DESKTOP, IN_BROWSER, Devices, Tab
from tests.browser.table import Table, points, spoken, to_play
from tests.servers.tables import seat_table

pytestmark = IN_BROWSER


async def test_the_host_chooses_each_bots_level(devices: Devices, client: Client):
    host, guest = await seat_table(client, 2)
    tab = await devices.of(host, DESKTOP)
    easy, hard = (seat["name"] for seat in tab.room["seats"][2:])
    await tab.press("Sala")
    for name, level in ((easy, "Fácil"), (hard, "Difícil")):
        await tab.page.get_by_role("group", name=f"Nível de {name}").get_by_label(level).check()
    await guest.wait_for(
        lambda state: [seat["level"] for seat in state.room["seats"][2:]] == ["easy", "hard"]
    )
    await tab.close_dialog()
    await expect(tab.seat_of(easy)).to_contain_text("bot fácil")

    tab = await devices.of(guest)
    await tab.press("Sala")
    await expect(tab.dialog.locator('[data-row="4"]')).to_contain_text("bot difícil")
    await expect(tab.dialog.locator("input")).to_have_count(0)


async def take_hint(tab: Tab) -> list[str]:
    tab.replies.pop("hint", None)
    await tab.press("Dica")
    await expect(tab.page.locator("[data-hint]")).to_be_visible()
    cards = (await tab.until(lambda: tab.replies.get("hint")))["cards"]
    await expect(tab.chosen).to_have_count(len(cards))
    for card in cards:
        await expect(tab.card(card)).to_have_attribute("aria-pressed", "true")
        await expect(tab.log).to_contain_text(spoken(card))
    return cards


async def test_a_hint_chooses_and_explains_but_only_where_the_host_allows_it(
    devices: Devices, table: Table
):
    await table.deal()
    tab = await devices.of(table.host, DESKTOP)
    await expect(tab.hand).to_have_count(13)
    await expect(tab.button("Dica")).to_have_count(0)
    await tab.press("Sala")
    await tab.page.get_by_label("Dicas para todos").check()
    await tab.close_dialog()

    cards = await take_hint(tab)
    assert tab.moves == []
    await tab.press("Confirmar troca")
    await table.host.wait_for(lambda state: sorted(state.you["passed"]) == sorted(cards))
    await expect(tab.page.locator("[data-hint]")).to_have_count(0)

    tab = await devices.of(await table.reach(to_play(after=0)))
    assert await take_hint(tab) == ["2C"]
    advice = tab.page.locator("[data-hint]")
    await expect(advice).to_have_text("2 É a única carta que pode ser jogada.")
    await tab.press("Ajustes")
    await tab.page.get_by_label("English").check()
    await expect(advice).to_have_text("2 It is the only card that may be played.")

    await table.host.command("allow_hints", allowed=False)
    await expect(advice).to_have_count(0)
    await expect(tab.page.locator(".helper")).to_have_count(0)


async def doctor(tab: Tab, change: Callable[[dict], object]) -> None:
    """Reloads the page, with each message from the server changed on its way."""

    def relay(page: WebSocketRoute) -> None:
        def changed(text: str) -> None:
            change(message := json.loads(text))
            page.send(json.dumps(message))

        page.connect_to_server().on_message(changed)

    await tab.page.route_web_socket("**/ws/rooms/*", relay)
    await tab.page.reload()


@pytest.mark.slow
async def test_the_page_says_that_medium_has_moved_for_the_hard_bot(
    devices: Devices, client: Client
):
    table = await Table.seat(client)
    await table.deal()
    tab, changes = await devices.of(table.host), {}
    await doctor(tab, lambda message: message.get("room", {}).update(changes))
    await expect(tab.prompt).to_contain_text("Escolha 3 cartas")
    changes["hard_fallback"] = True
    await table.step()
    await expect(tab.page.locator(".note", has_text="o bot médio jogou")).to_be_visible()


@pytest.mark.slow
async def test_a_hint_names_its_bot_and_gives_the_playouts_figures(
    devices: Devices, client: Client
):
    table = await Table.seat(client, hints=True)
    await table.deal()
    tab = await devices.of(await table.reach(to_play(after=1)))
    odds = {"of": "less_lead", "suggested": 0.07, "other": 0.58, "other_cards": ["JS"]}
    said = {"level": "hard", "reason": "less_lead", "odds": odds}
    await doctor(tab, lambda message: message["type"] == "hint" and message.update(said))
    await tab.press("Dica")
    await expect(tab.page.locator("[data-hint]")).to_contain_text(
        "Bot difícil · Chance de ficar com a saída: 7%, contra 58% com valete de espadas."
    )
    await audit_every_size(tab, "a hint with figures", must_fit=True)
    said.update(level="medium", reason="duck", odds=None)
    await tab.press("Dica")
    await expect(tab.page.locator("[data-hint]")).to_contain_text("Bot médio · Fica abaixo")


@pytest.mark.slow
@pytest.mark.parametrize("language", ["pt", "en"])
async def test_every_reason_fits_the_tightest_screens(devices: Devices, client: Client, language):
    table = await Table.seat(client, hints=True)
    await table.deal()
    tab = await devices.of(table.host, DESKTOP)
    await tab.page.evaluate(
        "language => localStorage['copas.preferences'] = JSON.stringify({ language })", language
    )
    said = {"type": "hint", "level": "medium", "cards": table.host.state.you["hand"][:3]}
    await doctor(tab, lambda message: message["type"] in ("hint", "error") and message.update(said))
    await expect(tab.page.locator(".helper")).to_have_text({"pt": "Dica", "en": "Hint"}[language])

    longest = {"suggested": 0.48, "other": 1, "other_cards": ["4S"]}
    advice, shown = tab.page.locator("[data-hint]"), ""
    for reason in (*get_args(Reason), "all_alike", *get_args(Difference)):
        odds = {"of": reason} | longest if reason in get_args(Difference) else None
        moon = 1 if reason in ("try_moon", "risk_moon") else None
        said.update(reason=reason, odds=odds, moon=moon)
        await tab.press(tab.page.locator(".helper"))
        await expect(advice).not_to_have_text(shown)
        shown = await advice.inner_text()
        await audit_every_size(tab, f"{reason} in {language}", must_fit=True, sizes=TIGHTEST)


@pytest.mark.slow
async def test_a_review_shows_how_far_it_has_got(devices: Devices, table: Table):
    await table.deal()
    while table.host.state.in_round:
        await table.step()
    tab = await devices.of(table.host)

    def never_done(message: dict) -> None:
        if message["type"] in ("error", "review", "review_progress"):
            message.clear()
            message.update(type="review_progress", round=1, judged=4, total=9)

    await doctor(tab, never_done)
    await tab.press("Rever rodada")
    await tab.press("Minhas decisões")
    await expect(tab.dialog.get_by_role("progressbar", name="4 de 9")).to_have_attribute(
        "value", "4"
    )
    await audit_every_size(tab, "a review under way")


async def test_a_room_can_be_created_with_hints(devices: Devices):
    tab = await devices.new()
    await tab.page.goto("/")
    await tab.press("Criar sala")
    await tab.page.get_by_label("Seu nome").fill("Ana")
    await tab.page.get_by_label("Dicas para todos").check()
    await tab.press("Criar e entrar")
    await tab.press("Sala")
    await expect(tab.page.get_by_label("Dicas para todos")).to_be_checked()


async def test_once_all_points_are_out_the_table_can_play_the_rest(devices: Devices, table: Table):
    player = await table.reach(
        lambda state: state.you["may_autoplay"] and state.you["hand"] and not state.my_turn,
        lambda state: sorted(state.you["legal"] or state.you["hand"], key=points, reverse=True),
    )
    tab = await devices.of(player, DESKTOP)
    await audit(tab, "the offer to play the rest", must_fit=True)
    await tab.press("Jogar o resto")
    await expect(tab.prompt).to_have_text("A mesa está jogando o resto por você.")
    await tab.press("Eu jogo")
    await expect(tab.prompt).to_contain_text("Vez de")
    await tab.press("Jogar o resto")
    await table.catch_up((await player.wait_for(lambda state: state.you["autoplay"])).seq)

    seat = player.state.you["seat"]
    while table.host.state.in_round:
        if table.room["turn"] in (seat, None):
            state = await player.wait_for(
                lambda state: state.room["result"] or state.room["turn"] not in (seat, None)
            )
            await table.catch_up(state.seq)
        else:
            await table.catch_up(table.host.state.seq)  # The host may hear of a move first.
            await table.step()
    await expect(tab.page.locator("[data-result]")).to_be_visible()
    assert (tab.moves, tab.room["tricks_collected"]) == ([], 13)

    await table.deal()
    await expect(tab.hand).to_have_count(13)
    await expect(tab.page.locator(".helper")).to_have_count(0)
