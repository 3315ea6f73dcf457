"""The inside of a room actor, on a real SQLite file and a clock that the test moves."""

import json
import sqlite3
from contextlib import closing, contextmanager
from itertools import count

import pytest

from cluster.actor.connections import Peer
from cluster.actor.room_set import TIMERS_A_TURN, RoomSet
from cluster.protocol import load_tests
from cluster.protocol.calls import Adoption, RoomSpec
from cluster.protocol.wire import Admitted, Ask, Attach, Detach, Dismissed, ErrorReply, Moved, Shown
from cluster.store.interface import Located, StoreDown, Tombstone
from cluster.store.sqlite.store import SqliteStore
from engine.room.commands import AddBot, Control, Leave, Pass, Sit
from engine.room.people import NO_CREATOR
from engine.room.seating import Seating
from engine.room.state import Options
from engine.saving import snapshot
from tests.cluster.thinkers import HeldThinkers


class Bench:
    def __init__(self, path):
        self.path, self.now, self.ids = str(path), 0, map(str, count())
        self.store = SqliteStore(self.path)
        self.thinkers = HeldThinkers()
        self.host = self.another_host("first")
        self.peer = Peer(0)

    def another_host(self, name):
        return RoomSet(name, self.store, lambda: self.now, thinkers=self.thinkers)

    def open(self, code, connection, **options):
        self.host.create(RoomSpec(code, Options(**options), f"creator of {code}"))
        self.tell(Attach(connection, code, [f"creator of {code}"], "Ana", False, False))

    def deal(self, connection):
        self.ask(connection, Sit, seat=1)
        for seat in (2, 3, 4):
            self.ask(connection, AddBot, seat=seat)
        self.ask(connection, Control, type="start")

    def ask(self, connection, command, **fields):
        return self.tell(Ask(connection, command(id=next(self.ids), **fields)))

    def tell(self, *inputs):
        for message in inputs:
            self.host.receive(self.peer, message)
        self.host.save()
        told, self.peer.outbox = self.peer.outbox, []
        return told

    def wait(self, ms):
        self.now += ms
        self.host.run_timers()
        return self.tell()

    def stored(self, code):
        return self.store.locate([code]).get(code)

    @contextmanager
    def store_locked(self):
        with closing(sqlite3.connect(self.path)) as db:
            db.execute("BEGIN IMMEDIATE")
            yield


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path / "rooms.sqlite")
    yield bench
    bench.store.close()


def seats(shown):
    return json.loads(shown.room)["seats"]


def test_nothing_is_told_until_it_is_saved(bench):
    bench.open("A", 1)
    seq = bench.stored("A").seq
    with bench.store_locked(), pytest.raises(StoreDown):
        bench.ask(1, Sit, seat=2)
    assert (bench.peer.outbox, bench.stored("A").seq) == ([], seq)

    (shown,) = bench.tell()
    assert (shown.acks, shown.seq, bench.stored("A").seq) == (["0"], seq + 1, seq + 1)


def test_rooms_that_share_an_actor_are_saved_in_one_write(bench):
    bench.open("A", 1)
    bench.open("B", 2)
    bench.host.counts.clear()
    told = bench.tell(Ask(1, Sit(id="a", seat=1)), Ask(2, Sit(id="b", seat=1)))
    assert sorted(shown.acks for shown in told) == [["a"], ["b"]]
    assert bench.host.counts == {"save_ms:0": 1}


def test_a_crowd_of_timers_is_served_over_several_turns(bench):
    for number in range(TIMERS_A_TURN + 7):
        bench.host.create(RoomSpec(f"R{number}", Options(lifetime_ms=60_000), "creator"))
    bench.tell()
    bench.now += Options().bot_ms
    for more, rooms in ((True, TIMERS_A_TURN), (False, TIMERS_A_TURN + 7)):
        assert bench.host.run_timers() is more
        bench.tell()
        assert bench.store.counters()["moves"] == 4 * rooms


def test_a_load_tests_bots_are_also_counted_apart_until_the_test_is_over(bench):
    names = ["Load test a|b", "Load test a|b", "Load test c", "Another"]
    for number, name in enumerate(names):
        bench.host.create(RoomSpec(f"R{number}", Options(name=name, lifetime_ms=60_000), "creator"))
    bench.open("VISITOR", 1, name="Load test c")
    bench.deal(1)
    bench.wait(Options().bot_ms + 7)
    bench.store.add(bench.host.counts)
    before = bench.store.counters()
    cluster, tests = load_tests.split(before)
    assert (cluster["moves"], cluster["late_ms:7"]) == (19, 19)
    assert tests == {
        "Load test a|b": {"moves": 8, "late_ms:7": 8},
        "Load test c": {"moves": 4, "late_ms:7": 4},
    }
    bench.host.close("R2")
    bench.tell()
    bench.wait(Options().bot_ms)
    bench.store.drop_counters(load_tests.finished(before, bench.store.counters()))
    cluster, tests = load_tests.split(bench.store.counters())
    assert (cluster["late_ms:7"], list(tests)) == (19, ["Load test a|b"])


def test_a_load_tests_move_that_outages_put_off_is_late_by_all_of_them(bench):
    options = Options(name="Load test a", lifetime_ms=60_000, bot_ms=1000)
    bench.host.create(RoomSpec("R", options, "creator"))
    bench.tell()
    for lost in (3000, 2000):
        bench.now += lost
        bench.host.hold_still()
    bench.wait(1000)
    bench.wait(1007)
    _, tests = load_tests.split(bench.host.counts)
    assert tests["Load test a"] == {"late_ms:5000": 4, "late_ms:7": 1}


def test_a_bot_only_room_that_is_served_late_keeps_its_beat(bench):
    bench.open("A", 1, lifetime_ms=600_000, bot_ms=1000, collect_ms=0)
    for beat in range(1, 11):
        bench.wait(1000 * beat + 300 - bench.now)
        assert bench.host.next_timer == 1000 * (beat + 1)
    bench.wait(1600)
    assert bench.host.next_timer == bench.now + 500


def test_a_bot_only_room_with_no_pause_still_comes_to_the_end_of_its_life(bench):
    bench.open("A", 1, lifetime_ms=100, bot_ms=0, collect_ms=0)
    assert [told for _ in range(10) for told in bench.wait(10)][-1] == Dismissed(1, "expired")


def test_a_person_has_their_whole_turn_after_a_bot_that_was_served_late(bench):
    bench.open("A", 1, turn_ms=30_000)
    bench.deal(1)
    room = bench.host.rooms["A"].room
    bench.ask(1, Pass, cards=room.match.round.hands[1][:3], seq=room.seq)
    while room.match.round.turn != 1:
        shown = bench.wait(Options().bot_ms + 300)[-1]
    assert seats(shown)[0]["deadline_ms"] == 30_000


@pytest.mark.parametrize(("collect_ms", "states_a_trick"), [(0, 4), (1, 5)])
def test_a_trick_with_no_time_on_the_table_has_no_state_of_its_own(
    bench, collect_ms, states_a_trick
):
    bench.open("A", 1, lifetime_ms=600_000, collect_ms=collect_ms)
    rooms = [json.loads(bench.wait(Options().bot_ms)[0].room) for _ in range(1 + states_a_trick)]
    assert [len(room["trick"]) for room in rooms] == [*range(states_a_trick), 0]
    assert [bool(room["last_trick"]) for room in rooms] == [False] * states_a_trick + [True]
    assert bench.stored("A").seq == bench.host.rooms["A"].room.seq


@pytest.mark.parametrize("command", [Sit(id="x", seat=1), Control(id="x", type="start")])
def test_a_replaced_owner_neither_acknowledges_nor_refuses(bench, command):
    bench.open("A", 1)
    second = bench.another_host("second")
    second.adopt(Adoption("A", 1))
    second.save()
    before = bench.stored("A")

    assert set(map(repr, bench.tell(Ask(1, command)))) == {repr(Moved(1))}
    assert (bench.host.rooms, bench.stored("A")) == ({}, before)


def test_a_command_saved_but_not_told_is_not_applied_again_by_the_next_owner(bench):
    bench.open("A", 1)
    bench.tell(Ask(1, AddBot(id="once", seat=2)))
    bench.host, bench.peer = bench.another_host("second"), Peer(0)
    bench.host.adopt(Adoption("A", 1))

    attach = Attach(1, "A", ["creator of A"], "Ana", False, True)
    admitted, shown = bench.tell(attach, Ask(1, AddBot(id="once", seat=2)))
    assert (type(admitted), shown.acks, seats(shown)[1]["kind"]) == (Admitted, ["once"], "bot")


def test_a_socket_that_resumes_after_its_person_left_is_closed_and_does_not_enter_again(bench):
    bench.open("A", 1)
    bench.ask(1, Leave)
    assert bench.tell(Attach(1, "A", ["creator of A"], "Ana", False, True)) == [
        Dismissed(1, "left")
    ]


def test_a_bug_in_one_room_is_answered_and_harms_no_neighbour(bench, monkeypatch, caplog):
    bench.open("A", 1)
    bench.open("B", 2)
    bench.ask(1, AddBot, seat=4)

    def sit_badly(self, person, number, in_round):
        self[number].person = person.id
        raise KeyError("QS")

    monkeypatch.setattr(Seating, "sit", sit_badly)
    told = bench.tell(Ask(2, AddBot(id="b", seat=1)), Ask(1, Sit(id="a", seat=1)))

    assert [(type(output), output.connection) for output in told] == [
        (ErrorReply, 1),
        (Moved, 1),
        (Shown, 2),
    ]
    assert (told[0].id, told[0].code, told[2].acks) == ("a", "internal_error", ["b"])
    _, shown = bench.tell(Attach(1, "A", ["creator of A"], "Ana", False, True))
    assert [seat["kind"] for seat in seats(shown)] == ["free", "free", "free", "bot"]
    assert "KeyError" in caplog.text
    assert "KeyError: 'QS'" not in caplog.text


def test_nobody_is_timed_out_until_their_gateway_has_shown_that_it_lives(bench):
    bench.open("A", 1, turn_ms=5_000)
    bench.deal(1)
    bench.wait(800)
    assert bench.wait(4_200) == []
    assert bench.host.suspects == {bench.peer}

    bench.peer.heard = bench.now
    (shown,) = bench.wait(20)
    assert json.loads(shown.room)["events"][-1]["kind"] == "timed_out"


def test_a_person_whose_gateway_died_at_their_deadline_still_has_their_move(bench):
    bench.open("A", 1, turn_ms=5_000)
    bench.deal(1)
    bench.wait(800)
    bench.wait(7_000)
    bench.host.cut_off(bench.peer)
    bench.wait(400_000)

    _, shown = bench.tell(Attach(2, "A", ["creator of A"], "Ana", False, False))
    assert (json.loads(shown.you)["must"], seats(shown)[0]["deadline_ms"]) == ("pass", 5_000)


def test_a_room_expires_by_its_own_timer_and_leaves_a_tombstone(bench):
    bench.open("A", 1)
    bench.tell(Detach(1, outage=False))
    bench.wait(119_999)
    assert isinstance(bench.stored("A"), Located)
    bench.wait(1)
    assert isinstance(bench.stored("A"), Tombstone)
    assert bench.host.rooms == {}


def test_a_hello_in_the_turn_in_which_a_room_ends_is_not_welcomed(bench):
    bench.open("A", 1)
    told = bench.tell(
        Ask(1, Control(id="x", type="close")), Attach(2, "A", ["guest"], "Bia", False, False)
    )
    assert [output for output in told if output.connection == 2] == [Dismissed(2, "closed")]


def test_a_table_of_strangers_that_expires_says_so_and_is_its_owners_to_reopen(bench):
    bench.host.create(RoomSpec("A", Options(public=True), NO_CREATOR))
    bench.tell(Attach(1, "A", ["ana"], "Ana", False, False), Detach(1, outage=False))
    bench.wait(Options().expiry_ms)
    assert bench.stored("A").reason == "expired"
    assert snapshot.load_expired(bench.stored("A").data).credentials == ["ana"]
