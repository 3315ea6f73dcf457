"""A room: people, seats and a match, moved by inputs and by time.

The inputs are `enter`, `disconnect`, `apply` (a command), `tick` and `outage`. Each takes `now`,
in milliseconds from any steady clock, and goes through the same three steps:

1. `_elapse` takes the time that has passed off every running clock.
2. The input changes the room, or raises a `Refusal` before it has changed anything.
3. `_changed` numbers the new state, and starts or stops each clock as that state requires.

So no input handles clocks by itself, and `_set_clocks` is the whole list of when each one runs.
The caller asks `deadline` when to `tick` next.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, assert_never

from engine import commands
from engine.bots import medium
from engine.bots.knowledge import knowledge_of
from engine.cards import SEATS
from engine.match import Dealer, Match
from engine.people import CREATOR, People
from engine.refusal import Refusal
from engine.round import RoundLog
from engine.seating import DEFAULT_LEVEL, Seating
from engine.state import Clocks, Options, Person, Seat
from engine.view_types import EventKind, EventView

RECENT_IDS = 32
RECENT_EVENTS = 3
LEAST_MS_AFTER_OUTAGE = 5_000
EXPIRY_FACTOR_AFTER_OUTAGE = 5


@dataclass(frozen=True, slots=True)
class FinishedRound:
    match: int
    number: int
    log: RoundLog
    players: list[str | None]
    """The person in each seat at the last trick, or None for a bot."""


class Room:
    def __init__(
        self, code: str, options: Options, creator_credential: str, dealer: Dealer, now: int
    ) -> None:
        self.code = code
        self.options = options
        self.seq = 0
        self.people = People.created_by(creator_credential)
        self.seating = Seating()
        self.match = Match()
        self.match_number = 1
        self.host_paused = False
        self.clocks = Clocks(lifetime_ms=options.lifetime_ms)
        self.events: list[EventView] = []
        self.ended: Literal["closed", "expired"] | None = None
        self.connected: set[str] = set()
        self.finished_rounds: list[FinishedRound] = []
        """For the caller to store and clear."""
        self.moves = 0
        self.timeouts = 0
        self._cut_off: set[str] = set()
        self._dealer = dealer
        self._now = now
        if options.bot_only:
            self.seating = Seating([Seat(bot=DEFAULT_LEVEL) for _ in SEATS])
            self._deal()
        self._changed()

    @property
    def pause_reason(self) -> Literal["host", "empty"] | None:
        if self.host_paused:
            return "host"
        return None if self.connected or self.options.bot_only else "empty"

    @property
    def listed(self) -> bool:
        open_to_all = self.options.public and not self.options.bot_only
        return open_to_all and bool(self.connected) and not self.ended

    @property
    def hints(self) -> bool:
        return self.options.hints or [seat.person for seat in self.seating.seats].count(None) == 3

    # Inputs

    def enter(self, credentials: list[str], name: str, now: int, *, watch: bool = False) -> Person:
        """A hello. The first known credential finds the person; else the last makes a new one."""
        self._elapse(now)
        if any(self.people.was_removed(credential) for credential in credentials):
            raise Refusal("removed", "The host removed you from this room.")
        person = next(filter(None, map(self.people.find, credentials)), None)
        if person and person.id in self.connected:
            return person
        if person is None or person.status != "here":
            full = len(list(self.people.here())) >= self.options.max_people
            if full and not (person and person.id == CREATOR):
                raise Refusal("room_full", "This room holds no more people.")
            person = person or self.people.add(credentials[-1])
            self.people.admit(person, name)
            self._note("entered", person)
            if self.match.in_round and not (watch or self.options.bot_only):
                self.seating.reserve_for(person)
        self.connected.add(person.id)
        self._cut_off.discard(person.id)
        if person.id == CREATOR and self.people.creator_may_reclaim:
            self._make_host(person)
        self._changed()
        return person

    def disconnect(self, person_id: str, now: int) -> None:
        """The person's last connection has closed."""
        self._elapse(now)
        if person_id in self.connected:
            self.connected.remove(person_id)
            self._changed()

    def apply(self, person_id: str, command: commands.Command, now: int) -> None:
        self._elapse(now)
        person = self.people.by_id.get(person_id)
        if person and command.id in person.recent_ids:
            return
        # A command may already be on its way when its sender leaves or is removed.
        if person is None or person.status != "here":
            raise Refusal("no_person", "You are no longer in this room.")
        self._obey(person, command)
        person.recent_ids = [*person.recent_ids, command.id][-RECENT_IDS:]
        self._changed()

    def tick(self, now: int) -> None:
        """Acts on every clock that has run out."""
        self._elapse(now)
        if (deadline := self.deadline()) is None or deadline > now:
            return
        if _out(self.clocks.expiry_ms) or _out(self.clocks.lifetime_ms):
            self.ended = "expired"
        if _out(self.clocks.host_ms):
            self._pass_hosting()
        if not (self.pause_reason or self.ended):
            self._tick_play()
        self._changed()

    def outage(self, cut_off: Iterable[str], now: int) -> None:
        """The server failed these people, or lost track of time. That counts against nobody."""
        self.clocks.lifetime_ms = _less(self.clocks.lifetime_ms, now - self._now)
        self._now = now
        self._cut_off.update(cut_off)
        self.connected -= self._cut_off
        for person in self.people.here():
            person.absence_ms = None
        self.clocks.host_ms = self.clocks.expiry_ms = None
        self._changed()
        for seat in self.seating.seats:
            if seat.person and seat.clock_ms is not None:
                seat.clock_ms = max(seat.clock_ms, LEAST_MS_AFTER_OUTAGE)

    # Clocks

    def deadline(self) -> int | None:
        """When the first running clock runs out."""
        clocks = self.clocks
        left = [clocks.host_ms, clocks.expiry_ms, clocks.lifetime_ms]
        if not self.pause_reason:
            left += [clocks.collect_ms, clocks.next_round_ms, clocks.autoplay_ms]
            left += [seat.clock_ms for seat in self.seating.seats]
            left += [person.absence_ms for person in self.people.by_id.values()]
        running = [ms for ms in left if ms is not None]
        return self._now + min(running) if running and not self.ended else None

    def time_left(self, seat: Seat, now: int) -> int | None:
        if seat.clock_ms is None or self.pause_reason:
            return seat.clock_ms
        return max(0, seat.clock_ms - (now - self._now))

    def late_people(self, now: int) -> list[str]:
        """Those for whom a tick at `now` would move."""
        seats = [] if self.pause_reason else self.seating.seats
        return [seat.person for seat in seats if seat.person and self.time_left(seat, now) == 0]

    def _elapse(self, now: int) -> None:
        spent, self._now = now - self._now, now
        clocks = self.clocks
        clocks.host_ms = _less(clocks.host_ms, spent)
        clocks.expiry_ms = _less(clocks.expiry_ms, spent)
        clocks.lifetime_ms = _less(clocks.lifetime_ms, spent)
        if self.pause_reason:
            return
        clocks.collect_ms = _less(clocks.collect_ms, spent)
        clocks.next_round_ms = _less(clocks.next_round_ms, spent)
        clocks.autoplay_ms = _less(clocks.autoplay_ms, spent)
        for seat in self.seating.seats:
            seat.clock_ms = _less(seat.clock_ms, spent)
        for person in self.people.by_id.values():
            person.absence_ms = _less(person.absence_ms, spent)

    def _changed(self) -> None:
        if self.people.host is None:
            self._pass_hosting()
        self.seq += 1
        self._set_clocks()

    def _set_clocks(self) -> None:
        options, clocks, match = self.options, self.clocks, self.match
        autoplaying = False
        for number, seat in enumerate(self.seating.seats, 1):
            awaited = match.round is not None and match.round.duty(number) is not None
            seat.clock_ms = _run(awaited, seat.clock_ms, self._time_to_act(seat))
            autoplaying |= awaited and seat.autoplay
        # Apart from the seat's clock, or switching it on and off would renew a time limit.
        clocks.autoplay_ms = _run(autoplaying, clocks.autoplay_ms, options.bot_ms)
        for person in self.people.by_id.values():
            away = person.status == "here" and person.id not in self.connected
            person.absence_ms = _run(away, person.absence_ms, options.absence_ms)
        clocks.collect_ms = _run(match.phase == "collecting", clocks.collect_ms, options.collect_ms)
        if options.bot_only:
            clocks.next_round_ms = _run(not match.in_round, clocks.next_round_ms, options.bot_ms)
            return
        host_away = bool(self.connected) and self.people.host not in self.connected
        clocks.host_ms = _run(host_away, clocks.host_ms, options.grace_ms)
        patience = EXPIRY_FACTOR_AFTER_OUTAGE if self._cut_off else 1
        clocks.expiry_ms = _run(not self.connected, clocks.expiry_ms, options.expiry_ms * patience)

    def _time_to_act(self, seat: Seat) -> int | None:
        if seat.bot:
            return self.options.bot_ms
        if self.options.turn_ms is None and seat.person not in self.connected:
            return self.options.grace_ms
        return self.options.turn_ms

    def _tick_play(self) -> None:
        for person in self.people.here():
            if _out(person.absence_ms):
                person.status = "absent"
                self._cut_off.discard(person.id)
                dealt = self.match.phase != "lobby"
                self.seating.vacate(person, self.match.in_round, leave_a_bot=dealt)
                self._note("absent", person)
        for number, seat in enumerate(self.seating.seats, 1):
            on_turn = seat.autoplay and self.match.current().turn == number
            if _out(seat.clock_ms) or (on_turn and _out(self.clocks.autoplay_ms)):
                self._choose_for(number)
        if _out(self.clocks.collect_ms):
            self._collect()
        if _out(self.clocks.next_round_ms):
            if self.match.winner:
                self._new_match()
            self._deal()

    # Commands

    def _obey(self, person: Person, command: commands.Command) -> None:
        self._check_may_ask(person, command)
        match command:
            case commands.Pass() | commands.Play():
                self._move(person, command)
            case commands.Autoplay(on=on):
                self._set_autoplay(person, on)
            case commands.Sit(seat=number):
                self.seating.sit(person, number, self.match.in_round)
            case commands.Stand():
                if not (self.seating.seat_of(person.id) or self.seating.reservation_of(person.id)):
                    raise Refusal("not_seated", "You have no seat or reservation.")
                self.seating.vacate(person, self.match.in_round)
            case commands.Leave():
                self._see_off(person, "left")
            case commands.AddBot(seat=number, level=level):
                self.seating.add_bot(number, level)
            case commands.SetBot(seat=number, level=level):
                self.seating.set_bot(number, level)
            case commands.AllowHints(allowed=allowed):
                self.options = replace(self.options, hints=allowed)
            case commands.RemoveBot(seat=number):
                self.seating.remove_bot(number, self.match.in_round)
            case commands.RemovePerson():
                target = self.people.by_id.get(command.person)
                if target is None or target is person or target.status != "here":
                    raise Refusal("no_person", "No other person in the room has that id.")
                self._see_off(target, "removed")
            case commands.Control():
                self._control(person, command)
            case _:
                assert_never(command)

    def _check_may_ask(self, person: Person, command: commands.Command) -> None:
        for_host = isinstance(command, commands.ForHost)
        if for_host and person.id != self.people.host:
            raise Refusal("not_host", "Only the host can do that.")
        takes_part = (for_host or command.type == "sit") and command.type != "close"
        if self.options.bot_only and takes_part:
            raise Refusal("bot_only", "A bot-only room can only be watched or closed.")

    def _control(self, host: Person, command: commands.Control) -> None:
        match command.type:
            case "start":
                self._check_not_paused()
                self.match.check_may_deal()
                if any(seat.free for seat in self.seating.seats):
                    raise Refusal("table_not_full", "A round needs all four seats filled.")
                self._deal()
            case "pause" | "resume":
                self.host_paused = command.type == "pause"
            case "new_match":
                self._new_match()
                self._note("new_match", host)
            case "close":
                self.ended = "closed"

    def _move(self, person: Person, command: commands.Pass | commands.Play) -> None:
        number = self.seating.own_seat(person.id)
        since = self.seating[number].decision_seq
        if command.seq is not None and not since <= command.seq <= self.seq:
            raise Refusal("stale", "That decision is no longer pending.")
        self._check_not_paused()
        if isinstance(command, commands.Pass):
            self.match.current().pass_cards(number, command.cards)
        else:
            self.match.current().play(number, command.card)
        self._moved(number)

    def _set_autoplay(self, person: Person, on: bool) -> None:
        number = self.seating.own_seat(person.id)
        if on and not self.match.in_round:
            raise Refusal("wrong_phase", "No round is under way.")
        if on and self.match.current().points_remain:
            raise Refusal("points_remain", "There are still points to be taken.")
        self.seating[number].autoplay = on

    def _check_not_paused(self) -> None:
        if self.pause_reason:
            raise Refusal("paused", "The room is paused.")

    # The match

    def _choose_for(self, number: int) -> None:
        round_, known = self.match.current(), knowledge_of(self.match, number)
        if round_.duty(number) == "pass":
            round_.pass_cards(number, medium.choose_pass(known))
        else:
            round_.play(number, medium.choose_play(known))
        seat = self.seating[number]
        if (person_id := seat.person) and not seat.autoplay:
            self.timeouts += 1
            self._note("timed_out", self.people.by_id[person_id])
        self._moved(number)

    def _moved(self, number: int) -> None:
        self.moves += 1
        self.clocks.autoplay_ms = None
        self._decision_changed(number, self.match.current().turn)

    def _decision_changed(self, *numbers: int | None) -> None:
        for number in filter(None, numbers):
            self.seating[number].clock_ms = None
            self.seating[number].decision_seq = self.seq + 1

    def _deal(self) -> None:
        self.match.deal(self._dealer())
        self._decision_changed(*SEATS)

    def _collect(self) -> None:
        match = self.match
        match.collect()
        self._decision_changed(match.current().turn)
        if not match.in_round:
            players = [seat.person for seat in self.seating.seats]
            self.finished_rounds.append(
                FinishedRound(self.match_number, match.round_number, match.current().log(), players)
            )
            self.seating.settle()

    def _new_match(self) -> None:
        self.match = Match()
        self.match_number += 1
        self.host_paused = False
        self.seating.settle()
        self._decision_changed(*SEATS)

    # People

    def _see_off(self, person: Person, how: Literal["left", "removed"]) -> None:
        self.seating.vacate(person, self.match.in_round)
        self.people.see_off(person, for_good=how == "removed")
        self.connected.discard(person.id)
        self._cut_off.discard(person.id)
        self._note(how, person)

    def _pass_hosting(self) -> None:
        candidates = [person for person in self.people.here() if person.id in self.connected]
        if candidates and not self.options.bot_only:
            self._make_host(min(candidates, key=lambda p: self.seating.seat_of(p.id) is None))

    def _make_host(self, person: Person) -> None:
        if self.people.host != person.id:
            self.people.host = person.id
            self._note("host_changed", person)

    def _note(self, kind: EventKind, person: Person) -> None:
        event = EventView(seq=self.seq + 1, kind=kind, name=person.name)
        self.events = [*self.events, event][-RECENT_EVENTS:]


def _run(running: bool, left: int | None, full: int | None) -> int | None:
    """A clock starts full, goes on for as long as it should run, and is then cleared."""
    if not running or full is None:
        return None
    return full if left is None else left


def _less(left: int | None, spent: int) -> int | None:
    return None if left is None else max(0, left - spent)


def _out(left: int | None) -> bool:
    return left == 0
