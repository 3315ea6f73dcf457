"""The day's challenge, a finished match's link, and a card that plays itself."""

import re
from collections.abc import Iterator

import pytest
from playwright.async_api import expect

from copas.client import Client
from tests.browser.audit import PHONE, TIGHTEST, audit, audit_every_size
from tests.browser.tab import IN_BROWSER, Devices, Tab
from tests.browser.table import Table, to_play
from tests.browser.test_saved import expire
from tests.servers.gateway import QUICK, Gateway

pytestmark = [*IN_BROWSER, pytest.mark.slow]

CHALLENGE = "Desafio do dia"


@pytest.fixture(scope="module")
def packed_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    """Instead of the shared one, since its rooms soon expire."""
    flags = (*QUICK, "--rooms-per-actor", "50", "--expiry-seconds", "3")
    with Gateway(tmp_path_factory.mktemp("challenge"), *flags) as server:
        yield server


async def judge(tab: Tab, screen: str, *, must_fit: bool = False) -> None:
    await audit(tab, screen, must_fit=must_fit)
    await audit_every_size(tab, screen, sizes=(TIGHTEST[0], PHONE))


async def visit_at(devices: Devices, moment: str, zone: str, address: str = "/") -> Tab:
    tab = await devices.new(timezone_id=zone)
    await tab.page.clock.set_system_time(moment)
    await tab.page.goto(address)
    return tab


async def play_round(client: Client, tab: Tab, number: int) -> list[str]:
    """The page deals and passes. A second device of the person's plays the cards."""
    if number > 1:
        await tab.press("Próxima rodada")
    await tab.until(lambda: tab.room["round"] == number)
    await expect(tab.hand).to_have_count(13)
    cards = await tab.cards()
    if number < 4:
        await tab.pass_cards(cards[:3])
        await tab.until(lambda: tab.room["phase"] != "passing")
    token = tab.replies["welcome"]["token"]
    async with await client.connect(tab.room["code"], "Outro", token=token) as other:
        async for state in other.turns(until=lambda state: not state.in_round):
            await other.play(state.you["legal"][0])
    await tab.until(lambda: tab.room["result"])
    return cards


async def test_two_people_play_one_day_and_a_third_follows_their_link(devices, client: Client):
    # Shortly before midnight in São Paulo, when it is already the next day in Tokyo.
    ana = await visit_at(devices, "2026-06-16T02:50:00Z", "Asia/Tokyo")
    bia = await visit_at(devices, "2026-06-15T03:00:01Z", "America/Los_Angeles")
    await judge(ana, "home")
    hands = {ana: [], bia: []}
    for tab in hands:
        await tab.press(CHALLENGE)
        hands[tab].append(await play_round(client, tab, 1))
        assert tab.room["challenge"] == "2026-06-15"
    await expect(ana.prompt).to_have_text(
        re.compile(r"Você somou \d+ pontos?. O bot difícil, \d+\.")
    )
    await judge(ana, "a round of the challenge", must_fit=True)
    await ana.press("Comparar")
    await judge(ana, "the comparison")
    await ana.press(ana.dialog.get_by_role("button", name="Bot difícil, Rodada 1"))
    await expect(ana.dialog.locator("[data-caption]")).to_contain_text("Difícil")
    await judge(ana, "the hard bot's round")
    await ana.close_dialog()
    await ana.press(ana.dialog.get_by_role("button", name=re.compile("^Rodada 1")))
    await expect(ana.dialog.get_by_role("button", name="decisões")).to_be_visible()
    await ana.close_dialog()
    await ana.close_dialog()

    code = bia.room["code"]
    await bia.page.goto("about:blank")
    await expire(client, code, bia)
    await bia.page.goto("/")
    await bia.press(CHALLENGE)
    shared = []
    for tab in hands:
        hands[tab] += [await play_round(client, tab, number) for number in (2, 3, 4)]
        await expect(tab.page.locator("[data-day-result]")).to_be_visible()
        shared.append(await tab.page.get_by_label("Para compartilhar").input_value())
    assert (hands[ana], shared[0], bia.room["code"]) == (hands[bia], shared[1], code)
    title, score, link = shared[0].splitlines()
    own = ana.room["seats"][0]["total"]
    assert title == "Copas · Desafio de 15/06/2026"
    assert re.fullmatch(rf"[🟩🟨🟥]{{4}} Eu {own} × \d+ bot difícil", score)
    await judge(ana, "the day's result")

    await ana.close_dialog()
    await ana.page.goto("/")
    await ana.press("Números")
    await expect(ana.dialog).to_contain_text("1 dia seguido")
    await expect(ana.dialog.get_by_role("row").last).to_contain_text(f"15/06/2026{own}")
    await judge(ana, "figures with a challenge")
    await ana.close_dialog()
    await ana.press(CHALLENGE)
    await ana.until(lambda: ana.room["round"] == 1)
    await play_round(client, ana, 1)
    await expect(ana.prompt).to_contain_text("Treino")

    caio = await visit_at(devices, "2026-06-16T03:00:01Z", "Pacific/Honolulu", link)
    await expect(caio.heading("Desafio de 15/06/2026")).to_be_visible()
    await judge(caio, "a shared day")
    await caio.page.get_by_label("Dia", exact=True).fill("2026-06-17")
    await expect(caio.alert("até hoje")).to_be_visible()
    await caio.page.get_by_label("Dia", exact=True).fill("2026-06-15")
    await caio.press("Jogar este desafio")
    await caio.expect_cards(hands[ana][0])


async def test_a_finished_match_outlives_its_room_and_whoever_missed_its_end_catches_up(
    devices: Devices, client: Client, table: Table
):
    await table.deal()
    ana, bia = [await devices.of(player) for player in table.players[:2]]
    for tab in (ana, bia):
        await tab.page.goto("about:blank")
    await table.finish_match()
    winner, rounds = table.room["result"]["players"][table.room["winner"] - 1], table.room["round"]
    for player in table.players:
        await player.disconnect()
    stranger = await devices.new()
    await expire(client, table.code, ana, bia, stranger)

    await bia.page.goto("/")
    await expect(bia.page.get_by_role("link", name="Veja o resultado")).to_be_visible()
    await bia.press("Números")
    await expect(bia.dialog.get_by_role("definition").first).to_have_text("1")
    await bia.close_dialog()
    await bia.press("Gravações")
    await expect(bia.dialog).to_contain_text(f"{winner['name']} venceu!")

    await stranger.page.goto(f"/r/{table.code}")
    await expect(stranger.heading(f"{winner['name']} venceu!")).to_be_focused()
    await expect(stranger.page.locator(".sheet tbody tr")).to_have_count(rounds)
    await expect(stranger.button("Nova partida")).to_have_count(0)
    await stranger.press(stranger.page.get_by_role("button", name="Rever"))
    await expect(stranger.dialog).to_contain_text("Rodada 1")

    await ana.page.goto(f"/r/{table.code}")
    await expect(ana.page.locator(".sheet")).to_be_visible()
    await judge(ana, "a finished match")
    await ana.press("Nova partida")
    await expect(ana.page.locator("button[data-seat]")).to_have_count(4)
    await expect(stranger.page.get_by_label("Seu nome")).to_be_visible()


async def test_with_the_setting_an_only_card_plays_itself_but_not_in_a_pause(devices, table: Table):
    player = await table.reach(to_play(after=0))
    await table.catch_up((await table.host.pause()).seq)
    tab = await devices.new()
    await tab.page.clock.install()
    await tab.become(player)
    await tab.press("Ajustes")
    setting = tab.page.get_by_label("Jogar a única carta")
    await expect(setting).not_to_be_checked()
    await tab.press(setting)
    await tab.close_dialog()
    await tab.page.clock.run_for(4500)
    assert tab.moves == []
    await table.host.resume()
    await expect(tab.played("2C")).to_be_visible()
    assert len(tab.moves) == 1
