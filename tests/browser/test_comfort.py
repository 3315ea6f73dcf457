"""Language, colours, and the ways in which the page calls for attention."""

from playwright.async_api import expect

from tests.browser.audit import audit
from tests.browser.tab import DESKTOP, IN_BROWSER, Devices, Tab
from tests.browser.table import Table, to_play

pytestmark = IN_BROWSER

# A headless browser has no speaker, motor or screen, so the page's calls to them are counted.
COUNT_CUES = """
    window.cues = { tones: 0, buzzes: 0, locks: 0 };
    OscillatorNode.prototype.start = () => cues.tones++;
    OscillatorNode.prototype.stop = () => {};
    navigator.vibrate = () => cues.buzzes++;
    navigator.wakeLock.request = async () => (cues.locks++, { release: () => cues.locks-- });
"""


async def switch_on(tab: Tab, *labels: str) -> None:
    await tab.press("Ajustes")
    for label in labels:
        await tab.page.get_by_label(label).check()
    await tab.page.keyboard.press("Escape")
    # Until the dialog's entry is off the history, a reload would be aborted.
    await tab.until_script("!history.state?.dialogs")
    await expect(tab.dialog).to_have_count(0)


async def test_portuguese_is_the_default_and_english_a_choice_that_lasts(
    devices: Devices, table: Table
):
    player = await table.reach(to_play(after=0))
    tab = await devices.of(player, DESKTOP, locale="en-GB")
    await expect(tab.page.locator("html")).to_have_attribute("lang", "pt-BR")
    await tab.press("Ajuda")
    await expect(tab.dialog.locator(".worth b")).to_have_text(["1 ponto", "13 pontos"])
    await tab.close_dialog()

    await switch_on(tab, "English")
    await expect(tab.prompt).to_have_text("Your turn: open with the 2 of clubs.")
    await tab.page.reload()
    await expect(tab.page.locator("html")).to_have_attribute("lang", "en")
    await tab.press("two of clubs")
    await audit(tab, "playing in English", must_fit=True)
    await tab.press("Play card")
    await expect(tab.log).to_contain_text("You played the two of clubs.")
    await tab.press("Help")
    await expect(tab.dialog.locator(".worth b")).to_have_text(["1 point", "13 points"])


async def test_the_deck_can_have_four_colours(devices: Devices):
    tab = await devices.new()
    await tab.page.goto("/")
    await tab.press("Ajustes")
    faces = tab.dialog.locator(".face")  # A sample, with a card of each suit.
    colours = "faces => new Set(faces.map(face => getComputedStyle(face).fill)).size"
    await expect(faces).to_have_count(4)
    assert await faces.evaluate_all(colours) == 2
    await tab.page.get_by_label("Baralho de quatro cores").check()
    assert await faces.evaluate_all(colours) == 4


async def test_a_turn_is_in_the_title_and_sounds_and_vibrates_only_if_asked(
    devices: Devices, table: Table
):
    tab = await devices.new()
    await tab.page.add_init_script(COUNT_CUES)
    await tab.become(table.host)
    await tab.press(tab.page.locator("[data-centre]"))  # Browsers allow neither before a tap.
    plain = f"Sala {table.code} · Copas"
    await expect(tab.page).to_have_title(plain)
    await table.deal()
    await expect(tab.page).to_have_title(f"● Sua troca · {plain}")
    await table.step()
    await expect(tab.page).to_have_title(plain)
    assert await tab.page.evaluate("cues.tones + cues.buzzes") == 0

    await switch_on(tab, "Som na sua vez", "Vibrar na sua vez")
    await tab.page.evaluate("cues.tones = cues.buzzes = 0")
    await table.reach(lambda state: state.you["seat"] == 1 and state.you["must"] == "play")
    await expect(tab.page).to_have_title(f"● Sua vez · {plain}")
    await tab.until_script("cues.tones > 0 && cues.buzzes === 1")


async def test_the_screen_is_kept_on_only_during_play(devices: Devices, table: Table):
    tab = await devices.new()
    await tab.page.add_init_script(COUNT_CUES)
    await tab.become(table.host)
    await table.deal()
    await tab.until_script("cues.locks === 1")
    await table.host.new_match()
    await tab.until_script("cues.locks === 0")


async def test_a_lock_that_is_refused_or_dropped_is_asked_for_at_the_next_tap(
    devices: Devices, table: Table
):
    await table.deal()
    tab = await devices.new()
    await tab.page.add_init_script(
        """refused = 0, locks = [];
        navigator.wakeLock.request = async () => {
            if (!window.tapped) throw (refused++, new DOMException("", "NotAllowedError"));
            return locks[locks.length] = { released: false };
        };
        addEventListener("pointerup", () => { window.tapped = true }, true);"""
    )
    await tab.become(table.host)
    await tab.until_script("refused === 1")
    for _ in range(3):
        await tab.press(tab.hand.first)
    assert await tab.page.evaluate("locks.length") == 1
    await tab.page.evaluate("locks[0].released = true")
    await tab.press(tab.hand.first)
    await tab.until_script("locks.length === 2")
