"""Guesses that are all under way before the first is answered, on a clock that stands still."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Awaitable
from types import SimpleNamespace

import pytest

from cluster.client.router import Router
from cluster.protocol.wire import Dismissed
from engine.protocol.messages import Hello, NewRoom, Reopen
from gateway.context import Caller, Gateway
from gateway.http.match_routes import get_record
from gateway.http.problems import HttpError
from gateway.http.room_routes import create_room, get_room
from gateway.limits import Limits
from gateway.settings import Settings
from gateway.ws.visit import CloseCode, Visit
from tests.cluster.test_room_set import Bench

REAL, UNKNOWN = "AAAAAA", "ZZZZZZ"


@pytest.fixture
async def caller(tmp_path) -> AsyncIterator[Caller]:
    """Its gateway has a store with one room, which answers in the order of asking."""
    bench = Bench(tmp_path / "rooms.sqlite")
    bench.open(REAL, 1)

    async def read(query):
        await asyncio.sleep(0)
        return query(bench.store)

    cluster = SimpleNamespace(
        store=SimpleNamespace(
            run=read, locate=lambda code: read(lambda store: store.locate([code]).get(code))
        ),
        router=Router(bench.store, lambda orphans: None),
    )
    settings = Settings(guesses_per_minute=120)
    gateway = Gateway(settings, "", cluster, None, Limits(settings, lambda: 0), None)
    yield Caller(gateway, "192.0.2.1", operator=False)
    await cluster.router.close(0)
    bench.store.close()


async def outcome(attempt: Awaitable[object]) -> str:
    try:
        await attempt
    except HttpError as error:
        return error.code
    return "done"


def reopen(caller: Caller, code: str) -> Awaitable[object]:
    return create_room(caller, NewRoom(reopen=Reopen(code=code, token="wrong")))


def visit_to(caller: Caller, code: str) -> tuple[Visit, asyncio.Future[int]]:
    closed = asyncio.get_running_loop().create_future()
    outbox = SimpleNamespace(close=closed.set_result)
    return Visit(caller, outbox, code, Hello(type="hello", name="Eva")), closed


@pytest.mark.parametrize("ask", [get_room, get_record, reopen])
async def test_of_500_look_ups_at_once_120_are_answered_and_the_rest_tell_nothing(caller, ask):
    codes = [UNKNOWN] * 499 + [REAL]
    answers = await asyncio.gather(*(outcome(ask(caller, code)) for code in codes))
    assert answers == ["no_room"] * 120 + ["rate_limited"] * 380


async def test_of_500_wrong_tokens_at_once_120_are_answered(caller):
    answers = await asyncio.gather(*(outcome(reopen(caller, REAL)) for _ in range(500)))
    assert answers == ["forbidden"] * 120 + ["rate_limited"] * 380


async def test_of_500_hellos_at_once_120_are_answered_and_the_rest_enter_no_new_room(caller):
    visits = [visit_to(caller, UNKNOWN) for _ in range(500)]
    last, _ = visit_to(caller, REAL)
    for visit, _ in visits:
        caller.gateway.cluster.router.connect(visit)
    answers = await asyncio.gather(*(closed for _, closed in visits))
    assert Counter(answers) == {CloseCode.NO_ROOM: 120, CloseCode.TOO_MANY: 380}
    assert last.hello().known_only


@pytest.mark.parametrize("reason", ["no_room", "expired", "closed"])
async def test_out_of_guesses_neither_a_refusal_nor_its_speed_says_what_the_code_is(caller, reason):
    visit, closed = visit_to(caller, REAL)
    for _ in range(120):
        caller.guessed_wrong()
    visit.receive(Dismissed(visit.number, reason))
    assert not closed.done()
    assert await closed == CloseCode.TOO_MANY


async def test_a_crowd_at_a_real_room_spends_no_guess(caller):
    answers = await asyncio.gather(*(outcome(get_room(caller, REAL)) for _ in range(500)))
    assert answers == ["done"] * 500
    assert not any(visit_to(caller, REAL)[0].hello().known_only for _ in range(500))
