"""Ana and Bia play two bots in a `RoomSet`. The test is their gateway, the directory and the clock.

Like a gateway, it attaches again when a room has moved and resends what was not answered.
"""

import json
from itertools import count

from cluster.actor.connections import Peer
from cluster.actor.lease import Lease
from cluster.actor.room_set import RoomSet
from cluster.protocol.calls import Adoption, RoomSpec
from cluster.protocol.reports import Report
from cluster.protocol.wire import Ask, Attach, Detach, Dismissed, ErrorReply, Moved, Shown
from cluster.store.interface import Located
from engine import records
from engine.room.commands import AddBot, Control, Pass, Play, Sit
from engine.room.state import Options
from engine.saving import snapshot
from tests.cluster.thinkers import HeldThinkers

CODE = "ROOM"


class Person:
    def __init__(self, name):
        self.name, self.connection, self.command = name, None, None
        self.room, self.you, self.seqs, self.refusals = None, None, [], []
        self.dismissals = []


class Game:
    def __init__(self, store, retention=None):
        self.store, self.now, self._retention = store, 0, retention
        self._numbers, self.thinkers = count(1), HeldThinkers()
        self.people = self.ana, self.bia = Person("Ana"), Person("Bia")
        self.new_actor()
        self.actor.create(RoomSpec(CODE, Options(bot_ms=100, collect_ms=100), "Ana"))
        self.settle()
        self.do(self.ana, Sit, seat=1)
        self.do(self.bia, Sit, seat=2)
        for seat in (3, 4):
            self.do(self.ana, AddBot, seat=seat)

    @property
    def stored(self):
        return self.store.locate([CODE]).get(CODE)

    def new_actor(self):
        """The old one dies, and this one adopts the room if there is one."""
        self.actor = RoomSet(
            f"actor {next(self._numbers)}",
            self.store,
            lambda: self.now,
            self._retention,
            self.thinkers,
        )
        self.lease = Lease(self.store, self.actor, lambda *more: Report("id", "node", 1, *more))
        self.peer = Peer(self.now)
        for person in self.people:
            person.connection = None
        if isinstance(room := self.stored, Located):
            self.actor.adopt(Adoption(CODE, room.epoch))

    def do(self, person, command, **fields):
        person.command = command(id=str(next(self._numbers)), **fields)
        if person.connection:
            self.actor.receive(self.peer, Ask(person.connection, person.command))
        self.settle()

    def settle(self):
        self.turn()
        if not all(person.connection for person in self.people):
            for person in self.people:
                self._attach(person)
            self.turn()

    def wait(self, ms=100):
        self.now = self.peer.heard = self.now + ms
        self.actor.run_timers()
        self.settle()

    def go_away(self):
        for person in self.people:
            self.actor.receive(self.peer, Detach(person.connection, outage=False))
        self.people = ()
        self.turn()

    def step(self):
        """Someone moves or deals, or else time passes."""
        ready = [person for person in self.people if person.connection and not person.command]
        if mover := next((person for person in ready if person.you["must"]), None):
            if mover.you["must"] == "pass":
                self.do(mover, Pass, cards=mover.you["hand"][:3], seq=mover.seqs[-1])
            else:
                self.do(mover, Play, card=mover.you["legal"][0], seq=mover.seqs[-1])
        elif self.ana in ready and self.ana.room["phase"] in ("lobby", "round_over"):
            self.do(self.ana, Control, type="start")
        else:
            self.wait()

    def play_until(self, done):
        for _ in range(20_000):
            if done(self.ana.room):
                return
            self.step()
        raise AssertionError(f"The game is stuck at {self.ana.room}")

    def play_to_mid_trick(self, round_):
        self.play_until(lambda r: r["round"] == round_ and r["trick"] and r["turn"] == 1)

    def finish(self):
        """Plays to a winner. The record must be whole, and agree with what people saw."""
        self.play_until(lambda room: room["winner"])
        totals, rounds = snapshot.rounds_on_sheet(
            self.store.snapshot(CODE), self.store.rounds(CODE)
        )
        assert (totals, len(rounds)) == ([0, 0, 0, 0], self.ana.room["round"])
        match = records.replay(records.public_record(rounds))
        assert match.totals == [seat["total"] for seat in self.ana.room["seats"]]
        for person in self.people:
            assert person.seqs == sorted(person.seqs)

    def turn(self):
        self.actor.save()
        outputs, self.peer.outbox = self.peer.outbox, []
        for output in outputs:
            for person in self.people:
                if person.connection == output.connection:
                    self._hear(person, output)

    def _attach(self, person):
        if person.connection is None:
            number = person.connection = next(self._numbers)
            hello = Attach(number, CODE, [person.name], person.name, False, bool(person.seqs))
            self.actor.receive(self.peer, hello)
            if person.command:
                self.actor.receive(self.peer, Ask(number, person.command))

    def _hear(self, person, output):
        match output:
            case Shown():
                person.room, person.you = json.loads(output.room), json.loads(output.you)
                person.seqs.append(output.seq)
                if person.command and person.command.id in output.acks:
                    person.command = None
            case ErrorReply():
                person.refusals.append(output.code)
                person.command = None
            case Dismissed():
                person.dismissals.append(output.reason)
                person.connection = None
            case Moved():
                person.connection = None
