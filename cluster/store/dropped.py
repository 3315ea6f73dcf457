"""What a store gives up when it has too many saved matches, or too little space.

Tombstones with no saved match go first, the oldest first. Finished matches are next, likewise, and
that is no loss to report. Then unfinished ones go, from whoever holds the most. Of theirs, or of
all if nobody holds two, those worth least go first, and then the oldest.
"""

import logging

from msgspec import Struct, field

log = logging.getLogger(__name__)


class Dropped(Struct):
    """Rooms' codes."""

    matches: list[str] = field(default_factory=list)
    tombstones: list[str] = field(default_factory=list)

    @property
    def counts(self) -> dict[str, int]:
        counts = {"dropped_matches": len(self.matches), "dropped_tombstones": len(self.tombstones)}
        return {name: count for name, count in counts.items() if count}

    def log(self) -> None:
        if self.tombstones:
            log.warning("The store is full, and forgot %d ended rooms", len(self.tombstones))
        for code in self.matches:
            message = "The saved match of room %s is dropped: the store is full, or has too many"
            log.warning(message, code, extra={"room": code})
