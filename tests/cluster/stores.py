"""Each kind of store with its back door, and short ways to write a room."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec.structs import replace

from cluster.store.interface import (
    Listing,
    Save,
    Store,
    Tombstone,
)
from cluster.store.opening import open_store
from cluster.store.sqlite.store import SqliteStore
from tests.servers.redis import RedisServer

LONG = 1_000.0
EVERY_BYTE = bytes(range(256))
EXPIRED = Tombstone("expired", EVERY_BYTE)


class OnSqlite:
    """What a test needs to do behind a store's back."""

    def __init__(self, folder: Path) -> None:
        self.path = str(folder / "rooms.sqlite")
        self._skipped = 0.0

    def open(self) -> Store:
        return SqliteStore(self.path, lambda: time.time() + self._skipped)

    def age_tombstones(self, seconds: int) -> None:
        self._skipped += seconds

    def seconds_left_of_tombstone(self, code: str) -> float:
        [(until,)] = self._query("SELECT until FROM tombstones WHERE code = ?", code)
        return until - time.time() - self._skipped

    def entries(self) -> int:
        tables = self._query("SELECT name FROM sqlite_master WHERE type = 'table'")
        return sum(len(self._query(f"SELECT * FROM {table}")) for (table,) in tables)

    def damage(self, code: str, field: str, value: bytes | None) -> None:
        table, key, column = {
            "format": ("snapshots", "code", field),
            "seq": ("snapshots", "code", field),
            "saved match": ("saved_matches", "code", "data"),
            "counter": ("counters", "name", "value"),
        }.get(field, ("rooms", "code", field))
        self._query(f"UPDATE {table} SET {column} = CAST(? AS TEXT) WHERE {key} = ?", value, code)

    def kept_aside(self, code: str) -> dict[str, bytes]:
        return dict(self._query("SELECT part, data FROM set_aside WHERE code = ?", code))

    @contextmanager
    def unresponsive(self) -> Iterator[None]:
        with closing(sqlite3.connect(self.path)) as db:
            db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def full(self, store: SqliteStore) -> Iterator[None]:
        store._database._files.db.execute("PRAGMA max_page_count = 1")
        yield
        store._database._files.db.execute("PRAGMA max_page_count = 1000000")

    def copy(self) -> sqlite3.Connection:
        with closing(sqlite3.connect(self.path)) as db:
            db.backup(copy := sqlite3.connect(":memory:"))
        return copy

    def go_back_to(self, copy: sqlite3.Connection) -> None:
        with closing(sqlite3.connect(self.path)) as db:
            copy.backup(db)

    def _query(self, query: str, *values: str) -> list:
        with closing(sqlite3.connect(self.path)) as db, db:
            return db.execute(query, values).fetchall()


class OnRedis:
    def __init__(self, server: RedisServer) -> None:
        self._server = server
        self._client = server.client
        self._client.flushall()

    def open(self) -> Store:
        return open_store(self._server.url)

    def age_tombstones(self, seconds: int) -> None:
        for key in self._client.keys("copas:tombstone:*"):
            self._client.expire(key, self._client.ttl(key) - seconds)
        for code in self._client.zrange("copas:bare_tombstones", 0, -1):
            self._client.zincrby("copas:bare_tombstones", -1000 * seconds, code)

    def seconds_left_of_tombstone(self, code: str) -> float:
        return self._client.ttl(f"copas:tombstone:{code}")

    def copy(self) -> dict[bytes, bytes]:
        return {key: self._client.dump(key) for key in self._client.scan_iter()}

    def go_back_to(self, copy: dict[bytes, bytes]) -> None:
        self._client.flushall()
        for key, data in copy.items():
            self._client.restore(key, 0, data)

    def entries(self) -> int:
        """A tombstone and its place in their index are one entry."""
        index = "copas:bare_tombstones"
        codes = self._client.zrange(index, 0, -1)
        strays = sum(not self._client.exists(b"copas:tombstone:" + code) for code in codes)
        return self._client.dbsize() - self._client.exists(index) + strays

    def damage(self, code: str, field: str, value: bytes | None) -> None:
        if field == "saved match":
            self._client.set(f"copas:saved:{code}", value or b"", keepttl=True)
            return
        place = ("copas:counters", code) if field == "counter" else (f"copas:room:{code}", field)
        self._client.hdel(*place) if value is None else self._client.hset(*place, value)

    def kept_aside(self, code: str) -> dict[str, bytes]:
        keys = self._client.keys(f"copas:aside:{code}:*")
        return {part.decode(): data for k in keys for part, data in self._client.hgetall(k).items()}

    @contextmanager
    def unresponsive(self) -> Iterator[None]:
        self._server.freeze()
        try:
            yield
        finally:
            self._server.thaw()

    @contextmanager
    def full(self, _: Store) -> Iterator[None]:
        self._client.config_set("maxmemory", 1)
        try:
            yield
        finally:
            self._client.config_set("maxmemory", 0)


Backend = OnSqlite | OnRedis


def save(code: str = "ROOM", seq: int = 1, epoch: int = 1, **fields) -> Save:
    return replace(Save(code, epoch, 1, seq, f"{code} at {seq}".encode()), **fields)


def create(store: Store, owner: str, code: str = "ROOM", rank: str | None = None, **fields) -> None:
    first = save(code, new=True, listing=Listing(code.encode(), rank), **fields)
    assert store.commit(owner, [first], {}) == set()
