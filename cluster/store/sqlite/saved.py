"""What ended rooms leave in SQLite, and what gives way. Each function is part of a transaction."""

import shutil
import sqlite3
from pathlib import Path

from cluster.store.dropped import Dropped
from cluster.store.interface import (
    DROPPED_A_TIDY,
    DROPPED_A_WRITE,
    FINISHED,
    TOMBSTONE_SECONDS,
    End,
    MatchToSave,
)

# Holders have tables of their own, kept by triggers, so that they stay right under a release that
# knows only `saved_matches`.
SCHEMA = """
CREATE TABLE IF NOT EXISTS saved_matches (code TEXT PRIMARY KEY, worth INT, until REAL, data BLOB);
CREATE INDEX IF NOT EXISTS saved_matches_by_age ON saved_matches (until);
CREATE INDEX IF NOT EXISTS saved_matches_by_worth ON saved_matches (worth, until);
CREATE TABLE IF NOT EXISTS holdings (
    code TEXT PRIMARY KEY, holder TEXT NOT NULL, worth INT, until REAL
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS holdings_by_holder ON holdings (holder, worth, until);
CREATE TABLE IF NOT EXISTS holders (holder TEXT PRIMARY KEY, matches INT NOT NULL) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS holders_by_matches ON holders (matches, holder);
CREATE TABLE IF NOT EXISTS full_disk (most_matches INT NOT NULL);
CREATE TRIGGER IF NOT EXISTS holding_added AFTER INSERT ON holdings BEGIN
    INSERT INTO holders VALUES (new.holder, 1)
    ON CONFLICT (holder) DO UPDATE SET matches = matches + 1;
END;
CREATE TRIGGER IF NOT EXISTS holding_deleted AFTER DELETE ON holdings BEGIN
    UPDATE holders SET matches = matches - 1 WHERE holder = old.holder;
    DELETE FROM holders WHERE holder = old.holder AND matches < 1;
END;
CREATE TRIGGER IF NOT EXISTS saved_match_deleted AFTER DELETE ON saved_matches BEGIN
    DELETE FROM holdings WHERE code = old.code;
END;
"""
_BYTES_LEFT_FOR_ROOMS = 64_000_000
_BYTES_A_ROW = 50
_NEXT_MATCH = """
SELECT code, worth FROM saved_matches WHERE code = coalesce(
    (SELECT code FROM saved_matches WHERE worth < 0 ORDER BY worth, until LIMIT 1),
    (SELECT code FROM holdings WHERE holder = (
        SELECT holder FROM holders WHERE matches > 1 ORDER BY matches DESC, holder DESC LIMIT 1
    ) ORDER BY worth, until LIMIT 1),
    (SELECT code FROM saved_matches ORDER BY worth, until LIMIT 1)
)
"""
_NEXT_TOMBSTONES = """
SELECT code, length(data) FROM tombstones
WHERE until <= ? AND code != ? AND reason != 'set_aside'
AND code NOT IN (SELECT code FROM saved_matches) ORDER BY until LIMIT 200
"""


def insert(
    db: sqlite3.Connection, code: str, worth: int, until: float, data: bytes, holder: str
) -> None:
    db.execute("INSERT INTO saved_matches VALUES (?, ?, ?, ?)", (code, worth, until, data))
    if holder:
        db.execute("INSERT INTO holdings VALUES (?, ?, ?, ?)", (code, holder, worth, until))


def keep(
    db: sqlite3.Connection, code: str, match: MatchToSave, now: float, dropped: Dropped
) -> None:
    until = now + match.retention.seconds
    insert(db, code, match.worth, until, match.data, match.holder)
    db.execute("UPDATE tombstones SET until = max(until, ?) WHERE code = ?", (until, code))
    delete_lapsed(db, now, DROPPED_A_WRITE)
    for _ in range(min(_count(db) - match.retention.most, DROPPED_A_WRITE)):
        _drop_a_match(db, now, dropped)


def make_space(db: sqlite3.Connection, end: End, now: float, path: str, dropped: Dropped) -> None:
    """On a disk that is nearly full, what a room leaves takes the place of what others left.

    The matches stay as many as they were when the disk filled. So one that is resumed and saved
    again takes its own place, and nobody else's.
    """
    disk = shutil.disk_usage(Path(path).parent)
    if disk.free >= min(_BYTES_LEFT_FOR_ROOMS, disk.total / 2):
        db.execute("DELETE FROM full_disk")
        return
    count = _count(db)
    (most,) = db.execute("SELECT max(most_matches) FROM full_disk").fetchone()
    most = max(most or 1, count - bool(end.match))
    left = [end.tombstone, end.match if count > most else None]
    needed = sum(len(each.data) + _BYTES_A_ROW for each in left if each)
    for code, size in db.execute(_NEXT_TOMBSTONES, (now + TOMBSTONE_SECONDS, end.code)).fetchall():
        if needed > 0:
            db.execute("DELETE FROM tombstones WHERE code = ?", (code,))
            dropped.tombstones.append(code)
            needed -= (size or 0) + _BYTES_A_ROW
    if needed > 0 and count > most:
        _drop_a_match(db, now, dropped)
    most = max(most, _count(db))
    db.execute("REPLACE INTO full_disk (rowid, most_matches) VALUES (1, ?)", (most,))


def delete(db: sqlite3.Connection, code: str) -> None:
    db.execute("DELETE FROM saved_matches WHERE code = ?", (code,))


def delete_lapsed(db: sqlite3.Connection, now: float, most: int = DROPPED_A_TIDY) -> None:
    db.execute(
        "DELETE FROM saved_matches WHERE rowid IN"
        " (SELECT rowid FROM saved_matches WHERE until <= ? LIMIT ?)",
        (now, most),
    )


def _count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM saved_matches").fetchone()[0])


def _drop_a_match(db: sqlite3.Connection, now: float, dropped: Dropped) -> None:
    for code, worth in db.execute(_NEXT_MATCH).fetchall():
        delete(db, code)
        db.execute(
            "UPDATE tombstones SET until = min(until, ?) WHERE code = ?",
            (now + TOMBSTONE_SECONDS, code),
        )
        if worth != FINISHED:
            dropped.matches.append(code)
