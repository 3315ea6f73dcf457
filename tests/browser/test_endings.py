"""Where there is no table to show, a page says why and offers a way on."""

from collections.abc import Iterator

import pytest
from playwright.async_api import expect

from copas.client import ApiError, Client, Closed
from tests.browser.audit import audit
from tests.browser.tab import DESKTOP, IN_BROWSER, Devices, Tab
from tests.browser.table import Table
from tests.servers.gateway import Gateway
from tests.servers.tables import eventually

pytestmark = IN_BROWSER


@pytest.fixture(scope="module")
def tiny_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    flags = ("--max-rooms", "1", "--expiry-seconds", "0.2", "--rooms-per-actor", "2")
    with Gateway(tmp_path_factory.mktemp("tiny"), *flags, "--spare-actors", "1") as gateway:
        yield gateway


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
    await expect(tab.button("Sentar na cadeira 2")).to_be_visible()


async def test_a_full_room(devices: Devices, table: Table, client: Client):
    watchers = [await client.connect(table.code, f"Fã {n}") for n in range(28)]
    with pytest.raises(Closed):
        await client.connect(table.code, "One too many")
    tab = await devices.new(DESKTOP)
    await tab.enter(f"/r/{table.code}", "Eva")
    await expect_ending(tab, "A sala está lotada")

    await watchers[0].leave()
    await tab.press("Tentar de novo")
    await tab.press("Entrar")
    await expect(tab.seat_of("Ana")).to_be_visible()


async def room_when_there_is_space(client: Client, **options):
    async def create():
        try:
            return await client.create_room(**options)
        except ApiError as error:
            if error.status != 503:
                raise

    return await eventually(create)


async def test_an_expired_room(devices: Devices, tiny_server: Gateway):
    async with tiny_server.client(operator=True) as client:
        room = await room_when_there_is_space(client)

        async def expired() -> bool:
            return (await client.http.get(f"/api/rooms/{room.code}")).status_code == 404

        await eventually(expired)

    tab = await devices.new(DESKTOP, url=tiny_server.url)
    tab.expect_failure(f"/api/rooms/{room.code}", 404)
    await tab.page.goto(f"/r/{room.code}")
    await expect_ending(tab, "Esta sala expirou")

    tab = await devices.new(url=tiny_server.url)
    tab.expect_failure(f"/api/rooms/{room.code}", 404)
    await tab.return_to(room.code, "Ana", room.token)
    await expect(tab.heading("Esta sala expirou")).to_be_visible()
    await expect(tab.button("Criar sala")).to_be_visible()


async def test_a_full_server(devices: Devices, tiny_server: Gateway):
    async with tiny_server.client(operator=True) as client:
        # Any other kind of room would expire.
        room = await room_when_there_is_space(
            client, bot_only=True, lifetime_seconds=900, bot_seconds=60
        )
        tab = await devices.new(DESKTOP, url=tiny_server.url)
        tab.expect_failure("/api/rooms", 503)
        await tab.page.goto("/")
        await tab.press("Criar sala")
        await tab.page.get_by_label("Seu nome").fill("Ana")
        await tab.press("Criar e entrar")
        await expect_ending(tab, "O servidor está lotado")
        await tab.press("Tentar de novo")
        await expect(tab.page.get_by_label("Seu nome")).to_have_value("Ana")
        await (await client.connect(room.code, "Ana", token=room.token)).close_room()
