"""The page under what a person has set in the browser: language, translation and colours."""

import re

from playwright.async_api import expect

from tests.browser.tab import IN_BROWSER, Devices
from tests.browser.table import Table, to_play

pytestmark = IN_BROWSER

# As Chrome does it: every text node, now and later, gives way to two <font> elements.
TRANSLATE = """() => {
    function translate() {
        const texts = document.createNodeIterator(document.body, NodeFilter.SHOW_TEXT);
        for (const text of Array.from({ [Symbol.iterator]: () => ({
            next: () => (value => ({ value, done: !value }))(texts.nextNode()) }) })) {
            if (!text.data.trim() || text.parentElement.closest("font, svg")) continue;
            const outer = document.createElement("font");
            outer.appendChild(document.createElement("font")).textContent = text.data;
            text.replaceWith(outer);
        }
    }
    translate();
    setInterval(translate, 20);
}"""
# The lightest and the darkest grey of a picture.
GREYS = """async data => {
    const picture = await createImageBitmap(new Blob([new Uint8Array(data)]));
    const paper = new OffscreenCanvas(picture.width, picture.height).getContext("2d");
    paper.drawImage(picture, 0, 0);
    const { data: bytes } = paper.getImageData(12, 12, picture.width - 24, picture.height - 24);
    const greens = bytes.filter((_, n) => n % 4 === 1);
    return [greens[0], greens.reduce((a, b) => Math.min(a, b))];
}"""


async def test_english_is_one_tap_away_only_in_a_browser_that_prefers_no_portuguese(
    devices: Devices, table: Table
):
    home, abroad = [await devices.new(locale=locale) for locale in ("pt-BR", "de-DE")]
    for tab in (home, abroad):
        await tab.page.goto(f"/r/{table.code}")
        await expect(tab.page.get_by_label("Seu nome")).to_be_visible()
    await expect(home.button("English")).to_have_count(0)
    await expect(abroad.button("English")).to_be_in_viewport()
    await abroad.press("English")
    await expect(abroad.page.get_by_label("Your name")).to_be_visible()


async def test_a_translated_page_goes_on_changing(devices: Devices, table: Table):
    await table.deal()
    tab = await devices.of(table.host)
    await tab.page.evaluate(TRANSLATE)
    await tab.pass_cards(tab.you["hand"][:3])
    await expect(tab.prompt).to_have_text("Esperando a troca de Bia, Caio e Davi.")
    await table.catch_up(tab.state["seq"])
    await table.reach(to_play(after=0))
    await expect(tab.page.locator(".action")).to_have_text("Jogar carta")
    await expect(tab.prompt).to_have_text(re.compile(r"^(Sua vez: [^.]+|Vez de \w+)\.$"))
    await expect(tab.prompt.locator("font font")).to_have_count(1)


async def test_a_qr_code_stays_dark_on_white_in_a_forced_dark_mode(devices: Devices, table: Table):
    tab = await devices.of(table.host)
    devtools = await tab.page.context.new_cdp_session(tab.page)
    await devtools.send("Emulation.setAutoDarkModeOverride", {"enabled": True})
    await tab.press("Convidar")
    await tab.expect_qr_code(f"{tab.url}/r/{table.code}")
    picture = await tab.dialog.get_by_role("img", name="QR code").screenshot()
    border, darkest = await tab.page.evaluate(GREYS, list(picture))
    assert (border > 240, darkest < 60) == (True, True)


async def test_the_turn_is_marked_in_forced_colours(devices: Devices, table: Table):
    tab = await devices.of(await table.reach(to_play(after=1)), forced_colors="active")
    await expect(tab.page.locator("[data-turn=true] .plate")).to_have_css("outline-style", "solid")
    await expect(tab.prompt).to_have_css("outline-style", "solid")
