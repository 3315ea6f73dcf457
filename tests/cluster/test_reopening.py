"""Reopening an expired room, in the host and in each kind of store."""

import json

import pytest
from msgspec.structs import replace

from cluster.actor.connections import Peer
from cluster.actor.room_set import RoomSet
from cluster.protocol.calls import RoomSpec
from cluster.protocol.wire import Admitted, Ask, Attach, Detach, OfferTransfer
from cluster.store.interface import TOMBSTONE_SECONDS, End, Located, Store, Tombstone
from engine.room.commands import Leave, RemovePerson, Sit
from engine.room.state import Options
from engine.saving import snapshot
from tests.cluster.stores import EXPIRED, create, save

OPTIONS = Options(name="Sexta", turn_ms=15_000, hints=True)


class Actor:
    def __init__(self, name: str, store: Store) -> None:
        self.now, self.peer = 0, Peer(0)
        self.host = RoomSet(name, store, lambda: self.now)

    def tell(self, *inputs):
        for message in inputs:
            self.host.receive(self.peer, message)
        self.host.save()
        told, self.peer.outbox = self.peer.outbox, []
        return told

    def open(self, tombstone: bytes | None = None) -> bool:
        self.host.create(RoomSpec("ROOM", OPTIONS, "ana", tombstone))
        self.host.save()
        return "ROOM" in self.host.rooms

    def enter(self, connection: int, credential: str, transfer: str | None = None):
        return self.tell(
            Attach(connection, "ROOM", [credential], "Ana", False, False, False, transfer)
        )

    def wait(self, ms: int) -> None:
        self.now += ms
        self.host.run_timers()
        self.host.save()

    def let_expire(self) -> None:
        self.tell(*(Detach(number, False) for number in list(self.peer.connections)))
        self.wait(OPTIONS.expiry_ms)


def stored(store: Store) -> Located | Tombstone | None:
    return store.locate(["ROOM"]).get("ROOM")


def test_a_reopened_room_is_empty_and_keeps_its_options_creator_and_seq(store):
    first, second = Actor("first", store), Actor("second", store)
    first.open()
    first.enter(1, "ana")
    first.tell(Ask(1, Sit(id="a", seat=1)), Ask(1, OfferTransfer("b", "secret")))
    first.enter(2, "phone", "secret")
    last_seq = first.enter(3, "bia")[-1].seq
    first.let_expire()

    assert second.open(stored(store).data)
    admitted, shown = second.enter(1, "phone")
    room = json.loads(shown.room)
    assert (admitted, json.loads(shown.you)["host"]) == (Admitted(1, "phone"), True)
    assert (room["name"], room["turn_seconds"], room["hints_allowed"]) == ("Sexta", 15, True)
    assert ({seat["kind"] for seat in room["seats"]}, len(room["people"])) == ({"free"}, 1)
    assert shown.seq > last_seq
    assert snapshot.owner_credentials(store.snapshot("ROOM")) == ["ana", "phone"]


def test_no_owner_of_the_earlier_room_can_write_to_the_reopened_one(store):
    """Not even when the same actor holds it again, and an old write of its own arrives late."""
    actor = Actor("packed", store)
    actor.open()
    actor.let_expire()
    tombstone = stored(store).data
    assert actor.open(tombstone)
    before = stored(store)
    for late in (save(seq=10**6), save(seq=10**6, new=True), End("ROOM", 1, EXPIRED)):
        assert store.commit("packed", [late], {}) == {"ROOM"}
    assert store.claim("another", "ROOM", 1, snapshot.FORMAT) is None
    assert stored(store) == before

    actor.let_expire()
    assert not actor.open(tombstone)
    assert actor.open(stored(store).data)


def test_of_two_actors_that_reopen_a_room_one_gets_it(store):
    first, second, third = (Actor(name, store) for name in "abc")
    first.open()
    first.let_expire()
    tombstone = stored(store).data
    assert (second.open(tombstone), third.open(tombstone), stored(store).owner) == (
        True,
        False,
        "b",
    )
    second.enter(1, "ana")
    assert second.open(tombstone)
    assert second.host.rooms["ROOM"].room.connected == {"p1"}


def test_a_creator_who_left_the_room_to_another_cannot_reopen_it(store):
    actor = Actor("first", store)
    actor.open()
    actor.enter(1, "ana")
    actor.enter(2, "bia")
    actor.tell(Ask(1, Leave(id="a")))
    actor.enter(3, "ana")
    actor.tell(Ask(2, RemovePerson(id="a", person="p1")))
    actor.let_expire()
    assert stored(store).reason == "expired"
    assert snapshot.load_expired(stored(store).data).credentials == ["bia"]


@pytest.mark.parametrize("case", ["other data", "closed", "a day old", "never was"])
def test_only_the_tombstone_that_was_read_can_be_replaced(store, backend, case):
    if case != "never was":
        create(store, "first")
        left = Tombstone("closed", b"") if case == "closed" else EXPIRED
        store.commit("first", [End("ROOM", 1, left)], {})
    backend.age_tombstones(TOMBSTONE_SECONDS if case == "a day old" else 0)
    named = b"other" if case == "other data" else EXPIRED.data
    assert store.commit("second", [save(epoch=2, new=True, replaces=named)], {}) == {"ROOM"}
    assert store.snapshot("ROOM") is None


def test_reopening_deletes_the_tombstone_and_is_safe_to_repeat(store):
    create(store, "first")
    store.commit("first", [End("ROOM", 1, EXPIRED)], {})
    reopening = save(epoch=2, new=True, replaces=EXPIRED.data)
    for write in (reopening, replace(reopening, seq=2), End("ROOM", 2, None)):
        assert store.commit("second", [write], {}) == set()
    assert stored(store) is None
