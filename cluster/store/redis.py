"""The shared store: one Redis or Valkey primary. The keys and the logic are in `redis.lua`."""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.resources import files
from typing import Any, TypeAlias

import redis

from cluster.store.interface import (
    DROPPED_A_TIDY,
    DROPPED_A_WRITE,
    TOMBSTONE_SECONDS,
    Aside,
    Copy,
    End,
    Kept,
    Listing,
    Located,
    Owner,
    Save,
    Store,
    StoreDown,
    StoreFull,
    StoreReadOnly,
    Tombstone,
)
from cluster.store.redis_url import client_for, names_sentinels

_Argument: TypeAlias = str | bytes | int

_MOST_SHEDS = 50


class RedisStore(Store):
    def __init__(self, url: str) -> None:
        """Raises ValueError for a URL that cannot be read."""
        self._redis = client_for(url)
        self._has_sentinels = names_sentinels(url)
        self._script = self._redis.register_script(
            files("cluster.store").joinpath("redis.lua").read_bytes()
        )

    def commit(
        self, owner: str, writes: Sequence[Save | End], counts: Mapping[str, int]
    ) -> set[str]:
        arguments = [argument for write in writes for argument in _write(write)]
        refused = self._run("commit", owner, len(writes), *arguments, *_pairs(counts.items()))
        return {code.decode() for code in refused}

    def claim(self, owner: str, code: str, epoch: int, newest_format: int) -> bytes | None:
        snapshot: bytes | None = self._run("claim", owner, code, epoch, newest_format)
        return snapshot

    def set_aside(self, code: str, epoch: int, tombstone: Tombstone | None = None) -> None:
        self._run("set_aside", code, epoch, *_tombstone(tombstone))

    def asides(self) -> list[Aside]:
        keys = set(self._scan("copas:aside:*"))
        names = sorted((int(ms), code) for *_, code, ms in (key.split(b":") for key in keys))
        return [Aside(code.decode(), ms / 1000) for ms, code in names]

    def copy_of(self, aside: Aside) -> Copy:
        return Copy.of({part.decode(): data for part, data in self._hash(aside_key(aside)).items()})

    def delete_copy(self, aside: Aside) -> None:
        with as_store_down(self._redis):
            self._redis.delete(aside_key(aside))

    def renew(
        self,
        owner: str,
        seconds: float,
        report: bytes,
        counts: Mapping[str, int],
        *,
        repeat: bool = False,
    ) -> int:
        ms = math.ceil(seconds * 1000)
        return int(self._run("renew", owner, ms, report, int(repeat), *_pairs(counts.items())))

    def retire(self, owner: str) -> None:
        self._run("retire", owner)

    def owners(self) -> list[Owner]:
        return [Owner(name.decode(), rooms, report) for name, rooms, report in self._run("owners")]

    def locate(self, codes: Sequence[str]) -> dict[str, Located | Tombstone]:
        rooms, tombstones = self._run("locate", *codes)
        found: dict[str, Located | Tombstone] = {room.code: room for room in map(_located, rooms)}
        for code, reason, data in tombstones:
            found[code.decode()] = Tombstone(reason.decode(), data)
        return found

    def orphans(self, limit: int, newest_format: int) -> list[Located]:
        return [_located(row) for row in self._run("orphans", limit, newest_format)]

    def public(self, after: str, limit: int) -> list[Listing]:
        rows = self._run("public", after, limit)
        return [Listing(summary, rank.decode()) for summary, rank in rows]

    def snapshot(self, code: str) -> bytes | None:
        data: bytes | None = self._run("read", "HGET", f"copas:room:{code}", "snapshot")
        return data

    def rounds(self, code: str) -> list[bytes]:
        rounds = self._hash(f"copas:rounds:{code}")
        return [rounds[number] for number in sorted(rounds, key=int)]

    def saved_match(self, code: str) -> bytes | None:
        data: bytes | None = self._run("read", "GET", f"copas:saved:{code}")
        return data

    def count_saved(self) -> int:
        return int(self._run("count_saved"))

    def count(self) -> int:
        return int(self._run("read", "ZCARD", "copas:rooms"))

    def rooms(self, after: str, limit: int) -> list[Located]:
        return [_located(row) for row in self._run("rooms", after, limit)]

    def marks(self) -> dict[str, str]:
        return {name.decode(): value.decode() for name, value in self._hash("copas:marks").items()}

    def mark(self, name: str, value: str | None, *, overwrite: bool = True) -> None:
        if value is None:
            self._making_space(lambda: self._redis.hdel("copas:marks", name))
        elif overwrite:
            self._making_space(lambda: self._redis.hset("copas:marks", name, value))
        else:
            self._making_space(lambda: self._redis.hsetnx("copas:marks", name, value))

    def counters(self) -> dict[str, int]:
        return {name.decode(): int(value) for name, value in self._hash("copas:counters").items()}

    def add(self, counts: Mapping[str, int]) -> None:
        self._run("add", *_pairs(counts.items()))

    def drop_counters(self, names: Sequence[str]) -> None:
        if names:
            with as_store_down(self._redis):
                self._redis.hdel("copas:counters", *names)

    def warnings(self) -> list[str]:
        # From INFO, because hosted servers forbid CONFIG. A few forbid INFO too.
        info: Any = {}
        with as_store_down(self._redis), suppress(redis.ResponseError):
            info = self._redis.info()
        found = []
        if info.get("aof_enabled") == 0:
            found.append(
                "Redis has appendonly no, so if it restarts, games go back to its last dump or"
                " are lost. Set appendonly yes."
            )
        if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
            found.append(
                f"Redis has maxmemory-policy {policy}, so when it is full it may evict rooms."
                " Set maxmemory-policy noeviction."
            )
        if self._has_sentinels and info.get("connected_slaves") == 0:
            found.append("Redis has no replica, so the Sentinels have nothing to fail over to.")
        # With one replica, that setting would stop all writes after a failover.
        guarded = "min_slaves_good_slaves" in info
        if self._has_sentinels and info.get("connected_slaves", 0) > 1 and not guarded:
            found.append(
                "Redis has min-replicas-to-write 0, so a primary that has been replaced goes on"
                " taking moves, which are then lost. Set min-replicas-to-write 1."
            )
        return found

    def tidy(self) -> None:
        self._run("tidy", DROPPED_A_TIDY)

    def close(self) -> None:
        self._redis.close()

    def _run(self, operation: str, *arguments: _Argument) -> Any:
        return self._making_space(lambda: self._script(args=[operation, *arguments]))

    def _making_space(self, call: Callable[[], Any]) -> Any:
        """When the server is full, saved matches give way to the rooms that are playing."""
        with as_store_down(self._redis):
            for _ in range(_MOST_SHEDS):
                try:
                    return call()
                except redis.OutOfMemoryError:
                    if not self._script(args=["shed", DROPPED_A_WRITE, TOMBSTONE_SECONDS]):
                        raise
            return call()

    def _hash(self, key: str) -> dict[bytes, bytes]:
        flat = self._run("read", "HGETALL", key)
        return dict(zip(flat[::2], flat[1::2], strict=True))

    def _scan(self, pattern: str) -> Iterator[bytes]:
        cursor = None
        while cursor != b"0":
            cursor, keys = self._run("read", "SCAN", cursor or 0, "MATCH", pattern, "COUNT", 1000)
            yield from keys


@contextmanager
def as_store_down(client: redis.Redis) -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        message = f"Redis: {error}"
        # A server quotes the arguments of a command that it does not know, AUTH included.
        if password := client.get_connection_kwargs().get("password"):
            message = message.replace(password, "***")
        if re.search("unknown command .(EVAL|SCAN|EXISTS)", message, re.IGNORECASE):
            message = "Redis: that server runs no scripts. Is it a Sentinel? Use redis+sentinel://."
        if isinstance(error, redis.ReadOnlyError) or "NOREPLICAS" in message:
            # A failover has made it a replica, or taken its own. A new connection may lead to the
            # new primary.
            client.connection_pool.disconnect(inuse_connections=False)
            raise StoreReadOnly(message) from None
        # MISCONF is how it says that it cannot write to its disk.
        full = isinstance(error, redis.OutOfMemoryError) or "MISCONF" in message
        raise (StoreFull if full else StoreDown)(message) from None


def aside_key(aside: Aside) -> str:
    return f"copas:aside:{aside.code}:{round(aside.at * 1000)}"


def _write(write: Save | End) -> list[_Argument]:
    if isinstance(write, End):
        left = [*_tombstone(write.tombstone), *_kept(write.kept)]
        return ["finish", write.code, write.epoch, write.moves, *left]
    return [
        *("save", write.code, write.epoch, write.moves),
        *(write.format, write.seq, write.follows, write.snapshot),
        *(int(write.new), int(write.forget_rounds), write.replaces or b""),
        *_listing(write.listing),
        *_pairs(write.rounds),
    ]


def _tombstone(left: Tombstone | None) -> list[_Argument]:
    return [left.reason, left.data, TOMBSTONE_SECONDS] if left else ["", b"", 0]


def _kept(kept: Kept | None) -> list[_Argument]:
    if kept is None:
        return [b"", 0, 0, 0, 0]
    milliseconds = math.ceil(kept.keeping.seconds * 1000)
    return [kept.data, kept.worth, milliseconds, kept.keeping.most, DROPPED_A_WRITE]


def _listing(listing: Listing | None) -> list[_Argument]:
    if listing is None:
        return ["unchanged", b"", ""]
    return ["unlisted" if listing.rank is None else "listed", listing.summary, listing.rank or ""]


def _pairs(pairs: Collection[tuple[_Argument, _Argument]]) -> list[_Argument]:
    return [len(pairs), *(part for pair in pairs for part in pair)]


def _located(row: Sequence[Any]) -> Located:
    code, owner, epoch, leased, format_, seq, summary = row
    return Located(
        code.decode(), owner.decode(), int(epoch), bool(leased), int(format_), int(seq), summary
    )
