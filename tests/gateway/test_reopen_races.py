"""A request to reopen or resume a room that is about to expire, by a clock that the test moves."""

import asyncio
from types import SimpleNamespace

import pytest

from cluster.actor.room_set import RoomSet
from cluster.client.async_store import AsyncStore
from cluster.protocol.calls import RoomSpec
from cluster.protocol.config import Unavailable
from cluster.protocol.wire import Admitted, Attach, Detach
from cluster.store.interface import Retention
from engine.protocol.messages import Reopen
from engine.room.state import Options
from gateway import tokens
from gateway.context import Caller, Gateway
from gateway.http.reopening import reopen
from gateway.limits import Limits
from gateway.settings import Settings
from tests.cluster.test_room_set import Bench
from tests.cluster.thinkers import think

CODE = "AAAAAA"


@pytest.mark.parametrize("resume", [True, False])
@pytest.mark.parametrize("expires_first", [True, False])
async def test_a_room_that_is_granted_is_there_for_the_hello(tmp_path, resume, expires_first):
    bench, ana = Bench(tmp_path / "rooms.sqlite"), [tokens.credential("token")]
    bench.host = RoomSet("actor", bench.store, lambda: bench.now, Retention(60, 9))
    bench.host.create(RoomSpec(CODE, Options(), ana[0]))
    bench.tell(Attach(1, CODE, ana, "Ana", False, False))
    bench.deal(1)
    bench.tell(Detach(1, outage=False))
    bench.wait(Options().expiry_ms - 1)

    async def ask(room, call, seconds):
        bench.wait(int(expires_first))
        answer, _ = await asyncio.gather(bench.host.answer(call), think(bench.host))
        if answer is None:
            raise Unavailable
        return answer

    async def create(specs, seconds):
        bench.host.create(specs[0])
        bench.tell()
        return [CODE]

    cluster = SimpleNamespace(
        store=AsyncStore(bench.store),
        actors=SimpleNamespace(ask=ask),
        directory=SimpleNamespace(create=create),
    )
    gateway = Gateway(Settings(), "", cluster, None, Limits(Settings()), None)
    request = Reopen(code=CODE, token="token", resume=resume)
    assert (await reopen(Caller(gateway, "192.0.2.1", operator=False), request)).code == CODE
    bench.wait(Options().expiry_ms - 2)
    assert bench.tell(Attach(2, CODE, ana, "Ana", False, False))[0] == Admitted(2, ana[0])
    bench.store.close()
