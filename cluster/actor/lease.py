"""A room actor's lease: its sign of life in the store, which carries its report and its counts."""

from collections import Counter
from collections.abc import Callable

from msgspec.json import encode

from cluster.actor.room_set import RoomSet
from cluster.protocol import timing
from cluster.protocol.reports import Report
from cluster.ray_internals.memory import own_memory
from cluster.store.interface import Store


class Lease:
    def __init__(self, store: Store, room_set: RoomSet, report: Callable[..., Report]) -> None:
        """`report` takes the fields that change: rooms, people, renewals and memory."""
        self._store = store
        self._room_set = room_set
        self._report = report
        self._renewals = 0
        self._unconfirmed: tuple[bytes, Counter[str]] | None = None

    def report(self) -> Report:
        return self._report(*self._room_set.census(), self._renewals, own_memory())

    def unsent(self, counter: str) -> int:
        sending = self._unconfirmed[1][counter] if self._unconfirmed else 0
        return sending + self._room_set.counts[counter]

    def renew(self) -> int:
        """Says how many rooms the store takes for this actor's."""
        if self._unconfirmed:
            # A renewal that failed may have reached the store, so it is sent again as it was.
            self._send(*self._unconfirmed, repeat=True)
        report = encode(self._report(*self._room_set.census(), self._renewals + 1, own_memory()))
        self._unconfirmed = report, Counter(self._room_set.counts)
        self._room_set.counts.clear()
        return self._send(*self._unconfirmed, repeat=False)

    def _send(self, report: bytes, counts: Counter[str], *, repeat: bool) -> int:
        held = self._store.renew(self._room_set.name, timing.LEASE, report, counts, repeat=repeat)
        self._renewals, self._unconfirmed = self._renewals + 1, None
        return held
