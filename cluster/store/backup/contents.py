"""What a backup file holds, found by reading all of it as a restore does."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from cluster.store.backup import file
from cluster.store.backup.entries import (
    CopyEntry,
    Damaged,
    Entry,
    MarkEntry,
    MatchEntry,
    RoomEntry,
    TombstoneEntry,
    subject,
)
from cluster.store.identity import IDENTITY_MARK, UPGRADED
from engine.saving import saved_match, snapshot

_KINDS = {
    RoomEntry: "rooms",
    MatchEntry: "saved matches",
    TombstoneEntry: "ended rooms",
    CopyEntry: "set aside",
}


@dataclass
class Contents:
    counts: Counter[type] = field(default_factory=Counter)
    marks: dict[str, str] = field(default_factory=dict)
    damaged: list[Damaged] = field(default_factory=list)
    unopenable: set[tuple[str, str]] = field(default_factory=set)
    """The subjects of games that are copied as they are, but that this release cannot open."""
    whole: set[tuple[str, str]] = field(default_factory=set)
    """The subjects that are whole here, of those that are damaged in a newer copy."""

    @property
    def identity(self) -> str:
        """A copy that has none is from before stores had one."""
        return self.marks.get(IDENTITY_MARK) or UPGRADED

    def noting(self, entries: Iterable[Entry | Damaged]) -> Iterator[Entry]:
        """Passes on those that are whole."""
        for entry in entries:
            if isinstance(entry, Damaged):
                self.damaged.append(entry)
                continue
            self.counts[type(entry)] += 1
            if isinstance(entry, MarkEntry):
                self.marks[entry.name] = entry.value
            yield entry

    def opening(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        for entry in entries:
            if not _opens(entry):
                self.unopenable.add(subject(entry))
            yield entry

    def __str__(self) -> str:
        return ", ".join(f"{name}: {self.counts[kind]:,}" for kind, name in _KINDS.items())


def contents_of(path: Path, newer: Contents | None = None) -> Contents:
    """Raises `BackupError` or OSError if the file could not be restored."""
    contents, newer = Contents(), newer or Contents()
    missing = set(map(subject, newer.damaged))
    with file.read(path) as entries:
        for entry in contents.noting(entries):
            about = subject(entry)
            if about in missing or (about in newer.unopenable and _opens(entry)):
                contents.whole.add(about)
    return contents


def _opens(entry: Entry) -> bool:
    try:
        if isinstance(entry, RoomEntry):
            snapshot.options_of(entry.snapshot)
        elif isinstance(entry, MatchEntry):
            saved_match.load(entry.data)
    except snapshot.Unreadable:
        return False
    return True
