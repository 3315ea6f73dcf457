"""Choosing, playing and arranging cards, by finger, mouse and keyboard."""

import re

import pytest
from playwright.async_api import expect

from copas.client import State
from tests.browser.tab import DESKTOP, IN_BROWSER, PHONE, Devices, Tab, centre
from tests.browser.table import SUIT_NAMES, Table, points, rank, spoken, to_play

pytestmark = IN_BROWSER

by_finger_and_mouse = pytest.mark.parametrize("device", [PHONE, DESKTOP], ids=["finger", "mouse"])


def must_follow(state: State) -> bool:
    """With a choice of cards, and with others that will not do."""
    trick, legal = state.room["trick"], state.you["legal"]
    return (
        0 < len(trick) < 3
        and 1 < len(legal) < len(state.you["hand"])
        and legal[0][1] == trick[0]["card"][1]
    )


def has_no_clubs_on_the_first_trick(state: State) -> bool:
    first = state.room["trick"] and not state.room["tricks_collected"]
    clubs = any(card[1] == "C" for card in state.you["hand"])
    return bool(first and not clubs and barred(state))


def leads_with_hearts_unbroken(state: State) -> bool:
    return bool(state.room["tricks_collected"] and not state.room["trick"] and barred(state))


def barred(state: State) -> list[str]:
    legal = state.you["legal"]
    return [card for card in state.you["hand"] if legal and card not in legal]


async def expect_no_move(tab: Tab) -> None:
    # The page draws a move as it sends it, so there is nothing to wait for.
    await expect(tab.page.locator("[data-unconfirmed=true]")).to_have_count(0)
    assert tab.moves == []


@by_finger_and_mouse
async def test_a_tap_only_chooses_a_card_and_the_button_plays_it(
    devices: Devices, table: Table, device: dict
):
    player = await table.reach(must_follow)
    first, second, *_ = legal = player.state.you["legal"]
    tab = await devices.of(player, device)
    marked = tab.page.locator("[data-hand] [data-legal=true]")
    await expect(marked).to_have_count(len(legal))
    assert {await card.get_attribute("data-card") for card in await marked.all()} == set(legal)

    await tab.press_at(await centre(tab.button("Jogar carta")))
    await expect(tab.alert("Escolha uma carta primeiro.")).to_be_visible()
    for _ in range(3):
        await tab.press(tab.card(first))
    await expect(tab.chosen).to_have_attribute("data-card", first)
    await tab.press(tab.card(second))
    await expect(tab.chosen).to_have_attribute("data-card", second)
    await expect_no_move(tab)

    await tab.press("Jogar carta")
    await expect(tab.played(second)).to_be_visible()
    await tab.expect_cards(tab.you["hand"], in_order=False)
    await expect(marked).to_have_count(0)
    assert [move["card"] for move in tab.moves] == [second]


async def test_legal_cards_look_different_from_the_rest(devices: Devices, table: Table):
    player = await table.reach(must_follow)
    tab = await devices.of(player)
    look = "face => [getComputedStyle(face).filter, getComputedStyle(face).boxShadow]"
    legal, illegal = [
        await tab.card(cards[0]).locator(".face").evaluate(look)
        for cards in (player.state.you["legal"], barred(player.state))
    ]
    assert legal[0] != illegal[0]
    assert legal[1] != illegal[1]
    await expect(tab.card(barred(player.state)[0])).to_have_accessible_description(
        re.compile("não pode ser jogada agora")
    )
    for card in player.state.you["hand"]:
        await expect(tab.card(card)).to_have_accessible_name(spoken(card))


@by_finger_and_mouse
async def test_dragging_a_card_to_the_centre_plays_it_if_it_is_legal(
    devices: Devices, table: Table, device: dict
):
    player = await table.reach(must_follow)
    legal, illegal = player.state.you["legal"][0], barred(player.state)[0]
    tab = await devices.of(player, device)
    middle = await centre(tab.page.locator("[data-centre]"))

    await tab.drag(await centre(tab.card(illegal)), middle)
    await expect(tab.alert("Você precisa seguir")).to_be_visible()
    home = await centre(tab.card(legal))
    await tab.drag(home, middle, home)  # A change of mind.
    await expect_no_move(tab)

    await tab.drag(home, middle)
    await expect(tab.played(legal)).to_be_visible()
    assert [move["card"] for move in tab.moves] == [legal]


@pytest.mark.parametrize(
    ("position", "reason"),
    [
        (must_follow, "Você precisa seguir {suit}."),
        (to_play(after=0), "A rodada abre com o 2 de paus."),
        (has_no_clubs_on_the_first_trick, "Na primeira vaza não vale jogar carta de pontos."),
        (leads_with_hearts_unbroken, "Ainda não dá para abrir com copas"),
    ],
    ids=["follow", "open", "first trick", "hearts unbroken"],
)
async def test_tapping_an_illegal_card_says_why(devices: Devices, table: Table, position, reason):
    player = await table.reach(position)
    led = [SUIT_NAMES[play["card"][1]] for play in player.state.room["trick"]]
    tab = await devices.of(player)
    await tab.press(tab.card(max(barred(player.state), key=points)))
    await expect(tab.alert(reason.format(suit=led and led[0]))).to_be_visible()
    await expect(tab.chosen).to_have_count(0)
    await expect_no_move(tab)


async def test_tapping_a_card_out_of_turn_says_to_wait(devices: Devices, table: Table):
    opener = await table.reach(to_play(after=0))
    tab = await devices.of(table.players[opener.state.you["seat"] % 4])
    await tab.press(tab.hand.first)
    await expect(tab.alert("Espere a sua vez.")).to_be_visible()
    await table.step()
    await expect(tab.alert("Espere a sua vez.")).to_have_count(0)
    await expect(tab.prompt).to_contain_text("Sua vez")


@by_finger_and_mouse
async def test_a_pass_is_three_cards_and_a_confirmation(
    devices: Devices, table: Table, device: dict
):
    await table.deal()
    tab = await devices.of(table.host, device)
    await expect(tab.hand).to_have_count(13)
    a, b, c, d, *_ = await tab.cards()
    await tab.press(tab.card(a))
    await tab.press(tab.card(b))
    await tab.press_at(await centre(tab.button("Confirmar troca")))
    await expect(tab.alert("Escolha mais 1 carta.")).to_be_visible()
    await tab.press(tab.card(c))
    await tab.press(tab.card(d))
    await expect(tab.alert("São só 3 cartas.")).to_be_visible()
    await tab.pass_cards([a, d])  # Puts one back and takes another.

    await expect(tab.prompt).to_have_text("Esperando a troca de Bia, Caio e Davi.")
    await tab.press(tab.card(b))
    await expect(tab.alert("Sua troca já foi confirmada.")).to_be_visible()
    await table.catch_up(tab.state["seq"])
    await table.reach(to_play(after=0))
    assert sorted(table.players[1].state.you["received"]) == sorted([b, c, d])

    you = table.host.state.you
    await tab.expect_cards(you["hand"], in_order=False)
    marked = tab.page.locator("[data-received=true] .mark")
    await expect(marked).to_have_count(3)
    for card in you["received"]:
        await expect(tab.card(card)).to_have_attribute("data-received", "true")
        await expect(tab.log).to_contain_text(spoken(card))
    await table.reach(to_play(after=0, trick=2))
    await expect(marked).to_have_count(0)


async def test_the_screen_names_who_gets_the_pass_in_each_round(devices: Devices, table: Table):
    tab = await devices.of(table.host)
    # Three rounds give nobody more than 78 points, so there is always a fourth.
    for name in ("Bia", "Davi", "Caio"):
        await table.deal()
        await expect(tab.prompt).to_have_text(f"Escolha 3 cartas para passar para {name}.")
        await table.finish_round()
    await table.deal()
    await expect(tab.page.get_by_text("Sem troca", exact=True)).to_be_visible()
    await expect(tab.button("Jogar carta")).to_be_visible()


@by_finger_and_mouse
async def test_dragging_within_the_hand_only_reorders_it_and_the_order_lasts(
    devices: Devices, table: Table, device: dict
):
    player = await table.reach(to_play(after=0))
    tab = await devices.of(player, device)
    await expect(tab.hand).to_have_count(13)
    by_suit = await tab.cards()
    suits = [card[1] for card in by_suit]
    assert by_suit == sorted(by_suit, key=lambda card: (suits.index(card[1]), rank(card)))
    assert by_suit[0] == "2C"

    order = by_suit.copy()
    for source, target in ((0, 5), (10, 2)):
        await tab.drag(*[await centre(tab.card(order[place])) for place in (source, target)])
        order.insert(target, order.pop(source))
        await tab.expect_cards(order)
    await expect(tab.chosen).to_have_count(0)
    await expect_no_move(tab)

    await table.step()
    order.remove("2C")
    await tab.expect_cards(order)
    await tab.page.reload()
    await tab.expect_cards(order)
    await tab.press("Por naipe")
    await tab.expect_cards(by_suit[1:])


async def test_a_card_can_be_moved_by_taps_alone(devices: Devices, table: Table):
    await table.deal()
    tab = await devices.of(table.host)
    await expect(tab.hand).to_have_count(13)
    a, b, c, *rest = await tab.cards()
    await tab.press("Mudar uma carta de lugar")
    await tab.press(tab.card(a))
    await tab.press(tab.card(c))
    await tab.expect_cards([b, c, a, *rest])
    await expect(tab.chosen).to_have_count(0)


async def test_alt_and_an_arrow_moves_the_focused_card_and_never_goes_back(
    devices: Devices, table: Table
):
    await table.deal()
    tab = await devices.of(table.host, DESKTOP)
    await expect(tab.hand.first).to_be_focused()
    a, b, c, *rest = await tab.cards()
    # A headless browser has no Back shortcut, so this looks at what would keep a real one from it.
    await tab.page.evaluate(
        """() => {
            window.arrows = [];
            addEventListener("keydown", e => e.altKey && e.key !== "Alt" && arrows.push(e), true);
        }"""
    )
    for key, order in [
        ("Alt+ArrowLeft", [a, b, c]),
        ("Alt+ArrowRight", [b, a, c]),
        ("Alt+ArrowRight", [b, c, a]),
        ("Alt+ArrowLeft", [b, a, c]),
    ]:
        await tab.page.keyboard.press(key)
        await tab.expect_cards(order + rest)
        await expect(tab.card(a)).to_be_focused()
    assert await tab.page.evaluate("arrows.map(event => event.defaultPrevented)") == [True] * 4
    await expect(tab.log).to_contain_text(f"{spoken(a)}: posição 3 de 13.")

    await tab.page.keyboard.press("ArrowRight")
    await expect(tab.card(c)).to_be_focused()
    await tab.expect_cards([b, a, c, *rest])


async def test_side_buttons_scroll_a_long_hand(devices: Devices, table: Table):
    await table.deal()
    tab = await devices.of(table.host, viewport={"width": 320, "height": 568})
    await tab.press("Ajustes")
    await tab.page.get_by_label("Cartas grandes").check()
    await tab.close_dialog()

    for side, far, near in (("direita", -1, 0), ("esquerda", 0, -1)):
        await expect(tab.hand.nth(far)).not_to_be_in_viewport()
        button = tab.button(f"Ver cartas à {side}")
        for _ in range(3):
            await tab.press_at(await centre(button))
            await tab.page.evaluate("new Promise(requestAnimationFrame)")
        await expect(button).to_be_disabled()
        await expect(tab.hand.nth(far)).to_be_in_viewport(ratio=0.99)
        await expect(tab.hand.nth(near)).not_to_be_in_viewport()


async def test_on_a_phone_on_its_side_a_long_hands_card_is_dragged_to_the_table(
    devices: Devices, table: Table
):
    player = await table.reach(to_play(after=0))
    tab = await devices.of(player, viewport={"width": 640, "height": 360})
    await tab.page.evaluate("document.documentElement.classList.add('large-cards')")
    await expect(tab.page.locator("[data-hand]")).to_have_attribute("data-overflows", "true")
    await tab.drag(await centre(tab.card("2C")), await centre(tab.page.locator("[data-centre]")))
    await expect(tab.played("2C")).to_be_visible()
