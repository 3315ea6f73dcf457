"""A person at a browser that Selenium drives. They know only what the page shows.

Selenium blocks, so it is called in a thread: the link and the clients need the loop meanwhile.
"""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.interaction import POINTER_MOUSE, POINTER_TOUCH
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.remote.webdriver import WebDriver

from tests.browser.tab import PATIENCE_SECONDS, Point
from tests.other_browsers.browsers import resize
from tests.servers.tables import eventually

# A button that appears under a finger ignores taps for a little less than this.
_SETTLING_SECONDS = 0.9
_DRAG_STEPS = 4
_AIM = Path(__file__).with_name("aim.js").read_text()


class Tab:
    def __init__(self, driver: WebDriver, url: str, *, touch: bool) -> None:
        self.driver = driver
        self.url = url
        self.touch = touch
        self._last_button: tuple[str, str] | None = None

    # Looking

    async def script(self, body: str, *arguments: Any) -> Any:
        return await asyncio.to_thread(self.driver.execute_script, body, *arguments)

    async def read(self, selector: str, expression: str = "element.textContent") -> list[Any]:
        """Of each such element that is drawn, from left to right."""
        return await self.script(
            f"""return [...document.querySelectorAll(arguments[0])]
                .filter(element => element.getClientRects().length)
                .sort((a, b) => a.getBoundingClientRect().x - b.getBoundingClientRect().x)
                .map(element => {expression})""",
            selector,
        )

    async def cards(self, only: str = "") -> list[str]:
        return await self.read(f"[data-hand] [data-card]{only}", "element.dataset.card")

    async def trick(self) -> list[str]:
        return await self.read("[data-trick] [data-played]", "element.dataset.played")

    async def code(self) -> str:
        return await self.script("return location.pathname.split('/').at(-1)")

    async def until(
        self, look: Callable[[], Awaitable[Any]], suits: Callable[[Any], Any], wanted: str
    ) -> Any:
        """Gives the first sight that suits."""
        seen = None

        async def check() -> bool:
            nonlocal seen
            return bool(suits(seen := await look()))

        try:
            await eventually(check, PATIENCE_SECONDS)
        except TimeoutError:
            text = await self.script("return document.body.innerText")
            pytest.fail(f"Waited for {wanted}, and last saw {seen!r}. The page says:\n{text}")
        return seen

    async def expect(self, look: Callable[[], Awaitable[Any]], wanted: Any) -> None:
        await self.until(look, lambda seen: seen == wanted, repr(wanted))

    async def expect_text(self, selector: str, text: str) -> None:
        await self.until(
            lambda: self.read(selector), lambda seen: any(text in one for one in seen), repr(text)
        )

    async def hand_of(self, count: int, only: str = "") -> list[str]:
        return await self.until(
            lambda: self.cards(only), lambda seen: len(seen) == count, f"{count} cards {only}"
        )

    async def cards_at_rest(self) -> list[str]:
        """Cards that slide to new places pass each other on the way."""
        await self.until(
            lambda: self.read("[data-hand] [data-card]", "element.getAnimations().length"),
            lambda sliding: not any(sliding),
            "a still hand",
        )
        return await self.cards()

    async def aim(self, selector: str, label: str = "") -> Point:
        """Waits until it is enabled, still and uncovered."""
        return await self.until(
            lambda: self.script(_AIM, selector, label),
            lambda answer: isinstance(answer, list),
            f"{selector} {label}",
        )

    async def aim_at_card(self, card: str) -> Point:
        return await self.aim(f'[data-hand] [data-card="{card}"]')

    # Doing things

    async def resize(self, width: int, height: int) -> None:
        await asyncio.to_thread(resize, self.driver, width, height)
        await self.expect(lambda: self.script("return [innerWidth, innerHeight]"), [width, height])

    async def goto(self, address: str) -> None:
        await asyncio.to_thread(self.driver.get, urljoin(self.url, address))

    async def reload(self) -> None:
        await asyncio.to_thread(self.driver.refresh)

    async def type(self, keys: str) -> None:
        """Into the field that takes the focus by itself."""
        await self.expect(lambda: self.script("return document.activeElement.tagName"), "INPUT")
        await asyncio.to_thread(ActionChains(self.driver).send_keys(keys).perform)

    async def press(self, label: str = "", *, selector: str = "button") -> None:
        if self._last_button not in (None, (selector, label)):
            # Counted from when it is there, which can be long after the tap that brought it.
            await self.aim(selector, label)
            await asyncio.sleep(_SETTLING_SECONDS)
        self._last_button = selector, label
        await self._stroke(await self.aim(selector, label))

    async def tap_card(self, card: str) -> None:
        await self._stroke(await self.aim_at_card(card))

    async def drag_card(self, card: str, to: Point) -> None:
        x, y = await self.aim_at_card(card)
        shares = [step / _DRAG_STEPS for step in range(_DRAG_STEPS + 1)]
        await self._stroke(*[(x + (to[0] - x) * s, y + (to[1] - y) * s) for s in shares])

    async def _stroke(self, start: Point, *way: Point) -> None:
        kind = POINTER_TOUCH if self.touch else POINTER_MOUSE
        actions = ActionBuilder(self.driver, mouse=PointerInput(kind, kind), duration=0)
        pointer = actions.pointer_action
        pointer.move_to_location(*start).pointer_down()
        for point in way:
            pointer.move_to_location(*point)
        pointer.pointer_up()
        await asyncio.to_thread(actions.perform)
