"""A match outlives its room: it expires, and a person goes on with it."""

import asyncio
import json
import re
from collections.abc import Iterator

import pytest
from playwright.async_api import expect

from copas.client import Client
from tests.browser.audit import audit
from tests.browser.link import Link
from tests.browser.tab import IN_BROWSER, Devices, Tab
from tests.browser.table import Table, to_play
from tests.servers.gateway import QUICK, Gateway
from tests.servers.tables import code_of, eventually, seat_table

pytestmark = [*IN_BROWSER, pytest.mark.slow]

RESUME = "Continuar partida"


@pytest.fixture(scope="module")
def packed_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    """Instead of the shared one, since its rooms soon expire, and it is killed."""
    flags = (*QUICK, "--rooms-per-actor", "50", "--expiry-seconds", "3")
    with Gateway(tmp_path_factory.mktemp("saved"), *flags) as server:
        yield server


async def expire(client: Client, code: str, *tabs: Tab) -> None:
    """Waits for that. The tabs will find the room gone, which is no error."""
    for tab in tabs:
        tab.expect_failure(f"/api/rooms/{code}", 404)

    async def expired() -> bool:
        return (await client.http.get(f"/api/rooms/{code}")).json().get("code") == "room_expired"

    await eventually(expired)


async def kill_and_restart(server: Gateway) -> None:
    await asyncio.to_thread(server.kill)
    await asyncio.to_thread(server.start)


async def hand_over(table: Table, devices: Devices, *seats: int) -> list[Tab]:
    """Browsers take these seats over, and all the scripted people go."""
    tabs = [await devices.of(table.players[seat - 1]) for seat in seats]
    for player in table.players:
        await player.disconnect()
    return tabs


async def test_a_lone_player_gets_the_same_hand_back_in_one_tap_after_a_crash(
    devices: Devices, client: Client, packed_server: Gateway
):
    tab = await devices.new()
    await tab.page.goto("/")
    await tab.press("Jogar agora")
    await expect(tab.hand).to_have_count(13)
    await tab.pass_cards((await tab.cards())[:3])
    for left in range(13, 0, -1):
        await tab.until(lambda n=left: tab.you["legal"] and len(tab.you["hand"]) == n)
        if tab.room["trick"]:
            break
        await tab.play(min(tab.you["legal"], key=lambda card: "23456789TJQKA".index(card[0])))
    await expect(tab.hand).to_have_count(left)
    first, *rest = await tab.cards()
    await tab.press("Mudar uma carta de lugar")
    for card in (first, rest[-1]):
        await tab.press(tab.card(card))
    await tab.expect_cards([*rest, first])
    before, code = tab.room, tab.room["code"]

    await tab.press("Sala")
    await tab.press("Sair da sala")
    await expect(tab.dialog).to_contain_text("espera por até 7 dias")
    await audit(tab, "leaving a match alone")
    await tab.press("Guardar para depois")
    await expect(tab.button(RESUME)).to_be_visible()
    await tab.page.goto("about:blank")
    await expire(client, code, tab)
    await kill_and_restart(packed_server)

    await tab.page.goto("/")
    await expect(tab.page.locator("[data-match]")).to_have_text(
        re.compile(rf"Sala {code} Rodada 1 · (hoje|ontem), \d\d:\d\dVisitante 0 Capivara 0 Sabiá 0")
    )
    await audit(tab, "home with a saved match")
    await tab.press(RESUME)
    await tab.expect_cards([*rest, first])
    await expect(tab.trick).to_have_count(len(before["trick"]))
    assert (tab.room["trick"], tab.room["paused"]) == (before["trick"], False)
    assert "leave" not in [message["type"] for message in tab.sent]
    await tab.play(tab.you["legal"][0])
    await tab.until(lambda: tab.room["tricks_collected"] > before["tricks_collected"])


async def test_three_people_gather_again_after_a_crash_the_creator_last(
    devices: Devices, client: Client, packed_server: Gateway
):
    table = Table(await seat_table(client, 3))
    await table.deal()
    for player in table.players:
        await player.pass_cards(player.state.you["hand"][:3])
    await eventually(lambda: any(player.state.you["legal"] for player in table.players))
    if not table.room["trick"]:
        await table.step()
    tabs = ana, bia, caio = await hand_over(table, devices, 1, 2, 3)
    hands, trick = [await tab.cards() for tab in tabs], ana.room["trick"]
    for tab in tabs:
        await tab.page.goto("about:blank")
    await expire(client, table.code, *tabs)
    await kill_and_restart(packed_server)

    await bia.page.goto(f"/r/{table.code}")
    await expect(bia.heading("Sua partida está guardada")).to_be_focused()
    await expect(bia.button("Começar do zero")).to_have_count(0)
    await bia.press(RESUME)
    await expect(bia.prompt).to_have_text("Em pausa. Faltam Ana e Caio.")
    await audit(bia, "gathering", must_fit=True)
    await bia.press("Sala")
    await expect(bia.button("Retomar", bia.dialog)).to_be_visible()
    for forbidden in ("Encerrar sala", "Remover", "Nova partida"):
        await expect(bia.button(forbidden)).to_have_count(0)
    await bia.close_dialog()

    for tab, prompt in ((caio, "Em pausa. Falta Ana."), (ana, "Esperando Ana retomar o jogo.")):
        await tab.page.goto("/")
        await tab.press(RESUME)
        await expect(bia.prompt).to_have_text(prompt)
    await ana.press("Retomar")
    for tab, hand in zip(tabs, hands, strict=True):
        await tab.until(lambda tab=tab: not tab.room["paused"])
        await tab.expect_cards(hand)
        assert tab.room["trick"] == trick
    due = next(tab for tab in tabs if tab.you["legal"])
    await due.play(card := due.you["legal"][0])
    await due.until(lambda: card not in due.you["hand"])


async def test_a_page_that_was_left_open_resumes_by_itself_once_in_view(
    devices: Devices, client: Client, link: Link
):
    (host,) = await seat_table(client)
    await host.start()
    tab = await devices.of(host, url=link.url)
    await host.disconnect()
    cards = await tab.cards()
    await tab.set_hidden(True)
    link.hold()
    link.cut()
    await expire(client, code_of(host), tab)
    link.release()
    await expect(tab.page.locator(".room")).to_have_attribute("data-link", "connecting")
    assert (await client.http.get(f"/api/rooms/{code_of(host)}")).status_code == 404

    await tab.set_hidden(False)
    await expect(tab.page.locator(".room")).to_have_attribute("data-link", "up")
    await tab.expect_cards(cards)
    await expect(tab.page.locator(".headline")).to_have_count(0)
    await tab.pass_cards(cards[:3])
    await expect(tab.page.locator("[data-received=true]")).to_have_count(3)


async def test_the_creator_is_asked_before_starting_afresh_and_the_others_are_told(
    devices: Devices, client: Client, table: Table
):
    await table.deal()
    tabs = ana, bia, caio = await hand_over(table, devices, 1, 2, 3)
    for tab in tabs:
        await tab.page.goto("about:blank")
    await expire(client, table.code, *tabs)

    await caio.page.goto("/")
    await caio.press("Esquecer")
    await caio.press(caio.button("Esquecer", caio.dialog))
    await expect(caio.button(RESUME)).to_have_count(0)
    await caio.page.reload()
    await expect(caio.heading("Salas públicas")).to_be_visible()
    await expect(caio.button(RESUME)).to_have_count(0)

    await ana.page.goto(f"/r/{table.code}")
    await expect(ana.button(RESUME)).to_be_visible()
    await audit(ana, "an expired room's link")
    await ana.press("Começar do zero")
    await expect(ana.dialog).to_contain_text("A partida guardada é apagada")
    assert (await client.http.get(f"/api/rooms/{table.code}")).json()["resumable"]
    await ana.press(ana.button("Começar do zero", ana.dialog))
    await expect(ana.page.locator("button[data-seat]")).to_have_count(4)

    await bia.page.goto(f"/r/{table.code}")
    await expect(bia.log).to_contain_text("A partida que você jogava já acabou, ou foi abandonada.")


async def test_a_match_that_ended_while_the_person_was_away_is_said_to_be_gone(
    devices: Devices, client: Client, table: Table
):
    await table.deal()
    ana, bia = [await devices.of(player) for player in table.players[:2]]
    for tab in (ana, bia):
        await tab.page.goto("about:blank")
    await table.host.new_match()
    await hand_over(table, devices)
    await expire(client, table.code, ana, bia)

    await bia.page.goto("/")
    await expect(bia.page.locator("[data-match]")).to_contain_text("Ela acabou sem você")
    await expect(bia.button(RESUME)).to_have_count(0)
    await audit(bia, "home with a lost match")
    await ana.page.goto(f"/r/{table.code}")
    await expect(ana.heading("Não dá para continuar a partida")).to_be_focused()
    await audit(ana, "a lost match")
    await ana.press("Reabrir a sala")
    await expect(ana.page.locator("button[data-seat]")).to_have_count(4)


async def test_a_seat_link_resumes_an_expired_room_in_that_seat(
    devices: Devices, client: Client, table: Table
):
    player = await table.reach(to_play(after=1))
    secret, before = (await player.transfer()).secret, player.state.you
    await hand_over(table, devices)
    tab = await devices.new()
    await expire(client, table.code, tab)

    await tab.page.goto(f"/r/{table.code}#seat={secret}")
    await tab.expect_cards(before["hand"], in_order=False)
    await tab.page.reload()
    await tab.expect_cards(before["hand"], in_order=False)
    assert (tab.you["person"], len(tab.room["people"])) == (before["person"], 4)
    visit = json.loads(await tab.page.evaluate("localStorage['copas.visits']"))[f"r{table.code}"]
    assert ("creator" in visit) == (player is table.host)
