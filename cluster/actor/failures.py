"""What happens to a room when our own code raises. The first rule: our bug never costs a game.

Whatever failed, the room in memory may be half changed. So it is dropped, and loaded again from
its last save. Its sockets stay open and attach again, and no other room notices. What else
happens depends on what the room was doing:

    a command       It is refused with `internal_error`, and the room goes on.
    a hello         That socket is told to try later, and the room goes on.
    its own work    A timer, a save or a recovery is tried again, after longer and longer waits
                    in which the room holds still. After the last, the room is set aside: its
                    sockets go on waiting, and an operator can restore it.

People give up on a table where a move keeps being refused. So if a match expires with no move
since a failure, a copy of it is set aside too.

A store that is down is no failure of a room: the whole actor holds still until it is back.
"""

import logging
import traceback
from dataclasses import dataclass

from engine.saving.snapshot import Unreadable

log = logging.getLogger(__name__)

RETRY_MS = (0, 500, 2_000, 8_000)
MOST_FAULTS = len(RETRY_MS)
"""A room may fail this often in a row. A move, or a quiet minute, ends the row."""
_QUIET_MS = 60_000


@dataclass(slots=True)
class Trouble:
    """A room's failures since its last move."""

    in_a_row: int = 0
    latest: int = 0
    unreadable: bool = False
    """The latest failure was damage to its snapshot, which no later release will mend."""

    @property
    def given_up(self) -> bool:
        return self.in_a_row > MOST_FAULTS

    def retry_at(self, error: Exception, now: int, *, own_work: bool) -> int:
        """Notes a failure, and says when to load the room again, or to set it aside."""
        if not own_work:
            return now
        self.in_a_row = 1 if now - self.latest > _QUIET_MS else self.in_a_row + 1
        self.latest, self.unreadable = now, isinstance(error, Unreadable)
        return now if self.given_up else now + RETRY_MS[self.in_a_row - 1]


def log_failure(code: str, error: Exception) -> None:
    # The error's own text could hold a hidden card.
    trace = "".join(traceback.format_tb(error.__traceback__))
    log.error("Room %s failed with %s\n%s", code, type(error).__name__, trace, extra={"room": code})
