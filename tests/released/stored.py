"""Copies of what a release stored, for today's server to open. See each fixture's README."""

import json
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from copas.client import Client, Player
from tests.servers.gateway import QUICK, Gateway
from tests.servers.redis import RedisServer

RELEASE = Path(__file__).with_name("004529e")
LAST_RELEASE = Path(__file__).with_name("aa6eb8b")
KINDS = ("sqlite", "redis")
_AGE_SECONDS = 60
_TOMBSTONE_SECONDS = 86_400
_TIMES = {"tombstones": "until", "saved_matches": "until", "owners": "until", "set_aside": "at"}


@dataclass(frozen=True)
class Stored:
    server: Gateway
    """Not yet started: use it in `with`."""
    location: str
    """For `open_store`."""
    notes: dict[str, Any]
    """Its rooms, by the names in the README."""


@contextmanager
def read_copy(kind: str, folder: Path, *flags: str, release: Path = RELEASE) -> Iterator[Stored]:
    """The copy's times are moved, so that it was always written a minute ago.

    The kind `backup` is a SQLite store, restored from the release's folder of backups.
    """
    written = release / ("redis.json" if kind == "redis" else "sqlite.json")
    notes = json.loads(written.read_text(encoding="utf-8"))
    later = int(time.time()) - _AGE_SECONDS - notes["written_at"]
    data_dir = folder / "data"
    if kind == "redis":
        shutil.copy(release / "dump.rdb", folder)
        with _RedisFromDump(folder) as redis:
            _move_redis_times(redis, later)
            yield Stored(Gateway(data_dir, *QUICK, "--store", redis.url, *flags), redis.url, notes)
        return
    if kind == "backup":
        _restore_at(notes["written_at"], release / "backups", data_dir)
    else:
        shutil.copytree(release / "data", data_dir)
    _move_sqlite_times(data_dir / "rooms.sqlite", later)
    yield Stored(Gateway(data_dir, *QUICK, *flags), str(data_dir / "rooms.sqlite"), notes)


async def come_back(client: Client, room: dict[str, Any], *, resume: bool = False) -> list[Player]:
    """Connects a room's people, the host first, and checks that each sees what they last saw."""
    if resume:
        await client.resume(room["code"], room["people"][0]["token"])
    players = [
        await client.connect(room["code"], person["name"], token=person["token"])
        for person in room["people"]
    ]
    latest = await players[0].resume() if resume else players[-1].state
    for player, person in zip(players, room["people"], strict=True):
        state = await player.wait_for(lambda state: state.seq >= latest.seq)
        assert state.seq > person["seq"]
        assert released_part(state.you, person["you"]) == person["you"]
        then = _without_clocks(person["room"])
        if resume:
            del then["signals"]  # Which now tell of the resuming.
        now = released_part(state.room, then)
        assert now == then, {key: now[key] for key in now if now[key] != then[key]}
    return players


def released_part(now: Any, then: Any) -> Any:
    """`now`, less the fields that were added after the release."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: released_part(now[name], then[name]) for name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(released_part, now, then))
    return now


def _without_clocks(view: Any) -> Any:
    if isinstance(view, dict):
        return {key: _without_clocks(each) for key, each in view.items() if key[-3:] != "_ms"}
    return list(map(_without_clocks, view)) if isinstance(view, list) else view


class _RedisFromDump(RedisServer):
    def launch(self, *more_flags: str) -> None:
        # With an append-only file, Redis would not read the dump.
        super().launch("--appendonly", "no", *more_flags)


def _restore_at(moment: int, backups: Path, data_dir: Path) -> None:
    """By today's clock, all that ended would have lapsed."""
    program = f"import time; from copas.cli import main; time.time = lambda: {moment}; main()"
    words = ["restore", backups, "--data-dir", data_dir, "--store", ""]
    subprocess.run([sys.executable, "-c", program, *words], check=True)


def _move_sqlite_times(file: Path, later: int) -> None:
    with closing(sqlite3.connect(file)) as db, db:
        for (table,) in db.execute("SELECT name FROM sqlite_master").fetchall():
            if column := _TIMES.get(table):
                db.execute(f"UPDATE {table} SET {column} = {column} + ?", (later,))


def _move_redis_times(redis: RedisServer, later: int) -> None:
    client = redis.client
    for key in client.keys("copas:tombstone:*"):
        client.expire(key, _TOMBSTONE_SECONDS - _AGE_SECONDS)
    for entry, worth in client.zrange("copas:saved_worth", 0, -1, withscores=True):
        then, code = entry.decode().split(":")
        until = int(then) + later * 1000
        client.zrem("copas:saved_worth", entry)
        client.zadd("copas:saved_worth", {f"{until}:{code}": worth})
        client.zadd("copas:saved_until", {code: until})
        for kind in ("saved", "tombstone"):
            client.pexpireat(f"copas:{kind}:{code}", until)
    for owner in client.zrange("copas:leases", 0, -1):
        client.zincrby("copas:leases", later * 1000, owner)
    for key in client.keys("copas:aside:*"):
        start, _, milliseconds = key.decode().rpartition(":")
        client.rename(key, f"{start}:{int(milliseconds) + later * 1000}")
