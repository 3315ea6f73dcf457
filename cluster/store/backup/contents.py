"""What a backup file holds, found by reading all of it as a restore does."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from cluster.store.backup import file
from cluster.store.backup.entries import Damaged, Ended, Entry, Mark, Room, Saved, SetAside, subject
from cluster.store.identity import IDENTITY_MARK, UPGRADED

_KINDS = {Room: "rooms", Saved: "saved matches", Ended: "ended rooms", SetAside: "set aside"}


@dataclass
class Contents:
    counts: Counter[type] = field(default_factory=Counter)
    marks: dict[str, str] = field(default_factory=dict)
    damaged: list[Damaged] = field(default_factory=list)
    whole: set[tuple[str, str]] = field(default_factory=set)
    """The subjects that are whole here, of those that `contents_of` was asked about."""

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
            if isinstance(entry, Mark):
                self.marks[entry.name] = entry.value
            yield entry

    def __str__(self) -> str:
        return ", ".join(f"{name}: {self.counts[kind]:,}" for kind, name in _KINDS.items())


def contents_of(path: Path, missing: Collection[Damaged] = ()) -> Contents:
    """Raises `Refused` or OSError if the file could not be restored."""
    contents, wanted = Contents(), set(map(subject, missing))
    with file.read(path) as entries:
        subjects = map(subject, contents.noting(entries))
        contents.whole = {each for each in subjects if each in wanted}
    return contents
