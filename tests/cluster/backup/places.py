"""Stores to back up and to restore into."""

import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from cluster.store.backup import redis, sqlite
from cluster.store.backup.entries import Entry, MatchEntry
from cluster.store.interface import End, MatchToSave, Retention, Store, Tombstone
from cluster.store.opening import open_store
from cluster.store.redis.url import client_for
from tests.cluster.stores import EVERY_BYTE, EXPIRED, LONG, create

WEEK = Retention(7 * 86_400, 1000)
FORMAT_1 = Path(__file__).parents[1] / "format-1.backup"
CODES = ["LISTED", "NEWER", "CLOSED", "SAVED", "CHEAP", "ASIDE"]


@dataclass
class Place:
    location: str
    flags: tuple[str, str]

    def __post_init__(self) -> None:
        self.kind = redis if self.flags[0] == "--store" else sqlite
        self.store: Store = open_store(self.location)

    def entries(self) -> list[Entry]:
        return sorted(self.kind.dump(self.location), key=repr)

    def change(self, *words: object) -> None:
        """Runs a command of Redis's, or a statement of SQLite's, behind the store's back."""
        if self.kind is redis:
            with client_for(self.location) as client:
                client.execute_command(*words)
        else:
            with closing(sqlite3.connect(self.location)) as db, db:
                db.execute(*words)

    def has_nothing(self) -> bool:
        with closing(self.store) as store:
            return not (store.count() or store.locate(CODES) or store.marks() or store.counters())


def filled(place: Place) -> Place:
    store, rounds = place.store, [(1, EVERY_BYTE), (2, b""), (10, b"ten")]
    create(store, "a", "LISTED", "rank", rounds=rounds, seq=2**52, epoch=3, snapshot=EVERY_BYTE)
    create(store, "a", "NEWER", format=99)
    for code in CODES[2:]:
        create(store, "a", code, rounds=rounds)
    ends = [
        End("CLOSED", 1, Tombstone("closed", b"")),
        End("SAVED", 1, EXPIRED, match=MatchToSave(EVERY_BYTE, 50, WEEK)),
        End("CHEAP", 1, EXPIRED, match=MatchToSave(b"cheap", 5, WEEK)),
    ]
    store.commit("a", ends, {"moves": 2**40})
    store.set_aside("ASIDE", 1, Tombstone("set_aside", b""))
    store.renew("a", LONG, b"", {})
    for name, value in {"active": "old", "drain:1": "old", "notice": "Olá\n<b>"}.items():
        store.mark(name, value)
    store.mark("rescued", "1")
    return place


def many(count: int, size: int = 10) -> list[Entry]:
    until = time.time() + 86_400
    return [MatchEntry(f"M{number}", until, 1, bytes(size)) for number in range(count)]
