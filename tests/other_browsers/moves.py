"""The steps of a game, each made as a person would make it."""

from tests.other_browsers.tab import Tab


async def play_now(tab: Tab) -> list[str]:
    """Gives the hand."""
    await tab.goto("/")
    await tab.press("Jogar agora")
    return await tab.hand_of(13)


async def pass_by_taps(tab: Tab) -> list[str]:
    """Gives the cards that were passed."""
    cards = (await tab.hand_of(13))[:3]
    for card in cards:
        await tab.tap_card(card)
    await tab.press("Confirmar troca")
    return cards


async def turn_with(tab: Tab, count: int) -> str:
    """Waits to be due with so many cards, and gives one that will do.

    The page offers none while a move is unanswered, so the server has accepted all earlier ones.
    """
    await tab.hand_of(count)
    legal = await tab.until(lambda: tab.cards("[data-legal=true]"), bool, "a turn")
    return legal[0]


async def play_by_taps(tab: Tab, card: str) -> None:
    await tab.tap_card(card)
    await tab.press("Jogar carta")


async def drag_to_table(tab: Tab, card: str) -> None:
    await tab.drag_card(card, await tab.aim("[data-centre]"))


async def reorder(tab: Tab, source: int, target: int) -> list[str]:
    """Drags a card from one place in the hand to another, and gives the new order."""
    order = await tab.cards_at_rest()
    await tab.drag_card(order[source], await tab.aim_at_card(order[target]))
    order.insert(target, order.pop(source))
    await tab.expect(tab.cards, order)
    return order


async def reach_mid_trick(tab: Tab) -> list[str]:
    """A new game against bots, up to a later turn on a bot's lead. Gives the hand, reordered."""
    await play_now(tab)
    await pass_by_taps(tab)
    for count in range(13, 1, -1):
        card = await turn_with(tab, count)
        if count < 13 and await tab.trick():
            return await reorder(tab, 0, 1)
        await play_by_taps(tab, card)
    return await reach_mid_trick(tab)
