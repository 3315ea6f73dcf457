"""Judges a screen: by axe-core against WCAG 2.2 AA, and by its layout at each size."""

import os
import re
from collections.abc import AsyncIterator, Iterable
from pathlib import Path
from typing import NamedTuple

from tests.browser.tab import Tab
from tests.servers.gateway import ROOT

AXE = ROOT / "frontend/node_modules/axe-core/axe.min.js"
LAYOUT = Path(__file__).with_name("layout.js")


class Size(NamedTuple):
    width: int
    height: int
    text: int = 16
    """What the person set in the browser, in pixels."""
    large_cards: bool = False

    def __str__(self) -> str:
        return f"{self.width}x{self.height}, {self.text} px text" + ", large" * self.large_cards


PHONE = Size(360, 640)
DESKTOP = Size(1280, 800)
FITTING = (PHONE, Size(844, 390), DESKTOP)
SCROLLING = (Size(320, 568), Size(360, 640, 32), Size(1280, 800, 32))
EVERY_SIZE = [
    Size(*screen, text, large_cards)
    for screen in ((320, 568), (640, 360), (390, 844), (1366, 650), (1920, 1080))
    for text in (16, 24)
    for large_cards in (False, True)
]
TIGHTEST = (Size(320, 568, 24, large_cards=True), Size(640, 360, 24, large_cards=True))

_RUN_AXE = """async () => {
    const runOnly = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];
    const options = { runOnly, resultTypes: ["violations"], preload: false };
    const { violations } = await axe.run(options);
    return violations.flatMap(({ id, nodes }) =>
        nodes.map(node => `${id} at ${node.target}: ${node.failureSummary}`));
}"""
_SETTLE = """async large => {
    document.documentElement.classList.toggle("large-cards", large);
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    for (const animation of document.getAnimations()) animation.cancel();
    return getComputedStyle(document.documentElement).fontSize;
}"""
_SHOWS_CARDS = """() => {
    const judged = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
    return judged.querySelector(".room, .spot, .face:not(.layout-fan *)") !== null;
}"""


async def audit(tab: Tab, screen: str, *, must_fit: bool = False) -> None:
    """Faults join the tab's problems, so that one run lists those of every screen."""
    if not await tab.page.evaluate("'axe' in window"):
        devtools = await tab.page.context.new_cdp_session(tab.page)
        await devtools.send("Runtime.evaluate", {"expression": AXE.read_text()})
    async for size in resized(tab, (*SCROLLING, *reversed(FITTING))):
        faults = await _layout_faults(tab, may_scroll=not (must_fit and size in FITTING))
        # Only the room has more to show on a desktop.
        if size == PHONE or (size == DESKTOP and must_fit):
            faults += await tab.page.evaluate(_RUN_AXE)
        tab.problems += [f"{screen}, {size}: {fault}" for fault in faults]


async def audit_every_size(
    tab: Tab, screen: str, *, must_fit: bool = False, sizes: Iterable[Size] = (*EVERY_SIZE, PHONE)
) -> None:
    """The layout alone. With `COPAS_SCREENSHOTS` set, it saves each picture in that folder."""
    if not await tab.page.evaluate(_SHOWS_CARDS):
        sizes = [size for size in sizes if not size.large_cards]
    async for size in resized(tab, sizes):
        faults = await _layout_faults(tab, may_scroll=not must_fit)
        tab.problems += [f"{screen}, {size}: {fault}" for fault in faults]
        if folder := os.environ.get("COPAS_SCREENSHOTS"):
            name = re.sub(r"\W+", "-", f"{screen} {size}")
            await tab.page.screenshot(path=Path(folder, f"{name}.png"))


async def resized(tab: Tab, sizes: Iterable[Size]) -> AsyncIterator[Size]:
    devtools = await tab.page.context.new_cdp_session(tab.page)
    for size in sizes:
        await tab.page.set_viewport_size({"width": size.width, "height": size.height})
        await devtools.send("Page.setFontSizes", {"fontSizes": {"standard": size.text}})
        rem = await tab.page.evaluate(_SETTLE, size.large_cards)
        assert rem == f"{size.text}px", "The page overrules the person's size of text."
        yield size


async def _layout_faults(tab: Tab, *, may_scroll: bool) -> list[str]:
    return await tab.page.evaluate(LAYOUT.read_text(), {"mayScroll": may_scroll})
