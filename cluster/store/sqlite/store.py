"""The store's operations, as SQL."""

import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from cluster.store.dropped import Dropped
from cluster.store.interface import (
    TOMBSTONE_SECONDS,
    CopyId,
    End,
    Listing,
    Located,
    Owner,
    RoomCopy,
    Save,
    Store,
    Tombstone,
)
from cluster.store.sqlite import saved
from cluster.store.sqlite.database import Database, add_counts

_DATA = "coalesce(CAST(data AS BLOB), x'')"
_SUMMARY = "coalesce(CAST(summary AS BLOB), x'')"
_FORMAT = "CAST(coalesce(format, 0) AS INT)"
_LOCATE = f"""
SELECT code, CAST(owner AS TEXT), CAST(epoch AS INT), coalesce(until, 0) > :now, {_FORMAT},
    CAST(coalesce(seq, 0) AS INT), {_SUMMARY}
FROM rooms JOIN snapshots USING (code) LEFT JOIN owners ON name = owner
"""


class SqliteStore(Store):
    def __init__(
        self,
        path: str,
        clock: Callable[[], float] = time.time,
        *,
        lossy: bool = False,
        create: bool = True,
    ) -> None:
        self._path = path
        self._clock = clock
        self._database = Database(path, clock, lossy=lossy, create=create)

    def commit(
        self, owner: str, writes: Sequence[Save | End], counts: Mapping[str, int]
    ) -> set[str]:
        refused, moves, went_on, dropped = set(), 0, False, Dropped()
        with self._database.durably() as db:
            for write in writes:
                outcome = self._write(db, owner, write, dropped)
                if outcome == "refused":
                    refused.add(write.code)
                elif outcome == "new":
                    moves, went_on = moves + write.moves, True
            if moves:
                add_counts(db, {"moves": moves})
            if went_on and (counts := {**counts, **dropped.counts}):
                add_counts(db, counts)
        dropped.log()
        return refused

    def claim(self, owner: str, code: str, epoch: int, newest_format: int) -> bytes | None:
        with self._database.transaction("IMMEDIATE") as db:
            held = _holder(db, code)
            if held is None or (held[1] != epoch and held != (owner, epoch + 1)):
                return None
            row = db.execute(
                f"SELECT {_DATA} FROM snapshots WHERE code = ? AND {_FORMAT} <= ?",
                (code, newest_format),
            ).fetchone()
            if row is None:
                return None
            db.execute(
                "UPDATE rooms SET owner = ?, epoch = ? WHERE code = ?", (owner, epoch + 1, code)
            )
            # A number that is damaged would refuse every save.
            db.execute(
                "UPDATE snapshots SET seq = 0 WHERE code = ? AND typeof(seq) != 'integer'", (code,)
            )
            return bytes(row[0])

    def set_aside(self, code: str, epoch: int, tombstone: Tombstone | None = None) -> None:
        with self._database.durably() as db:
            if (held := _holder(db, code)) and held[1] == epoch:
                db.execute(
                    "INSERT INTO set_aside"
                    " SELECT code, :now, 'snapshot', data FROM snapshots WHERE code = :code"
                    " UNION ALL"
                    " SELECT code, :now, 'round ' || number, data FROM rounds WHERE code = :code",
                    {"now": self._clock(), "code": code},
                )
                self._end(db, code, tombstone)

    def copies(self) -> list[CopyId]:
        rows = self._read("SELECT DISTINCT code, at FROM set_aside WHERE at < 1e11 ORDER BY at")
        return [CopyId(*row) for row in rows]

    def read_copy(self, copy_id: CopyId) -> RoomCopy:
        query = "SELECT part, CAST(data AS BLOB) FROM set_aside WHERE code = :code AND at = :at"
        rows = self._read(query, code=copy_id.code, at=copy_id.at)
        return RoomCopy.of({part: data or b"" for part, data in rows})

    def delete_copy(self, copy_id: CopyId) -> None:
        with self._database.durably() as db:
            db.execute(
                "DELETE FROM set_aside WHERE code = ? AND at = ?", (copy_id.code, copy_id.at)
            )

    def renew(
        self,
        owner: str,
        seconds: float,
        report: bytes,
        counts: Mapping[str, int],
        *,
        repeat: bool = False,
    ) -> int:
        with self._database.transaction("IMMEDIATE") as db:
            stored = "SELECT 1 FROM owners WHERE name = ? AND report = ?"
            if not (repeat and db.execute(stored, (owner, report)).fetchone()):
                add_counts(db, counts)
            db.execute(
                "INSERT INTO owners VALUES (?, ?, ?) ON CONFLICT (name) DO UPDATE"
                " SET until = excluded.until, report = excluded.report",
                (owner, self._clock() + seconds, report),
            )
            held = db.execute("SELECT count(*) FROM rooms WHERE owner = ?", (owner,))
            return int(held.fetchone()[0])

    def retire(self, owner: str) -> None:
        with self._database.transaction("IMMEDIATE") as db:
            db.execute("DELETE FROM owners WHERE name = ?", (owner,))

    def lease_cluster(self, name: str, session: str, seconds: float) -> str:
        with self._database.transaction("IMMEDIATE") as db:
            now = self._clock()
            held = "SELECT session FROM clusters WHERE name = ? AND CAST(until AS REAL) > ?"
            (holder,) = db.execute(held, (name, now)).fetchone() or (session,)
            if seconds and holder == session:
                db.execute("REPLACE INTO clusters VALUES (?, ?, ?)", (name, session, now + seconds))
            return str(holder)

    def end_leases(self) -> None:
        with self._database.transaction("IMMEDIATE") as db:
            db.execute("DELETE FROM owners")
            db.execute("DELETE FROM clusters")

    def owners(self) -> list[Owner]:
        rows = self._read(
            "SELECT name, (SELECT count(*) FROM rooms WHERE owner = name),"
            " coalesce(CAST(report AS BLOB), x'') FROM owners WHERE until > :now"
        )
        return [Owner(*row) for row in rows]

    def report(self, owner: str) -> bytes | None:
        rows = self._read("SELECT CAST(report AS BLOB) FROM owners WHERE name = :it", it=owner)
        return rows[0][0] if rows else None

    def owned(self, owner: str) -> set[str]:
        return {row[0] for row in self._read("SELECT code FROM rooms WHERE owner = :it", it=owner)}

    def locate(self, codes: Sequence[str]) -> dict[str, Located | Tombstone]:
        found: dict[str, Located | Tombstone] = {}
        with self._database.transaction() as db:
            for code in codes:
                values = {"now": self._clock(), "code": code}
                if row := db.execute(_LOCATE + "WHERE code = :code", values).fetchone():
                    found[code] = _located(row)
                elif tombstone := self._tombstone(db, code):
                    found[code] = tombstone
        return found

    def orphans(self, limit: int, newest_format: int) -> list[Located]:
        # The recursion steps through the index from one owner to the next, skipping their rooms.
        rows = self._read(
            "WITH RECURSIVE each(name) AS (SELECT min(owner) FROM rooms UNION ALL"
            " SELECT (SELECT min(owner) FROM rooms WHERE owner > name) FROM each"
            " WHERE name IS NOT NULL)" + _LOCATE + f"WHERE {_FORMAT} <= :format AND owner IN"
            " (SELECT name FROM each EXCEPT SELECT name FROM owners WHERE until > :now)"
            " LIMIT :limit",
            format=newest_format,
            limit=limit,
        )
        return [_located(row) for row in rows]

    def public(self, after: str, limit: int) -> list[Listing]:
        rows = self._read(
            f"SELECT {_SUMMARY}, CAST(rank AS TEXT) FROM rooms CROSS JOIN owners ON name = owner"
            " WHERE rank > :after AND until > :now ORDER BY rank LIMIT :limit",
            after=after,
            limit=limit,
        )
        return [Listing(*row) for row in rows]

    def snapshot(self, code: str) -> bytes | None:
        rows = self._read("SELECT CAST(data AS BLOB) FROM snapshots WHERE code = :code", code=code)
        return rows[0][0] if rows else None

    def rounds(self, code: str) -> list[bytes]:
        rows = self._read(
            f"SELECT {_DATA} FROM rounds WHERE code = :code ORDER BY number", code=code
        )
        return [data for (data,) in rows]

    def saved_match(self, code: str) -> bytes | None:
        query = f"SELECT {_DATA} FROM saved_matches WHERE code = :code AND until > :now"
        rows = self._read(query, code=code)
        return rows[0][0] if rows else None

    def count_saved(self) -> int:
        return int(self._read("SELECT count(*) FROM saved_matches WHERE until > :now")[0][0])

    def count(self) -> int:
        return int(self._read("SELECT count(*) FROM rooms")[0][0])

    def rooms(self, after: str, limit: int) -> list[Located]:
        query = _LOCATE + "WHERE code > :after ORDER BY code LIMIT :limit"
        return [_located(row) for row in self._read(query, after=after, limit=limit)]

    def marks(self) -> dict[str, str]:
        return dict(self._read("SELECT CAST(name AS TEXT), CAST(value AS TEXT) FROM marks"))

    def mark(self, name: str, value: str | None, *, overwrite: bool = True) -> None:
        with self._database.durably() as db:
            if value is None:
                db.execute("DELETE FROM marks WHERE name = ?", (name,))
            else:
                conflict = "REPLACE" if overwrite else "IGNORE"
                db.execute(f"INSERT OR {conflict} INTO marks VALUES (?, ?)", (name, value))

    def counters(self) -> dict[str, int]:
        return dict(self._read("SELECT CAST(name AS TEXT), CAST(value AS INT) FROM counters"))

    def add(self, counts: Mapping[str, int]) -> None:
        with self._database.transaction("IMMEDIATE") as db:
            add_counts(db, counts)

    def drop_counters(self, names: Sequence[str]) -> None:
        with self._database.transaction("IMMEDIATE") as db:
            db.executemany("DELETE FROM counters WHERE name = ?", zip(names))

    def tidy(self) -> None:
        with self._database.transaction("IMMEDIATE") as db:
            db.execute("DELETE FROM owners WHERE until <= ?", (self._clock(),))
            db.execute("DELETE FROM tombstones WHERE until <= ?", (self._clock(),))
            saved.delete_lapsed(db, self._clock())

    def checkpoint(self) -> None:
        self._database.checkpoint()

    def close(self) -> None:
        self._database.close()

    def _write(
        self, db: sqlite3.Connection, owner: str, write: Save | End, dropped: Dropped
    ) -> Literal["new", "repeated", "refused"]:
        if isinstance(write, Save) and _save(db, owner, write, (write.follows, write.seq - 1)):
            return "new"  # As nearly always, in one statement.
        held = _holder(db, write.code)
        if held is None:
            if isinstance(write, End):
                return "repeated"
            return "new" if write.new and self._insert(db, owner, write) else "refused"
        if held != (owner, write.epoch):
            return "refused"
        if isinstance(write, End):
            self._end(db, write.code, write.tombstone)
            if write.match:
                saved.keep(db, write.code, write.match, self._clock(), dropped)
            saved.make_space(db, write, self._clock(), self._path, dropped)
            return "new"
        _save(db, owner, write, (write.seq, write.seq))
        (seq,) = db.execute(
            "SELECT CAST(coalesce(seq, 0) AS INT) FROM snapshots WHERE code = ?", (write.code,)
        ).fetchone()
        return "refused" if seq < write.follows else "repeated"

    def _insert(self, db: sqlite3.Connection, owner: str, save: Save) -> bool:
        tombstone = self._tombstone(db, save.code)
        if (tombstone and tombstone.data) != save.replaces:
            return False
        if tombstone:
            db.execute("DELETE FROM tombstones WHERE code = ?", (save.code,))
            saved.delete(db, save.code)
        db.execute("INSERT INTO rooms VALUES (?, ?, ?, x'', NULL)", (save.code, owner, save.epoch))
        db.execute("INSERT INTO snapshots (code, seq) VALUES (?, ?)", (save.code, save.seq))
        return _save(db, owner, save, (save.seq, save.seq))

    def _end(self, db: sqlite3.Connection, code: str, tombstone: Tombstone | None) -> None:
        for table in ("rooms", "snapshots", "rounds", "saved_matches"):
            db.execute(f"DELETE FROM {table} WHERE code = ?", (code,))
        if tombstone:
            db.execute(
                "INSERT OR REPLACE INTO tombstones VALUES (?, ?, ?, ?)",
                (code, self._clock() + TOMBSTONE_SECONDS, tombstone.reason, tombstone.data),
            )

    def _tombstone(self, db: sqlite3.Connection, code: str) -> Tombstone | None:
        row = db.execute(
            f"SELECT reason, {_DATA} FROM tombstones WHERE code = ? AND until > ?",
            (code, self._clock()),
        ).fetchone()
        return Tombstone.read(*row) if row else None

    def _read(self, query: str, **values: object) -> list[Any]:
        with self._database.transaction() as db:
            return db.execute(query, {"now": self._clock(), **values}).fetchall()


def _holder(db: sqlite3.Connection, code: str) -> tuple[str, int] | None:
    row = db.execute(
        "SELECT CAST(owner AS TEXT), CAST(epoch AS INT) FROM rooms WHERE code = ?", (code,)
    ).fetchone()
    return (row[0], row[1]) if row else None


def _save(db: sqlite3.Connection, owner: str, save: Save, over: tuple[int, int]) -> bool:
    """Writes nothing unless the room is this owner's, and its stored `seq` is within `over`."""
    written = db.execute(
        "UPDATE snapshots SET format = ?1, seq = ?2, data = ?3"
        " WHERE code = ?4 AND seq BETWEEN ?7 AND ?8"
        " AND EXISTS (SELECT 1 FROM rooms WHERE code = ?4 AND owner = ?5 AND epoch = ?6)",
        (save.format, save.seq, save.snapshot, save.code, owner, save.epoch, *over),
    )
    if not written.rowcount:
        return False
    if save.listing:
        db.execute(
            "UPDATE rooms SET summary = ?, rank = ? WHERE code = ?",
            (save.listing.summary, save.listing.rank, save.code),
        )
    if save.forget_rounds:
        db.execute("DELETE FROM rounds WHERE code = ?", (save.code,))
    for number, data in save.rounds:
        db.execute("INSERT OR REPLACE INTO rounds VALUES (?, ?, ?)", (save.code, number, data))
    return True


def _located(row: Sequence[Any]) -> Located:
    code, owner, epoch, leased, format_, seq, summary = row
    return Located(code, owner, epoch, bool(leased), format_, seq, summary)
