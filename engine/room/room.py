"""A room: people, seats and a match, moved by inputs and by time.

The inputs are `enter`, `disconnect`, `apply` (a command), `offer_transfer`, `promise_place`,
`keep_open`, `tick`, `outage`, and an operator's `close`, `unlist`, `expel` and `replace_name`. Each
takes `now`, in milliseconds from any steady clock, and goes through the same three steps:

1. `elapse` takes the time that has passed off every running clock.
2. The input changes the room, or raises a `Refusal` before it has changed anything.
3. `_changed` numbers the new state, and starts or stops each clock as that state requires.

So no input handles clocks by itself, and `engine.room.clocks` is the whole list of when each one
runs. The caller asks `deadline` when to `tick` next.

`engine.room.handlers` says what each command does, and `engine.room.play` how the match goes on.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from engine import challenge
from engine.cards import SEATS, Card
from engine.match import Dealer
from engine.refusal import Refusal
from engine.room import absence, clocks, commands, handlers, hosting, places, play, waiting
from engine.room.clocks import is_out
from engine.room.people import CREATOR
from engine.room.room_state import RoomState
from engine.room.seating import DEFAULT_LEVEL, Seating
from engine.room.state import Ages, Options, Person, Seat, Ticket, short_id
from engine.room.thinking import Thought

RECENT_IDS = 32
LEAST_MS_AFTER_OUTAGE = 5_000
_RECENT_SKIPS = 8


class Room(RoomState):
    def __init__(
        self, code: str, options: Options, creator_credential: str, dealer: Dealer, now: int
    ) -> None:
        super().__init__(code, options, creator_credential, dealer)
        self._now = now
        if options.bot_only:
            self.seating = Seating([Seat(bot=DEFAULT_LEVEL) for _ in SEATS])
            play.deal(self)
        elif options.challenge:
            self.seating = Seating(
                [Seat(bot=None if n == challenge.SEAT else "medium") for n in SEATS]
            )
        self._changed()

    # Inputs

    def enter(
        self,
        credentials: list[str],
        name: str,
        now: int,
        *,
        watch: bool = False,
        transfer: str | None = None,
    ) -> Person:
        """A hello. The first known credential finds the person. Failing that, the last becomes
        a new person's, or with the hash of a transfer's secret, that of whoever offered it."""
        self.elapse(now)
        if any(self.people.was_removed(credential) for credential in credentials):
            raise Refusal("removed", "The host removed you from this room.")
        person = next(filter(None, map(self.people.find, credentials)), None)
        if person and person.id in self.connected:
            return person
        offerer, credential = None, credentials[-1]
        if transfer and person is None:
            person = offerer = self.people.offering(transfer)
            if person is None:
                raise Refusal("no_person", "That transfer was used, has lapsed or never was.")
        elif person is None and (offerer := self.people.expecting(credentials[0])):
            person, credential = offerer, credentials[0]
        if person is None and self.people.promised_ms.pop(credentials[0], None) is not None:
            person = self._admit(self._add(credentials[0]), name)
            if not watch:
                places.sit(self, person)
        elif person is None or person.status != "here":
            self._check_entry(person)
            person = person or self._add(credential)
            self._admit(person, person.name if transfer or offerer else name)
            wanted = person.id == CREATOR if self.in_challenge else self.match.in_round
            if wanted and places.unpromised(self) and not (watch or self.options.bot_only):
                places.sit(self, person)
        if offerer:
            self.people.complete_transfer(offerer, credential)
        self.connected.add(person.id)
        self.cut_off.discard(person.id)
        self.seating.missing.pop(person.id, None)
        hosting.welcome(self, person)
        self._changed()
        return person

    def disconnect(self, person_id: str, now: int) -> None:
        """The person's last connection has closed."""
        self.elapse(now)
        if person_id in self.connected:
            self.connected.remove(person_id)
            self._changed()

    def apply(self, person_id: str, command: commands.Command, now: int) -> None:
        self.elapse(now)
        person, command_id = self.people.by_id.get(person_id), short_id(command.id)
        if person and command_id in person.recent_ids:
            return
        person = self.people.present(person_id)
        handlers.obey(self, person, command)
        hosting.heard_from(self, person)
        person.recent_ids.append(command_id)
        del person.recent_ids[:-RECENT_IDS]
        self._changed()

    def offer_transfer(
        self, person_id: str, secret_hash: str, now: int, ticket: Ticket | None = None
    ) -> None:
        self.elapse(now)
        self.people.offer_transfer(self.people.present(person_id), secret_hash, ticket)
        self._changed()

    def promise_place(self, credential: str, now: int) -> None:
        """Keeps a place for a stranger's hello, if one is on offer."""
        self.elapse(now)
        if places.on_offer(self):
            self.people.promised_ms[credential] = places.PROMISE_MS
            self.keep_open(now)

    def keep_open(self, now: int) -> None:
        """Someone is on their way, so a deserted room's wait for them starts again."""
        self.elapse(now)
        self.clocks.expiry_ms = None
        self._changed()

    def close(self, now: int) -> None:
        self.elapse(now)
        self.ended = "closed"
        self._changed()

    def unlist(self, now: int) -> None:
        """Makes the room private for good."""
        self.elapse(now)
        self.options = replace(self.options, public=False)
        self._changed()

    def expel(self, person_id: str, now: int) -> None:
        """Does nothing if they have gone."""
        self.elapse(now)
        if (person := self.people.by_id.get(person_id)) and person.status == "here":
            handlers.remove(self, person, by_operator=True)
            self._changed()

    def replace_name(self, person_id: str | None, name: str, now: int) -> None:
        """Of a person, or with none of the room. The old one is left nowhere, so nobody is told."""
        self.elapse(now)
        if person_id is None:
            self.options = replace(self.options, name=name)
        else:
            self.people.impose_name(self.people.by_id[person_id], name)
            self.people.impose_names(self.players)
            self.events = [e for e in self.events if e.get("person", person_id) != person_id]
            self.signals = [each for each in self.signals if each["person"] != person_id]
        self._changed()

    def conclude(self, thought: Thought, cards: list[Card] | None, now: int) -> None:
        """The hard bot's answer, or None if it has none. It shows only when the bot moves."""
        self.elapse(now)
        if self.thoughts.get(thought.known.seat) is thought:
            thought.conclude(cards, self.seating[thought.known.seat])
            if self.pause_reason and not thought.cards:
                del self.thoughts[thought.known.seat]  # There is time to ask again.

    def tick(self, now: int) -> None:
        """Acts on every clock that has run out."""
        self.elapse(now)
        if (deadline := self.deadline()) is None or deadline > now:
            return
        if is_out(self.clocks.expiry_ms) or is_out(self.clocks.lifetime_ms):
            self.ended = "expired"
        self.people.forget_lapsed_transfers()
        self.people.promised_ms = {who: ms for who, ms in self.people.promised_ms.items() if ms}
        if is_out(self.clocks.nudged_host_ms):
            hosting.yield_to_nudger(self)
        if is_out(self.clocks.host_ms) and self.people.host not in self.connected:
            hosting.pass_on(self)
        if not (self.pause_reason or self.ended):
            absence.replace_the_absent(self)
            play.act_on_clocks(self)
        self._changed()

    def outage(self, cut_off: Iterable[str], now: int) -> None:
        """The server failed these people, or lost track of time. That counts against nobody."""
        clocks.elapse_unstoppable(self, now - self._now)
        self._now = now
        self.cut_off.update(cut_off)
        self.connected -= self.cut_off
        for person in self.people.here():
            person.absence_ms = None
        self.clocks.host_ms = self.clocks.expiry_ms = self.clocks.nudged_host_ms = None
        self.thoughts.clear()
        self.waited.clear()
        self._changed()
        for seat in self.seating.seats:
            if seat.person and seat.clock_ms is not None:
                seat.clock_ms = max(seat.clock_ms, LEAST_MS_AFTER_OUTAGE)

    def recover(self, now: int) -> None:
        """For a room that was loaded after an outage, which cut off all who were in it."""
        owner = self.people.by_id[self.people.owner]
        awaited = [person.id for person in self.people.here()]
        awaited += [owner.id] if owner.status == "invited" else []
        self.outage(awaited or [owner.id], now)

    def resume(self, opener_id: str, wall_ms: int) -> None:
        """Someone opens the saved match again. Call it on a room that has just been recovered."""
        people = self.people
        people.host, people.nudgers, people.owner_idle = opener_id, [], False
        self.ages = Ages()
        absence.give_seats_back(self)
        if any(seat.person not in (None, opener_id) for seat in self.seating.seats):
            self.host_paused = True
        for transfer in people.transfers:
            left = transfer.ticket.until_ms - wall_ms if transfer.ticket else 0
            transfer.left_ms = max(0, min(transfer.left_ms, left))
        people.forget_lapsed_transfers()
        people.rename_ms, people.quiet_ms, people.promised_ms = {}, {}, {}
        self.signal("resumed", people.by_id[opener_id])
        self._changed()

    def skip_to(self, seq: int) -> None:
        """Numbers the states from here on. People may have been shown the numbers in between, in
        states that the store has since lost, so a move that names one of them is stale."""
        self.skipped_seqs = [*self.skipped_seqs, (self.seq, seq)][-_RECENT_SKIPS:]
        self.seq = max(self.seq, seq)

    # Clocks

    def deadline(self) -> int | None:
        """When the first running clock runs out."""
        left = None if self.ended else clocks.soonest(self)
        return None if left is None else self._now + left

    def time_left(self, seat: Seat, now: int) -> int | None:
        if seat.clock_ms is None or self.pause_reason:
            return seat.clock_ms
        return max(0, seat.clock_ms - (now - self._now))

    def since_last_input(self, now: int) -> int:
        return max(0, now - self._now)

    def late_people(self, now: int) -> list[str]:
        """Those for whom a tick at `now` would move."""
        seats = [] if self.pause_reason else self.seating.seats
        return [seat.person for seat in seats if seat.person and self.time_left(seat, now) == 0]

    def elapse(self, now: int) -> None:
        if now > self._now:
            clocks.elapse(self, now - self._now)
            self._now = now

    def _changed(self) -> None:
        hosting.fill_vacancies(self)
        self.seq += 1
        if not self.options.bot_only:
            waiting.note_who_is_awaited(self)
        clocks.start_and_stop(self, after_outage=bool(self.cut_off))
        for number, seat in enumerate(self.seating.seats, 1):
            if seat.bot == "hard" and seat.clock_ms is not None and number not in self.thoughts:
                play.begin_thought(self, number)

    # People

    def _check_entry(self, known: Person | None) -> None:
        if self.options.locked and not (known and self.people.passes_a_lock(known)):
            raise Refusal("room_locked", "The host has locked this room.")
        if not (known and self.people.always_has_space(known)):
            self._make_space()

    def _add(self, credential: str) -> Person:
        return self.people.add(credential, self.seating.claimants().values())

    def _admit(self, person: Person, name: str) -> Person:
        self.people.admit(person, name)
        self.note("entered", person)
        return person

    def _make_space(self) -> None:
        """For one more person. Watchers who are not connected give way, the longest gone first."""
        here = list(self.people.here())
        too_many = len(here) + 1 - self.options.max_people
        if too_many <= 0:
            return
        away = [p for p in here if not (p.id in self.connected or self.seating.has_place(p.id))]
        if len(away) < too_many:
            raise Refusal("room_full", "This room holds no more people.")
        for person in sorted(away, key=lambda person: person.absence_ms or 0)[:too_many]:
            person.status = "absent"
            self.cut_off.discard(person.id)
