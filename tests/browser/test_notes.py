"""What the page says beside the prompt, and the signs on the seats."""

import json

import pytest
from playwright.async_api import expect

from copas.client import Client
from tests.browser.tab import IN_BROWSER, Devices
from tests.browser.table import Table, name_of, spoken, to_play
from tests.servers.tables import eventually

pytestmark = IN_BROWSER


async def test_a_choice_left_unconfirmed_is_warned_of(devices: Devices, client: Client):
    table = await Table.seat(client, turn_seconds=300)
    await table.deal()
    tab = await devices.of(table.host)
    await tab.press(tab.hand.first)
    await expect(tab.chosen).to_have_count(1)
    await expect(tab.alert("O tempo")).to_have_count(0)
    await tab.skip_seconds(294)
    await tab.press(tab.hand.last)
    await expect(tab.alert("A sua escolha ainda não foi confirmada")).to_be_visible()
    await tab.press(tab.hand.nth(5))
    await tab.press("Confirmar troca")
    await expect(tab.alert("O tempo")).to_have_count(0)


@pytest.mark.slow
async def test_time_runs_out_with_a_warning_and_the_servers_choice_is_named(
    devices: Devices, client: Client
):
    table = await Table.seat(client, turn_seconds=8)
    tab = await devices.of(table.host)
    await table.deal()
    await expect(tab.alert("a mesa escolhe por você")).to_be_visible()
    passed = (await table.host.wait_for(lambda state: state.you["passed"])).you["passed"]
    await table.host.pause()
    one, two, three = map(spoken, passed)
    await expect(tab.page.locator("[data-missed]")).to_have_text(
        f"O tempo acabou, e a mesa passou {one}, {two} e {three}."
    )
    await table.host.resume()
    await table.host.wait_for(lambda state: state.you["must"] == "play")
    await expect(tab.alert("a mesa escolhe por você")).to_be_visible()


async def test_a_hint_and_a_warning_leave_the_recipient_named_and_another_choice_ends_the_hint(
    devices: Devices, client: Client
):
    table = await Table.seat(client, hints=True)
    await table.deal()
    tab = await devices.of(table.host)
    advice = tab.page.locator("[data-hint]")
    await tab.press("Dica")
    await expect(advice).to_be_visible()
    await expect(tab.prompt).to_be_visible()
    await expect(tab.prompt).to_contain_text("para Bia")

    await tab.press(tab.page.locator("[data-hand] [aria-pressed=false]").first)
    await expect(tab.alert("São só 3 cartas")).to_be_visible()
    await expect(tab.prompt).to_be_visible()
    await tab.press(tab.chosen.first)
    await expect(tab.chosen).to_have_count(2)
    await expect(advice).to_have_count(0)


async def test_a_late_hint_names_its_cards_and_leaves_the_persons_own_choice(
    devices: Devices, client: Client
):
    table = await Table.seat(client, hints=True)
    await table.deal()
    tab, held = await devices.new(), []

    def hold_hints(socket):
        server = socket.connect_to_server()
        server.on_message(
            lambda frame: (
                held.append((socket, frame)) if '"reason"' in frame else socket.send(frame)
            )
        )

    await tab.page.route_web_socket("**/ws/rooms/*", hold_hints)
    await tab.become(table.host)
    await tab.press("Dica")
    await expect(tab.button("Dica")).to_have_attribute("aria-busy", "true")
    ((socket, frame),) = await eventually(lambda: held)
    hinted = json.loads(frame)["cards"]
    own = next(card for card in table.host.state.you["hand"] if card not in hinted)
    await tab.press(tab.card(own))
    socket.send(frame)
    for card in hinted:
        chip = tab.page.locator("[data-hint]").get_by_role("img", name=spoken(card))
        await expect(chip).to_be_in_viewport()
    await expect(tab.chosen).to_have_attribute("data-card", own)
    await expect(tab.button("Dica")).to_have_attribute("aria-busy", "false")


async def test_a_seat_shows_its_points_as_points_and_the_queen_as_the_queen(
    devices: Devices, table: Table
):
    def took_the_queen_alone(state):
        trick = state.room["last_trick"]
        return (
            state.in_round
            and trick
            and trick["winner"] == state.you["seat"]
            and "QS" in [play["card"] for play in trick["cards"]]
            and state.room["seats"][trick["winner"] - 1]["points"] == 13
        )

    player = await table.reach(took_the_queen_alone)
    tab = await devices.of(player)
    seat = tab.seat_of(name_of(player))
    await expect(seat.locator(".taken")).to_have_text("13 pts")
    await expect(seat.get_by_role("img", name="dama de espadas")).to_be_visible()
    await expect(tab.page.locator(".seat .chip")).to_have_count(1)


async def test_after_a_round_the_prompt_speaks_of_the_result(devices: Devices, table: Table):
    await table.deal()
    await table.finish_round()
    points = table.room["result"]["points"]
    host, guest = [await devices.of(player) for player in table.players[:2]]
    for tab, own in ((host, points[0]), (guest, points[1])):
        place = 1 + sum(other < own for other in points)
        await expect(tab.prompt).to_contain_text(f"{own} ponto" if own else "Rodada limpa")
        await expect(tab.prompt).to_contain_text(f"{place}º lugar")
    await expect(guest.prompt).to_contain_text("Esperando Ana")


async def test_the_host_resumes_from_under_the_hand_with_or_without_a_seat(
    devices: Devices, client: Client
):
    table = await Table.seat(client)
    await table.reach(to_play(after=2))
    tab = await devices.of(table.host)
    for seated in (True, False):
        await table.host.pause()
        await expect(tab.hand).to_have_count(len(table.host.state.you["hand"]) if seated else 0)
        await tab.press(tab.button("Retomar", tab.page.locator(".dock")))
        await table.host.wait_for(lambda state: not state.room["paused"])
        if seated:
            await table.host.stand()
