"""Links that drop, go silent and lose messages; reloads; second tabs."""

import pytest
import pytest_asyncio
from playwright.async_api import expect

from copas.client import Client, Player
from tests.browser.link import Link
from tests.browser.tab import IN_BROWSER, PATIENCE_SECONDS, Devices, Tab
from tests.browser.table import Table, name_of, to_play
from tests.servers.tables import eventually

pytestmark = IN_BROWSER

OFFLINE = "Sem conexão. Reconectando…"


@pytest_asyncio.fixture(loop_scope="session")
async def table(client: Client) -> Table:
    """With no limit, the server would soon play for someone whose link is down."""
    return await Table.seat(client, turn_seconds=300)


async def in_mid_trick(tab: Tab, table: Table) -> tuple[Player, Player]:
    """The tab takes over from the second to play. Gives who that was, and the next to play."""
    player = await table.reach(to_play(after=1, trick=2))
    await tab.become(player)
    await player.disconnect()
    return player, table.players[player.state.you["seat"] % 4]


async def expect_played_once(tab: Tab, witness: Player, card: str) -> None:
    await expect(tab.played(card)).to_be_visible()
    await expect(tab.prompt).to_have_text(f"Vez de {name_of(witness)}.")
    assert await tab.page.get_by_role("alert").all_inner_texts() == ["", ""]
    state = await witness.wait_for(lambda state: state.seq >= tab.state["seq"])
    assert [play["card"] for play in state.room["trick"][1:]] == [card]
    assert len(state.room["people"]) == 4


async def test_a_reload_in_mid_trick_returns_to_the_same_seat(devices: Devices, table: Table):
    before = (await table.reach(to_play(after=3, trick=2))).state
    tab = await devices.of(table.players[before.you["seat"] - 1])
    await table.players[before.you["seat"] - 1].disconnect()
    await tab.page.reload()

    await tab.expect_cards(before.you["hand"], in_order=False)
    await expect(tab.trick).to_have_count(3)
    assert tab.you == before.you
    await tab.play(before.you["legal"][0])
    await tab.until(lambda: tab.room["tricks_collected"] == 2)


async def test_a_page_left_open_across_an_upgrade_reloads_itself_once(
    devices: Devices, table: Table, link: Link
):
    tab = await devices.new(url=link.url)
    await in_mid_trick(tab, table)
    hand = tab.you["hand"]
    link.newer_welcomes = 1
    async with tab.page.expect_event("load"):
        link.cut()
    await tab.expect_cards(hand, in_order=False)

    # The reload brought the same old page, as a cache might. It asks, and does not loop.
    link.newer_welcomes = 1
    link.cut()
    await expect(tab.heading("O jogo foi atualizado")).to_be_visible()


async def test_a_second_tab_shows_the_same_seat_and_either_may_act(
    devices: Devices, client: Client
):
    room = await client.create_room()
    host = await client.connect(room.code, "Ana", token=room.token)
    first = await devices.new()
    await first.enter(f"/r/{room.code}", "Bia")
    await first.press("Sentar na cadeira 2")
    for seat in (1, 3, 4):
        await host.add_bot(seat)
    await expect(first.seat_of("Bia")).to_be_visible()
    await host.start()

    second = await devices.beside(first)
    await second.page.goto(f"/r/{room.code}")
    await expect(second.hand).to_have_count(13)
    await first.expect_cards(cards := await second.cards())
    await second.pass_cards(cards[:3])
    await expect(first.page.locator("[data-received=true]")).to_have_count(3)

    await second.page.close()
    await first.until(lambda: first.you["legal"])
    await first.play(first.you["legal"][0])
    await first.until(lambda: len(first.you["hand"]) == 12)
    assert [(one["name"], one["connected"]) for one in first.room["people"]] == [
        ("Ana", True),
        ("Bia", True),
    ]


async def test_a_dropped_link_is_told_and_a_move_made_meanwhile_arrives(
    devices: Devices, table: Table, link: Link
):
    tab = await devices.new(url=link.url)
    player, witness = await in_mid_trick(tab, table)
    link.hold()
    link.cut()
    await expect(tab.alert(OFFLINE)).to_be_visible()
    await tab.play(card := player.state.you["legal"][0])
    await expect(tab.prompt).to_have_text("Enviando…")

    link.release()
    await expect_played_once(tab, witness, card)
    await expect(tab.log).to_contain_text("Conexão restabelecida.")


@pytest.mark.slow
async def test_a_silent_link_is_noticed_on_both_sides(devices: Devices, table: Table, link: Link):
    tab = await devices.new(url=link.url)
    await tab.freeze_clock()
    player, witness = await in_mid_trick(tab, table)
    seat = player.state.you["seat"]
    link.lose(sent=True, received=True)
    link.hold()

    await tab.page.clock.run_for(15_000)
    await expect(tab.alert(OFFLINE)).to_be_visible()
    await eventually(
        lambda: not witness.state.room["seats"][seat - 1]["connected"], PATIENCE_SECONDS
    )

    link.release()
    await expect(tab.alert(OFFLINE)).to_have_count(0)
    await tab.play(card := player.state.you["legal"][0])
    await expect_played_once(tab, witness, card)


async def test_a_move_that_never_arrived_is_sent_again(devices: Devices, table: Table, link: Link):
    tab = await devices.new(url=link.url)
    player, witness = await in_mid_trick(tab, table)
    link.lose(sent=True)
    await tab.play(card := player.state.you["legal"][0])
    await tab.until(lambda: tab.moves)
    link.cut()

    await expect_played_once(tab, witness, card)
    first, *again = tab.moves
    assert again == [first]


async def test_a_move_whose_answer_was_lost_is_not_made_twice(
    devices: Devices, table: Table, link: Link
):
    tab = await devices.new(url=link.url)
    player, witness = await in_mid_trick(tab, table)
    link.lose(received=True)
    await tab.play(card := player.state.you["legal"][0])
    await witness.wait_for(lambda state: state.my_turn)
    await expect(tab.prompt).to_have_text("Enviando…")
    link.cut()

    await expect_played_once(tab, witness, card)
    assert len({move["id"] for move in tab.moves}) == 1


async def test_a_lost_welcome_makes_no_second_person(devices: Devices, table: Table, link: Link):
    tab = await devices.new(url=link.url)
    link.deafen_next_socket()
    await tab.enter(f"/r/{table.code}", "Eva")
    await eventually(lambda: b'"welcome"' in link.lost, PATIENCE_SECONDS)
    link.cut()

    await expect(tab.prompt).to_be_visible()
    assert [person["name"] for person in tab.room["people"]][4:] == ["Eva"]
    assert [hello.get("token") for hello in tab.sent if hello["type"] == "hello"] == [None, None]


async def test_returning_to_the_foreground_reconnects_at_once(
    devices: Devices, table: Table, link: Link
):
    tab = await devices.new(url=link.url)
    await tab.freeze_clock()  # So no timer can be what reconnects.
    await tab.become(table.host)
    await tab.set_hidden(True)
    link.cut()
    await expect(tab.alert(OFFLINE)).to_be_visible()
    await table.deal()
    await tab.set_hidden(False)
    await expect(tab.hand).to_have_count(13)

    link.cut()
    await tab.press("Tentar agora")
    await expect(tab.alert(OFFLINE)).to_have_count(0)
