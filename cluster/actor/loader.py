"""The rooms that may be this actor's in the store but are not running, and when to load each.

A room waits here after a failure (`cluster.actor.failures`), after a release, and when the store
seems to have lost its last writes. It is loaded only if the store still names this actor.
"""

import logging
from collections import Counter
from collections.abc import Callable

from cluster.actor.failures import Trouble, log_failure
from cluster.actor.hosted_room import HostedRoom
from cluster.actor.life import Life
from cluster.protocol import timing
from cluster.protocol.calls import Adoption
from cluster.store.interface import Located, Store, StoreDown, Tombstone

log = logging.getLogger(__name__)

_AWAITS_AN_OPERATOR = Tombstone("set_aside", b"waiting")


class Loader:
    def __init__(
        self, owner: str, store: Store, life: Life, clock: Callable[[], int], counts: Counter[str]
    ) -> None:
        self.waiting: dict[str, int] = {}
        """By code, when to load it."""
        self.released: dict[str, Adoption] = {}
        """Those among them that another actor is expected to take."""
        self.troubles: dict[str, Trouble] = {}
        self._owner = owner
        self._store = store
        self._life = life
        self._clock = clock
        self._counts = counts

    def look_for(self, code: str) -> None:
        self.waiting.setdefault(code, self._clock())

    def note_release(self, adoption: Adoption) -> None:
        self.released[adoption.code] = adoption
        self.waiting[adoption.code] = self._clock() + round(1000 * timing.MOVE)

    def note_failure(self, code: str, error: Exception, *, own_work: bool) -> None:
        log_failure(code, error)
        trouble = self.troubles.setdefault(code, Trouble())
        self.waiting[code] = trouble.retry_at(error, self._clock(), own_work=own_work)

    def stop_waiting(self, code: str) -> None:
        self.waiting.pop(code, None)
        self.released.pop(code, None)

    def load(self, adoption: Adoption) -> HostedRoom | None:
        """None if another actor was first, or the room failed and waits to be tried again."""
        try:
            hosted = self._life.take_over(adoption)
        except StoreDown:
            raise
        except Exception as error:
            self.released.pop(adoption.code, None)
            self._counts["faults"] += 1
            self.note_failure(adoption.code, error, own_work=True)
            return None
        self.stop_waiting(adoption.code)
        return hosted

    def due(self) -> list[str]:
        now = self._clock()
        return [code for code, when in self.waiting.items() if when <= now]

    def load_again(self, code: str) -> HostedRoom | None:
        room, trouble = self._store.locate([code]).get(code), self.troubles.get(code)
        if isinstance(room, Located) and room.owner == self._owner:
            if trouble is None and code not in self.released:
                message = "Room %s goes back to its last save: the store has lost later ones"
                log.warning(message, code, extra={"room": code})
                self._counts["rollbacks"] += 1
            if trouble is None or not trouble.given_up:
                return self.load(Adoption(code, room.epoch))
            if trouble.unreadable:
                self._life.set_aside(code, room.epoch, None, "its snapshot cannot be read")
            else:
                self._life.set_aside(code, room.epoch, _AWAITS_AN_OPERATOR, "it keeps failing")
        self.stop_waiting(code)
        self.troubles.pop(code, None)
        return None
