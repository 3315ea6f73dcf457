"""Strangers who ask through two gateways."""

import asyncio
from collections import Counter
from collections.abc import Iterator

import pytest

from copas.client import Client
from tests.recovery.deployment import Deployment, clustered
from tests.servers.tables import eventually

pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]


@pytest.fixture
def packed(tmp_path) -> Iterator[Deployment]:
    with clustered(tmp_path, "--rooms-per-actor", "100") as deployment:
        yield deployment


async def seat_for_a_stranger(asking: Client, entering: Client) -> tuple[str, int]:
    place = await asking.quick_join()
    player = await entering.connect(place.code, "Eva", token=place.token)
    return place.code, player.state.you["seat"]


async def test_four_hundred_fill_a_hundred_tables_and_a_new_directory_goes_on(packed: Deployment):
    async with packed.client(0) as one, packed.client(1) as other:
        ways = [(one, one), (one, other), (other, one), (other, other)] * 100
        seats = await asyncio.gather(*(seat_for_a_stranger(*way) for way in ways))
        codes = {code for code, _ in seats}
        assert Counter(seats) == {(code, seat): 1 for code in codes for seat in (1, 2, 3, 4)}
        assert len(codes) == (await packed.status())["rooms"] == 100

        code, _ = await seat_for_a_stranger(one, other)
        (await packed.directory()).kill()
        await eventually(packed.knows_every_actor)
        assert await seat_for_a_stranger(other, one) == (code, 2)
