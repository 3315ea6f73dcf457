"""A loop that a process cannot do without is started again, and counts against its readiness."""

import asyncio
from contextlib import closing

import pytest

from cluster import tasks
from cluster.client.router import Router
from cluster.protocol.wire import Dismissed
from cluster.store.sqlite.store import SqliteStore
from tests.cluster.test_link import Socket
from tests.servers.tables import eventually


@pytest.fixture(autouse=True)
def quick_restarts(monkeypatch):
    monkeypatch.setattr(tasks, "_RESTART_SECONDS", 0.05)
    monkeypatch.setattr(tasks, "_failed_at", {})


async def test_a_loop_that_ends_by_itself_is_not_started_again():
    runs = []

    async def once():
        runs.append(1)

    kept = tasks.Tasks()
    kept.keep("loop", once)
    await asyncio.gather(*kept._running)
    assert (runs, tasks.failing_loops()) == ([1], [])


async def test_a_router_that_fails_says_so_and_then_serves_the_guests_that_waited(tmp_path, caplog):
    with closing(SqliteStore(str(tmp_path / "rooms.sqlite"))) as store:
        store.locate = lambda codes: 1 / 0
        router = Router(store, print)
        router.connect(ana := Socket(1, "A"))
        await eventually(lambda: tasks.failing_loops() == ["router"])
        del store.locate
        await eventually(lambda: ana.told == [Dismissed(1, "no_room")])
        await eventually(lambda: not tasks.failing_loops())
        await router.close(0)
    assert "ZeroDivisionError" in caplog.text
