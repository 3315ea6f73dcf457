"""A match outlives its room."""

import pytest

from copas.client import Client
from tests.browser.tab import IN_BROWSER
from tests.other_browsers.devices import Devices
from tests.other_browsers.moves import play_by_taps, reach_mid_trick, turn_with
from tests.servers.tables import eventually

pytestmark = [*IN_BROWSER, pytest.mark.long]


@pytest.fixture(scope="module")
def server_flags() -> tuple[str, ...]:
    return ("--expiry-seconds", "3")


async def test_one_tap_resumes_a_match_whose_room_expired(devices: Devices, client: Client):
    tab = await devices.new()
    hand = await reach_mid_trick(tab)
    trick, code = await tab.trick(), await tab.code()
    await tab.goto("/")

    async def expired() -> bool:
        return (await client.http.get(f"/api/rooms/{code}")).json().get("code") == "room_expired"

    await eventually(expired)
    await tab.reload()
    await tab.press("Continuar partida")
    await tab.expect(tab.cards, hand)
    await tab.expect(tab.trick, trick)
    await play_by_taps(tab, await turn_with(tab, len(hand)))
    await turn_with(tab, len(hand) - 1)
