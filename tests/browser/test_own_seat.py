"""Whose seat and whose room it is, on phones, with the default clocks 15 times as fast."""

import asyncio
from collections.abc import Iterator

import pytest
from playwright.async_api import expect

from copas.client import Client
from tests.browser.audit import audit
from tests.browser.tab import IN_BROWSER, Devices, Tab
from tests.browser.table import Table, to_play
from tests.browser.test_saved import RESUME, expire
from tests.servers.gateway import QUICK, Gateway
from tests.servers.tables import code_of, eventually, seat_table

pytestmark = [*IN_BROWSER, pytest.mark.slow]


@pytest.fixture(scope="module")
def packed_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    clocks = ("--grace-seconds", "2", "--absence-seconds", "8", "--expiry-seconds", "8")
    flags = (*QUICK, "--rooms-per-actor", "50", *clocks)
    with Gateway(tmp_path_factory.mktemp("seats"), *flags) as server:
        yield server


def news(tab: Tab, text: str):
    return tab.page.locator(".prompt").get_by_text(text)


async def in_row(tab: Tab, seat: int, label: str) -> None:
    """One of the host's controls over a person, with its question answered."""
    await tab.press("Sala")
    await tab.press(tab.button(label, tab.dialog.locator(f'[data-row="{seat}"]')))
    await tab.press(tab.button(label, tab.page.get_by_role("dialog", name="?")))


async def test_a_friend_who_stopped_first_is_waited_for_and_gets_her_seat_and_hand(
    devices: Devices, client: Client
):
    table = await Table.seat(client)
    await table.reach(to_play(after=1, trick=2))
    ana, bia = [await devices.of(player) for player in table.players[:2]]
    await table.host.disconnect()
    await ana.page.goto("about:blank")
    await bia.until(lambda: bia.room["seats"][0]["kind"] == "bot")
    for player in table.players:
        await player.disconnect()
    await bia.leave("Guardar para depois")
    await expire(client, table.code, ana, bia)

    await bia.press(RESUME)
    await expect(bia.prompt).to_have_text("Em pausa. Faltam Ana, Caio e Davi.")
    await ana.page.goto(f"/r/{table.code}")
    await expect(ana.hand).to_have_count(bia.room["seats"][0]["cards"])
    await expect(bia.prompt).to_have_text("Em pausa. Faltam Caio e Davi.")
    assert (ana.you["seat"], ana.you["host"]) == (1, True)


async def test_friends_who_leave_at_a_result_get_their_own_seats_in_the_other_order(
    devices: Devices, table: Table
):
    await table.deal()
    await table.finish_round()
    bia, caio = [await devices.of(player) for player in table.players[1:3]]
    await bia.press("Sala")
    await bia.press("Sair da sala")
    await expect(bia.dialog).to_contain_text("Pare por hoje sem sair da partida")
    await expect(bia.dialog).to_contain_text("não poderá continuá-la")
    await audit(bia, "leaving friends")
    await bia.press(bia.button("Sair da sala", bia.dialog))
    await caio.leave()
    for tab, seat in ((caio, 3), (bia, 2)):
        await expect(tab.heading("Você saiu da sala")).to_be_visible()
        await tab.press("Entrar de novo")
        await tab.page.get_by_label("Seu nome").fill("De volta")
        await tab.press("Entrar")
        state = await table.host.wait_for(lambda s, n=seat: s.room["seats"][n - 1]["person"])
        assert state.room["seats"][seat - 1]["person"] == tab.you["person"]


async def test_a_stranger_who_hosts_while_the_owner_is_offline_can_destroy_nothing(
    devices: Devices, client: Client
):
    (ana,) = await seat_table(client, 1)
    await ana.start()
    eva = await devices.new()
    await eva.enter(f"/r/{code_of(ana)}", "Eva")
    await expect(eva.prompt).to_be_visible()
    await ana.disconnect()
    await expect(news(eva, "Agora você comanda a sala.")).to_be_visible()
    await eva.press("Sala")
    await expect(eva.button("Pausar")).to_be_visible()
    await expect(eva.dialog).to_contain_text("Você comanda no lugar de")
    for label in ("Nova partida", "Encerrar sala", "Remover", "Passar a sala"):
        await expect(eva.button(label)).to_have_count(0)
    await expect(eva.dialog.get_by_label("Trancar a sala")).to_have_count(0)


async def test_everyone_reads_what_the_host_does_while_the_table_waits(
    devices: Devices, table: Table
):
    await table.deal()
    await table.host.pass_cards(table.host.state.you["hand"][:3])
    tab = await devices.of(table.players[1])
    await table.players[1].pass_cards(tab.you["hand"][:3])
    await expect(tab.button("Cutucar")).to_be_visible()
    await table.host.unseat("p4")
    await expect(news(tab, "O anfitrião tirou Davi da mesa.")).to_be_visible()
    await table.host.remove_person("p4")
    await expect(news(tab, "O anfitrião tirou Davi da sala.")).to_be_visible()
    await expect(tab.button("Cutucar")).to_be_visible()
    await table.host.new_match()
    await expect(news(tab, "Ana começou uma nova partida")).to_be_visible()


async def test_whoever_nudged_an_idle_host_is_told_that_they_host_and_unseats_her_there(
    devices: Devices, table: Table
):
    await table.deal()
    for player in table.players[1:]:
        await player.pass_cards(player.state.you["hand"][:3])
    tab = await devices.of(table.players[1])
    await tab.press("Cutucar")
    await expect(news(tab, "Agora você comanda a sala.")).to_be_visible()
    await tab.press("Tirar da mesa")
    await tab.press(tab.button("Tirar da mesa", tab.dialog))
    await tab.until(lambda: tab.room["phase"] == "playing")


async def test_the_owner_hands_the_room_over(devices: Devices, table: Table):
    ana, bia = [await devices.of(player) for player in table.players[:2]]
    await in_row(ana, 2, "Passar a sala")
    await expect(news(bia, "A sala agora é sua")).to_be_visible()
    await expect(ana.button("Encerrar sala")).to_have_count(0)
    await bia.press("Sala")
    await expect(bia.button("Encerrar sala")).to_be_visible()
    await audit(bia, "the owner's menu")


async def test_someone_readmitted_is_offered_the_way_back_to_their_seat(
    devices: Devices, table: Table
):
    await table.deal()
    await table.finish_round()
    for player in table.players[1:3]:
        await player.rename("Visitante")
    ana, caio = [await devices.of(table.players[n]) for n in (0, 2)]
    for person in ("p2", "p3"):
        await table.host.remove_person(person)
    await expect(caio.heading("Você não está mais nesta sala")).to_be_visible()
    await ana.press("Sala")
    removed = ana.dialog.get_by_role("listitem").filter(has_text="Cadeira 3 · 2ª remoção")
    await ana.press(ana.button("Readmitir", removed))
    await expect(caio.heading("Você pode voltar")).to_be_visible()
    await caio.press("Entrar de novo")
    await table.host.wait_for(lambda state: state.room["seats"][2]["person"] == "p3")


async def test_a_lock_is_told_to_the_table_and_at_the_entrance(devices: Devices, table: Table):
    bia, eva = await devices.of(table.players[1]), await devices.new()
    await table.host.lock()
    await expect(news(bia, "Ana trancou a sala")).to_be_visible()
    await expect(bia.page.get_by_role("img", name="trancada")).to_be_visible()
    await audit(bia, "a locked room", must_fit=True)
    await eva.page.goto(f"/r/{table.code}")
    await expect(eva.heading("A sala está trancada")).to_be_visible()
    await expect(eva.page.get_by_label("Seu nome")).to_have_count(0)
    await audit(eva, "a locked entrance")
    await table.host.lock(False)
    await expect(eva.page.get_by_label("Seu nome")).to_be_focused()


async def test_a_friends_seat_link_asks_first_and_can_be_undone(devices: Devices, table: Table):
    await table.deal()
    ana, bia = [await devices.of(player) for player in table.players[:2]]
    hers, own = ana.you["hand"], bia.you["hand"]
    link = await ana.seat_link()
    await bia.page.goto(link)
    await audit_question(bia)
    await bia.press("Continuar como Bia")
    await bia.expect_cards(own, in_order=False)

    await bia.page.goto(link)
    await bia.press("Usar o link")
    await bia.expect_cards(hers, in_order=False)
    await expect(ana.dialog).to_contain_text("o outro aparelho entrou")
    await expect(ana.dialog.get_by_role("img", name="QR code")).to_have_count(0)

    await bia.page.goto("about:blank")
    await bia.page.goto(link)
    await bia.expect_cards(hers, in_order=False)
    await bia.press("Sala")
    await bia.press("Voltar a ser Bia")
    await expect(bia.card(own[0])).to_be_visible()
    await bia.expect_cards(own, in_order=False)


async def audit_question(tab: Tab) -> None:
    await expect(tab.heading("Usar este link de cadeira?")).to_be_visible()
    await audit(tab, "another's seat link")


async def test_a_stranger_who_finds_the_table_locked_gets_another_and_comes_back_to_that(
    devices: Devices, client: Client
):
    room = await client.create_room(public=True, turn_seconds=30)
    ana = await client.connect(room.code, "Ana", token=room.token)
    await ana.sit(1)
    tab, asked = await devices.new(), asyncio.Event()

    async def lock_before_answering(route):
        answer = await route.fetch()
        if not asked.is_set():
            asked.set()
            await ana.wait_for(lambda state: "promised" in state.room["seats"][1])
            await ana.lock()
        await route.fulfill(response=answer)

    await tab.page.route("**/api/quick-join", lock_before_answering)
    await tab.page.goto("/")
    await tab.press("Jogar com pessoas")
    await tab.until(lambda: tab.you["seat"])
    seated = tab.room["code"], tab.you["person"], tab.you["seat"]
    assert seated[0] != room.code

    await tab.page.go_back()
    tab.state = {}
    await tab.press("Jogar com pessoas")
    await tab.until(lambda: tab.you["seat"])
    assert (tab.room["code"], tab.you["person"], tab.you["seat"]) == seated
    await tab.leave()


async def test_a_public_room_gets_a_time_limit_or_says_why_no_stranger_will_come(
    devices: Devices, client: Client
):
    tab = await devices.new()
    await tab.page.goto("/")
    await tab.press("Criar sala")
    await tab.page.get_by_label("Seu nome").fill("Ana")
    await tab.press(tab.dialog.get_by_text("Sala pública"))
    await expect(tab.dialog.get_by_label("30 s", exact=True)).to_be_checked()
    await tab.dialog.get_by_label("Sem limite").check()
    await expect(tab.dialog).to_contain_text("só leva a salas com limite de tempo")
    await tab.dialog.get_by_label("60 s", exact=True).check()
    await tab.press("Criar e entrar")
    await tab.until(lambda: tab.room["turn_seconds"] == 60)

    async def places():
        return (await client.http.get(f"/api/rooms/{tab.room['code']}")).json()["places"]

    assert await eventually(places) == 3
