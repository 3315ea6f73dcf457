"""A gateway that cannot reach an actor, which the store says is alive."""

import asyncio
import socket
from contextlib import closing

import pytest

from cluster.actor.room_set import RoomSet
from cluster.client import router as router_module
from cluster.client.router import Router
from cluster.protocol import channel, timing
from cluster.protocol.calls import RoomSpec
from cluster.protocol.wire import Dismissed
from cluster.store.sqlite.store import SqliteStore
from engine.room.state import Options
from tests.cluster.test_link import Socket
from tests.servers.tables import eventually


@pytest.mark.parametrize("leased", [True, False])
async def test_a_socket_is_sent_away_only_if_the_actor_lives(tmp_path, monkeypatch, caplog, leased):
    hurried, tries = [], []
    with closing(SqliteStore(str(tmp_path / "rooms.sqlite"))) as store, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = channel.address(b"key", "actor", *closed.getsockname())
        rooms = RoomSet("actor", store, lambda: 0)
        rooms.create(RoomSpec("A", Options(), "creator"))
        rooms.save()
        store.renew("actor", 600, b"{}", {})

        async def find(store, owner):
            tries.append(owner)
            await asyncio.sleep(0.02)
            if len(tries) == 2 and not leased:
                store.retire(owner)
            return address

        monkeypatch.setattr(router_module, "find_actor", find)
        monkeypatch.setattr(timing, "OUT_OF_REACH", 0.01)
        router = Router(store, hurried.append)
        router.connect(ana := Socket(1, "A"))
        await eventually(lambda: ana.told or len(hurried) > 2)
        await router.close(0)
    assert (tries, ana.told) == (["actor"] * 2, [Dismissed(1, "fault")] * leased)
    assert caplog.text.count(f"cannot be reached at {address}") == leased
