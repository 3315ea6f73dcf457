"""Which store this is. One that was emptied or lost is another store, whatever its address.

The identity is a mark, so a backup carries it, and a restored store is the same store again.
"""

import secrets
from collections.abc import Mapping

from cluster.store.interface import ACTIVE_MARK, Store

IDENTITY_MARK = "identity"
LOST_MARK = "lost"
"""Its value is when a server or a backup found that the store before this one had been lost, in
seconds since 1970."""
RESCUED_MARK = "rescued"
"""Likewise, when SQLite's files were deleted under a running server, which wrote them back."""
UPGRADED = "upgraded"
"""Begins the identity of a store that was in use before stores had one."""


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
