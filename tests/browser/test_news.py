"""No note hides news. The states are the engine's, with each kind of news put into them."""

import json
from typing import Any, get_args

import pytest
from playwright.async_api import WebSocketRoute, expect

from engine.room.view_types import EventKind, SignalKind
from tests.browser.audit import PHONE, TIGHTEST, audit_every_size
from tests.browser.tab import IN_BROWSER, Devices, Tab
from tests.engine.table import SECOND, Table

pytestmark = IN_BROWSER

SAID = {
    "entered": "Eva entrou na sala.",
    "left": "Eva saiu da sala.",
    "removed": "O anfitrião tirou Eva da sala.",
    "absent": "Eva ficou tempo demais sem conexão.",
    "timed_out": "O tempo de Eva acabou",
    "host_changed": "Agora Eva comanda a sala.",
    "new_match": "os pontos voltaram a zero",
    "sat": "Eva assumiu a cadeira 4",
    "stood": "Eva levantou da cadeira 4.",
    "renamed": "agora se chama Eva.",
    "resumed": "Eva reabriu a partida.",
    "unseated": "O anfitrião tirou Eva da mesa.",
    "said": "Eva: Olá!",
    "nudged": "cutucou Eva.",
    "locked": "Eva trancou a sala",
    "unlocked": "Eva destrancou a sala.",
    "readmitted": "Eva pode voltar à sala.",
    "owner_changed": "A sala agora é de Eva.",
}


class Scene:
    """A pass for which Ana, Bia and Caio are awaited, with Eva watching, as one of them sees it."""

    def __init__(self, tab: Tab) -> None:
        self.tab = tab
        self.table = Table.at("passing", people=3, hints=True)
        self.table.enter("Eva", watch=True)
        self.changes: dict[str, Any] = {}

    async def open(self, viewer: str) -> None:
        self._viewer = viewer
        # The page's timers go by the test, and its frames stay real.
        await self.tab.page.add_init_script("window.frame = requestAnimationFrame")
        await self.tab.page.clock.install()
        await self.tab.page.route_web_socket("**/ws/rooms/*", self._connected)
        await self.tab.return_to(self.table.room.code, viewer, "token")
        await expect(self.tab.prompt).to_be_visible()
        await self.tab.page.evaluate("() => void (requestAnimationFrame = frame)")

    def show(self, **changes: Any) -> None:
        table = self.table
        table.room.keep_open(table.now)
        room = table.view | self.changes | changes
        you = table.you(self._viewer)
        self.send(type="state", seq=table.room.seq, acks=[], room=room, you=you)

    def tell(self, kind: str) -> None:
        details = {"seat": 4, "by": "p3", "old_name": "Eve"} | (
            {"phrase": "hello"} if kind == "said" else {}
        )
        eva = {"name": "Eva", "person": self.table.ids["Eva"]}
        news = {"seq": self.table.room.seq + 1, "kind": kind, **eva, **details}
        field = "events" if kind in get_args(EventKind) else "signals"
        self.show(**{field: [news, *self.table.view[field]]})

    def send(self, **message: Any) -> None:
        self._socket.send(json.dumps(message))

    def _connected(self, socket: WebSocketRoute) -> None:
        self._socket = socket
        socket.on_message(lambda frame: self._answer(json.loads(frame)))

    def _answer(self, message: dict[str, Any]) -> None:
        if message["type"] == "hello":
            self.send(type="welcome", protocol=1, token="token", saved_match_seconds=1)
            self.show()
        elif message["type"] == "hint":
            cards = self.table.you(self._viewer)["hand"][:3]
            self.send(type="hint", id=message["id"], cards=cards, reason="pass_queen", level="hard")
        elif message["type"] == "ping":
            self.send(type="pong")


async def someone_is_slow(scene: Scene) -> str:
    scene.table.wait(15 * SECOND)
    await scene.open("Bia")
    return "A mesa espera por Ana."


async def the_host_can_unseat_the_slow(scene: Scene) -> str:
    scene.table.wait(15 * SECOND)
    await scene.open("Ana")
    return "A mesa espera por Bia. Cutuque ou tire da mesa."


async def only_the_host_can_help(scene: Scene) -> str:
    scene.table.move("Ana")
    scene.table.move("Caio")
    scene.table.wait(75 * SECOND)
    await scene.open("Caio")
    return "A mesa espera por Bia. Cutuque Ana, que pode tirar essa pessoa da mesa."


def nudge_the_host(table: Table) -> None:
    table.wait(15 * SECOND)
    table.do("Bia", "nudge", person="p1")


async def the_host_was_nudged(scene: Scene) -> str:
    nudge_the_host(scene.table)
    await scene.open("Ana")
    return "Bia cutucou você, e comanda a sala se você não responder."


async def the_host_was_nudged_over_a_guest(scene: Scene) -> str:
    scene.table.move("Ana")
    scene.table.move("Bia")
    scene.table.wait(60 * SECOND)
    nudge_the_host(scene.table)
    await scene.open("Ana")
    await expect(scene.tab.button("Tirar da mesa")).to_be_visible()
    return "Bia cutucou você! A mesa espera por Caio."


async def a_nudger_is_taking_over(scene: Scene) -> str:
    nudge_the_host(scene.table)
    await scene.open("Bia")
    return "Se Ana não responder, você comanda a sala."


async def the_owner_lost_the_hosting(scene: Scene) -> str:
    nudge_the_host(scene.table)
    scene.table.wait(60 * SECOND)
    await scene.open("Ana")
    return "Outra pessoa comanda a sala até você voltar."


async def a_guest_was_nudged(scene: Scene) -> str:
    await scene.open("Bia")
    scene.table.wait(15 * SECOND)
    scene.table.do("Ana", "nudge", person="p2")
    scene.show()
    return "Ana cutucou você!"


async def a_hint(scene: Scene) -> str:
    await scene.open("Bia")
    await scene.tab.press("Dica")
    return "Passe a dama de espadas antes que ela fique com você."


async def a_hint_after_a_nudge(scene: Scene) -> str:
    await expect(scene.tab.page.locator(".prompt")).to_contain_text(await a_guest_was_nudged(scene))
    await scene.tab.press("Dica")
    return "Passe a dama de espadas antes que ela fique com você."


async def a_namesake_is_seated(scene: Scene) -> str:
    scene.table.ids["Bia again"] = scene.table.room.enter(["other"], "Bia", scene.table.now).id
    scene.table.drop("Ana", "Caio")
    scene.table.wait(15 * SECOND)
    await scene.open("Bia again")
    await expect(scene.tab.button("Cutucar")).to_be_visible()
    return "Já estava jogando aqui?"


async def time_is_running_out(scene: Scene) -> str:
    scene.changes["seats"] = [seat | {"deadline_ms": 6_000} for seat in scene.table.view["seats"]]
    await scene.open("Bia")
    return "O tempo está acabando"


async def the_room_is_stalled(scene: Scene) -> str:
    await scene.open("Bia")
    scene.send(type="status", stalled=True)
    return "A mesa está esperando o servidor"


@pytest.mark.parametrize(
    "stand",
    [
        someone_is_slow,
        the_host_can_unseat_the_slow,
        only_the_host_can_help,
        the_host_was_nudged,
        the_host_was_nudged_over_a_guest,
        a_nudger_is_taking_over,
        the_owner_lost_the_hosting,
        a_guest_was_nudged,
        a_hint,
        a_hint_after_a_nudge,
        a_namesake_is_seated,
        time_is_running_out,
        the_room_is_stalled,
    ],
)
@pytest.mark.slow
async def test_every_kind_of_news_is_shown_and_read_out_under_a_standing_note(devices, stand):
    scene = Scene(tab := await devices.new())
    notes = tab.page.locator(".prompt")
    standing = notes.get_by_text(await stand(scene))
    for kind in (*get_args(EventKind), *get_args(SignalKind)):
        scene.tell(kind)
        news = notes.get_by_text(SAID[kind])
        await expect(news).to_be_in_viewport(ratio=1)
        await expect(tab.log).to_contain_text(SAID[kind])
        await expect(standing).to_be_in_viewport(ratio=1)
        await pass_time_until_gone(tab, news)

    scene.tell("new_match")
    await expect(notes.get_by_text(SAID["new_match"])).to_be_visible()
    await tab.set_hidden(True)
    await audit_every_size(tab, stand.__name__, must_fit=True, sizes=(PHONE, *TIGHTEST))


async def pass_time_until_gone(tab: Tab, news) -> None:
    while await news.count():
        await tab.page.clock.fast_forward(5_000)


async def test_a_seat_that_is_promised_to_a_stranger_is_not_offered(devices: Devices):
    scene = Scene(tab := await devices.new())
    table = scene.table = Table(public=True, turn_ms=30 * SECOND)
    table.enter("Ana")
    for stranger in range(3):
        table.room.promise_place(f"token-{stranger}", table.now)
    await scene.open("Ana")
    await expect(tab.page.locator("button[data-seat]:enabled")).to_have_attribute("data-seat", "4")
    await audit_every_size(tab, "promised seats", must_fit=True, sizes=(PHONE, *TIGHTEST))


async def test_news_waits_for_its_turn_and_for_a_hidden_tab_and_shows_over_a_dialog(
    devices: Devices,
):
    scene = Scene(tab := await devices.new())
    await scene.open("Bia")
    await tab.press("Placar")
    await tab.set_hidden(True)
    kinds = ["new_match", "locked", "absent", "removed"]
    for kind in kinds:
        scene.tell(kind)
    await expect(tab.page.locator(".commentary")).to_contain_text(SAID["removed"])
    await tab.page.clock.fast_forward(60_000)
    await tab.set_hidden(False)
    for kind in kinds:
        news = tab.dialog.get_by_role("status").filter(has_text=SAID[kind])
        await expect(news).to_be_visible()
        if kind != "locked":  # The next is short enough to show beside it.
            await pass_time_until_gone(tab, news)
