"""What every store does.

A room has one owner (a room actor's name) and an epoch, which rises each time the owner changes.
A write must name both, so an owner that has been replaced can change nothing, however late it
wakes. An owner holds one lease for all its rooms; a room whose owner has none is an orphan.

Every method is atomic, blocks for a bounded time, may be called from any thread, and raises
`StoreDown` when it cannot be done. Such a call may still have taken effect, and is safe to repeat.

A write that a person may be told of is *durable*: before it returns, it is on the disk and on every
live replica. Those are `commit`, `set_aside`, `delete_copy` and `mark`. What the others write is
made again within seconds, or becomes durable with the next that is.

A damaged value costs only its own room or counter, and never a call that also reads others.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Literal

from msgspec import Struct

TIMEOUT_SECONDS = 1.0
TOMBSTONE_SECONDS = 86_400
# Saved matches go a few at a time, so that no call holds up the rooms that are playing.
DROPPED_A_WRITE = 20
DROPPED_A_TIDY = 1_000
MOST_ORPHANS = 1000
FINISHED = -1
"""The `worth` of a saved match that is over."""
ACTIVE_MARK = "active"
"""Its value names the one cluster that may hold rooms."""
BACKUP_MARK = "backup"
"""Its value is when the store was last backed up, in seconds since 1970."""
NOBODY = "restored"
"""An owner that never has a lease, so the directory finds its rooms a real one."""


class StoreDown(Exception):
    """The store cannot be used now. The error's own text is for operators, and may name a host."""

    for_visitors = "The store cannot be reached."


class StoreFull(StoreDown):
    for_visitors = "The store cannot save: its disk or its memory is full, or the disk is failing."


class StoreReadOnly(StoreDown):
    for_visitors = "The store cannot save: it is locked or read-only."


class LossyStore(StoreDown):
    """It is new, and could lose games. The text has the commands that mend it."""


class StoreTaken(StoreDown):
    """Another Ray cluster serves it under our name. Neither could reach the other's rooms."""


class Risk(Struct, frozen=True):
    """A setting of the store that could lose an acknowledged move."""

    warning: str
    command: str = ""
    """Mends it. Empty if the store does not let us see or change its settings."""


class Listing(Struct, frozen=True):
    summary: bytes
    rank: str | None
    """The room's unique place in the public list, or None when it is not listed."""


class Save(Struct, frozen=True):
    code: str
    epoch: int
    format: int
    seq: int
    snapshot: bytes
    listing: Listing | None = None
    """None when it has not changed."""
    new: bool = False
    """The room's first save, which is refused if another room or a tombstone has the code."""
    forget_rounds: bool = False
    """A new match has begun. Applied before `rounds`."""
    rounds: Sequence[tuple[int, bytes]] = ()
    """Rounds finished since the last save, by number."""
    replaces: bytes | None = None
    """With `new`, reopens: refused unless a tombstone holds this very data, which it deletes
    along with any saved match."""
    follows: int = 0
    """The `seq` of the save before. A store that has lost that one refuses this one too, because
    it would lack the rounds and the listing that came with it."""
    moves: int = 0
    """For the counter of that name."""


class Tombstone(Struct, frozen=True):
    reason: Literal["closed", "expired", "set_aside"]
    data: bytes

    @classmethod
    def read(cls, reason: object, data: bytes) -> "Tombstone":
        """With a damaged reason, its data still says whether the room can be opened again."""
        if reason in ("closed", "expired", "set_aside"):
            return cls(reason, data)
        return cls("expired" if data else "closed", data)


class Retention(Struct, frozen=True):
    """How long matches are saved for, and how many. The default is to save none."""

    seconds: float = 0
    most: int = 0


class MatchToSave(Struct, frozen=True):
    """A match to save. Its room's tombstone lasts for at least as long as it does."""

    data: bytes
    worth: int
    """`cluster.store.dropped` says which go first when there are too many."""
    retention: Retention
    holder: str = ""
    """Whose share it counts against (`Options.holder`), if that is known."""


class End(Struct, frozen=True):
    """Deletes all that is stored of a room. Ending one that is already gone is not refused."""

    code: str
    epoch: int
    tombstone: Tombstone | None
    moves: int = 0
    match: MatchToSave | None = None


class CopyId(Struct, frozen=True):
    """Names the copy of a room that was set aside."""

    code: str
    at: float
    """In seconds since 1970."""


class RoomCopy(Struct, frozen=True):
    snapshot: bytes
    rounds: list[tuple[int, bytes]]

    @classmethod
    def of(cls, parts: Mapping[str, bytes]) -> "RoomCopy":
        """Both stores call the parts `snapshot`, `round 1`, `round 2` and so on."""
        rounds = [(int(name[6:]), data) for name, data in parts.items() if name[:6] == "round "]
        return cls(parts.get("snapshot", b""), sorted(rounds))


class Located(Struct, frozen=True):
    code: str
    owner: str
    epoch: int
    leased: bool
    format: int
    seq: int
    summary: bytes


class Owner(Struct, frozen=True):
    name: str
    rooms: int
    report: bytes


class Store(ABC):
    @abstractmethod
    def commit(
        self, owner: str, writes: Sequence[Save | End], counts: Mapping[str, int]
    ) -> set[str]:
        """Writes rooms, and returns the codes of those whose write was refused.

        A save with a lower `seq` than the stored one is dropped, not refused: a call that timed
        out may arrive late. A write's `moves` are counted only if it takes its room further, and
        `counts` only if some write does, so a call that is repeated counts once.
        """

    @abstractmethod
    def claim(self, owner: str, code: str, epoch: int, newest_format: int) -> bytes | None:
        """Takes a room that is still at `epoch`, raises its epoch by one, and gives its snapshot.

        None if someone else was first, or the room is gone or is in a newer format.
        """

    @abstractmethod
    def set_aside(self, code: str, epoch: int, tombstone: Tombstone | None = None) -> None:
        """Ends a room, keeping a copy of its snapshot and rounds for an operator to restore."""

    @abstractmethod
    def copies(self) -> list[CopyId]:
        """Oldest first."""

    @abstractmethod
    def read_copy(self, copy_id: CopyId) -> RoomCopy: ...

    @abstractmethod
    def delete_copy(self, copy_id: CopyId) -> None: ...

    @abstractmethod
    def renew(
        self,
        owner: str,
        seconds: float,
        report: bytes,
        counts: Mapping[str, int],
        *,
        repeat: bool = False,
    ) -> int:
        """Extends or starts a lease, adds `counts`, and says how many rooms the owner has.

        `repeat` is for a call that failed before. If its report is stored, so were its counts.
        """

    @abstractmethod
    def retire(self, owner: str) -> None:
        """Ends a lease now."""

    @abstractmethod
    def lease_cluster(self, name: str, session: str, seconds: float) -> str:
        """Extends or starts a Ray session's lease on a cluster's name, unless another has it.

        Gives the session that has it. For 0 seconds, that is all it does.
        """

    @abstractmethod
    def end_leases(self) -> None:
        """Those of every owner and cluster, for a caller who knows that all are dead."""

    @abstractmethod
    def owners(self) -> list[Owner]:
        """Those that hold a lease."""

    @abstractmethod
    def report(self, owner: str) -> bytes | None:
        """Its latest. It goes when the owner retires, or some time after its lease has lapsed."""

    @abstractmethod
    def owned(self, owner: str) -> set[str]:
        """The codes of its rooms."""

    @abstractmethod
    def locate(self, codes: Sequence[str]) -> dict[str, Located | Tombstone]:
        """Codes that are unknown are left out."""

    @abstractmethod
    def orphans(self, limit: int, newest_format: int) -> list[Located]:
        """Rooms whose owner has no lease. The cost does not grow with the other rooms."""

    @abstractmethod
    def public(self, after: str, limit: int) -> list[Listing]:
        """Listed rooms whose owner holds a lease, in order of rank."""

    @abstractmethod
    def snapshot(self, code: str) -> bytes | None:
        """A room as it was last saved."""

    @abstractmethod
    def rounds(self, code: str) -> list[bytes]:
        """The current match's finished rounds, in order."""

    @abstractmethod
    def saved_match(self, code: str) -> bytes | None: ...

    @abstractmethod
    def count_saved(self) -> int: ...

    @abstractmethod
    def count(self) -> int:
        """How many rooms exist, orphans included."""

    @abstractmethod
    def rooms(self, after: str, limit: int) -> list[Located]:
        """Every room, in order of code."""

    @abstractmethod
    def marks(self) -> dict[str, str]:
        """What operators have decided: the active cluster, and the nodes to drain."""

    @abstractmethod
    def mark(self, name: str, value: str | None, *, overwrite: bool = True) -> None:
        """Sets a mark, or with None deletes it."""

    @abstractmethod
    def counters(self) -> dict[str, int]: ...

    @abstractmethod
    def add(self, counts: Mapping[str, int]) -> None:
        """Adds to the counters."""

    @abstractmethod
    def drop_counters(self, names: Sequence[str]) -> None: ...

    def risks(self) -> list[Risk]:
        """None if it was opened as lossy, which accepts them."""
        return []

    @abstractmethod
    def tidy(self) -> None:
        """Deletes lapsed leases, tombstones and saved matches."""

    def checkpoint(self) -> None:  # noqa: B027
        """Does the store's own slow work on the disk, which would otherwise fall to some save."""

    @abstractmethod
    def close(self) -> None: ...


def time_in(marks: Mapping[str, str], name: str) -> float:
    """0 if the mark is missing or damaged."""
    with suppress(KeyError, ValueError):
        return float(marks[name])
    return 0


def histogram(counters: Mapping[str, int], name: str) -> Counter[int]:
    """From the counters named `NAME:VALUE`."""
    parts = ((key.partition(":"), count) for key, count in counters.items())
    return Counter({int(v): count for (n, _, v), count in parts if n == name and v.isdecimal()})


def count_with(store: Store, codes: Sequence[str]) -> int:
    """How many rooms there will be once these exist. They may be getting saved meanwhile."""

    def saved() -> int:
        return sum(isinstance(room, Located) for room in store.locate(codes).values())

    while True:
        before, count = saved(), store.count()
        if saved() == before:
            return count + len(codes) - before


def every_room(store: Store) -> Iterator[Located]:
    after = ""
    while page := store.rooms(after, 1000):
        yield from page
        after = page[-1].code


def every_listing(store: Store) -> Iterator[Listing]:
    """In order of rank. A page is read only when it is reached."""
    after = ""
    # A rank that is not UTF-8 is read as another, and so would come round again.
    while (page := store.public(after, 500)) and page[-1].rank != after:
        yield from page
        after = page[-1].rank or ""


def find_orphans(store: Store, most: int = MOST_ORPHANS) -> list[Located]:
    """In any format: a room that this release cannot read is as stranded as any."""
    return store.orphans(most, 2**31)


def close_expired(store: Store, codes: Sequence[str]) -> list[str]:
    """Deletes their saved matches too. Gives those that it closed."""
    found, writes = store.locate(codes).items(), list[Save | End]()
    expired = {code: r for code, r in found if isinstance(r, Tombstone) and r.reason == "expired"}
    for code, tombstone in expired.items():  # Reopened and closed, in one write.
        writes.append(Save(code, 1, 1, 0, b"", new=True, replaces=tombstone.data))
        writes.append(End(code, 1, Tombstone("closed", b"")))
    refused = store.commit("closing", writes, {}) if writes else set()
    return [code for code in expired if code not in refused]
