"""Which store this is. One that was emptied or lost is another store, whatever its address.

The identity is a mark, so a backup carries it, and a restored store is the same store again.
"""

import logging
import secrets
from collections.abc import Mapping

from cluster.store.interface import ACTIVE_MARK, Store, time_in

log = logging.getLogger(__name__)

IDENTITY_MARK = "identity"
LOST_MARK = "lost"
"""Its value is when a server or a backup found that the store before this one had been lost, in
seconds since 1970."""
RESCUED_MARK = "rescued"
"""Likewise, when SQLite's files were deleted under a running server, which wrote them back."""
UPGRADED = "upgraded"
"""Begins the identity of a store that was in use before stores had one."""

_WARNING_SECONDS = 86_400
_WARNINGS = {
    LOST_MARK: "The store was emptied or lost, and this is a new one. Restore a backup.",
    RESCUED_MARK: "The store's files were deleted, and written back. Find what deleted them.",
}


def identity_in(marks: Mapping[str, str]) -> str | None:
    """None if no server has used the store."""
    return marks.get(IDENTITY_MARK) or (UPGRADED if ACTIVE_MARK in marks else None)


def identify(store: Store, *, emptied: bool = False) -> str:
    """Gives the store an identity if it has none. Of several callers at once, the first decides."""
    marks = store.marks()
    if IDENTITY_MARK not in marks:
        upgraded = identity_in(marks) is not None and not emptied
        drawn = f"{UPGRADED}-" * upgraded + secrets.token_hex(4)
        store.mark(IDENTITY_MARK, drawn, overwrite=False)
        marks = store.marks()
    return marks.get(IDENTITY_MARK, "")


def note_loss(store: Store, now: float) -> None:
    store.mark(LOST_MARK, str(now))
    identify(store, emptied=True)


def marks_in_use(store: Store, now: float) -> dict[str, str]:
    """For a running server. It gave the store an identity, so one that has none was emptied."""
    if IDENTITY_MARK not in (marks := store.marks()):
        log.error(_WARNINGS[LOST_MARK])
        note_loss(store, now)
        marks = store.marks()
    return marks


def warnings_of(store: Store, now: float) -> list[str]:
    """Its risks, and what has befallen it in the last day."""
    marks, since = store.marks(), now - _WARNING_SECONDS
    lately = [text for name, text in _WARNINGS.items() if time_in(marks, name) > since]
    return lately + [risk.warning for risk in store.risks()]
