"""How a room starts in an actor, and how it leaves. `docs/architecture.md` draws it.

    it starts   from              its clocks           its first write
    new         a `RoomSpec`      begin                takes a free code
    reopened    a tombstone       begin                replaces that tombstone
    resumed     a saved match     as after an outage   replaces the tombstone and the match
    recovered   its last save     as after an outage   follows a claim, which raises the epoch
    moved       save and handover go on as they were   the same

    it leaves   because           its sockets          the store then holds
    closed      someone closed it are told so          a tombstone
    expired     nobody came       likewise             a tombstone, and any match
    released    it is to move     follow it            its last save
    dropped     a failure, a new  follow it            its last save
                owner, or an exit
    set aside   it keeps failing  wait                 a copy, for an operator to restore

A bot-only room leaves no tombstone. A room that nobody adopts after a release, or that was dropped
and is still this actor's, is recovered here. `cluster.actor.loader` decides when, and when to set
one aside. `cluster.actor.room_set` drops a room.
"""

import logging
import time
from collections.abc import Callable
from functools import partial
from random import SystemRandom

from cluster.actor.hosted_room import FirstWrite, HostedRoom, Services
from cluster.protocol import timing
from cluster.protocol.calls import Adoption, Handover, RoomSpec
from cluster.store.interface import FINISHED, End, MatchToSave, Retention, Tombstone
from engine.match import Dealer, shuffled_hands
from engine.room.room import Room
from engine.saving import saved_match, snapshot

log = logging.getLogger(__name__)

SECURE_DEALER: Dealer = partial(shuffled_hands, SystemRandom())
_LEAST_SKIP = 100_000


class Life:
    def __init__(
        self,
        owner: str,
        services: Services,
        clock: Callable[[], int],
        retention: Retention,
        dealer: Dealer,
    ) -> None:
        self._owner = owner
        self._services = services
        self._store = services.store
        self._clock = clock
        self._retention = retention
        self._dealer = dealer

    def open(self, spec: RoomSpec) -> HostedRoom:
        """New, reopened or resumed."""
        now, dealer = self._clock(), self._dealer
        if spec.tombstone is None:
            room = Room(spec.code, spec.options, spec.creator_credential, dealer, now)
            return HostedRoom(room, 1, self._services, FirstWrite())
        expired, rounds = snapshot.load_expired(spec.tombstone), []
        if spec.resume:
            saved = saved_match.load(spec.resume.saved_match)
            room, rounds = snapshot.recover(saved.snapshot, dealer, now), saved.rounds
            room.resume(spec.resume.opener, time.time_ns() // 1_000_000)
            room.counts["resumed_matches"] += 1
        else:
            room = snapshot.reopen(spec.code, expired, dealer, now)
        _skip_past_any_shown(room)
        # The epochs go on counting, so that no owner of the earlier room can write to this one.
        first = FirstWrite("resumed" if spec.resume else "reopened", spec.tombstone, rounds)
        return HostedRoom(room, expired.epoch + 1, self._services, first)

    def take_over(self, adoption: Adoption) -> HostedRoom | None:
        """Recovered or moved. None if another actor was first."""
        data = self._store.claim(self._owner, adoption.code, adoption.epoch, snapshot.FORMAT)
        if data is None:
            return None
        now, handover = self._clock(), adoption.handover
        room = snapshot.load(data, self._dealer, now)
        hosted = HostedRoom(room, adoption.epoch + 1, self._services)
        if handover and handover.seq == room.seq:  # Unless the store has lost that save.
            room.carry_on(handover.live)
            hosted.coach, connections = handover.coach, hosted.connections
            hosted.coach.change_clock(now - handover.at)
            connections.addresses, connections.expected = handover.addresses, handover.sockets
            connections.expected_until = now + round(1000 * timing.MOVE)
        else:
            room.recover(now)
            _skip_past_any_shown(room)
        return hosted

    def release(self, hosted: HostedRoom) -> Adoption:
        """Call it just after a save. The room's clocks stand still until it is adopted."""
        room, connections, now = hosted.room, hosted.connections, self._clock()
        handover = Handover(
            room.seq,
            now,
            room.live_state(),
            connections.people,
            connections.addresses,
            hosted.coach,
        )
        return Adoption(room.code, hosted.epoch, handover)

    def end(self, hosted: HostedRoom, *, after_failure: bool) -> End:
        """Closed or expired: the room's last write."""
        room, end = hosted.room, partial(End, hosted.room.code, hosted.epoch)
        if room.options.bot_only:
            return end(None, hosted.effects.moves)
        if room.ended == "closed":
            return end(Tombstone("closed", b""), hosted.effects.moves)
        match = self._match_to_save(hosted)
        tombstone = Tombstone(
            "expired", snapshot.dump_expired(room, hosted.epoch, saved=bool(match))
        )
        if after_failure and room.match.under_way and not match:
            # Its people may have given up on a move that kept being refused.
            self.set_aside(room.code, hosted.epoch, tombstone, "it expired just after a failure")
        return end(tombstone, hosted.effects.moves, match)

    def set_aside(self, code: str, epoch: int, tombstone: Tombstone | None, why: str) -> None:
        self._store.set_aside(code, epoch, tombstone)
        self._services.counts["set_aside"] += 1
        how = f"`copas admin restore {code}` puts it back."
        log.error("Room %s is set aside: %s. %s", code, why, how, extra={"room": code})

    def _match_to_save(self, hosted: HostedRoom) -> MatchToSave | None:
        room, retention = hosted.room, self._retention
        if not (retention.seconds and retention.most and saved_match.is_worth_keeping(room)):
            return None
        unsaved = map(snapshot.dump_round, hosted.effects.finished_rounds)
        data = saved_match.dump(room, [*self._store.rounds(room.code), *unsaved])
        worth = FINISHED if room.match.winner else saved_match.worth(room)
        return MatchToSave(data, worth, retention, room.options.holder)


def _skip_past_any_shown(room: Room) -> None:
    """The store may have lost states that people saw, and nobody may be left who knows.

    The time in microseconds is past all of their numbers, even when one copy is restored twice.
    The fixed step is for a clock that is behind, as some are after a power cut.
    """
    room.skip_to(max(room.seq + _LEAST_SKIP, time.time_ns() // 1_000))
