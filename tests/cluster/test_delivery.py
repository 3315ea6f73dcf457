"""What the directory makes of an actor that a call does not reach."""

import socket
import time

import pytest

from cluster.directory.delivery import Delivery
from cluster.directory.moving import Moves
from cluster.directory.placement import ActorInfo
from cluster.directory.supervisor import Supervisor, note_lease
from cluster.protocol import channel, timing
from cluster.protocol.calls import Adoption
from cluster.protocol.config import ClusterConfig
from cluster.store.interface import Owner, StoreDown
from cluster.tasks import Tasks
from tests.servers.tables import eventually


@pytest.mark.parametrize("job", ["a recovery", "a move"])
async def test_a_spare_that_got_no_room_is_used_again_once_it_renews_its_lease(store, job):
    supervisor = Supervisor(store, ClusterConfig("store", spare_actors=1), print)
    pool, delivery, tasks = supervisor.pool, Delivery(store, supervisor), Tasks()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = channel.address(b"key", "spare", *closed.getsockname())
        spare = pool.actors["spare"] = ActorInfo("spare", None, "", address=address, report=b"1")
        if job == "a move":
            pool.actors["shared"] = ActorInfo("shared", None, "", 3)  # It is not even asked.
            tasks.spawn(Moves(pool, delivery).spread_for_ever())
        else:
            tasks.spawn(delivery.adopt([Adoption("ROOM", 1)], True, 600))
        await eventually(lambda: pool.refill() or spare.doubted)
        tasks.cancel()
    for report, spares in ((b"1", []), (b"2", [spare])):
        note_lease(spare, Owner("spare", 0, report), time.monotonic())
        assert (pool.spares, spare.rooms) == (spares, 0)


@pytest.mark.parametrize("paused", [False, True])
async def test_only_a_pause_of_its_own_makes_the_directory_forget_a_suspect(
    store, monkeypatch, paused
):
    """A look that is slow because the suspect holds SQLite's lock does not."""
    now, supervisor = time.monotonic(), Supervisor(store, ClusterConfig("store"), print)
    supervisor._judge(unleased := [ActorInfo("frozen", None, "")])
    supervisor.store_fault, before = StoreDown(), dict(supervisor._suspects)
    seconds = range(1, int(2 * timing.OWN_PAUSE))
    with monkeypatch.context() as patched:
        for second in seconds[-1:] if paused else seconds:
            patched.setattr(time, "monotonic", lambda second=second: now + second)
            supervisor._notice_a_pause()
        supervisor._judge(unleased)
    assert (supervisor._suspects != before) == paused
