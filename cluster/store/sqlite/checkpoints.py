"""Copies SQLite's write-ahead log into its file, and keeps the log short.

Up to 3.51.2, SQLite can damage the file if a writer starts the log over just as another process
begins a checkpoint (its "WAL-reset bug"). So each checkpoint here runs while a second connection,
the guard, has a transaction open. A transaction that reads from the log keeps it from starting
over, and one that has no need of the log keeps the checkpoint from copying anything.

RESTART and TRUNCATE checkpoints are not used, since they would wait for the guard.
"""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path

_LONG_LOG_PAGES = 4000
_IDLE_LOG_PAGES = 16
_IDLE_LOG_BYTES = 2**17


def checkpoint(db: sqlite3.Connection, guard: sqlite3.Connection) -> None:
    pages = _copy(db, guard, "DEFERRED")
    guard.execute("PRAGMA busy_timeout = 20")
    db.text_factory = os.fsdecode
    file = db.execute("PRAGMA database_list").fetchone()[2]  # With links resolved.
    with suppress(sqlite3.OperationalError):  # Writers are busy, and the next call tries again.
        if pages > _LONG_LOG_PAGES:
            # The log starts over only when none of it is new, so saves wait for the last bit.
            _copy(db, guard, "DEFERRED")
            _copy(db, guard, "IMMEDIATE")
        elif pages < _IDLE_LOG_PAGES and Path(f"{file}-wal").stat().st_size > _IDLE_LOG_BYTES:
            # The write that starts the log over also cuts it to that connection's limit.
            guard.execute("PRAGMA journal_size_limit = 0")
            (version,) = guard.execute("PRAGMA user_version").fetchone()
            guard.execute(f"PRAGMA user_version = {version}")


def _copy(db: sqlite3.Connection, guard: sqlite3.Connection, transaction: str) -> int:
    """Gives the length of the log."""
    with guard:
        guard.execute(f"BEGIN {transaction}")
        guard.execute("SELECT count(*) FROM marks").fetchall()
        return int(db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()[1])
