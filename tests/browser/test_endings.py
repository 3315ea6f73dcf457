"""Where there is no table to show, a page says why and offers a way on."""

from collections.abc import AsyncIterator, Iterator
from contextlib import suppress

import pytest
import pytest_asyncio
from playwright.async_api import expect

from copas.client import ApiError, Client, Closed, Player
from tests.browser.audit import audit
from tests.browser.tab import DESKTOP, IN_BROWSER, Devices, Tab
from tests.browser.table import Table
from tests.servers.gateway import Gateway
from tests.servers.tables import eventually

pytestmark = [*IN_BROWSER, pytest.mark.slow]


@pytest.fixture(scope="module")
def tiny_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    flags = ("--max-rooms", "2", "--expiry-seconds", "2", "--rooms-per-actor", "2")
    with Gateway(tmp_path_factory.mktemp("tiny"), *flags, "--spare-actors", "1") as gateway:
        yield gateway


async def occupy_a_room(client: Client) -> Player:
    async def attempt() -> Player | None:
        # An earlier room may still be going, and this one may expire before it is entered.
        with suppress(ApiError, Closed):
            room = await client.create_room()
            return await client.connect(room.code, "Bia", token=room.token)

    return await eventually(attempt)


@pytest_asyncio.fixture(scope="module", loop_scope="session")
async def one_room_left(tiny_server: Gateway) -> AsyncIterator[Gateway]:
    """The other room keeps their actor alive, so a brief room never waits for a process."""
    async with tiny_server.client(operator=True) as client:
        await occupy_a_room(client)
        yield tiny_server


async def expect_ending(tab: Tab, title: str) -> None:
    await expect(tab.heading(title)).to_be_focused()
    await expect(tab.page).to_have_title(f"{title} · Copas")
    await expect(tab.button("Voltar ao início")).to_be_visible()
    await audit(tab, title)


async def test_an_unknown_room(devices: Devices):
    tab = await devices.new(DESKTOP)
    tab.expect_failure("/api/rooms/ZZZZZZ", 404)
    await tab.page.goto("/r/zzzzzz")
    await expect_ending(tab, "Sala não encontrada")

    await tab.page.goto("/r/%3Cb%3E")
    await expect(tab.heading("Sala não encontrada")).to_be_visible()
    await tab.press("Voltar ao início")
    await expect(tab.heading("Salas públicas")).to_be_visible()


async def test_a_closed_room(devices: Devices, table: Table):
    tab = await devices.of(table.players[1], DESKTOP)
    await table.host.close_room()
    await expect_ending(tab, "Esta sala foi encerrada")

    tab.expect_failure(f"/api/rooms/{table.code}", 404)
    await tab.page.reload()
    await expect(tab.heading("Esta sala foi encerrada")).to_be_visible()
    await tab.press("Criar sala")
    await tab.page.get_by_label("Seu nome").fill("Bia")
    await tab.press("Criar e entrar")
    await expect(tab.page.locator("button[data-seat]")).to_have_count(4)


async def test_being_removed(devices: Devices, table: Table):
    bia = table.players[1]
    tab = await devices.of(bia, DESKTOP)
    await table.host.remove_person(bia.state.you["person"])
    await expect_ending(tab, "Você não está mais nesta sala")
    await tab.page.reload()
    await expect(tab.heading("Você não está mais nesta sala")).to_be_visible()


async def test_leaving_and_coming_back(devices: Devices, table: Table):
    tab = await devices.of(table.players[1], DESKTOP)
    await tab.press("Sala")
    await tab.press("Sair da sala")
    await expect_ending(tab, "Você saiu da sala")
    await tab.press("Entrar de novo")
    await tab.page.get_by_label("Seu nome").fill("Bia")
    await tab.press("Entrar")
    await expect(tab.seat_of("Bia")).to_contain_text("você")
    await table.host.wait_for(lambda state: state.room["seats"][1]["name"] == "Bia")


async def test_a_full_room(devices: Devices, table: Table, client: Client):
    watchers = [await client.connect(table.code, f"Fã {n}") for n in range(28)]
    with pytest.raises(Closed):
        await client.connect(table.code, "One too many")
    tab = await devices.new(DESKTOP)
    await tab.enter(f"/r/{table.code}", "Eva")
    await expect_ending(tab, "A sala está lotada")

    await watchers[0].leave()
    await tab.press("Tentar de novo")
    await expect(tab.seat_of("Ana")).to_be_visible()


async def test_an_expired_room_awaits_its_creator_and_a_closed_one_stays_closed(
    devices: Devices, one_room_left: Gateway
):
    host, guest = [await devices.new(DESKTOP, url=one_room_left.url) for _ in range(2)]
    await host.page.goto("/")
    await host.press("Criar sala")
    await host.page.get_by_label("Seu nome").fill("Ana")
    await host.page.get_by_label("30 s").check()
    await host.press("Criar e entrar")
    await host.page.wait_for_url("**/r/*")
    code = host.page.url[-6:]
    for tab in (host, guest):
        tab.expect_failure(f"/api/rooms/{code}", 404)
    await host.press("Sentar na cadeira 1")
    await expect(host.seat_of("Ana")).to_be_visible()

    async def host_goes_to_send_the_invite() -> None:
        await host.page.goto("about:blank")
        async with one_room_left.client() as client:

            async def expired() -> bool:
                return (await client.http.get(f"/api/rooms/{code}")).status_code == 404

            await eventually(expired)

    await host_goes_to_send_the_invite()
    await host.page.go_back()
    await expect(host.log).to_contain_text("A sala tinha expirado e foi reaberta.")
    await expect(host.page.locator("button[data-seat]")).to_have_count(4)

    await host_goes_to_send_the_invite()
    await guest.page.goto(f"/r/{code}")
    await expect(guest.page.get_by_text("A mesa espera o anfitrião.")).to_be_visible()
    await audit(guest, "an early guest")
    await guest.page.get_by_label("Seu nome").fill("Bia")
    await guest.press("Entrar")
    await expect_ending(guest, "A mesa espera o anfitrião")

    await host.page.goto("/")
    await host.press(host.page.get_by_role("link", name="Entre para reabrir o mesmo convite"))
    await expect(guest.prompt).to_have_text("Escolha uma cadeira para jogar.")
    await guest.until(lambda: len(guest.room["people"]) == 2)
    assert {one["name"]: one["host"] for one in guest.room["people"]} == {"Ana": True, "Bia": False}
    assert (guest.room["code"], guest.room["turn_seconds"]) == (code, 30)

    await host.press("Sala")
    await host.press("Encerrar sala")
    await host.press(host.button("Encerrar sala", host.dialog))
    await expect(guest.heading("Esta sala foi encerrada")).to_be_visible()
    await host.page.reload()
    await expect(host.heading("Esta sala foi encerrada")).to_be_visible()


async def test_a_full_server(devices: Devices, one_room_left: Gateway):
    async with one_room_left.client(operator=True) as client:
        host = await occupy_a_room(client)
        tab = await devices.new(DESKTOP, url=one_room_left.url)
        tab.expect_failure("/api/rooms", 503)
        await tab.page.goto("/")
        await tab.press("Jogar agora")
        await tab.press("Voltar ao início")
        await tab.press("Criar sala")
        await tab.page.get_by_label("Seu nome").fill("Ana")
        await tab.press("Criar e entrar")
        await expect_ending(tab, "O servidor está lotado")
        await tab.press("Tentar de novo")
        await expect(tab.page.get_by_label("Seu nome")).to_have_value("Ana")
        await host.close_room()
