"""Slips of a thumb: one tap too many, a swipe, and Back."""

from playwright.async_api import Locator, expect

from copas.client import Client
from tests.browser.tab import IN_BROWSER, PHONE, Devices, Point, Tab, centre
from tests.browser.table import Table, to_play
from tests.servers.tables import seat_table

pytestmark = IN_BROWSER

NARROW = PHONE | {"viewport": {"width": 320, "height": 568}}


async def stop_animations(tab: Tab) -> None:
    """A new button's wait is an animation. With their clock stopped, any tap comes too soon."""
    devtools = await tab.page.context.new_cdp_session(tab.page)
    await devtools.send("Animation.setPlaybackRate", {"playbackRate": 0})


async def end_animations(tab: Tab) -> None:
    await tab.page.evaluate("document.getAnimations().forEach(each => each.finish())")


async def lies_under(target: Locator, point: Point) -> bool:
    await expect(target).to_be_visible()
    box = await target.bounding_box()
    return 0 < point[0] - box["x"] < box["width"] and 0 < point[1] - box["y"] < box["height"]


async def test_a_double_tap_fills_the_table_and_does_not_deal(devices: Devices, client: Client):
    room = await client.create_room()
    host = await client.connect(room.code, "Ana", token=room.token)
    await host.sit(1)
    tab = await devices.of(host)
    await stop_animations(tab)
    spot = await centre(tab.button("Completar com bots"))
    await tab.press_at(spot)
    await expect(tab.button("Iniciar rodada")).to_be_enabled()
    assert await lies_under(tab.button("Iniciar rodada"), spot)
    await tab.press_at(spot)

    await end_animations(tab)
    await tab.press("Placar")
    await expect(tab.dialog).to_be_visible()
    assert "start" not in [message["type"] for message in tab.sent]
    await tab.close_dialog()
    await tab.press("Iniciar rodada")
    await expect(tab.hand).to_have_count(13)


async def test_a_button_that_appears_under_the_finger_soon_takes_taps(devices: Devices):
    tab = await devices.new()
    await tab.page.goto("/")
    await tab.press("Criar sala")
    await tab.page.get_by_label("Seu nome").fill("Ana")
    for button in ("Criar e entrar", "Sentar na cadeira 1", "Completar com bots", "Iniciar rodada"):
        await tab.button(button).tap()
    await expect(tab.hand).to_have_count(13)


async def test_a_tap_too_many_on_the_last_card_leaves_the_result_in_view(
    devices: Devices, table: Table
):
    def last(state):
        return state.you["seat"] == 1 and state.my_turn and len(state.you["hand"]) == 1

    tab = await devices.of(await table.reach(last))
    await stop_animations(tab)
    await tab.press(tab.hand)
    x, y = await centre(tab.button("Jogar carta"))
    await tab.press_at((x, y))
    await table.host.wait_for(lambda state: not state.my_turn)
    await table.catch_up(table.host.state.seq)
    await table.finish_round()
    assert await lies_under(tab.button("Próxima rodada"), (x, y - 10))
    await tab.press_at((x, y - 10))

    await tab.press("Placar")
    await expect(tab.dialog).to_be_visible()
    assert "start" not in [message["type"] for message in tab.sent]


async def test_a_double_tap_opens_a_dialog_and_presses_nothing_in_it(
    devices: Devices, table: Table
):
    tab = await devices.of(table.host)
    await stop_animations(tab)
    for button in ("Sala", "Placar"):  # Over the dialog's close button, and over its backdrop.
        spot = await centre(tab.button(button))
        await tab.press_at(spot)
        await expect(tab.dialog).to_be_visible()
        await tab.press_at(spot)
        await tab.page.evaluate("new Promise(requestAnimationFrame)")
        assert await tab.dialog.count() == 1
        await end_animations(tab)
        await tab.press_at(spot)
        await expect(tab.dialog).to_have_count(0)
        await end_animations(tab)


async def test_a_swipe_scrolls_a_hand_that_does_not_fit_and_a_lifted_card_still_moves(
    devices: Devices, table: Table
):
    player = await table.reach(to_play(after=0))
    tab = await devices.of(player, NARROW)
    await expect(tab.button("Ver cartas à direita")).to_be_visible()
    cards = await tab.cards()
    x, y = await centre(tab.card(cards[9]))
    await tab.drag((x, y), (x - 150, y + 6))
    await tab.until_script("document.querySelector('[data-hand]').scrollLeft > 20")
    assert await tab.cards() == cards
    await expect(tab.chosen).to_have_count(0)

    await expect(tab.button("Ver cartas à direita")).to_be_disabled()
    (x, y), (to, _) = [await centre(tab.card(cards[place])) for place in (9, 5)]
    await tab.drag((x, y), (x, y - 40), (to, y - 20))
    await tab.expect_cards([*cards[:5], cards[9], *cards[5:9], *cards[10:]])


async def test_back_closes_one_dialog_at_a_time_and_only_then_leaves_the_room(
    devices: Devices, table: Table
):
    await table.deal()
    await table.finish_round()
    tab = await devices.new()
    await tab.page.goto("/")
    await tab.become(table.host)
    dialogs = tab.page.get_by_role("dialog")
    await tab.press("Rever rodada")
    await tab.press("Minhas decisões")
    for left in (1, 0):
        await expect(dialogs).to_have_count(left + 1)
        await tab.page.go_back()
        await expect(dialogs).to_have_count(left)
        await expect(tab.prompt).to_be_visible()

    # Dialogs that were swapped, closed by hand or lost to a reload leave no step behind.
    await tab.press("Sala")
    await tab.press("Mudar de nome")
    await tab.close_dialog()
    await tab.press("Ajuda")
    await tab.page.reload()
    await expect(tab.prompt).to_be_visible()
    await tab.until_script("!history.state?.dialogs")
    await tab.page.go_back()
    await expect(tab.button("Jogar agora")).to_be_visible()


async def test_back_from_a_room_made_in_a_dialog_is_the_first_page(devices: Devices):
    tab = await devices.new()
    await tab.page.goto("/")
    await tab.press("Criar sala")
    await tab.page.get_by_label("Seu nome").fill("Ana")
    await tab.press("Criar e entrar")
    await expect(tab.prompt).to_be_visible()
    await tab.page.go_back()
    await expect(tab.button("Jogar agora")).to_be_visible()
    await expect(tab.dialog).to_have_count(0)
    await tab.page.go_forward()
    await expect(tab.prompt).to_be_visible()


async def test_a_dialog_closes_when_what_it_is_about_has_gone(devices: Devices, client: Client):
    table = Table(await seat_table(client, 4))
    await table.deal()
    await table.finish_round()
    tab = await devices.of(table.players[1])
    await tab.press(tab.page.locator("[data-last-trick]"))
    await expect(tab.dialog.locator(".face")).to_have_count(4)
    await table.deal()
    await expect(tab.dialog).to_have_count(0)

    await table.finish_round()
    await tab.press("Sala")
    await tab.press("Mudar de nome")
    await expect(tab.page.get_by_label("Seu nome")).to_be_visible()
    await table.deal()
    await expect(tab.dialog).to_have_count(0)
