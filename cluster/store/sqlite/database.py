"""One process's connection to SQLite: its schema, its transactions, and their durability."""

import logging
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from cluster.store.identity import RESCUED_MARK
from cluster.store.interface import (
    TIMEOUT_SECONDS,
    StoreDown,
    StoreFull,
    StoreReadOnly,
)
from cluster.store.sqlite import saved
from cluster.store.sqlite.checkpoints import checkpoint
from cluster.store.sqlite.files import OpenFiles, make_private

log = logging.getLogger(__name__)

# The snapshot has a table to itself, so that reading the others never pages through snapshots.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS rooms (
    code TEXT PRIMARY KEY, owner TEXT NOT NULL, epoch INT NOT NULL, summary BLOB, rank TEXT
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS rooms_by_owner ON rooms (owner);
CREATE INDEX IF NOT EXISTS rooms_by_rank ON rooms (rank) WHERE rank IS NOT NULL;
CREATE TABLE IF NOT EXISTS snapshots (code TEXT PRIMARY KEY, format INT, seq INT, data BLOB);
CREATE TABLE IF NOT EXISTS rounds (code TEXT, number INT, data BLOB, PRIMARY KEY (code, number));
CREATE TABLE IF NOT EXISTS owners (name TEXT PRIMARY KEY, until REAL NOT NULL, report BLOB);
CREATE TABLE IF NOT EXISTS clusters (name TEXT PRIMARY KEY, session TEXT, until REAL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS tombstones (code TEXT PRIMARY KEY, until REAL, reason TEXT, data BLOB);
CREATE INDEX IF NOT EXISTS tombstones_by_age ON tombstones (until);
CREATE TABLE IF NOT EXISTS counters (name TEXT PRIMARY KEY, value INT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS set_aside (code TEXT, at REAL, part TEXT, data BLOB);
"""
# SQLite's own syncs and checkpoints are left out: see `OpenFiles.sync` and `checkpoints`.
_SETTINGS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA wal_autocheckpoint = 0;
PRAGMA journal_size_limit = 64000000;
PRAGMA cache_size = -1000;
"""
_LONG_LOG_BYTES = 64_000_000
_OLDEST_VERSION = (3, 24)  # The first with ON CONFLICT DO UPDATE.
_KINDS_OF_DOWN = {
    sqlite3.SQLITE_FULL: StoreFull,
    sqlite3.SQLITE_IOERR: StoreFull,
    sqlite3.SQLITE_BUSY: StoreReadOnly,
    sqlite3.SQLITE_READONLY: StoreReadOnly,
}


class Database:
    def __init__(self, path: str, clock: Callable[[], float], *, lossy: bool, create: bool) -> None:
        self._path = path
        self._clock = clock
        self._lossy = lossy
        self._create = create
        self._lock = threading.Lock()
        self._files: OpenFiles | None = None
        self._long_logs = 0

    @contextmanager
    def transaction(self, kind: str = "DEFERRED") -> Iterator[sqlite3.Connection]:
        with self._lock, as_store_down(), self._open().db as db:
            db.execute(f"BEGIN {kind}")
            yield db

    @contextmanager
    def durably(self) -> Iterator[sqlite3.Connection]:
        with self.transaction("IMMEDIATE") as db:
            files = self._files
            yield db
        assert files is not None
        with as_store_down():
            if not self._lossy:
                files.sync()
            if files.gone:  # They may have been written back just before this write.
                raise StoreDown("SQLite: its files were deleted during a write.")
            before, self._long_logs = self._long_logs, files.log_bytes // _LONG_LOG_BYTES
        # Nobody has called `checkpoint` for long, or a reader holds the log. This tries once for
        # each such length, and so a long reader does not make every write try.
        if self._long_logs > before:
            with suppress(StoreDown):
                self.checkpoint()

    def checkpoint(self) -> None:
        with self._lock, as_store_down():
            self._open()  # A new connection must not meet files of which some are gone.
        # On connections of its own, so that it holds up no other call.
        with (
            as_store_down(),
            closing(connect(self._path, create=False)) as db,
            closing(connect(self._path, create=False)) as guard,
        ):
            checkpoint(db, guard)

    def close(self) -> None:
        with self._lock:
            if self._files:
                self._files.close()
                self._files = None

    def _open(self) -> OpenFiles:
        if self._files and self._files.gone:
            if self._files.write_back(self._note_rescue):
                log.error("The store's files were deleted, and are written back to %s", self._path)
            self._files.close()
            self._files = None
        if self._files is None:
            self._files = OpenFiles(self._path, connect(self._path, create=self._create))
        return self._files

    def _note_rescue(self, db: sqlite3.Connection) -> None:
        add_counts(db, {"store_rescues": 1})
        db.execute("REPLACE INTO marks VALUES (?, ?)", (RESCUED_MARK, str(self._clock())))


def connect(path: str, *, create: bool = True) -> sqlite3.Connection:
    if sqlite3.sqlite_version_info < _OLDEST_VERSION:
        needed = ".".join(map(str, _OLDEST_VERSION))
        raise StoreDown(
            f"Copas needs SQLite {needed} or later, and this Python has"
            f" {sqlite3.sqlite_version}. Use a newer Python, or Redis with --store."
        )
    if create:
        make_private(path)
    db = sqlite3.connect(
        f"{Path(path).absolute().as_uri()}?mode=rw",
        uri=True,
        timeout=TIMEOUT_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )
    db.text_factory = partial(str, errors="replace")
    db.executescript(_SETTINGS + _SCHEMA + saved.SCHEMA)
    return db


@contextmanager
def as_store_down() -> Iterator[None]:
    try:
        yield
    except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
        raise  # Our own mistake, which waiting will not cure.
    except (sqlite3.DatabaseError, OSError) as error:
        # The low byte is the kind of error, and the rest its detail.
        kind = _KINDS_OF_DOWN.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, StoreDown)
        raise kind(f"SQLite: {error}") from error


def add_counts(db: sqlite3.Connection, counts: Mapping[str, int]) -> None:
    db.executemany(
        "INSERT INTO counters VALUES (?, ?)"
        " ON CONFLICT (name) DO UPDATE SET value = value + excluded.value",
        counts.items(),
    )
