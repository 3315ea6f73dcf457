"""What a state costs on the wire, between the gateway's extension and a stock client."""

import asyncio
import gc
import weakref
from random import Random
from unittest.mock import Mock

import pytest
import uvicorn
from msgspec.json import encode
from uvicorn.server import ServerState
from websockets.client import ClientProtocol
from websockets.extensions.permessage_deflate import ClientPerMessageDeflateFactory
from websockets.frames import Frame, Opcode
from websockets.server import ServerProtocol
from websockets.uri import parse_uri

from engine.protocol.messages import Transfer, Welcome
from engine.room import views
from engine.round import Score
from gateway import tokens
from gateway.ws.compression import GrowingDeflateFactory
from gateway.ws.protocol import WebSocketProtocol
from tests.engine.table import Table
from tests.gateway.wire import receive

OFFERS = {
    "Chrome's": {"client_max_window_bits": True},
    "Firefox's": {"client_max_window_bits": None},
    "a small window": {"server_max_window_bits": 10},
    "no memory": {"server_no_context_takeover": True},
}


class Line:
    def __init__(self, **offer):
        extensions = [ClientPerMessageDeflateFactory(**offer)]
        self.client = ClientProtocol(parse_uri("ws://copas/"), extensions=extensions)
        self.server = ServerProtocol(extensions=[GrowingDeflateFactory()])
        self.client.send_request(self.client.connect())
        _, request = self._carry(self.client, self.server)
        self.server.send_response(self.server.accept(request))
        self._carry(self.server, self.client)
        assert self.client.extensions

    def down(self, text: bytes) -> bytes:
        self.server.send_text(text)
        wire, frame = self._carry(self.server, self.client)
        assert frame.data == text
        return wire

    def up(self, text: bytes) -> bytes:
        self.client.send_text(text)
        return self._carry(self.client, self.server)[1].data

    def _carry(self, sender, receiver):
        receiver.receive_data(wire := b"".join(sender.data_to_send()))
        [event] = receiver.events_received()
        return wire, event


def states_of_a_round(table: Table):
    table.do("Ana", "start")
    while table.room.match.in_round:
        table.step()
        room, you = views.room_view(table.room, table.now), views.you_view(table.room, "p1")
        yield encode({"type": "state", "seq": table.room.seq, "acks": [], "room": room, "you": you})


@pytest.mark.parametrize("offer", OFFERS)
def test_states_stay_small_as_the_room_fills_and_the_match_grows_long(offer):
    line, table, chance = Line(**OFFERS[offer]), Table.seated(4), Random(1)
    for people, rounds in ((4, 0), (12, 10), (32, 20)):
        while len(list(table.room.people.here())) < people:
            name = "".join(chr(chance.randrange(0x20000, 0x2A000)) for _ in range(20))
            table.room.enter([name], name, table.now, watch=True)
        table.room.match.sheet += [Score((1, 2, 10, 13), None)] * rounds
        first, *states = states_of_a_round(table)
        line.down(first)
        sizes = [len(line.down(state)) for state in states]
        assert line.up(command := b'{"type":"play","id":"a","card":"QS"}') == command
        if offer.endswith("'s"):
            assert sum(sizes) / len(sizes) < min(200, len(first) / 20)
    assert len(first) > 2**13


def test_a_secret_never_enters_the_window():
    line, secret = Line(), tokens.new_token()
    for message in (
        Welcome(token=secret, saved_match_seconds=10**9),
        Transfer(id="\0" * 64, secret=secret, seconds=600),
    ):
        assert secret.encode() in line.down(message.model_dump_json().encode())


def test_a_read_that_would_unpack_to_megabytes_closes_the_socket():
    line, padded = Line(), b'{"type":"ping"}'.ljust(4096)
    for _ in range(100):
        line.server.extensions[0].begin_read()
        assert line.up(padded) == padded
    for _ in range(5000):
        line.client.send_text(padded)
    line.server.receive_data(b"".join(line.client.data_to_send()))
    assert (len(line.server.events_received()) < 100, line.server.close_sent.code) == (True, 1009)


async def test_the_python_client_and_the_gateway_agree_on_compression(operator):
    async with await operator.websocket("/ws/lobby") as socket:
        assert "permessage-deflate" in socket.response.headers["Sec-WebSocket-Extensions"]
        for _ in range(100):
            await socket.send('{"type":"ping"}'.ljust(4096))
            await receive(socket, "pong")


async def accepted() -> WebSocketProtocol:
    async def app(scope, receive, send):
        await send({"type": "websocket.accept"})
        while (await receive())["type"] != "websocket.disconnect":
            pass

    config = uvicorn.Config(app, ws=WebSocketProtocol, ws_ping_interval=7, log_config=None)
    protocol = WebSocketProtocol(config, ServerState(), {})
    protocol.connection_made(Mock(get_extra_info=lambda name: None, is_closing=lambda: False))
    client = ClientProtocol(parse_uri("ws://copas/"), extensions=[ClientPerMessageDeflateFactory()])
    protocol.data_received(client.connect().serialize())
    await asyncio.sleep(0)
    return protocol


async def test_a_closed_socket_is_freed_with_no_collection():
    protocol = await accepted()
    parts = [weakref.ref(part) for part in (protocol, protocol.conn, *protocol.conn.extensions)]
    gc.disable()
    try:
        protocol.connection_lost(None)
        await asyncio.wait(protocol.tasks)
        del protocol
        assert [part() for part in parts] == [None] * 3
    finally:
        gc.enable()


@pytest.mark.parametrize("spoke", [False, True])
async def test_only_a_silent_socket_is_pinged(spoke):
    protocol = await accepted()
    if spoke:
        protocol.data_received(Frame(Opcode.TEXT, b"{}").serialize(mask=True))
    protocol.transport.write.reset_mock()
    protocol.send_keepalive_ping()
    assert (protocol.transport.write.called, bool(protocol.ping_timer)) == (not spoke, spoke)
    protocol.connection_lost(None)
