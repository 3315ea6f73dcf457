"""A person at a browser: what they see and do, and what the server last told their page."""

import asyncio
import json
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import pytest
from playwright.async_api import (
    Browser,
    BrowserContext,
    ConsoleMessage,
    Locator,
    Page,
    WebSocket,
    expect,
)

from copas.client import Player
from tests.servers.gateway import ROOT
from tests.servers.tables import code_of, eventually

PATIENCE_SECONDS = 60

# The browser lives on the session's loop, and the first test may have to install it.
IN_BROWSER = [pytest.mark.asyncio(loop_scope="session"), pytest.mark.timeout(900)]

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
MOVING = {"reduced_motion": "no-preference"}

_SEEN_EVERY_TIP = """if (location.host) localStorage["copas.tips"] ??=
    JSON.stringify({ seen: ["goal", "pass", "follow", "queen", "hearts", "moon"] })"""
# A control that appears under the finger ignores taps for a while. test_thumb.py waits that out.
_SKIP_TAP_GUARD = """target => {
    for (const wait of target.closest("button, a, label")?.getAnimations() ?? [])
        if (wait.effect.getKeyframes()[0]?.pointerEvents) wait.finish();
}"""

Point = tuple[float, float]


class Devices:
    def __init__(self, browser: Browser, url: str) -> None:
        self._browser = browser
        self._url = url
        self._contexts: list[BrowserContext] = []
        self._tabs: list[Tab] = []

    async def new(
        self,
        device: dict = PHONE,
        *,
        url: str | None = None,
        newcomer: bool = False,
        **options: Any,
    ) -> "Tab":
        """A blank tab in a browser profile of its own. Only a newcomer's shows the first tips."""
        url = url or self._url
        options = {"reduced_motion": "reduce", "base_url": url} | device | options
        context = await self._browser.new_context(**options)
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        if not newcomer:
            await context.add_init_script(_SEEN_EVERY_TIP)
        self._contexts.append(context)
        self._tabs.append(Tab(await context.new_page(), url, touch="has_touch" in device))
        return self._tabs[-1]

    async def of(self, player: Player, device: dict = PHONE, **options: Any) -> "Tab":
        """The room, on another device of a person who is in it."""
        tab = await self.new(device, **options)
        await tab.become(player)
        return tab

    async def beside(self, tab: "Tab") -> "Tab":
        """A blank tab in the same profile."""
        self._tabs.append(Tab(await tab.page.context.new_page(), tab.url, touch=tab.touch))
        return self._tabs[-1]

    async def close(self) -> list[str]:
        """Gives all that went wrong in any tab."""
        for context in self._contexts:
            await context.close()
        return [problem for tab in self._tabs for problem in tab.problems]


class Tab:
    def __init__(self, page: Page, url: str, *, touch: bool) -> None:
        self.page = page
        self.url = url
        self.touch = touch
        self.state: dict[str, Any] = {}
        self.sent: list[dict[str, Any]] = []
        self.replies: dict[str, dict[str, Any]] = {}
        """The latest message of each other type."""
        self.problems: list[str] = []
        # A page with no socket asks for notices by the clock, so also while a test has cut it off.
        self._expected_failures: set[tuple[str, int | None]] = {("/api/notice", None)}

        self.hand = page.locator("[data-hand] [data-card]")
        self.chosen = page.locator("[data-hand] [aria-pressed=true]")
        self.trick = page.locator("[data-trick] [data-played]")
        self.prompt = page.locator("[data-prompt]")
        self.tip = page.locator("[data-tip]")
        self.log = page.get_by_role("log")
        self.dialog = page.get_by_role("dialog").last

        page.on("console", self._logged)
        page.on("pageerror", lambda error: self.problems.append(f"Uncaught: {error.stack}"))
        page.on("request", lambda request: self._reached(request.url))
        page.on("websocket", self._listen)

    # What must not happen

    def expect_failure(self, path: str, status: int | None) -> None:
        """Chromium logs a failed request as an error. This excuses a status, or None for none."""
        self._expected_failures.add((path, status))

    def _logged(self, message: ConsoleMessage) -> None:
        if message.type != "error":
            return
        address = message.location["url"]
        status = re.match(r"Failed to load resource: (?:.* status of (\d+)|net::)", message.text)
        failure = status and (address.removeprefix(self.url), status[1] and int(status[1]))
        if failure not in self._expected_failures:
            self.problems.append(f"Console error at {address}: {message.text}")

    def _reached(self, address: str) -> None:
        if urlsplit(address).netloc != urlsplit(self.url).netloc:
            self.problems.append(f"A request to another host: {address}")

    # The socket, overheard

    def _listen(self, socket: WebSocket) -> None:
        self._reached(socket.url)
        socket.on("framesent", lambda frame: self.sent.append(json.loads(frame)))
        socket.on("framereceived", self._received)

    def _received(self, frame: str | bytes) -> None:
        if (message := json.loads(frame))["type"] == "state":
            self.state = message
        else:
            self.replies[message["type"]] = message

    @property
    def you(self) -> dict[str, Any]:
        return self.state["you"]

    @property
    def room(self) -> dict[str, Any]:
        return self.state["room"]

    @property
    def moves(self) -> list[dict[str, Any]]:
        return [message for message in self.sent if message["type"] in ("pass", "play")]

    async def until(self, condition: Callable[[], Any]) -> Any:
        return await eventually(lambda: self.state and condition(), PATIENCE_SECONDS)

    async def until_script(self, expression: str) -> Any:
        # Not `wait_for_function`, which the page's policy against `eval` can refuse.
        return await eventually(lambda: self.page.evaluate(expression), PATIENCE_SECONDS)

    # Finding things

    def button(self, name: str, within: Locator | None = None) -> Locator:
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def heading(self, name: str) -> Locator:
        return self.page.get_by_role("heading", name=name, exact=True)

    def alert(self, text: str) -> Locator:
        return self.page.get_by_role("alert").filter(has_text=text)

    def card(self, card: str) -> Locator:
        return self.page.locator(f'[data-hand] [data-card="{card}"]')

    def played(self, card: str) -> Locator:
        """A card on the table that the server has accepted."""
        return self.page.locator(f'[data-played="{card}"][data-unconfirmed=false]')

    def seat_of(self, name: str) -> Locator:
        return self.page.locator(".seat").filter(has=self.page.get_by_text(name, exact=True))

    async def cards(self) -> list[str]:
        """The hand as it lies on the screen, from left to right."""
        return await self.hand.evaluate_all(
            """cards => cards
                .sort((a, b) => a.getBoundingClientRect().x - b.getBoundingClientRect().x)
                .map(card => card.dataset.card)"""
        )

    async def expect_cards(self, cards: list[str], *, in_order: bool = True) -> None:
        arrange = list if in_order else sorted

        async def match() -> bool:
            return arrange(await self.cards()) == arrange(cards)

        try:
            await eventually(match, PATIENCE_SECONDS)
        except TimeoutError:
            pytest.fail(f"The hand shows {await self.cards()}, not {cards}")

    async def expect_qr_code(self, text: str) -> None:
        picture = self.dialog.get_by_role("img", name="QR code")
        await expect(picture.locator("path")).to_have_attribute("d", re.compile("M"))
        path = await picture.locator("path").get_attribute("d") or ""
        drawn = {(int(x), int(y)) for x, y in re.findall(r"M(\d+) (\d+)", path)}
        assert drawn == await _qr_squares(text)

    # Doing things

    async def become(self, player: Player) -> None:
        """Opens the room with the token that an earlier visit would have left in this browser."""
        people = {person["id"]: person["name"] for person in player.state.room["people"]}
        await self.return_to(code_of(player), people[player.state.you["person"]], player.token)
        await expect(self.prompt).to_be_visible()

    async def return_to(self, code: str, name: str, token: str) -> None:
        visits = json.dumps({f"r{code}": {"token": token, "name": name}})
        await self.page.add_init_script(
            f"if (location.host) localStorage['copas.visits'] ??= {json.dumps(visits)}"
        )
        await self.page.goto(f"/r/{code}")

    async def enter(self, address: str, name: str) -> None:
        """Follows an invite link, which asks for nothing but a name and Enter."""
        await self.page.goto(address)
        await expect(self.page.get_by_label("Seu nome")).to_be_focused()
        await self.page.keyboard.insert_text(name)
        await self.page.keyboard.press("Enter")

    async def press(self, target: Locator | str) -> None:
        """By finger on a phone, by mouse on a desktop. A text names a button."""
        target = self.button(target) if isinstance(target, str) else target
        await target.evaluate(_SKIP_TAP_GUARD)
        await (target.tap() if self.touch else target.click())

    async def press_at(self, point: Point) -> None:
        """With none of Playwright's checks that the target is enabled and uncovered."""
        await (self.page.touchscreen.tap if self.touch else self.page.mouse.click)(*point)

    async def drag(self, start: Point, *way: Point) -> None:
        points = [start]
        for x, y in way:
            x0, y0 = points[-1]
            points += [(x0 + (x - x0) * n / 4, y0 + (y - y0) * n / 4) for n in range(1, 5)]
        await (self._drag_finger if self.touch else self._drag_mouse)(points)

    async def _drag_mouse(self, points: list[Point]) -> None:
        await self.page.mouse.move(*points[0])
        await self.page.mouse.down()
        for point in points[1:]:
            await self.page.mouse.move(*point)
        await self.page.mouse.up()

    async def _drag_finger(self, points: list[Point]) -> None:
        # Playwright's touchscreen only taps.
        devtools = await self.page.context.new_cdp_session(self.page)
        for n, (x, y) in enumerate(points):
            touch = {"type": "touchMove" if n else "touchStart", "touchPoints": [{"x": x, "y": y}]}
            await devtools.send("Input.dispatchTouchEvent", touch)
        await devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    async def open_record(self, name: str, content: bytes) -> None:
        """From the first page, or from the dialog that refused another file."""
        if not await self.dialog.count():
            await self.press("Gravações")
        button = self.page.get_by_role("button", name=re.compile("(um|outro) arquivo"))
        async with self.page.expect_file_chooser() as choosing:
            await self.press(button.last)
        file = {"name": name, "mimeType": "application/json", "buffer": content}
        await (await choosing.value).set_files([file])

    async def leave(self, choice: str | None = "Sair da sala") -> None:
        """With the answer to the page's question, or None where it must ask none."""
        await self.press("Sala")
        await self.press("Sair da sala")
        if choice:
            await self.press(self.button(choice, self.page.get_by_role("dialog", name="Sair")))

    async def seat_link(self) -> str:
        await self.press("Sala")
        await self.press("Usar outro aparelho")
        return await self.page.get_by_label("Link da sua cadeira").input_value()

    async def close_dialog(self) -> None:
        dialogs = self.page.get_by_role("dialog")
        count = await dialogs.count()
        await self.press(self.button("Fechar", self.dialog))
        await expect(dialogs).to_have_count(count - 1)
        # The page takes the dialog's entry off the history, which would abort a navigation.
        await self.until_script(f"(history.state?.dialogs ?? 0) < {count}")

    async def play(self, card: str) -> None:
        await expect(self.card(card)).to_have_attribute("data-legal", "true")
        await self.press(self.card(card))
        await self.press("Jogar carta")

    async def pass_cards(self, cards: list[str]) -> None:
        for card in cards:
            await self.press(self.card(card))
        await self.press("Confirmar troca")

    async def freeze_clock(self) -> None:
        """Before a page opens. Its timers then fire only in `page.clock.run_for`."""
        await self.page.clock.install(time=0)
        await self.page.clock.pause_at(86_400)

    async def hold_long_timers(self) -> None:
        """Before a page opens. What it shows for some seconds then stays, and frames still come."""
        await self.page.add_init_script(
            """const set = setTimeout;
            window.setTimeout = (action, ms) => (ms >= 1000 ? 0 : set(action, ms))"""
        )

    async def skip_seconds(self, seconds: int) -> None:
        """The page reckons that so much more time has passed, from when it next draws."""
        await self.page.evaluate(
            """ms => {
                const now = performance.now.bind(performance);
                performance.now = () => now() + ms;
            }""",
            seconds * 1000,
        )

    async def set_hidden(self, hidden: bool) -> None:
        """A headless browser has no background, so the page is told as a browser would tell it."""
        await self.page.evaluate(
            """hidden => {
                const visibilityState = hidden ? "hidden" : "visible";
                for (const [name, value] of Object.entries({ hidden, visibilityState }))
                    Object.defineProperty(document, name, { value, configurable: true });
                document.dispatchEvent(new Event("visibilitychange"));
            }""",
            hidden,
        )


async def centre(target: Locator) -> Point:
    await expect(target).to_be_visible()
    box = await target.bounding_box()
    assert box
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


async def _qr_squares(text: str) -> set[tuple[int, int]]:
    script = "console.log(JSON.stringify(require('uqr').encode(process.argv[1], %s).data))"
    script %= "{ border: 4, ecc: 'M' }"
    node = await asyncio.create_subprocess_exec(
        "node", "-e", script, text, cwd=ROOT / "frontend", stdout=asyncio.subprocess.PIPE
    )
    rows = json.loads((await node.communicate())[0])
    return {(x, y) for y, row in enumerate(rows) for x, dark in enumerate(row) if dark}
