"""Strangers, phrases, nudges, the host's tools and short matches, as people meet them."""

from collections.abc import AsyncIterator, Iterator

import pytest
import pytest_asyncio
from playwright.async_api import Browser, expect

from copas.client import Client
from tests.browser.audit import audit
from tests.browser.tab import DESKTOP, IN_BROWSER, Devices, Tab
from tests.browser.table import Table, to_play
from tests.browser.test_comfort import COUNT_CUES
from tests.servers.gateway import QUICK, Gateway
from tests.servers.tables import code_of, eventually, seat_table

pytestmark = [*IN_BROWSER, pytest.mark.slow]

NOTE_NOTIFICATIONS = """window.notes = { asked: 0, open: [] };
    window.Notification = class {
        static permission = "default";
        static async requestPermission() { return notes.asked++, (this.permission = "granted") }
        constructor(title) { notes.open.push(title) }
        close() { notes.open.pop() }
    }"""


@pytest.fixture(scope="module")
def own_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    """No other test's public rooms, and a host who is nudged has eight seconds."""
    flags = ("--rooms-per-actor", "50", "--grace-seconds", "4")
    with Gateway(tmp_path_factory.mktemp("company"), *QUICK, *flags) as gateway:
        yield gateway


@pytest_asyncio.fixture(loop_scope="session")
async def client(own_server: Gateway, browser: Browser) -> AsyncIterator[Client]:
    async with own_server.client(operator=True) as client:
        yield client


async def stranger(devices: Devices, people: int = 0) -> Tab:
    tab = await devices.new()
    await tab.page.goto("/")
    note = f"{people} pessoa{'s' * (people > 1)} em salas públicas" if people else "mesa pública"
    await expect(tab.page.locator("#people-note")).to_contain_text(note)
    await tab.press("Jogar com pessoas")
    await expect(tab.prompt).to_be_visible()
    return tab


async def test_four_strangers_get_to_a_deal_with_a_tap_each_and_the_hosts_start(devices: Devices):
    tabs = [await stranger(devices, people) for people in range(4)]
    await tabs[0].press("Iniciar rodada")
    for tab in tabs:
        await expect(tab.hand).to_have_count(13)

    async def hold_the_whole_deck() -> bool:
        return len({card for tab in tabs for card in await tab.cards()}) == 52

    # The table has a clock, which may pass for them between the reading of two hands.
    await eventually(hold_the_whole_deck)


async def test_someone_alone_starts_with_bots_is_joined_and_is_not_sent_back_after_leaving(
    devices: Devices,
):
    first = await stranger(devices)
    await expect(first.prompt).to_contain_text("Só você por enquanto")
    await first.press("Começar com bots")
    await expect(first.hand).to_have_count(13)
    second = await stranger(devices, 1)
    await expect(second.prompt).to_contain_text("Você joga na próxima rodada")
    await expect(second.button("Já estava jogando aqui?")).to_have_count(0)

    await second.leave(None)
    await second.press("Voltar ao início")
    await second.press("Jogar com pessoas")
    await expect(second.prompt).to_contain_text("Só você por enquanto")
    assert second.page.url != first.page.url


async def test_a_phrase_in_a_row_that_is_named_after_another_says_who_spoke(
    devices: Devices, table: Table, client: Client
):
    await table.deal()
    await table.finish_round()
    tab = await devices.new()
    await tab.hold_long_timers()
    await tab.become(table.host)
    await table.players[3].leave()
    eva = await client.connect(table.code, "Eva")
    await eva.sit()
    await eva.say("hello")
    await expect(tab.page.locator("[data-row='4'] [data-bubble]")).to_have_text("Eva: Olá!")


async def test_a_phrase_is_shown_at_its_seat_and_read_out_until_muted(
    devices: Devices, table: Table
):
    await table.reach(to_play(after=3))
    ana, bia = await devices.of(table.host), await devices.new()
    await bia.hold_long_timers()
    await bia.become(table.players[1])
    await ana.press("Dizer uma frase")
    await ana.press("Boa jogada!")
    await expect(bia.seat_of("Ana").locator("[data-bubble]")).to_have_text("Boa jogada!")
    await expect(bia.log).to_contain_text("Ana: Boa jogada!")
    await expect(ana.log).to_contain_text("Você: Boa jogada!")
    await expect(ana.page.locator("[data-bubble]")).to_have_count(0)

    await bia.press("Dizer uma frase")
    await bia.page.get_by_label("Silenciar frases").check()
    await bia.close_dialog()
    await table.players[2].say("oops")
    await table.host.pause()
    await expect(bia.page.get_by_text("Jogo pausado")).to_be_visible()
    await expect(bia.page.locator("[data-bubble]")).to_have_count(0)
    await expect(bia.log).not_to_contain_text("Opa!")


async def test_a_table_gets_past_an_idle_host_who_then_comes_back(devices: Devices, client: Client):
    host, guest = await seat_table(client, 2)
    ana = await devices.new()
    await ana.page.add_init_script(COUNT_CUES)
    await ana.become(host)
    await ana.press(ana.page.locator("[data-centre]"))  # Browsers allow no sound before a tap.
    bia = await devices.of(guest)
    await bia.press("Cutucar")
    await expect(ana.page).to_have_title(f"● Bia cutucou você! · Sala {code_of(host)} · Copas")
    await ana.until_script("cues.tones > 0 && cues.buzzes === 1")

    await expect(bia.button("Iniciar rodada")).to_be_visible()
    await bia.press("Sala")
    for barred in ("Remover", "Encerrar sala"):
        await expect(bia.button(barred)).to_have_count(0)
    await bia.press("Tirar da mesa")
    await bia.close_dialog()
    await bia.press("Completar com bots")
    await bia.press("Iniciar rodada")
    await expect(bia.hand).to_have_count(13)

    await expect(ana.log).to_contain_text("O anfitrião tirou você da mesa.")
    await ana.press("Voltei!")
    await host.wait_for(lambda state: state.you["host"])


async def test_a_nudged_host_who_answers_stays_the_host(devices: Devices, client: Client):
    host, guest = await seat_table(client, 2)
    ana, bia = await devices.of(host), await devices.of(guest)
    await bia.press("Cutucar")
    await ana.press("Estou aqui")
    await expect(bia.log).to_contain_text("Ana: Só um minuto")
    assert (bia.room["nudger"], bia.you["host"]) == (None, False)
    await expect(ana.page).to_have_title(f"Sala {code_of(host)} · Copas")


async def test_a_hidden_tab_notifies_of_a_turn_once_a_tap_has_allowed_it(
    devices: Devices, table: Table
):
    tab = await devices.new(DESKTOP)
    await tab.page.add_init_script(NOTE_NOTIFICATIONS)
    await tab.become(table.host)
    assert await tab.page.evaluate("notes.asked") == 0
    await tab.press("Ajustes")
    await tab.page.get_by_label("Notificar na sua vez").check()
    await tab.close_dialog()
    await table.deal()
    await expect(tab.page).to_have_title(f"● Sua troca · Sala {table.code} · Copas")
    assert await tab.page.evaluate("notes") == {"asked": 1, "open": []}

    await tab.set_hidden(True)
    # Not the trick's last card, which might win it and so bring another turn.
    await table.reach(
        lambda state: (
            (state.you["seat"], state.you["must"]) == (1, "play") and len(state.room["trick"]) < 3
        )
    )
    await tab.until_script("notes.open.join() === 'Sua vez'")
    await table.step()
    await tab.until_script("notes.open.length === 0")


async def test_a_removal_says_what_it_means_and_is_undone_while_a_lock_stops_others(
    devices: Devices, client: Client
):
    host, guest = await seat_table(client, 2)
    ana, bia, eva = await devices.of(host), await devices.of(guest), await devices.new()
    await ana.press("Sala")
    await expect(ana.dialog.locator('[data-row="2"] button')).to_have_text(
        ["Passar a sala", "Tirar da mesa", "Remover"]
    )
    await ana.press("Remover")
    await expect(ana.dialog).to_contain_text("não pode voltar, até você readmiti-la")
    await ana.press(ana.button("Remover", ana.dialog))
    await expect(bia.heading("Você não está mais nesta sala")).to_be_visible()
    await ana.page.get_by_label("Trancar a sala").check()
    await host.wait_for(lambda state: state.room["locked"])
    await audit(ana, "the host's tools")

    await eva.page.goto(f"/r/{code_of(host)}")
    await expect(eva.heading("A sala está trancada")).to_be_visible()
    await ana.press("Readmitir")
    await expect(ana.button("Readmitir")).to_have_count(0)
    await bia.page.reload()
    await host.wait_for(lambda state: state.room["seats"][1]["name"] == "Bia")


async def test_a_short_match_is_chosen_for_a_room_or_in_the_settings(devices: Devices):
    tab, visitor = await devices.new(), await devices.new()
    await tab.page.goto("/")
    await tab.press("Criar sala")
    await expect(tab.page.get_by_label("100 pontos")).to_be_checked()
    await tab.page.get_by_label("Seu nome").fill("Ana")
    for label in ("50 pontos", "Sala pública"):
        await tab.page.get_by_label(label).check()
    await tab.press("Criar e entrar")
    await expect(tab.prompt).to_be_visible()
    await tab.press("Ajuda")
    await expect(tab.dialog).to_contain_text("alguém chega a 50,")

    await visitor.page.goto("/")
    await expect(visitor.page.locator(".room-link")).to_contain_text("até 50 pontos")
    await visitor.press("Ajustes")
    await visitor.page.get_by_label("Partida curta").check()
    await visitor.close_dialog()
    await visitor.press("Jogar agora")
    await expect(visitor.hand).to_have_count(13)
    assert visitor.room["target_score"] == 50
