"""Calls to a room actor, over real sockets."""

import asyncio
from dataclasses import replace

import pytest

from cluster.actor.listener import listen
from cluster.protocol import calls, channel
from cluster.protocol.channel import NoAnswer
from cluster.store.interface import StoreDown

KEY = b"the cluster's secret"


@pytest.fixture
async def served():
    heard = []

    async def answer(call):
        heard.append(call)
        match call:
            case calls.Adopt():
                return [room.code for room in call.rooms]
            case calls.Exit():
                raise StoreDown("locked")
            case calls.Release():
                await asyncio.sleep(0.2)
        return None

    server, address = await listen(KEY, "actor", "127.0.0.1", answer, None)
    async with server:
        yield heard, server, address


async def test_a_call_carries_its_arguments_and_its_answer(served):
    heard, _, address = served
    call = calls.Adopt([calls.Adoption("A", 1), calls.Adoption("B", 2)], "room_moves")
    assert (await calls.ask(address, call), heard) == (["A", "B"], [call])


async def test_only_the_secret_of_this_cluster_and_actor_and_place_is_let_in(served):
    heard, _, address = served
    right = {"key": KEY, "name": "actor", "host": address.host, "port": address.port}
    for wrong in ({"key": b"other"}, {"name": "dead"}, {"host": "127.0.0.2"}, {"port": 1}):
        secret = channel.address(**right | wrong).secret
        with pytest.raises(NoAnswer):
            await calls.ask(replace(address, secret=secret), calls.Close(["A"]))
    await calls.ask(channel.address(**right), calls.Close(["B"]))
    assert heard == [calls.Close(["B"])]


async def test_a_slow_actor_is_told_apart_from_a_dead_one_and_one_with_no_store(served):
    _, server, address = served
    with pytest.raises(TimeoutError):
        await calls.ask(address, calls.Release(1, 1), seconds=0.01)
    with pytest.raises(NoAnswer):
        await calls.ask(address, calls.Exit())
    server.close()
    with pytest.raises(NoAnswer):
        await calls.ask(address, calls.Close(["A"]))
