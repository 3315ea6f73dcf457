"""A gateway that cannot reach an actor, which the store says is alive."""

import asyncio
from contextlib import closing
from functools import partial

import pytest

from cluster.actor.room_set import RoomSet
from cluster.client import router as router_module
from cluster.client.link import Link
from cluster.client.router import Router
from cluster.protocol.calls import NoAnswer
from cluster.protocol.wire import Dismissed, RoomSpec
from cluster.store.sqlite.store import SqliteStore
from engine.room.state import Options
from tests.cluster.test_link import Socket
from tests.servers.tables import eventually


@pytest.mark.parametrize("leased", [True, False])
async def test_a_guest_is_sent_away_only_if_the_actor_lives(tmp_path, monkeypatch, leased):
    hurried = []
    with closing(SqliteStore(str(tmp_path / "rooms.sqlite"))) as store:
        rooms = RoomSet("actor", store, lambda: 0)
        rooms.create(RoomSpec("A", Options(), "creator"))
        rooms.save()
        store.renew("actor", 600, b"{}", {})
        tries = []

        async def find(owner):
            tries.append(owner)
            await asyncio.sleep(0.02)
            if len(tries) == 2 and not leased:
                store.retire(owner)
            raise NoAnswer(owner)

        monkeypatch.setattr(router_module, "Link", partial(Link, find=find))
        monkeypatch.setattr(router_module, "_OUT_OF_REACH_SECONDS", 0.01)
        router = Router(store, hurried.append)
        router.connect(ana := Socket(1, "A"))
        await eventually(lambda: ana.told or len(hurried) > 2)
        await router.close(0)
    assert (tries, ana.told) == (["actor"] * 2, [Dismissed(1, "fault")] * leased)
