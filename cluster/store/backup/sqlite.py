"""All of a SQLite store, out in one transaction and in by another."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from cluster.store.backup.entries import (
    CLEARED_MARKS,
    BackupError,
    CopyEntry,
    CounterEntry,
    Damaged,
    Entry,
    MarkEntry,
    MatchEntry,
    NotEmpty,
    RoomEntry,
    TombstoneEntry,
    as_text,
    checked,
)
from cluster.store.interface import NOBODY
from cluster.store.sqlite import saved
from cluster.store.sqlite.database import add_counts, as_store_down, connect

_DATA = "coalesce(CAST(data AS BLOB), x'')"
_HOLDER = "coalesce((SELECT holder FROM holdings WHERE code = saved_matches.code), '')"
_GAMES = ("rooms", "tombstones", "saved_matches", "set_aside")


def dump(location: str) -> Generator[Entry | Damaged, None, None]:
    """The store as it was at one moment. It is only read, and no writer waits for a reader."""
    path = Path(location)
    no_store = BackupError(
        f"{path.parent} has no store. Name the server's own --data-dir or --store."
    )
    if not path.exists():
        raise no_store
    uri = f"{path.as_uri()}?mode=ro"
    with as_store_down(), closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as db:
        db.text_factory = as_text
        db.execute("BEGIN")
        tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
        if "rooms" not in tables:
            raise no_store
        yield from _rooms(db)
        yield from _rows(db, TombstoneEntry, f"SELECT code, until, reason, {_DATA} FROM tombstones")
        if "saved_matches" in tables:  # The oldest stores have none.
            holder = _HOLDER if "holdings" in tables else "''"
            query = f"SELECT code, until, worth, CAST(data AS BLOB), {holder} FROM saved_matches"
            yield from _rows(db, MatchEntry, query)
        yield from _set_aside(db)
        yield from _rows(db, MarkEntry, "SELECT name, value FROM marks")
        yield from _rows(db, CounterEntry, "SELECT name, value FROM counters")


def load(location: str, entries: Iterable[Entry]) -> None:
    with _folder_to_ourselves(Path(location)), as_store_down(), closing(connect(location)) as db:
        _require_empty(db)
        # Through the write-ahead log it would all be written twice, and need twice the disk.
        db.executescript(
            "PRAGMA journal_mode = DELETE; PRAGMA synchronous = FULL; PRAGMA cache_size = -32000"
        )
        with db:
            db.execute("BEGIN EXCLUSIVE")
            _require_empty(db)
            db.executemany("DELETE FROM marks WHERE name = ?", zip(CLEARED_MARKS))
            for entry in entries:
                _insert(db, entry)
        db.execute("PRAGMA journal_mode = WAL")


def _rows(db: sqlite3.Connection, kind: type[Entry], query: str) -> Iterator[Entry | Damaged]:
    return (checked(kind, *row) for row in db.execute(query))


def _rooms(db: sqlite3.Connection) -> Iterator[Entry | Damaged]:
    rooms = db.execute(
        "SELECT CAST(code AS BLOB), code, epoch, format, seq, CAST(data AS BLOB),"
        " coalesce(CAST(summary AS BLOB), x''), rank FROM rooms LEFT JOIN snapshots USING (code)"
    )
    # A code goes back as bytes, since it may not be UTF-8.
    rounds = f"SELECT number, {_DATA} FROM rounds WHERE code = CAST(? AS TEXT)"
    for code, *row in rooms:
        yield checked(RoomEntry, *row, dict(db.execute(rounds, (code,))))


def _set_aside(db: sqlite3.Connection) -> Iterator[Entry | Damaged]:
    copies: defaultdict[tuple[str, float], dict[str, bytes]] = defaultdict(dict)
    for code, at, part, data in db.execute(f"SELECT code, at, part, {_DATA} FROM set_aside"):
        copies[code, at][part] = data
    return (checked(CopyEntry, code, at, parts) for (code, at), parts in copies.items())


@contextmanager
def _folder_to_ourselves(path: Path) -> Iterator[None]:
    folder, lock = path.parent, path.with_name("server.lock")
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    new = [file for file in (path, lock) if not file.exists()]
    try:
        with FileLock(lock, blocking=False, mode=0o600):
            if os.geteuid() == 0:  # The server's own user must be able to write them.
                for file in new:
                    file.touch(0o600)
                    os.chown(file, folder.stat().st_uid, folder.stat().st_gid)
            yield
    except Timeout:
        raise BackupError(f"a server is using {folder}. Stop it first.") from None


def _require_empty(db: sqlite3.Connection) -> None:
    if any(db.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchall() for table in _GAMES):
        raise NotEmpty


def _insert(db: sqlite3.Connection, entry: Entry) -> None:
    def into(table: str, *values: object) -> None:
        db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)

    match entry:
        case RoomEntry(code, epoch, format_, seq, snapshot, summary, rank, rounds):
            into("rooms", code, NOBODY, epoch, summary, rank)
            into("snapshots", code, format_, seq, snapshot)
            for number, data in rounds.items():
                into("rounds", code, number, data)
        case TombstoneEntry(code, until, reason, data):
            into("tombstones", code, until, reason, data)
        case MatchEntry(code, until, worth, data, holder):
            saved.insert(db, code, worth, until, data, holder)
        case CopyEntry(code, at, parts):
            for part, data in parts.items():
                into("set_aside", code, at, part, data)
        case MarkEntry(name, value):
            db.execute("INSERT OR IGNORE INTO marks VALUES (?, ?)", (name, value))
        case CounterEntry(name, value):
            add_counts(db, {name: value})
