"""Walks through the screens and dialogs, and has each one looked at."""

from dataclasses import dataclass

from playwright.async_api import expect

from copas.client import Client
from tests.browser.audit import EVERY_SIZE, audit, audit_every_size
from tests.browser.link import Link
from tests.browser.tab import DESKTOP, Devices, Tab
from tests.browser.table import Table, to_play
from tests.servers.tables import code_of, seat_table

LONG_NAME = "Maria Aparecida Conceiçã"


@dataclass
class Tour:
    devices: Devices
    client: Client
    link: Link

    async def look(self, tab: Tab, screen: str, *, must_fit: bool = False) -> None:
        await audit_every_size(tab, screen, must_fit=must_fit, sizes=EVERY_SIZE)
        await audit(tab, screen, must_fit=must_fit)

    async def dialogs(self, tab: Tab, *buttons: str) -> None:
        for button in buttons:
            await tab.press(tab.page.get_by_role("button", name=button).first)
            await expect(tab.dialog).to_be_visible()
            await self.look(tab, f"the dialog of {button}")
            await tab.close_dialog()

    async def before_a_room(self) -> None:
        name = "Campeonato de domingo na casa da vovó"
        (host,) = await seat_table(self.client, name=name, public=True)
        await host.start()
        tab = await self.devices.new(DESKTOP)
        await tab.page.goto("/")
        await expect(tab.page.get_by_role("link", name="Campeonato")).to_be_visible()
        await tab.press("Entrar")
        await expect(tab.alert("O código tem")).to_be_visible()
        await self.look(tab, "home")
        await self.dialogs(tab, "Ajuda", "Ajustes")

        await tab.press("Criar sala")
        await tab.page.get_by_label("Sala pública").check()
        await tab.press("Criar e entrar")
        await expect(tab.alert("Digite um nome")).to_be_visible()
        await self.look(tab, "creating a room")
        await tab.close_dialog()

        await tab.press(tab.page.get_by_role("link", name="Campeonato"))
        await expect(tab.page.get_by_text("A partida já começou")).to_be_visible()
        await self.look(tab, "the entrance")
        await self.dialogs(tab, "Já estava jogando aqui?")
        await tab.page.get_by_label("Seu nome").fill(LONG_NAME)
        await tab.press("Entrar")
        await expect(tab.prompt).to_contain_text("Você joga na próxima rodada")
        await self.look(tab, "watching", must_fit=True)
        await host.close_room()
        await expect(tab.heading("Esta sala foi encerrada")).to_be_visible()
        await self.look(tab, "an ending")

    async def before_a_deal(self) -> None:
        (host,) = await seat_table(self.client)
        await host.remove_bot(2)
        await host.remove_bot(3)
        await (await self.client.connect(code_of(host), LONG_NAME)).sit(2)
        await self.client.connect(code_of(host), "W" * 24)
        tab = await self.devices.of(host, DESKTOP, url=self.link.url)
        await self.look(tab, "the seats", must_fit=True)
        await self.dialogs(tab, "Convidar", "Sala")
        await tab.press("Sala")
        await tab.press(tab.button("Remover").last)
        await self.look(tab, "a confirmation")

        self.link.hold()
        await tab.page.reload()
        await expect(tab.heading("Entrando na sala…")).to_be_visible()
        await self.look(tab, "connecting")
        self.link.release()

    async def a_round(self) -> None:
        table = await Table.seat(self.client, turn_seconds=300, hints=True)
        await table.deal()
        tab = await self.devices.of(table.host, DESKTOP)
        await tab.press(tab.hand.first)
        await self.look(tab, "passing", must_fit=True)

        player = await table.reach(to_play(after=3, trick=2))
        await tab.page.close()
        tab = await self.devices.of(player, DESKTOP, url=self.link.url)
        await self.look(tab, "playing", must_fit=True)
        await self.dialogs(tab, "Última vaza")

        await table.host.pause()
        await expect(tab.page.get_by_text("Jogo pausado")).to_be_visible()
        await tab.press(tab.hand.first)
        self.link.hold()
        self.link.cut()
        await expect(tab.alert("Sem conexão")).to_be_visible()
        await self.look(tab, "paused and offline", must_fit=True)
        self.link.release()

    async def notes(self) -> None:
        table = await Table.seat(self.client, hints=True)
        await table.deal()
        tab = await self.devices.new(DESKTOP, newcomer=True)
        await tab.hold_long_timers()
        await tab.become(table.host)
        await expect(tab.tip).to_be_visible()
        await self.look(tab, "a tip", must_fit=True)
        await tab.press("Dica")
        await expect(tab.page.locator("[data-hint]")).to_be_visible()
        await self.look(tab, "a hint", must_fit=True)

        await tab.page.close()
        player = await table.reach(
            lambda state: state.room["queen_taken_by"] and len(state.room["trick"]) == 3
        )
        tab = await self.devices.new(DESKTOP)
        await tab.hold_long_timers()
        await tab.become(player)
        await self.client.connect(table.code, "Guilherme")
        await expect(tab.page.locator(".headline")).to_be_visible()
        await self.look(tab, "news", must_fit=True)

    async def company(self) -> None:
        table = await Table.seat(self.client, turn_seconds=300)
        await table.reach(to_play(after=3, trick=2))
        tab = await self.devices.new(DESKTOP)
        await tab.hold_long_timers()
        await tab.become(next(player for player in table.players if not player.state.my_turn))
        for player in table.players:
            await player.say("one_moment")
        await expect(tab.page.locator("[data-bubble]")).to_have_count(4)
        await tab.skip_seconds(20)
        await self.dialogs(tab, "Dizer uma frase")
        await expect(tab.button("Cutucar")).to_be_visible()
        await self.look(tab, "phrases and a nudge", must_fit=True)

        listed = (await self.client.list_rooms()).rooms
        place = await self.client.quick_join(room["code"] for room in listed)
        alone = await self.client.connect(place.code, "Ana", token=place.token)
        tab = await self.devices.of(alone, DESKTOP)
        await expect(tab.button("Começar com bots")).to_be_visible()
        await self.look(tab, "alone at a public table", must_fit=True)
        await alone.close_room()

    async def long_names(self) -> None:
        (host,) = await seat_table(self.client)
        for seat, name in enumerate((LONG_NAME, "W" * 24, "Guilherme"), 2):
            await (await self.client.connect(code_of(host), name)).sit(seat)
        await host.start()
        tab = await self.devices.of(host, DESKTOP)
        await self.look(tab, "long names")
        await self.dialogs(tab, "Placar")

    async def results(self) -> None:
        table = await Table.seat(self.client)
        await table.shoot_the_moon()
        tab = await self.devices.of(table.host, DESKTOP)
        await self.look(tab, "a moon", must_fit=True)

        await table.reach(lambda state: state.room["result"] and not state.room["result"]["moon"])
        await expect(tab.page.locator("[data-result=round]")).to_be_visible()
        await self.look(tab, "a result", must_fit=True)
        await tab.press("Rever rodada")
        await expect(tab.page.locator("[data-replayed]")).to_have_count(4)
        await self.look(tab, "the review")
        await self.dialogs(tab, "Minhas decisões")
        await tab.close_dialog()
        for button in ("Mudar de nome", "Usar outro aparelho"):
            await tab.press("Sala")
            await self.dialogs(tab, button)
        await tab.press("Sala")
        await self.dialogs(tab, "Sair da sala")

        await tab.page.goto("/")
        await expect(tab.page.locator(".scoreline")).to_be_visible()
        await self.look(tab, "home with a match")
        await self.dialogs(tab, "Números", "Gravações")

        await table.finish_match()
        await tab.page.goto(f"/r/{table.code}")
        await expect(tab.button("Nova partida")).to_be_visible()
        await self.look(tab, "a win")
        await tab.press("Placar")
        await self.look(tab, "a full score sheet")


LEGS = (
    Tour.before_a_room,
    Tour.before_a_deal,
    Tour.a_round,
    Tour.notes,
    Tour.company,
    Tour.long_names,
    Tour.results,
)
