"""One address's share of the rooms. `tests/gateway/test_limits.py` has it on a real server."""

from contextlib import closing
from itertools import count

import pytest

from cluster.directory.shares import WINDOW_SECONDS, Shares, most_at_once
from cluster.protocol.calls import RoomSpec
from cluster.protocol.config import OPERATOR, ClusterConfig, TooFast, TooManyRooms
from cluster.store.interface import End
from cluster.store.sqlite.store import SqliteStore
from engine.room.state import Options
from tests.cluster.stores import create


class Server:
    def __init__(self, store):
        self.store, self.now, self._codes = store, 0.0, map(str, count())
        self.shares = Shares(store, lambda: self.now)

    async def open(self, holder="school", **config):
        spec = RoomSpec(next(self._codes), Options(holder=holder), "creator")
        async with self.shares.space_for(spec, ClusterConfig("", **config)):
            create(self.store, "actor", spec.code)
        return spec.code

    def close(self, code):
        self.store.commit("actor", [End(code, 1, None)], {})


@pytest.fixture
def server(tmp_path):
    with closing(SqliteStore(str(tmp_path / "rooms.sqlite"), lossy=True)) as store:
        yield Server(store)


@pytest.mark.parametrize(
    ("max_rooms", "most"), [(None, 100), (540, 100), (150, 74), (5, 2), (1, 1)]
)
def test_an_address_gets_under_half_of_max_rooms(max_rooms, most):
    assert most_at_once(ClusterConfig("", max_rooms=max_rooms)) == most


async def test_an_address_that_has_its_share_leaves_others_theirs(server):
    first, *_ = [await server.open(max_rooms=10) for _ in range(4)]
    with pytest.raises(TooManyRooms, match="4 rooms open"):
        await server.open(max_rooms=10)
    for holder in ["home", *[OPERATOR] * 5]:
        await server.open(holder, max_rooms=10)
    server.close(first)
    await server.open(max_rooms=10)


async def test_closing_rooms_does_not_let_an_address_open_them_without_end(server):
    for _ in range(200):
        server.close(await server.open())
    with pytest.raises(TooFast, match="200 rooms in 10 minutes"):
        await server.open()
    await server.open("home")
    server.now += WINDOW_SECONDS
    await server.open()


async def test_an_address_is_forgotten_only_when_it_has_no_room(server):
    await server.open(rooms_per_address=1)
    server.close(await server.open("home"))
    server.now += WINDOW_SECONDS
    await server.shares.forget_the_idle()
    assert [*server.shares._shares] == ["school"]
    with pytest.raises(TooManyRooms):
        await server.open(rooms_per_address=1)
