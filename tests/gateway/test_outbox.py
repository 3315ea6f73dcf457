"""Which states a socket is spared."""

import asyncio
import json
from types import SimpleNamespace

import pytest

from cluster.protocol.wire import Shown
from gateway.ws.outbox import Outbox
from gateway.ws.protocol import SEND_NOW


@pytest.mark.parametrize("full", [False, True])
async def test_states_that_come_at_once_are_skipped_only_for_a_full_socket(full: bool) -> None:
    sent, has_room = [], asyncio.Event()

    async def send(event: dict[str, str]) -> None:
        if full:
            await has_room.wait()
        sent.append(json.loads(event["text"]))

    def send_now(text: bytes) -> bool:
        return not full and not sent.append(json.loads(text))

    scope = {"extensions": {SEND_NOW: {"send": send_now}}}
    outbox = Outbox(SimpleNamespace(scope=scope, send=send, close=lambda *why: asyncio.sleep(0)))
    writer = asyncio.create_task(outbox.write_until_closed())
    for seq in range(40):
        outbox.put_state(Shown(1, seq, [str(seq)], b"{}", b"{}"))
        if seq == 0:
            await asyncio.sleep(0)
    has_room.set()
    outbox.close(1000)
    await writer
    assert (len(sent) < 40) == full
    assert [id for state in sent for id in state["acks"]] == [str(seq) for seq in range(40)]
