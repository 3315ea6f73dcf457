"""Notices and blocks as two gateways on one store see them, by a clock that is passed in."""

from pathlib import Path

import pytest

from cluster.client.async_store import AsyncStore
from cluster.store.sqlite.store import SqliteStore
from gateway.limits import address_group
from gateway.moderation import Moderation, read_network
from gateway.proxies import Proxies


class TwoGateways:
    def __init__(self, folder: Path) -> None:
        self.now = 1000.0
        self.store = SqliteStore(str(folder / "rooms.sqlite"))
        self.here, self.there = (
            Moderation(AsyncStore(self.store), lambda: self.now) for _ in range(2)
        )


@pytest.fixture
async def two(tmp_path: Path):
    two = TwoGateways(tmp_path)
    yield two
    two.store.close()


async def test_a_notice_reaches_the_other_gateway_once(two: TwoGateways):
    heard = []
    two.there.listeners.add(lambda: heard.append(two.there.notice))
    for text in ("Às 22h", "Às 22h", ""):
        await two.here.set_notice(text)
        await two.there.refresh()
    assert heard == ["Às 22h", ""]
    assert two.store.marks() == {}


async def test_a_notice_with_an_end_takes_the_last_ones_place_and_goes_by_itself(two):
    await two.here.set_notice("Sempre")
    await two.here.set_notice("Às 22h", 60)
    for two.now, notice in ((1059, "Às 22h"), (1060, "")):
        await two.there.refresh()
        assert two.there.notice == notice


async def test_a_block_ends_by_itself_and_is_then_forgotten(two: TwoGateways):
    await two.here.block(read_network("203.0.113.7"), 60)
    for two.now, blocked in ((1059, True), (1060, False)):
        await two.there.refresh()
        assert two.there.blocked("203.0.113.7") == blocked
    await two.here.block(read_network("203.0.113.8"), 60)
    assert list(two.store.marks()) == ["block:203.0.113.8/32"]


@pytest.mark.parametrize(
    ("typed", "inside", "outside"),
    [
        (" 203.0.113.7 ", "::ffff:203.0.113.7", "203.0.113.8"),
        ("::ffff:203.0.113.7", "203.0.113.7", "2001:db8::7"),
        ("203.0.113.7/24", "203.0.113.200", "203.0.114.7"),
        ("2001:DB8:0:1::5", "2001:db8:0:1:ffff::1", "2001:db8:0:2::5"),
        ("2001:db8::/32", "2001:db8:9::1", "unknown"),
    ],
)
async def test_a_block_covers_the_subscriber_or_the_network(two, typed, inside, outside):
    await two.here.block(read_network(typed), 60)
    assert [two.here.blocked(address_group(host)) for host in (inside, outside)] == [True, False]


async def test_an_earlier_block_spares_a_trusted_proxy_but_not_a_sender_of_headers(two):
    await two.here.block(read_network("10.0.0.0/8"), 60)
    two.here.proxies = Proxies(["10.1.0.0/16"])
    assert two.here.proxies.note("10.2.0.1", "10.2.0.1")
    assert [two.here.blocked(address) for address in ("10.1.0.1", "10.2.0.1")] == [False, True]


@pytest.mark.parametrize(
    ("name", "until"),
    [
        ("block:nobody", "2000"),
        ("block:203.0.113.8", "2000"),
        *(("block:203.0.113.8/32", until) for until in ("", "soon", "nan", "inf", "1e300")),
    ],
)
async def test_a_damaged_block_is_logged_once_and_the_others_stand(two, caplog, name, until):
    await two.here.block(read_network("203.0.113.7"), 60)
    two.store.mark(name, until)
    for _ in range(2):
        await two.there.refresh()
    assert two.there.blocks == {read_network("203.0.113.7"): 1060}
    [line] = caplog.messages
    assert name in line
    await two.there.block(read_network("203.0.113.7"), 0)
    assert two.store.marks() == {}
