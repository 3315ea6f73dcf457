"""One room inside an actor: its connections, what is yet to be saved, and what is then told."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from random import SystemRandom

from msgspec.json import encode

from cluster.actor.errands import Choose, Cold, Errand, Findings, Progress, Wake
from cluster.actor.hints_and_reviews import Coach
from cluster.protocol import load_tests
from cluster.protocol.wire import (
    Admitted,
    Answer,
    Ask,
    Attach,
    Detach,
    Dismissed,
    ErrorReply,
    Farewell,
    Hinted,
    Input,
    Judging,
    Moved,
    Offered,
    OfferTransfer,
    Output,
    Request,
    Reviewed,
    RoomSpec,
    Shown,
)
from cluster.store.interface import End, Listing, Save, Tombstone
from engine.cards import Card
from engine.coach.coaching import Advice
from engine.match import shuffled_hands
from engine.refusal import Refusal
from engine.room import views
from engine.room.commands import AddBot, AskHint, AskReview, Leave, RemovePerson, SetBot
from engine.room.room import Room
from engine.room.room_state import Effects
from engine.room.thinking import Thought
from engine.room.view_types import Summary
from engine.saving import saved_match, snapshot

_deal = partial(shuffled_hands, SystemRandom())
_NO_EFFECTS = Effects()
_FAULT = "The server could not do that, and nothing changed."
_NOT_ADMITTED: dict[str, Farewell] = {
    "removed": "removed",
    "room_full": "room_full",
    "room_locked": "room_locked",
    "no_person": "no_transfer",
}


@dataclass(slots=True, eq=False)
class Peer:
    """The actor's end of a link to a gateway."""

    heard: int
    """When the gateway last called."""
    connections: dict[int, "Connection"] = field(default_factory=dict)
    outbox: list[Output] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Connection:
    peer: Peer
    id: int
    hosted: "HostedRoom"
    person: str
    acks: list[str] = field(default_factory=list)
    shown_seq: int = -1
    questions: tuple[str, ...] = ()
    """The ids of those that wait for a thinker."""


class HostedRoom:
    def __init__(self, room: Room, epoch: int, saved: bytes | None) -> None:
        self.room = room
        self.epoch = epoch
        self.connections: list[Connection] = []
        self.addresses: dict[str, str] = {}
        """Where each person last connected from. They are never saved."""
        self.wake_at: int | None = None
        self.saved = saved
        """The snapshot in the store."""
        self.effects = _NO_EFFECTS
        """Those of the latest write."""
        self.load_test = load_tests.prefix_of(room.options)
        """Goes before the names of its load test's counters, if it belongs to one."""
        self.first_due: int | None = None
        """When a load test's next move was due, before an outage put it off."""
        self._saved_seq = 0
        self._inputs: list[tuple[Peer, Input]] = []
        """Since the last save."""
        self._ticked = False
        self._saved_summary: Summary | None = None
        self._saved_match = room.match_number
        self._untold: list[tuple[Peer, Output]] = []
        self._replaces: bytes | None = None
        self._resumed_rounds: Sequence[tuple[int, bytes]] = ()
        self._errands: list[Errand] = []
        self._coach: Coach | None = None

    @classmethod
    def create(cls, spec: RoomSpec, now: int) -> "HostedRoom":
        if spec.tombstone is None:
            return cls(Room(spec.code, spec.options, spec.creator_credential, _deal, now), 1, None)
        expired = snapshot.load_expired(spec.tombstone)
        rounds = []
        if spec.resume:
            saved = saved_match.load(spec.resume.saved_match)
            room, rounds = snapshot.recover(saved.snapshot, _deal, now), saved.rounds
            room.resume(spec.resume.opener, time.time_ns() // 1_000_000)
        else:
            room = snapshot.reopen(spec.code, expired, _deal, now)
        # The epochs go on counting, so that no owner of the earlier room can write to this one.
        hosted = cls(room, expired.epoch + 1, None)
        hosted._replaces, hosted._resumed_rounds = spec.tombstone, rounds
        return hosted

    @classmethod
    def recover(cls, data: bytes, epoch: int, now: int, *, moved: bool = False) -> "HostedRoom":
        return cls(snapshot.recover(data, _deal, now, moved=moved), epoch, data)

    def receive(self, peer: Peer, message: Input, now: int) -> None:
        self._inputs.append((peer, message))
        if isinstance(message, Ask):
            self.ask(peer.connections[message.connection], message.command, now)
        elif isinstance(message, Detach):
            self.detach(peer.connections[message.connection], now, outage=message.outage)
        else:
            self.attach(peer, message, now)

    def attach(self, peer: Peer, hello: Attach, now: int) -> None:
        if self.room.ended:
            self._untold.append((peer, Dismissed(hello.connection, self.room.ended)))
            return
        known = self.room.people.find(hello.credentials[0])
        if hello.resuming and known and known.status == "left":
            # They went while the link was down, and coming back is for them to ask.
            self._untold.append((peer, Dismissed(hello.connection, self._why_gone(known.id))))
            return
        invited = hello.transfer and self.room.people.offering(hello.transfer)
        expected = self.room.people.expecting(hello.credentials[0])
        promised = hello.credentials[0] in self.room.people.promised_ms
        if hello.known_only and not (known or invited or expected or promised):
            self._untold.append((peer, Dismissed(hello.connection, "no_room")))
            return
        try:
            person = self.room.enter(
                hello.credentials, hello.name, now, watch=hello.watch, transfer=hello.transfer
            )
        except Refusal as refusal:
            expelled = any(map(self.room.people.was_expelled, hello.credentials))
            reason = "expelled" if expelled else _NOT_ADMITTED[refusal.code]
            self._untold.append((peer, Dismissed(hello.connection, reason)))
            return
        connection = peer.connections[hello.connection] = Connection(
            peer, hello.connection, self, person.id
        )
        self.connections.append(connection)
        here = {each.id: self.addresses.get(each.id, "") for each in self.room.people.here()}
        self.addresses = here | {person.id: hello.address}
        credential = next(each for each in hello.credentials if each in person.credentials)
        self._untold.append((peer, Admitted(connection.id, credential)))

    def ask(self, connection: Connection, command: Request, now: int) -> None:
        try:
            if isinstance(command, (AskHint, AskReview, OfferTransfer)):
                self._question(connection, command, now)
                return
            self.room.apply(connection.person, command, now)
        except Refusal as refusal:
            self._refuse(connection, command.id, refusal)
            return
        connection.acks.append(command.id)
        if isinstance(command, (AddBot, SetBot)) and command.level == "hard":
            self._errands.append(Wake())
        if isinstance(command, (Leave, RemovePerson)):
            self._dismiss_those_gone()

    def expel(self, person: str, now: int) -> None:
        self.room.expel(person, now)
        self._dismiss_those_gone()

    def detach(self, connection: Connection, now: int, *, outage: bool) -> None:
        self._drop(connection, None)
        if any(other.person == connection.person for other in self.connections):
            return
        if outage:
            self.room.outage([connection.person], now)
        else:
            self.room.disconnect(connection.person, now)

    def tick(self, due: int, now: int) -> None:
        """Bot-only rooms keep their beat, by up to half a pause. Timed from now, all that one delay
        held up would fall due together ever after, and such crowds only grow."""
        options, self._ticked = self.room.options, True
        self.room.tick(max(due, now - options.bot_ms // 2) if options.bot_only else now)

    def prepare(self, now: int) -> Save | End:
        """The write that covers all that has happened. What is to be told waits for `confirm`."""
        room = self.room
        if room.clocks.collect_ms == 0 and (due := room.deadline()) is not None and due <= now:
            room.tick(due)  # A trick with no time on the table needs no save or state of its own.
        effects = self.effects = room.take_effects()
        if room.ended:
            for connection in list(self.connections):
                self._drop(connection, Dismissed(connection.id, room.ended))
            expired = snapshot.dump_expired(room, self.epoch)
            tombstone = Tombstone("expired", expired) if expired else Tombstone("closed", b"")
            left = None if room.options.bot_only else tombstone
            return End(room.code, self.epoch, left, effects.moves)
        if self.connections:
            self._show(now)
        rounds = [*self._resumed_rounds]
        for finished in effects.finished_rounds:
            if finished.match == room.match_number:
                rounds.append((finished.number, snapshot.dump_round(finished)))
        return Save(
            room.code,
            self.epoch,
            snapshot.format_of(room.options),
            room.seq,
            snapshot.dump(room),
            listing=self._new_listing(),
            new=self.saved is None,
            replaces=self._replaces,
            forget_rounds=room.match_number != self._saved_match,
            rounds=rounds,
            follows=self._saved_seq,
            moves=effects.moves,
        )

    def confirm(self, write: Save | End) -> None:
        if isinstance(write, Save):
            self.saved, self._saved_seq, self._replaces = write.snapshot, write.seq, None
            self._resumed_rounds = ()
        self._saved_match = self.room.match_number
        self._inputs.clear()
        self._ticked = False
        for peer, output in self._untold:
            peer.outbox.append(output)
        self._untold.clear()

    def take_errands(self) -> list[Errand]:
        errands, self._errands = self._errands, []
        for thought in self.effects.to_think:
            done = partial(self._thought_out, thought)
            errands.append(Choose(thought.known, thought.allowed_ms / 1000, done, thought.warming))
        self.effects = _NO_EFFECTS
        return errands

    # After a failure. These come before `abandon`, or the gateway would send the input again.

    def refuse_for_a_fault(self, peer: Peer, message: Input) -> None:
        if isinstance(message, Ask):
            refusal = ErrorReply(message.connection, message.command.id, "internal_error", _FAULT)
            peer.outbox.append(refusal)
        elif isinstance(message, Attach):
            peer.outbox.append(Dismissed(message.connection, "fault"))

    def refuse_unsaved_inputs(self) -> bool:
        """A save has failed. The likeliest cause is a command, then a timer, then a hello."""
        blamed = [each for each in self._inputs if isinstance(each[1], Ask)]
        if not (blamed or self._ticked):
            blamed = [each for each in self._inputs if isinstance(each[1], Attach)]
        for peer, message in blamed:
            self.refuse_for_a_fault(peer, message)
        return bool(blamed)

    def refuse_open_questions(self) -> bool:
        for connection in self.connections:
            for id_ in connection.questions:
                connection.peer.outbox.append(
                    ErrorReply(connection.id, id_, "internal_error", _FAULT)
                )
        return any(connection.questions for connection in self.connections)

    def abandon(self) -> None:
        """Forgets what was not saved, and sends every connection to find the room again."""
        for connection in list(self.connections):
            self._drop(connection, Moved(connection.id))
        for peer, number in {(peer, output.connection) for peer, output in self._untold}:
            peer.outbox.append(Moved(number))
        self._untold.clear()

    def _question(
        self, connection: Connection, question: AskHint | AskReview | OfferTransfer, now: int
    ) -> None:
        person = connection.person
        if isinstance(question, OfferTransfer):
            self.room.offer_transfer(person, question.secret_hash, now, question.ticket)
            self._tell(connection, Offered(connection.id, question.id, question.secret_hash))
            return
        connection.questions += (question.id,)
        self._coach = self._coach or Coach(self.room, lambda errand: self._errands.append(errand))
        if isinstance(question, AskHint):
            self._coach.hint(person, partial(self._give_hint, connection, question))
        else:
            reply = partial(self._give_review, connection, question)
            watcher = partial(self._give_progress, connection, question)
            self._coach.review(person, question.round, reply, now, watcher)

    def _thought_out(self, thought: Thought, cards: list[Card] | Cold | None, now: int) -> None:
        if isinstance(cards, Cold):
            self.room.wait_for_warm_up(thought, now)
        else:
            self.room.conclude(thought, cards, now)

    def _give_hint(self, connection: Connection, asked: AskHint, hint: Advice | Refusal) -> None:
        if isinstance(hint, Refusal):
            self._refuse(connection, asked.id, hint)
        else:
            told = Hinted(connection.id, asked.id, hint.cards, hint.reason, hint.level, hint.odds)
            self._tell(connection, told)

    def _give_progress(self, connection: Connection, asked: AskReview, so_far: Progress) -> None:
        if connection in self.connections:
            judged, total = (
                so_far.followed + len(each) for each in (so_far.judgements, so_far.choices)
            )
            self._untold.append(
                (connection.peer, Judging(connection.id, asked.round, judged, total))
            )

    def _give_review(
        self, connection: Connection, asked: AskReview, found: Findings | Refusal
    ) -> None:
        if isinstance(found, Refusal):
            self._refuse(connection, asked.id, found)
        else:
            review = Reviewed(
                connection.id, asked.id, asked.round, found.seat, found.decisions, found.judged
            )
            self._tell(connection, review)

    def _refuse(self, connection: Connection, id_: str, refusal: Refusal) -> None:
        self._tell(connection, ErrorReply(connection.id, id_, refusal.code, refusal.message))

    def _tell(self, connection: Connection, output: Answer | ErrorReply) -> None:
        connection.questions = tuple(id_ for id_ in connection.questions if id_ != output.id)
        if connection in self.connections:  # It may have gone while a thinker worked.
            self._untold.append((connection.peer, output))

    def _show(self, now: int) -> None:
        room, public = self.room, b""
        for connection in self.connections:
            if connection.acks or connection.shown_seq != room.seq:
                public = public or encode(views.room_view(room, now))
                you = encode(views.you_view(room, connection.person))
                shown = Shown(connection.id, room.seq, connection.acks, public, you)
                self._untold.append((connection.peer, shown))
                connection.acks, connection.shown_seq = [], room.seq

    def _new_listing(self) -> Listing | None:
        summary = views.summary(self.room)
        if summary == self._saved_summary:
            return None
        self._saved_summary = summary
        tier = "0" if summary["free_seats"] else "1" if summary["bot_seats"] else "2"
        return Listing(encode(summary), tier + self.room.code if self.room.listed else None)

    def _dismiss_those_gone(self) -> None:
        for gone in [c for c in self.connections if c.person not in self.room.connected]:
            self._drop(gone, Dismissed(gone.id, self._why_gone(gone.person)))

    def _why_gone(self, person: str) -> Farewell:
        people = self.room.people
        credential = people.by_id[person].credential
        if people.was_expelled(credential):
            return "expelled"
        return "removed" if people.was_removed(credential) else "left"

    def _drop(self, connection: Connection, last_word: Output | None) -> None:
        self.connections.remove(connection)
        del connection.peer.connections[connection.id]
        if last_word:
            self._untold.append((connection.peer, last_word))
