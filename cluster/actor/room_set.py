"""The rooms of one actor, be they one or thousands. It has no Ray and no clock of its own.

Inputs and timers touch rooms. `save` then writes every touched room in one transaction, and only
after that does anything reach an outbox. A room is saved even when it has refused a command: if
another actor has taken it over, the write fails, and so this one never gives an outdated answer.
"""

import heapq
import logging
from collections import Counter
from collections.abc import Callable
from typing import TypeVar

from cluster.actor.errands import Errand
from cluster.actor.failures import log_failure
from cluster.actor.hosted_room import HostedRoom, Peer
from cluster.actor.loader import Loader, seq_past_any_shown
from cluster.actor.saving_matches import with_its_match
from cluster.protocol.wire import Attach, Detach, Input, Moved, RoomSpec
from cluster.store.interface import End, Retention, Save, Store, StoreDown, every_room
from engine.room.room import Room

log = logging.getLogger(__name__)

T = TypeVar("T")

TIMERS_A_TURN = 50
_RECHECK_MS = 20
_HEARD_LATELY_MS = 500


class RoomSet:
    def __init__(
        self, name: str, store: Store, clock: Callable[[], int], retention: Retention | None = None
    ) -> None:
        self.name = name
        self.rooms: dict[str, HostedRoom] = {}
        self.counts: Counter[str] = Counter()
        """For the cluster's counters. Sent with the lease."""
        self.suspects: set[Peer] = set()
        """Gateways that must be heard from before one of their people is timed out."""
        self.errands: list[tuple[HostedRoom, Errand]] = []
        """For the caller to clear, run, and bring back to `conclude`."""
        self._store = store
        self._clock = clock
        self._retention = retention or Retention()
        self._loader = Loader(name, store, clock, self.counts)
        self._released = False
        self._timers: list[tuple[int, str]] = []
        self._touched: dict[str, HostedRoom] = {}
        self._unsaved: list[tuple[HostedRoom, Save | End]] = []
        self._moves_due: list[tuple[int, str]] = []

    @property
    def held(self) -> int:
        """The rooms that run, and those that wait to be loaded again."""
        return len(self.rooms) + len(self._loader.waiting)

    def holds(self, code: str) -> bool:
        return code in self.rooms or code in self._loader.waiting

    @property
    def next_timer(self) -> int | None:
        soonest = [when for when, _ in self._timers[:1]]
        return min([*soonest, *self._loader.waiting.values()], default=None)

    # Rooms come and go

    def create(self, spec: RoomSpec) -> None:
        if spec.code in self.rooms:  # Two pages may reopen a room at once.
            return
        try:
            hosted = HostedRoom.create(spec, self._clock())
        except Exception as error:
            log_failure(spec.code, error)
            self.counts["faults"] += 1
            return
        if spec.resume:
            hosted.room.counts["resumed_matches"] += 1
        if spec.tombstone:
            hosted.room.skip_to(seq_past_any_shown(hosted.room.seq))
        self._run(hosted)

    def adopt(self, code: str, epoch: int, *, moving: bool = False) -> None:
        stale = self.rooms.get(code)
        if stale and stale.epoch > epoch:
            return  # Asked twice.
        if stale:
            self._forget(stale)
        if hosted := self._loader.claim(code, epoch, moving=moving):
            self._run(hosted)
            self.counts["room_moves" if moving else "recoveries"] += 1
            if not moving:
                log.warning("Room %s is recovered", code, extra={"room": code})

    def rooms_to_move(self, share: int) -> dict[str, int]:
        """Codes and epochs of up to one actor's share of rooms, leaving as many here. The oldest
        go first, but the deserted last, as they may soon expire. Save before they go."""
        in_turn = sorted(
            self.rooms.values(), key=lambda h: not (h.connections or h.room.options.bot_only)
        )
        most = max(0, min(share, len(self.rooms) - share))
        for hosted in in_turn[:most]:
            if hosted.room.clocks.expiry_ms:  # Its last save may be long past.
                self.conclude(hosted, lambda room, now: room.tick(now), hosted.room)
        return {hosted.room.code: hosted.epoch for hosted in in_turn[:most]}

    def let_go(self, code: str, epoch: int) -> None:
        if (hosted := self.rooms.get(code)) and hosted.epoch == epoch:
            self._forget(hosted)

    def close(self, code: str) -> None:
        if hosted := self.rooms.get(code):
            hosted.room.ended = "closed"
            self._touched[code] = hosted

    def release_all(self) -> None:
        """Stops speaking for every room. Call it when all is saved."""
        self._released = True
        self._loader.waiting.clear()
        for hosted in list(self.rooms.values()):
            self._forget(hosted)

    def agree_with_store(self) -> None:
        """For when the store counts our rooms otherwise. Call it when all is saved."""
        ours = {room.code for room in every_room(self._store) if room.owner == self.name}
        for code in self.rooms.keys() - ours:
            self._disown(self.rooms[code])
        for code in ours - self.rooms.keys():
            self._look_for(code)

    # Inputs

    def receive(self, peer: Peer, message: Input) -> None:
        if isinstance(message, Attach):
            hosted = self.rooms.get(message.code)
            if hosted is None:
                peer.outbox.append(Moved(message.connection))
                self._look_for(message.code)  # The store has sent the gateway here.
                return
        else:
            connection = peer.connections.get(message.connection)
            if connection is None or connection.hosted.room.ended:
                return  # It has been, or is about to be, dismissed or moved.
            hosted = connection.hosted
        self._touched[hosted.room.code] = hosted
        try:
            hosted.receive(peer, message, self._clock())
        except Exception as error:
            hosted.refuse_for_a_fault(peer, message)
            self._fail(hosted, error, own_work=False)

    def conclude(self, hosted: HostedRoom, done: Callable[[T, int], None], answer: T) -> None:
        """Gives a room the answer to its errand, unless it has ended, moved or been dropped."""
        if self.rooms.get(hosted.room.code) is hosted:
            self._touched[hosted.room.code] = hosted
            try:
                done(answer, self._clock())
            except Exception as error:
                self._fail(hosted, error, own_work=not hosted.refuse_open_questions())

    def promise_place(self, code: str, credential: str) -> None:
        if hosted := self.rooms.get(code):
            self.conclude(hosted, hosted.room.promise_place, credential)

    def unlist(self, code: str) -> None:
        if hosted := self.rooms.get(code):
            self.conclude(hosted, Room.unlist, hosted.room)

    def expel(self, code: str, person: str) -> None:
        if hosted := self.rooms.get(code):
            self.conclude(hosted, hosted.expel, person)

    def cut_off(self, peer: Peer) -> None:
        for number in list(peer.connections):
            self.receive(peer, Detach(number, outage=True))

    # Time

    def hold_still(self) -> None:
        """The time since each room's last input was lost to us, so it counts against nobody."""
        now = self._clock()
        for hosted in list(self.rooms.values()):
            self._touched[hosted.room.code] = hosted
            try:
                if hosted.load_test:
                    hosted.first_due = hosted.first_due or hosted.room.deadline()
                hosted.room.outage((), now)
            except Exception as error:
                self._fail(hosted, error, own_work=True)

    def run_timers(self) -> bool:
        """Says whether more are due.

        Rooms that move in one turn fall due together again, so without a limit they would gather
        into ever longer turns.
        """
        now, most = self._clock(), len(self._touched) + TIMERS_A_TURN
        while self._timers and self._timers[0][0] <= now:
            if len(self._touched) >= most:
                return True
            wake_at, code = heapq.heappop(self._timers)
            hosted = self.rooms.get(code)
            if hosted and hosted.wake_at == wake_at:
                try:
                    self._wake(hosted, now)
                except Exception as error:
                    self._fail(hosted, error, own_work=True)
        return False

    def _wake(self, hosted: HostedRoom, now: int) -> None:
        hosted.wake_at = None
        due = hosted.room.deadline()
        if due is None or due > now:
            self._schedule(hosted, due)
        elif unheard := self._unheard(hosted, now):
            self.suspects |= unheard
            self._schedule(hosted, now + _RECHECK_MS)
        else:
            moves = hosted.room.moves
            self._touched[hosted.room.code] = hosted
            hosted.tick(due, now)
            due, hosted.first_due = hosted.first_due or due, None
            self._moves_due += [(due, hosted.load_test)] * (hosted.room.moves - moves)

    def _schedule(self, hosted: HostedRoom, when: int | None) -> None:
        # A wake-up that comes too early is harmless, so one is added only to bring it forward.
        if when is not None and (hosted.wake_at is None or when < hosted.wake_at):
            hosted.wake_at = when
            heapq.heappush(self._timers, (when, hosted.room.code))

    def _unheard(self, hosted: HostedRoom, now: int) -> set[Peer]:
        """A person may be late only because their gateway has died, and that is not their fault."""
        late = hosted.connections and hosted.room.late_people(now)
        if not late:
            return set()
        peers = (c.peer for c in hosted.connections if c.person in late)
        return {peer for peer in peers if peer.heard < now - _HEARD_LATELY_MS}

    # Saving

    def save(self) -> None:
        """Saves, then tells. After `StoreDown`, call it again before anything else."""
        self._save_touched()
        if self._loader.waiting:
            for code in self._loader.due():
                if hosted := self._loader.load_again(code):
                    self._run(hosted)
            self._save_touched()

    def census(self) -> tuple[dict[str, dict[str, int]], int]:
        """Rooms by kind and phase, and people connected."""
        kinds: dict[str, dict[str, int]] = {"people": Counter(), "bot_only": Counter()}
        for hosted in self.rooms.values():
            room = hosted.room
            kinds["bot_only" if room.options.bot_only else "people"][room.match.phase] += 1
        return kinds, sum(len(hosted.room.connected) for hosted in self.rooms.values())

    def _save_touched(self) -> None:
        while self._touched:
            _, hosted = self._touched.popitem()
            try:
                self._unsaved.append((hosted, hosted.prepare(self._clock())))
            except Exception as error:
                self._fail(hosted, error, own_work=not hosted.refuse_unsaved_inputs())
        at_once = len(self._unsaved)
        while batch := self._unsaved[:at_once]:
            try:
                self._commit(batch)
            except StoreDown:
                raise
            except Exception as error:
                if len(batch) > 1:
                    at_once = 1  # To find the room that is at fault, and spare the others.
                    continue
                ((hosted, _),) = batch
                self._fail(hosted, error, own_work=not hosted.refuse_unsaved_inputs())
            del self._unsaved[:at_once]

    def _commit(self, batch: list[tuple[HostedRoom, Save | End]]) -> None:
        writes, tests_moves = [], Counter[str]()
        for hosted, write in batch:
            if hosted.load_test and write.moves:
                tests_moves[hosted.load_test + "moves"] += write.moves
            if isinstance(write, End):
                write = with_its_match(write, hosted, self._store, self._retention)
                self._loader.before_the_end(hosted, write)
            writes.append(write)
        began = self._clock()
        refused = self._store.commit(self.name, writes, tests_moves)
        now = self._clock()
        self.counts[f"save_ms:{_two_digits(now - began)}"] += 1
        for hosted, write in batch:
            try:
                if write.code in refused:
                    self._disown(hosted)
                else:
                    self._confirm(hosted, write)
            except Exception as error:
                self._fail(hosted, error, own_work=True)
        for due, load_test in self._moves_due:
            self._count(f"late_ms:{_two_digits(now - due)}", 1, load_test)
        self._moves_due.clear()

    def _count(self, name: str, count: int, load_test: str) -> None:
        self.counts[name] += count
        if load_test:
            self.counts[load_test + name] += count

    def _confirm(self, hosted: HostedRoom, write: Save | End) -> None:
        for name, count in hosted.effects.counts:
            self._count(name, count, hosted.load_test)
        hosted.confirm(write)
        if isinstance(write, End):
            del self.rooms[write.code]
            return
        self._schedule(hosted, hosted.room.deadline())
        for errand in hosted.take_errands():
            self.errands.append((hosted, errand))
        if write.moves:
            self._loader.troubles.pop(write.code, None)

    # Starting and dropping a room

    def _run(self, hosted: HostedRoom) -> None:
        code = hosted.room.code
        self._loader.waiting.pop(code, None)
        self.rooms[code] = self._touched[code] = hosted

    def _fail(self, hosted: HostedRoom, error: Exception, *, own_work: bool) -> None:
        self._forget(hosted)
        if hosted.load_test:
            self.counts[hosted.load_test + "faults"] += 1
        self._loader.note_failure(hosted.room.code, error, own_work=own_work)

    def _disown(self, hosted: HostedRoom) -> None:
        code = hosted.room.code
        message = "Room %s has another owner, or the store has lost its last save"
        log.warning(message, code, extra={"room": code})
        self._forget(hosted)
        self._look_for(code)

    def _look_for(self, code: str) -> None:
        if not self._released:
            self._loader.look_for(code)

    def _forget(self, hosted: HostedRoom) -> None:
        hosted.abandon()
        self.rooms.pop(hosted.room.code, None)
        self._touched.pop(hosted.room.code, None)


def _two_digits(ms: int) -> int:
    """Rounded up to two significant digits, which keeps the number of counters small."""
    step: int = 10 ** max(0, len(str(ms)) - 2)
    return -(-ms // step) * step
