"""A room: people, seats and a match, moved by inputs and by time.

The inputs are `enter`, `disconnect`, `apply` (a command), `offer_transfer`, `tick` and `outage`.
Each takes `now`, in milliseconds from any steady clock, and goes through the same three steps:

1. `_elapse` takes the time that has passed off every running clock.
2. The input changes the room, or raises a `Refusal` before it has changed anything.
3. `_changed` numbers the new state, and starts or stops each clock as that state requires.

So no input handles clocks by itself, and `engine.clocks` is the whole list of when each one runs.
The caller asks `deadline` when to `tick` next.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, assert_never

from msgspec.structs import replace

from engine import clocks, commands
from engine.bots import quick
from engine.bots.knowledge import knowledge_of
from engine.cards import SEATS, Card
from engine.clocks import is_out
from engine.match import Dealer, Match
from engine.people import CREATOR, People
from engine.refusal import Refusal
from engine.seating import DEFAULT_LEVEL, Seating
from engine.state import THE_PASS, Clocks, FinishedRound, Options, OwnMoves, Person, Seat
from engine.thinking import Thought, is_forced
from engine.view_types import EventKind, EventView

RECENT_IDS = 32
RECENT_EVENTS = 3
LEAST_MS_AFTER_OUTAGE = 5_000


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
        self.own_moves: dict[str, OwnMoves] = {}
        """By person, in the round under way."""
        self.finished_rounds: list[FinishedRound] = []
        """For the caller to store and clear."""
        self.to_think: list[Thought] = []
        """For the caller to clear, and to answer with `conclude`."""
        self.moves = 0
        self.timeouts = 0
        self.counts: Counter[str] = Counter()
        """Rarer things that the caller counts and clears, such as who moved for a hard bot."""
        self._thoughts: dict[int, Thought] = {}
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
        self._elapse(now)
        if any(self.people.was_removed(credential) for credential in credentials):
            raise Refusal("removed", "The host removed you from this room.")
        person = next(filter(None, map(self.people.find, credentials)), None)
        if person and person.id in self.connected:
            return person
        offerer = None
        if transfer and person is None:
            person = offerer = self.people.offering(transfer)
            if person is None:
                raise Refusal("no_person", "That transfer was used, has lapsed or never was.")
        if person is None or person.status != "here":
            full = len(list(self.people.here())) >= self.options.max_people
            if full and not (person and person.id == CREATOR):
                raise Refusal("room_full", "This room holds no more people.")
            person = person or self.people.add(credentials[-1])
            self.people.admit(person, person.name if transfer else name)
            self._note("entered", person)
            if self.match.in_round and not (watch or self.options.bot_only):
                self.seating.reserve_for(person)
        if offerer:
            self.people.complete_transfer(offerer, credentials[-1])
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
        person = self.people.present(person_id)
        self._obey(person, command)
        person.recent_ids.append(command.id)
        del person.recent_ids[:-RECENT_IDS]
        self._changed()

    def offer_transfer(self, person_id: str, secret_hash: str, now: int) -> None:
        self._elapse(now)
        self.people.offer_transfer(self.people.present(person_id), secret_hash)
        self._changed()

    def conclude(self, thought: Thought, cards: list[Card] | None, now: int) -> None:
        """The hard bot's answer, or None if it has none. It shows only when the bot moves."""
        self._elapse(now)
        if self._thoughts.get(thought.known.seat) is thought:
            thought.conclude(cards, self.seating[thought.known.seat])

    def tick(self, now: int) -> None:
        """Acts on every clock that has run out."""
        self._elapse(now)
        if (deadline := self.deadline()) is None or deadline > now:
            return
        if is_out(self.clocks.expiry_ms) or is_out(self.clocks.lifetime_ms):
            self.ended = "expired"
        self.people.forget_lapsed_transfers()
        if is_out(self.clocks.host_ms):
            self._pass_hosting()
        if not (self.pause_reason or self.ended):
            self._tick_play()
        self._changed()

    def outage(self, cut_off: Iterable[str], now: int) -> None:
        """The server failed these people, or lost track of time. That counts against nobody."""
        clocks.elapse_unstoppable(self, now - self._now)
        self._now = now
        self._cut_off.update(cut_off)
        self.connected -= self._cut_off
        for person in self.people.here():
            person.absence_ms = None
        self.clocks.host_ms = self.clocks.expiry_ms = None
        self._thoughts.clear()
        self._changed()
        for seat in self.seating.seats:
            if seat.person and seat.clock_ms is not None:
                seat.clock_ms = max(seat.clock_ms, LEAST_MS_AFTER_OUTAGE)

    # Clocks

    def deadline(self) -> int | None:
        """When the first running clock runs out."""
        left = None if self.ended else clocks.soonest(self)
        return None if left is None else self._now + left

    def time_left(self, seat: Seat, now: int) -> int | None:
        if seat.clock_ms is None or self.pause_reason:
            return seat.clock_ms
        return max(0, seat.clock_ms - (now - self._now))

    def late_people(self, now: int) -> list[str]:
        """Those for whom a tick at `now` would move."""
        seats = [] if self.pause_reason else self.seating.seats
        return [seat.person for seat in seats if seat.person and self.time_left(seat, now) == 0]

    def _elapse(self, now: int) -> None:
        if now != self._now:
            clocks.elapse(self, now - self._now)
            self._now = now

    def _changed(self) -> None:
        if self.people.host is None:
            self._pass_hosting()
        self.seq += 1
        clocks.start_and_stop(self, after_outage=bool(self._cut_off))
        for number, seat in enumerate(self.seating.seats, 1):
            if seat.bot == "hard" and seat.clock_ms is not None and number not in self._thoughts:
                self._begin_thought(number)

    def _tick_play(self) -> None:
        for person in self.people.here():
            if is_out(person.absence_ms):
                person.status = "absent"
                self._cut_off.discard(person.id)
                dealt = self.match.phase != "lobby"
                self.seating.vacate(person, self.match.in_round, leave_a_bot=dealt)
                self._note("absent", person)
        for number, seat in enumerate(self.seating.seats, 1):
            on_turn = seat.autoplay and self.match.current().turn == number
            if is_out(seat.clock_ms) or (on_turn and is_out(self.clocks.autoplay_ms)):
                self._choose_for(number)
        if is_out(self.clocks.collect_ms):
            self._collect()
        if is_out(self.clocks.next_round_ms):
            if self.match.winner:
                self._new_match()
            self._deal()

    # Commands

    def _obey(self, person: Person, command: commands.Command) -> None:
        if isinstance(command, (commands.Play, commands.Pass)):
            self._move(person, command)
            return
        self._check_may_ask(person, command)
        match command:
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
        round_ = self.match.current()
        if isinstance(command, commands.Pass):
            round_.pass_cards(number, command.cards)
        else:
            round_.play(number, command.card)
        if person.id not in self.own_moves:
            self.own_moves[person.id] = OwnMoves(number, [])
        self.own_moves[person.id].plays.append(len(round_.plays) or THE_PASS)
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
        seat, known = self.seating[number], knowledge_of(self.match, number)
        thought = self._thoughts.get(number) if seat.bot == "hard" else None
        cards = (thought and thought.cards) or quick.choose(known, seat.bot)
        if known.legal:
            self.match.current().play(number, cards[0])
        else:
            self.match.current().pass_cards(number, cards)
        if thought:
            self.counts["hard_moves" if thought.cards else "hard_fallbacks"] += 1
        if seat.person and not seat.autoplay:
            self.timeouts += 1
            self._note("timed_out", self.people.by_id[seat.person])
        self._moved(number)

    def _begin_thought(self, number: int) -> None:
        if not is_forced(known := knowledge_of(self.match, number)):
            self._thoughts[number] = Thought.begin(known, self.seating[number])
            self.to_think.append(self._thoughts[number])

    def _moved(self, number: int) -> None:
        self.moves += 1
        self.clocks.autoplay_ms = None
        self._decision_changed(number, self.match.current().turn)

    def _decision_changed(self, *numbers: int | None) -> None:
        for number in filter(None, numbers):
            seat = self.seating[number]
            seat.clock_ms, seat.decision_seq = None, self.seq + 1
            self._thoughts.pop(number, None)

    def _deal(self) -> None:
        self.match.deal(self._dealer())
        self._decision_changed(*SEATS)

    def _collect(self) -> None:
        match = self.match
        match.collect()
        self._decision_changed(match.current().turn)
        if not match.in_round:
            players = [seat.person for seat in self.seating.seats]
            log, own_moves, self.own_moves = match.current().log(), self.own_moves, {}
            self.finished_rounds.append(
                FinishedRound(self.match_number, match.round_number, log, players, own_moves)
            )
            self.seating.settle()

    def _new_match(self) -> None:
        self.match = Match()
        self.match_number += 1
        self.own_moves = {}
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
