"""One room inside an actor: takes its inputs, and prepares the write that covers them."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from msgspec.json import encode

from cluster.actor import story
from cluster.actor.connections import Connection, Connections, Peer
from cluster.actor.questions import Questions
from cluster.actor.thinkers import Thinkers
from cluster.actor.thinking import Thinking
from cluster.protocol import calls
from cluster.protocol.wire import (
    Admitted,
    Ask,
    Attach,
    Detach,
    Dismissed,
    Farewell,
    Input,
    Offered,
    OfferTransfer,
    Request,
)
from cluster.store.interface import Listing, Save, Store
from cluster.tasks import Tasks
from engine.coach.memory import CoachMemory
from engine.refusal import Refusal
from engine.room import views
from engine.room.commands import AddBot, AskHint, AskReview, Leave, RemovePerson, SetBot
from engine.room.overview import overview
from engine.room.room import Room
from engine.room.room_state import Effects
from engine.room.view_types import Summary
from engine.saving import snapshot

_NO_EFFECTS = Effects()
_NOT_ADMITTED: dict[str, Farewell] = {
    "removed": "removed",
    "room_full": "room_full",
    "room_locked": "room_locked",
    "no_person": "no_transfer",
}


@dataclass(frozen=True, slots=True)
class Services:
    """What the rooms of one actor share."""

    store: Store
    thinkers: Thinkers
    counts: Counter[str]
    next_turn: Callable[["HostedRoom"], Awaitable[int]]
    """Gets into a turn that will save the room, and gives the time."""
    thinking_failed: Callable[["HostedRoom", Exception], None]


@dataclass(frozen=True, slots=True)
class FirstWrite:
    """What goes with the save that brings a room into the store."""

    how: str = "opened"
    replaces: bytes | None = None
    rounds: Sequence[tuple[int, bytes]] = ()


class HostedRoom:
    def __init__(
        self, room: Room, epoch: int, services: Services, first: FirstWrite | None = None
    ) -> None:
        self.room = room
        self.epoch = epoch
        self.connections = Connections()
        self.coach = CoachMemory()
        self.wake_at: int | None = None
        self.effects = _NO_EFFECTS
        """Those of the latest write."""
        self._services = services
        self._first = first
        self._saved_seq = 0
        self._inputs: list[tuple[Peer, Input]] = []
        """Since the last save."""
        self._ticked = False
        self._saved_summary: Summary | None = None
        self._saved_match = room.match_number
        self._questions: Questions | None = None
        self._tasks = Tasks()

    def deadline(self) -> int | None:
        due, connections = self.room.deadline(), self.connections
        if not connections.expected:
            return due
        return connections.expected_until if due is None else min(due, connections.expected_until)

    # Inputs

    def receive(self, peer: Peer, message: Input, now: int) -> None:
        self._inputs.append((peer, message))
        if isinstance(message, Ask):
            self._ask(peer.connections[message.connection], message.command, now)
        elif isinstance(message, Detach):
            self._detach(peer.connections[message.connection], now, outage=message.outage)
        elif refused := self._attach(peer, message, now):
            self.connections.tell(peer, Dismissed(message.connection, refused))

    def _attach(self, peer: Peer, hello: Attach, now: int) -> Farewell | None:
        room, people, connections = self.room, self.room.people, self.connections
        if room.ended:
            return room.ended
        known = people.find(hello.credentials[0])
        if hello.resuming and known and known.status == "left":
            # They went while the link was down, and coming back is for them to ask.
            return self._why_gone(known.id)
        invited = hello.transfer and people.offering(hello.transfer)
        expected = people.expecting(hello.credentials[0])
        promised = hello.credentials[0] in people.promised_ms
        if hello.known_only and not (known or invited or expected or promised):
            return "no_room"
        try:
            person = room.enter(
                hello.credentials, hello.name, now, watch=hello.watch, transfer=hello.transfer
            )
        except Refusal as refusal:
            expelled = any(map(people.was_expelled, hello.credentials))
            return "expelled" if expelled else _NOT_ADMITTED[refusal.code]
        connections.add(Connection(peer, hello.connection, room.code, person.id))
        here = {each.id: connections.addresses.get(each.id, "") for each in people.here()}
        connections.addresses = here | {person.id: hello.address}
        credential = next(each for each in hello.credentials if each in person.credentials)
        connections.tell(peer, Admitted(hello.connection, credential))
        return None

    def _ask(self, connection: Connection, command: Request, now: int) -> None:
        room, connections = self.room, self.connections
        try:
            if isinstance(command, (AskHint, AskReview)):
                self._questions = self._questions or Questions(room, connections, self._thinking)
                self._think(self._questions.ask(connection, command))
            elif isinstance(command, OfferTransfer):
                room.offer_transfer(connection.person, command.secret_hash, now, command.ticket)
                connections.tell(
                    connection.peer, Offered(connection.id, command.id, command.secret_hash)
                )
            else:
                room.apply(connection.person, command, now)
                connection.acks.append(command.id)
        except Refusal as refusal:
            connections.refuse(connection, command.id, refusal)
            return
        if isinstance(command, (AddBot, SetBot)) and command.level == "hard":
            self._think(self._thinking.wake_thinkers)
        if isinstance(command, (Leave, RemovePerson)):
            self._dismiss_those_gone()

    def _detach(self, connection: Connection, now: int, *, outage: bool) -> None:
        self.connections.drop(connection)
        if connection.person in self.connections.people:
            return
        if outage:
            self.room.elapse(connection.peer.heard)  # Until then, nothing was amiss.
            self.room.outage([connection.person], now)
        else:
            self.room.disconnect(connection.person, now)

    def answer(self, call: calls.AnyRoomCall, now: int) -> calls.Inspection | bool:
        room = self.room
        match call:
            case calls.Inspect():
                gone = (p for p in room.people.by_id.values() if p.status != "here" and p.name)
                return calls.Inspection(
                    dict(views.room_view(room, now)),
                    self.connections.addresses,
                    dict(overview(room, now)),
                    {person.id: person.name for person in gone},
                )
            case calls.ReplaceName():
                if call.person not in (None, *room.people.by_id):
                    return False
                room.replace_name(call.person, call.name, now)
            case calls.KeepOpen():
                room.keep_open(now)
            case calls.PromisePlace():
                room.promise_place(call.credential, now)
                return call.credential in room.people.promised_ms
            case calls.Unlist():
                room.unlist(now)
            case calls.Expel():
                if all(person.id != call.person for person in room.people.here()):
                    return False
                room.expel(call.person, now)
                self._dismiss_those_gone()
        return True

    def tick(self, due: int, now: int) -> None:
        room, connections, self._ticked = self.room, self.connections, True
        if connections.expected and now >= connections.expected_until:
            # They closed while the room was on its way, or their gateway cannot reach it here.
            connections.expected = []
            if lost := room.connected.difference(connections.people):
                room.elapse(now)
                room.outage(lost, now)
        else:
            # Bot-only rooms keep their beat, by up to half a pause. Timed from now, all that one
            # delay held up would fall due together ever after, and such crowds only grow.
            room.tick(max(due, now - room.options.bot_ms // 2) if room.options.bot_only else now)

    # Saving, and then telling

    def prepare(self, now: int) -> Save | None:
        """The write that covers all that has happened, or None if the room has ended. What is to be
        told waits for `confirm`."""
        room, connections = self.room, self.connections
        if room.clocks.collect_ms == 0 and (due := room.deadline()) is not None and due <= now:
            room.tick(due)  # A trick with no time on the table needs no save or state of its own.
        effects = self.effects = room.take_effects()
        if room.ended:
            self._tasks.cancel()
            for connection in list(connections.open):
                connections.drop(connection, Dismissed(connection.id, room.ended))
            return None
        if connections.open:
            connections.show(room, now)
        if self._questions:
            self._questions.refuse_the_outdated()
        first = self._first
        rounds = [*first.rounds] if first else []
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
            new=first is not None,
            replaces=first.replaces if first else None,
            forget_rounds=room.match_number != self._saved_match,
            rounds=rounds,
            follows=self._saved_seq,
            moves=effects.moves,
        )

    def confirm(self, save: Save | None) -> None:
        if save:
            if self._first:
                story.opened(self.room, self._first.how)
            if self.effects.finished_rounds and self.room.match.winner:
                story.won(self.room)
            self._saved_seq, self._saved_match = save.seq, self.room.match_number
            for thought in self.effects.to_think:
                self._think(partial(self._thinking.bot_move, thought))
        else:
            story.ended(self.room)
        self._first, self._ticked, self.effects = None, False, _NO_EFFECTS
        self._inputs.clear()
        self.connections.send_what_was_saved()

    # After a failure. These come before `abandon`, or the gateway would send the input again.

    def refuse_for_a_fault(self, peer: Peer, message: Input) -> None:
        if isinstance(message, Ask):
            peer.refuse_for_a_fault(message.connection, message.command.id)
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
        return self._questions is not None and self._questions.refuse_for_a_fault()

    def abandon(self) -> None:
        self._tasks.cancel()
        self.connections.send_away()
        # They refer back to this room, which would then wait for a full collection to be freed.
        self._questions = None
        vars(self).pop("_thinking", None)

    @cached_property
    def _thinking(self) -> Thinking:
        shared, next_turn = self._services, partial(self._services.next_turn, self)
        return Thinking(self.room, self.coach, shared.thinkers, shared.store, next_turn)

    def _think(self, work: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            try:
                await work()
            except Exception as error:
                self._services.thinking_failed(self, error)

        self._tasks.spawn(run())

    def _new_listing(self) -> Listing | None:
        summary = views.summary(self.room)
        if summary == self._saved_summary:
            return None
        self._saved_summary = summary
        tier = "0" if summary["free_seats"] else "1" if summary["bot_seats"] else "2"
        return Listing(encode(summary), tier + self.room.code if self.room.listed else None)

    def _dismiss_those_gone(self) -> None:
        connections, connected = self.connections, self.room.connected
        connections.expected = [person for person in connections.expected if person in connected]
        for gone in [each for each in connections.open if each.person not in connected]:
            connections.drop(gone, Dismissed(gone.id, self._why_gone(gone.person)))

    def _why_gone(self, person: str) -> Farewell:
        people = self.room.people
        credential = people.by_id[person].credential
        if people.was_expelled(credential):
            return "expelled"
        return "removed" if people.was_removed(credential) else "left"
