"""Rooms end by themselves after a failure too, but never because of one."""

import asyncio
import signal
import time
from collections.abc import Iterator

import pytest

from cluster.store.interface import Tombstone
from copas.client import CloseCode, Closed
from engine.room.clocks import EXPIRY_FACTOR_AFTER_OUTAGE
from tests.recovery.deployment import PATIENT, Deployment, clustered, frozen
from tests.recovery.table import seated
from tests.servers.gateway import is_alive
from tests.servers.tables import eventually

pytestmark = pytest.mark.slow

EXPIRY = 5


@pytest.fixture(scope="module")
def hasty(tmp_path_factory: pytest.TempPathFactory, shape) -> Iterator[Deployment]:
    flags = (*shape, *PATIENT, "--expiry-seconds", str(EXPIRY))
    with clustered(tmp_path_factory.mktemp("hasty"), *flags) as server:
        yield server


async def test_an_unattended_room_is_revived_and_then_expires(hasty) -> None:
    code = (await hasty.ask("/api/rooms", {}))["code"]
    (await hasty.actor_of(code)).kill()
    killed = time.monotonic()
    await eventually(lambda: hasty.stored(code).epoch == 2)
    heir = await hasty.actor_of(code)
    await eventually(lambda: hasty.stored(code) is None)
    assert time.monotonic() - killed > EXPIRY * EXPIRY_FACTOR_AFTER_OUTAGE
    assert hasty.store.locate([code])[code].reason == "expired"
    await eventually(lambda: not is_alive(heir))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=lambda how: how.name)
async def test_a_gateway_outage_longer_than_the_expiry_deletes_no_game(hasty, how) -> None:
    # A move made for someone during the outage would fail the final check.
    async with seated(hasty, turn_seconds=5) as table:
        await table.play_until_mid_trick()
        await asyncio.gather(*(asyncio.to_thread(g.stop, how) for g in hasty.gateways))
        await eventually(lambda: b'"people":0' in hasty.stored(table.code).summary)
        await asyncio.sleep(EXPIRY + 1)
        await asyncio.to_thread(hasty.start_gateways)
        await table.finish()


async def test_frozen_gateways_time_nobody_out(hasty) -> None:
    async with seated(hasty, turn_seconds=5) as table:
        await table.play_until_mid_trick()
        with frozen(*(hasty.process(gateway.pid) for gateway in hasty.gateways)):
            await eventually(lambda: b'"people":0' in hasty.stored(table.code).summary)
            await asyncio.sleep(EXPIRY + 1)
        await table.finish()


async def test_joining_as_a_room_expires_gives_the_room_or_a_clean_4404(hasty) -> None:
    one_at_a_time = asyncio.Lock()

    async def has_a_spare() -> bool:
        return (await hasty.status())["directory"]["spares"] > 0

    async def join(number: int, offset: float) -> str:
        async with hasty.client(number) as client:
            async with one_at_a_time:  # A queue for new processes would be answered with 503.
                await eventually(has_a_spare)
                room = await client.create_room()
            host = await client.connect(room.code, "Ana", token=room.token)
            await host.disconnect()
            await asyncio.sleep(EXPIRY + offset)
            try:
                guest = await asyncio.wait_for(client.connect(room.code, "Bia"), 20)
            except Closed as closed:
                assert closed.code == CloseCode.NO_ROOM  # noqa: PT017
                assert isinstance(hasty.store.locate([room.code])[room.code], Tombstone)
                return "gone"
            await asyncio.sleep(1)  # Well past the moment at which it was to expire.
            await guest.sit(1)
            await (await client.connect(room.code, "Ana", token=room.token)).close_room()
            return "entered"

    offsets = [-3, *(ms / 1000 for ms in range(-24, 8, 2)), 3]
    outcomes = await asyncio.gather(*(join(*each) for each in enumerate(offsets)))
    assert (outcomes[0], outcomes[-1]) == ("entered", "gone")
