"""Judges a screen: by axe-core against WCAG 2.2 AA, and by its layout at each size."""

from pathlib import Path

from tests.browser.tab import Tab
from tests.servers.gateway import ROOT

AXE = ROOT / "frontend/node_modules/axe-core/axe.min.js"
LAYOUT = Path(__file__).with_name("layout.js")

# Width, height, and the size of text that the person set in the browser.
PHONE = (360, 640, 16)
DESKTOP = (1280, 800, 16)
FITTING = (PHONE, (844, 390, 16), DESKTOP)
SCROLLING = ((320, 568, 16), (360, 640, 32), (1280, 800, 32))

_RUN_AXE = """async () => {
    const runOnly = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];
    const options = { runOnly, resultTypes: ["violations"], preload: false };
    const { violations } = await axe.run(options);
    return violations.flatMap(({ id, nodes }) =>
        nodes.map(node => `${id} at ${node.target}: ${node.failureSummary}`));
}"""
_SETTLE = """async () => {
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    for (const animation of document.getAnimations()) animation.cancel();
}"""


async def audit(tab: Tab, screen: str, *, must_fit: bool = False) -> None:
    """Faults join the tab's problems, so that one run lists those of every screen."""
    page = tab.page
    devtools = await page.context.new_cdp_session(page)
    if not await page.evaluate("'axe' in window"):
        await devtools.send("Runtime.evaluate", {"expression": AXE.read_text()})
    for size in (*SCROLLING, *reversed(FITTING)):
        width, height, text = size
        await page.set_viewport_size({"width": width, "height": height})
        await devtools.send("Page.setFontSizes", {"fontSizes": {"standard": text}})
        await page.evaluate(_SETTLE)
        rem = await page.evaluate("getComputedStyle(document.documentElement).fontSize")
        faults = [] if rem == f"{text}px" else [f"the page sets its text to {rem}"]
        may_scroll = not (must_fit and size in FITTING)
        faults += await page.evaluate(LAYOUT.read_text(), {"mayScroll": may_scroll})
        # Only the room has more to show on a desktop.
        if size == PHONE or (size == DESKTOP and must_fit):
            faults += await page.evaluate(_RUN_AXE)
        tab.problems += [f"{screen}, {width}x{height}, {text} px text: {fault}" for fault in faults]
