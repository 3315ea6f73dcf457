"""Brings an actor's rooms in from the store: adopted ones, and those that must be loaded again.

A room is loaded again after a failure (`cluster.actor.failures`), and when the store has lost its
last writes. Either way it goes back to what the store holds.
"""

import logging
import time
from collections import Counter
from collections.abc import Callable

from cluster.actor.failures import Trouble, log_failure
from cluster.actor.hosted_room import HostedRoom
from cluster.store.interface import End, Located, Store, StoreDown, Tombstone
from engine.saving import snapshot

log = logging.getLogger(__name__)

_LEAST_SKIP = 100_000
_WAITING = Tombstone("set_aside", b"waiting")


def seq_past_any_shown(saved: int) -> int:
    """The store may have lost states that people saw, and nobody may be left who knows.

    The time in microseconds is past all of their numbers, even when one copy is restored twice.
    The fixed step is for a clock that is behind, as some are after a power cut.
    """
    return max(saved + _LEAST_SKIP, time.time_ns() // 1_000)


class Loader:
    def __init__(
        self, owner: str, store: Store, clock: Callable[[], int], counts: Counter[str]
    ) -> None:
        self.waiting: dict[str, int] = {}
        """Rooms that may be this actor's and are not running, with when to load each."""
        self.troubles: dict[str, Trouble] = {}
        self._owner = owner
        self._store = store
        self._clock = clock
        self._counts = counts

    def look_for(self, code: str) -> None:
        """The store may take this room for ours."""
        self.waiting.setdefault(code, self._clock())

    def note_failure(self, code: str, error: Exception, *, own_work: bool) -> None:
        log_failure(code, error)
        self._counts["faults"] += 1
        trouble = self.troubles.setdefault(code, Trouble())
        self.waiting[code] = trouble.retry_at(error, self._clock(), own_work=own_work)

    def claim(self, code: str, epoch: int, *, moving: bool = False) -> HostedRoom | None:
        """None if another actor was first, or the room failed and waits to be tried again."""
        try:
            data = self._store.claim(self._owner, code, epoch, snapshot.FORMAT)
            self.waiting.pop(code, None)
            if data is None:
                return None
            hosted = HostedRoom.recover(data, epoch + 1, self._clock(), moved=moving)
            hosted.room.skip_to(seq_past_any_shown(hosted.room.seq))
        except StoreDown:
            raise
        except Exception as error:
            self.note_failure(code, error, own_work=True)
            return None
        return hosted

    def due(self) -> list[str]:
        now = self._clock()
        return [code for code, when in self.waiting.items() if when <= now]

    def load_again(self, code: str) -> HostedRoom | None:
        room, trouble = self._store.locate([code]).get(code), self.troubles.get(code)
        if isinstance(room, Located) and room.owner == self._owner:
            if trouble is None:
                message = "Room %s goes back to its last save: the store has lost later ones"
                log.warning(message, code, extra={"room": code})
                self._counts["rollbacks"] += 1
            if trouble is None or not trouble.given_up:
                return self.claim(code, room.epoch)
            if trouble.unreadable:
                self._set_aside(code, room.epoch, None, "its snapshot cannot be read")
            else:
                self._set_aside(code, room.epoch, _WAITING, "it keeps failing")
        del self.waiting[code]
        self.troubles.pop(code, None)
        return None

    def before_the_end(self, hosted: HostedRoom, end: End) -> None:
        room = hosted.room
        lost = room.match.under_way and not (room.options.bot_only or end.match)
        if end.code in self.troubles and room.ended == "expired" and lost:
            self._set_aside(end.code, end.epoch, end.tombstone, "it expired just after a failure")
        self.troubles.pop(end.code, None)

    def _set_aside(self, code: str, epoch: int, tombstone: Tombstone | None, why: str) -> None:
        self._store.set_aside(code, epoch, tombstone)
        self._counts["set_aside"] += 1
        how = f"`copas admin restore {code}` puts it back."
        log.error("Room %s is set aside: %s. %s", code, why, how, extra={"room": code})
