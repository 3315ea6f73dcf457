"""Both ends of a link over a real socket, with the actor's turns taken by the test."""

import asyncio
import json
from contextlib import suppress
from dataclasses import replace

import pytest

from cluster.actor.listener import listen
from cluster.actor.peers import Peers
from cluster.actor.room_set import RoomSet
from cluster.client.link import Link
from cluster.protocol import calls, channel, timing
from cluster.protocol.calls import RoomSpec
from cluster.protocol.wire import INPUTS_A_BATCH, Attach, Detach, ErrorReply
from cluster.store.interface import StoreDown
from cluster.store.sqlite.store import SqliteStore
from engine.protocol.sockets import MOST_BYTES
from engine.room.commands import Play, Sit
from engine.room.state import Options
from tests.servers.tables import eventually


class Actor:
    def __init__(self, store):
        self.now, self.frozen, self.stalled = 0, False, False
        self.host = RoomSet("actor", store, lambda: self.now)
        self.peers = Peers(self.host, lambda: self.now)
        for code in "AB":
            self.host.create(RoomSpec(code, Options(), f"creator of {code}"))
        self.host.save()

    async def run(self):
        while await self.host.turns.due.wait():
            self.host.turns.due.clear()
            self.turn()

    def turn(self):
        if not self.frozen:
            if not self.stalled:
                self.peers.receive()
            self.host.save()
            self.host.turns.end(StoreDown() if self.stalled else None)
            self.peers.reply()

    def connected(self, code):
        return len(self.host.rooms[code].room.connected)


class Socket:
    def __init__(self, number, code):
        self.number, self.code = number, code
        self.states, self.told, self.stalled, self.moved = [], [], False, False

    def hello(self):
        return Attach(self.number, self.code, [f"token {self.number}"], "Zé", False, False)

    def unanswered(self):
        return []

    def show(self, state):
        self.states.append(state)

    def receive(self, output):
        self.told.append(output)

    def set_stalled(self, stalled):
        self.stalled = stalled


@pytest.fixture
async def actor(tmp_path):
    store = SqliteStore(str(tmp_path / "rooms.sqlite"))
    actor = Actor(store)
    server, actor.address = await listen(b"key", "actor", "127.0.0.1", None, actor.peers.keep_link)
    running = asyncio.create_task(actor.run())
    yield actor
    running.cancel()
    server.close()
    actor.peers.close()
    store.close()


@pytest.fixture
async def link_to():
    links = []

    def link_to(address, *sockets):
        async def find(owner):
            return address

        links.append(Link("actor", lambda socket: setattr(socket, "moved", True), id, find))
        for socket in sockets:
            links[-1].attach(socket)
        return links[-1]

    yield link_to
    for link in links:
        link.end()


async def test_each_socket_gets_the_state_of_their_own_table(actor, link_to):
    sockets = [Socket(number, code) for number, code in enumerate("AABAB")]
    link_to(actor.address, *sockets)
    await eventually(lambda: all(socket.states for socket in sockets))
    assert [json.loads(socket.states[-1].room)["code"] for socket in sockets] == list("AABAB")
    people = [json.loads(socket.states[-1].you)["person"] for socket in sockets]
    assert people == ["p2", "p3", "p2", "p4", "p3"]


async def test_more_inputs_than_a_batch_holds_are_applied_in_order(actor, link_to):
    link = link_to(actor.address, ana := Socket(1, "A"))
    ids = [str(number) for number in range(1000)]
    for id_ in ids:
        link.ask(ana, Sit(id=id_, seat=1))
    await eventually(lambda: ana.states and ids[-1] in ana.states[-1].acks)
    assert [id_ for state in ana.states for id_ in state.acks] == ids


async def test_the_longest_number_in_a_frame_is_refused_by_the_room_and_breaks_no_link(
    actor, link_to
):
    link = link_to(actor.address, ana := Socket(1, "A"))
    link.ask(ana, Sit(id="sit", seat=1))
    link.ask(ana, Play(id="huge", card="2C", seq=-(10**MOST_BYTES)))
    await eventually(lambda: ana.states)
    assert [(e.id, e.code) for e in ana.told if isinstance(e, ErrorReply)] == [("huge", "stale")]
    assert not link.ended.is_set()


async def test_without_the_secret_nothing_reaches_a_room(actor, link_to):
    link = link_to(replace(actor.address, secret=bytes(32)), ana := Socket(1, "A"))
    await link.ended.wait()
    assert (ana.moved, ana.told, ana.states) == (True, [], [])
    assert list(actor.host.rooms["A"].room.people.by_id) == ["p1"]


async def test_a_link_that_breaks_is_an_outage_and_not_people_leaving(actor, link_to):
    link = link_to(actor.address, Socket(1, "A"))
    await eventually(lambda: actor.connected("A"))
    link.end()
    await eventually(lambda: not actor.connected("A"))
    assert actor.host.rooms["A"].room.clocks.expiry_ms == 5 * Options().expiry_ms


async def test_a_link_ends_with_its_last_socket_who_has_simply_gone(actor, link_to):
    link = link_to(actor.address, ana := Socket(1, "A"))
    await eventually(lambda: ana.states)
    link.detach(ana, outage=False)
    await link.ended.wait()
    await eventually(lambda: not actor.peers)
    assert actor.host.rooms["A"].room.clocks.expiry_ms == Options().expiry_ms


async def test_an_idle_link_notices_a_frozen_actor(actor, link_to, monkeypatch):
    monkeypatch.setattr(timing, "BEAT", 0.01)
    link_to(actor.address, ana := Socket(1, "A"))
    await eventually(lambda: ana.states)
    monkeypatch.setattr(timing, "PATIENCE", 0.01)
    actor.frozen = True
    await eventually(lambda: ana.moved)


async def test_an_actor_hangs_up_on_a_silent_gateway(actor, monkeypatch):
    monkeypatch.setattr(timing, "BEAT", 0)
    monkeypatch.setattr(timing, "PATIENCE", 0.1)
    _, reader, writer = await calls.begin(actor.address, calls.OpenLink())
    with suppress(ConnectionResetError):
        await reader.read()
    writer.close()
    assert not actor.peers


async def test_a_gateway_under_suspicion_answers_before_its_next_beat(actor, link_to, monkeypatch):
    monkeypatch.setattr(timing, "BEAT", 3600)
    link_to(actor.address, ana := Socket(1, "A"))
    await eventually(lambda: ana.states)
    peer = actor.host.rooms["A"].connections.open[0].peer
    for actor.now in (1000, 2000):
        actor.host.suspects.add(peer)
        actor.turn()
        await eventually(lambda: peer.heard == actor.now)


async def test_sockets_hear_when_the_store_goes_and_when_it_is_back(actor, link_to):
    link_to(actor.address, ana := Socket(1, "A"))
    await eventually(lambda: ana.states)
    for actor.stalled in (True, False):
        actor.turn()
        await eventually(lambda: ana.stalled == actor.stalled)


def framed(data):
    return len(data).to_bytes(4) + data


GARBLED = {
    "cannot be decoded": framed(b'"QS"'),
    "over the limit": (channel.MOST_FRAME_BYTES + 1).to_bytes(4),
}


@pytest.mark.parametrize(
    ("why", "frame"), [*GARBLED.items(), ("cannot be decoded", framed(b'[["_Ask",1,"QS",{}]]'))]
)
async def test_an_actor_says_why_it_ends_a_garbled_link(actor, caplog, why, frame):
    _, reader, writer = await calls.begin(actor.address, calls.OpenLink())
    writer.write(frame)
    with suppress(ConnectionResetError):
        await reader.read()
    writer.close()
    assert (why in caplog.text, "QS" in caplog.text) == (True, False)


@pytest.mark.parametrize(("why", "frame"), GARBLED.items())
async def test_a_gateway_says_why_it_ends_a_garbled_link(actor, link_to, caplog, why, frame):
    link = link_to(actor.address, ana := Socket(1, "A"))
    await eventually(lambda: ana.states)
    (end,) = actor.peers._ends.values()
    end.writer.write(frame)
    await link.ended.wait()
    assert (ana.moved, why in caplog.text, "QS" in caplog.text) == (True, True, False)


async def test_an_actor_of_another_version_is_named_and_sent_nothing(actor, link_to, caplog):
    for number in (1, 2):
        await link_to(replace(actor.address, version=1), Socket(number, "A")).ended.wait()
    assert caplog.text.count("speaks version 1 of the link") == 1
    assert list(actor.host.rooms["A"].room.people.by_id) == ["p1"]


async def test_a_reply_too_long_for_one_frame_arrives_whole(actor, link_to, monkeypatch):
    monkeypatch.setattr(channel, "_OUTPUTS_A_FRAME", 3)
    sockets = [Socket(number, "A") for number in range(10)]
    link_to(actor.address, *sockets)
    await eventually(lambda: all(socket.states for socket in sockets))
    assert {len(json.loads(socket.states[-1].room)["people"]) for socket in sockets} == {10}


async def test_nothing_piles_up_at_either_end_while_the_store_is_down(actor, link_to):
    link = link_to(actor.address, ana := Socket(1, "A"))
    await eventually(lambda: ana.states)
    actor.stalled = True
    actor.turn()
    await eventually(lambda: ana.stalled)
    link.ask(ana, Sit(id="kept", seat=1))
    for number in range(2, 200):
        link.attach(socket := Socket(number, "B"))
        await asyncio.sleep(0)
        link.detach(socket, outage=False)
    (end,) = actor.peers._ends.values()
    assert (len(link._inputs), end.inputs) == (1, [])

    actor.stalled = False
    actor.turn()
    await eventually(lambda: ana.states[-1].acks == ["kept"])
    assert list(actor.host.rooms["B"].room.people.by_id) == ["p1"]


async def test_an_actor_hangs_up_on_a_gateway_that_does_not_wait_for_it(actor, caplog):
    actor.frozen = True
    _, reader, writer = await calls.begin(actor.address, calls.OpenLink())
    for _ in range(3):
        channel.write_batch(writer, [Detach(1, False)] * INPUTS_A_BATCH)
    with suppress(ConnectionResetError):
        await reader.read()
    writer.close()
    assert "without waiting" in caplog.text
