"""The rooms of one actor, be they one or thousands. It has no clock of its own.

Inputs and timers touch rooms. `save` then writes every touched room in one transaction, and only
after that does anything reach an outbox. A room is saved even when it has refused a command: if
another actor has taken it over, the write fails, and so this one never gives an outdated answer.
"""

import heapq
import logging
from collections import Counter
from collections.abc import Callable

from cluster.actor.connections import Peer
from cluster.actor.counts import Counts, with_the_save
from cluster.actor.failures import log_failure
from cluster.actor.hosted_room import HostedRoom, Services
from cluster.actor.life import SECURE_DEALER, Life
from cluster.actor.loader import Loader
from cluster.actor.thinkers import Thinkers
from cluster.actor.turns import Turns
from cluster.protocol.calls import Adoption, AnyRoomCall, Inspection, RoomSpec
from cluster.protocol.wire import Attach, Detach, Input, Moved
from cluster.store.interface import Retention, Save, Store, StoreDown
from engine.match import Dealer

log = logging.getLogger(__name__)

TIMERS_A_TURN = 50
_RECHECK_MS = 20
_HEARD_LATELY_MS = 500


class RoomSet:
    def __init__(
        self,
        name: str,
        store: Store,
        clock: Callable[[], int],
        retention: Retention | None = None,
        thinkers: Thinkers | None = None,
        dealer: Dealer = SECURE_DEALER,
    ) -> None:
        self.name = name
        self.rooms: dict[str, HostedRoom] = {}
        self.turns = Turns()
        self.counts = Counts()
        self.suspects: set[Peer] = set()
        """Gateways that must be heard from before one of their people is timed out."""
        self._store = store
        self._clock = clock
        services = Services(
            store,
            thinkers or Thinkers(self.counts),
            self.counts,
            self._next_turn,
            self._thinking_failed,
        )
        self._life = Life(name, services, clock, retention or Retention(), dealer)
        self._loader = Loader(name, store, self._life, clock, self.counts)
        self._exiting = False
        self._timers: list[tuple[int, str]] = []
        self._touched: dict[str, HostedRoom] = {}
        self._to_release: set[HostedRoom] = set()
        self._unsaved: list[tuple[HostedRoom, Save | None]] = []

    @property
    def held(self) -> int:
        """The rooms that run, and those that wait to be loaded again."""
        return len(self.rooms) + len(self._loader.waiting) - len(self.released)

    @property
    def released(self) -> dict[str, Adoption]:
        """For a little while, in case nobody adopts them."""
        return self._loader.released

    def holds(self, code: str) -> bool:
        return code in self.rooms or code in self._loader.waiting

    @property
    def next_timer(self) -> int | None:
        soonest = [when for when, _ in self._timers[:1]]
        return min([*soonest, *self._loader.waiting.values()], default=None)

    # Rooms come and go, in the ways that `cluster.actor.life` lists

    def create(self, spec: RoomSpec) -> None:
        if spec.code in self.rooms:  # Two pages may reopen a room at once.
            return
        try:
            self._run(self._life.open(spec))
        except Exception as error:
            log_failure(spec.code, error)
            self.counts["faults"] += 1

    def adopt(self, adoption: Adoption, counter: str = "recoveries") -> None:
        stale = self.rooms.get(adoption.code)
        if stale and stale.epoch > adoption.epoch:
            return  # Asked twice.
        if stale:
            self._drop(stale)
        if hosted := self._loader.load(adoption):
            self._run(hosted)
            self.counts[counter] += 1
            if counter == "recoveries":
                what = "has left a draining node" if adoption.handover else "is recovered"
                log.warning("Room %s %s", adoption.code, what, extra={"room": adoption.code})

    def release(self, most: int, keep: int) -> list[str]:
        """These are `released` by the next save. The oldest go first, but the deserted last, as
        they may soon expire."""
        in_turn = sorted(
            self.rooms.values(), key=lambda h: not (h.room.connected or h.room.options.bot_only)
        )
        leaving = in_turn[: max(0, min(most, len(in_turn) - keep))]
        for hosted in leaving:
            hosted.room.elapse(self._touch(hosted))
        self._to_release.update(leaving)
        return [hosted.room.code for hosted in leaving]

    def close(self, code: str) -> None:
        if hosted := self.rooms.get(code):
            hosted.room.close(self._touch(hosted))

    def drop_all(self) -> None:
        """Stops speaking for every room. Whatever was not saved was not acknowledged either."""
        self._exiting = True
        for code in list(self._loader.waiting):
            self._loader.stop_waiting(code)
        for hosted in list(self.rooms.values()):
            self._drop(hosted)

    def agree_with_store(self) -> None:
        """For when the store counts our rooms otherwise. Call it when all is saved."""
        ours = self._store.owned(self.name)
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
            hosted = self.rooms[connection.code] if connection else None
            if hosted is None or hosted.room.ended:
                return  # It has been, or is about to be, dismissed or moved.
        try:
            hosted.receive(peer, message, self._touch(hosted))
        except Exception as error:
            hosted.refuse_for_a_fault(peer, message)
            self._fail(hosted, error, own_work=False)

    async def answer(self, call: AnyRoomCall) -> Inspection | bool | None:
        """Raises `StoreDown`."""
        await self.turns.enter()
        hosted = self.rooms.get(call.code)
        if hosted is None or hosted.room.ended:
            return None
        try:
            answer = hosted.answer(call, self._touch(hosted))
        except Exception as error:
            self._fail(hosted, error, own_work=False)
            return None
        await self.turns.saved()
        return answer if self.rooms.get(call.code) is hosted or call.code in self.released else None

    def cut_off(self, peer: Peer) -> None:
        for number in list(peer.connections):
            self.receive(peer, Detach(number, outage=True))

    async def _next_turn(self, hosted: HostedRoom) -> int:
        await self.turns.enter()
        return self._touch(hosted)

    def _thinking_failed(self, hosted: HostedRoom, error: Exception) -> None:
        self._fail(hosted, error, own_work=not hosted.refuse_open_questions())
        self.turns.due.set()

    def _touch(self, hosted: HostedRoom) -> int:
        """Has the room saved in this turn, and gives the time."""
        self._touched[hosted.room.code] = hosted
        return self._clock()

    # Time

    def hold_still(self) -> None:
        """The time since each room's last input was lost to us, so it counts against nobody."""
        for hosted in list(self.rooms.values()):
            try:
                self.counts.note_outage(hosted.room)
                hosted.room.outage((), self._touch(hosted))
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
        due = hosted.deadline()
        if due is None or due > now:
            self._schedule(hosted, due)
        elif self._must_hear_first(hosted, now):
            self._schedule(hosted, now + _RECHECK_MS)
        else:
            moves = hosted.room.moves
            self._touch(hosted)
            hosted.tick(due, now)
            self.counts.note_timer(hosted.room, due, hosted.room.moves - moves)

    def _schedule(self, hosted: HostedRoom, when: int | None) -> None:
        # A wake-up that comes too early is harmless, so one is added only to bring it forward.
        if when is not None and (hosted.wake_at is None or when < hosted.wake_at):
            hosted.wake_at = when
            heapq.heappush(self._timers, (when, hosted.room.code))

    def _must_hear_first(self, hosted: HostedRoom, now: int) -> bool:
        """A person may be late only because their gateway has died, or is still looking for the
        room, and that is not their fault."""
        late = hosted.room.connected and hosted.room.late_people(now)
        if not late:
            return False
        connections = hosted.connections
        peers = (each.peer for each in connections.open if each.person in late)
        unheard = {peer for peer in peers if peer.heard < now - _HEARD_LATELY_MS}
        self.suspects |= unheard
        on_their_way = now < connections.expected_until and not set(late).isdisjoint(
            connections.expected
        )
        return bool(unheard) or on_their_way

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

    def _commit(self, batch: list[tuple[HostedRoom, Save | None]]) -> None:
        troubles = self._loader.troubles
        writes = [
            save or self._life.end(hosted, after_failure=hosted.room.code in troubles)
            for hosted, save in batch
        ]
        counts = with_the_save((hosted.room, hosted.effects.moves) for hosted, _ in batch)
        began = self._clock()
        refused = self._store.commit(self.name, writes, counts)
        del self._unsaved[: len(batch)]
        self.counts.note_save(began, self._clock())
        for hosted, save in batch:
            try:
                if hosted.room.code in refused:
                    self._disown(hosted)
                else:
                    self._confirm(hosted, save)
            except Exception as error:
                self._fail(hosted, error, own_work=True)

    def _confirm(self, hosted: HostedRoom, save: Save | None) -> None:
        for name, count in hosted.effects.counts:
            self.counts.add(hosted.room, name, count)
        hosted.confirm(save)
        if save is None or save.moves:
            self._loader.troubles.pop(hosted.room.code, None)
        if save is None:
            self._drop(hosted)
        elif hosted in self._to_release:
            self._loader.note_release(self._life.release(hosted))
            self._drop(hosted)
        else:
            self._schedule(hosted, hosted.deadline())

    # Running and dropping a room

    def _run(self, hosted: HostedRoom) -> None:
        code = hosted.room.code
        self._loader.stop_waiting(code)
        self.rooms[code] = self._touched[code] = hosted

    def _fail(self, hosted: HostedRoom, error: Exception, *, own_work: bool) -> None:
        self._drop(hosted)
        self._unsaved = [each for each in self._unsaved if each[0] is not hosted]
        self.counts.add(hosted.room, "faults")
        self._loader.note_failure(hosted.room.code, error, own_work=own_work)

    def _disown(self, hosted: HostedRoom) -> None:
        code = hosted.room.code
        message = "Room %s has another owner, or the store has lost its last save"
        log.warning(message, code, extra={"room": code})
        self._drop(hosted)
        self._look_for(code)

    def _look_for(self, code: str) -> None:
        if not self._exiting:
            self._loader.look_for(code)

    def _drop(self, hosted: HostedRoom) -> None:
        hosted.abandon()
        self.rooms.pop(hosted.room.code, None)
        self._touched.pop(hosted.room.code, None)
        self._to_release.discard(hosted)
        self.counts.forget(hosted.room)
