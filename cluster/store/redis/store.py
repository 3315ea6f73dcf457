"""The store's operations, as calls of one Lua script. `rooms.lua` lists its keys."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.resources import files
from typing import Any, TypeAlias

import redis

from cluster.store.dropped import Dropped
from cluster.store.interface import (
    DROPPED_A_TIDY,
    DROPPED_A_WRITE,
    TIMEOUT_SECONDS,
    TOMBSTONE_SECONDS,
    CopyId,
    End,
    Listing,
    Located,
    MatchToSave,
    Owner,
    Risk,
    RoomCopy,
    Save,
    Store,
    StoreDown,
    StoreFull,
    StoreReadOnly,
    Tombstone,
)
from cluster.store.redis.risks import is_forbidden, risks_of
from cluster.store.redis.url import client_for, names_sentinels

_Argument: TypeAlias = str | bytes | int

_MOST_SHEDS = 100
_WAIT_MS = round(800 * TIMEOUT_SECONDS)
_DURABLE = ("commit", "set_aside", "write")
_SCRIPT = b"".join(
    files("cluster.store.redis").joinpath(f"{part}.lua").read_bytes()
    for part in ("rooms", "saved", "operations", "replicas")
)


class RedisStore(Store):
    def __init__(self, url: str, *, lossy: bool = False) -> None:
        """Raises ValueError for a URL that cannot be read."""
        self._redis = client_for(url)
        self._lossy = lossy
        # Sentinels can promote a replica that the primary has lost sight of.
        self._least_replicas = "" if lossy else int(names_sentinels(url))
        self._script = self._redis.register_script(_SCRIPT)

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

    def copies(self) -> list[CopyId]:
        names = (re.fullmatch(rb"copas:aside:(\w+):(\d+)", k) for k in self._scan("copas:aside:*"))
        found = {(int(name[2]), name[1].decode()) for name in names if name}
        return [CopyId(code, ms / 1000) for ms, code in sorted(found)]

    def read_copy(self, copy_id: CopyId) -> RoomCopy:
        return RoomCopy.of(
            {part.decode(): data for part, data in self._hash(copy_key(copy_id)).items()}
        )

    def delete_copy(self, copy_id: CopyId) -> None:
        self._run("write", "DEL", copy_key(copy_id))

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

    def lease_cluster(self, name: str, session: str, seconds: float) -> str:
        return _text(self._run("lease_cluster", name, session, math.ceil(seconds * 1000)))

    def end_leases(self) -> None:
        self._run("write", "DEL", "copas:leases", "copas:reports", *self._scan("copas:cluster:*"))

    def owners(self) -> list[Owner]:
        return [Owner(name.decode(), rooms, report) for name, rooms, report in self._run("owners")]

    def report(self, owner: str) -> bytes | None:
        data: bytes | None = self._run("read", "HGET", "copas:reports", owner)
        return data

    def owned(self, owner: str) -> set[str]:
        return set(map(_text, self._run("read", "SMEMBERS", f"copas:owned:{owner}")))

    def locate(self, codes: Sequence[str]) -> dict[str, Located | Tombstone]:
        rooms, tombstones = self._run("locate", *codes)
        found: dict[str, Located | Tombstone] = {room.code: room for room in map(_located, rooms)}
        for code, reason, data in tombstones:
            found[code.decode()] = Tombstone.read(_text(reason), data)
        return found

    def orphans(self, limit: int, newest_format: int) -> list[Located]:
        return [_located(row) for row in self._run("orphans", limit, newest_format)]

    def public(self, after: str, limit: int) -> list[Listing]:
        rows = self._run("public", after, limit)
        return [Listing(summary, _text(rank)) for summary, rank in rows]

    def snapshot(self, code: str) -> bytes | None:
        data: bytes | None = self._run("read", "HGET", f"copas:room:{code}", "snapshot")
        return data

    def rounds(self, code: str) -> list[bytes]:
        rounds = self._hash(f"copas:rounds:{code}")
        return [rounds[number] for number in sorted(filter(bytes.isdigit, rounds), key=int)]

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
        return {_text(name): _text(value) for name, value in self._hash("copas:marks").items()}

    def mark(self, name: str, value: str | None, *, overwrite: bool = True) -> None:
        if value is None:
            self._run("write", "HDEL", "copas:marks", name)
        else:
            self._run("write", "HSET" if overwrite else "HSETNX", "copas:marks", name, value)

    def counters(self) -> dict[str, int]:
        stored = self._hash("copas:counters").items()
        return {_text(name): int(value) if value.isdigit() else 0 for name, value in stored}

    def add(self, counts: Mapping[str, int]) -> None:
        self._run("add", *_pairs(counts.items()))

    def drop_counters(self, names: Sequence[str]) -> None:
        if names:
            self._run("write", "HDEL", "copas:counters", *names)

    def risks(self) -> list[Risk]:
        with as_store_down(self._redis):
            return [] if self._lossy else risks_of(self._redis)

    def tidy(self) -> None:
        self._run("tidy", DROPPED_A_TIDY)

    def close(self) -> None:
        self._redis.close()

    def _run(self, operation: str, *arguments: _Argument) -> Any:
        """When the server is full, what ended rooms have left gives way to those that play:
        a little at first, and more at each try."""
        # One connection, because WAIT is about its own writes, and another may lead elsewhere.
        with as_store_down(self._redis), self._redis.client() as client:  # type: ignore[no-untyped-call]
            for tries in range(1, _MOST_SHEDS):
                try:
                    return self._run_on(client, operation, *arguments)
                except redis.OutOfMemoryError:
                    if not self._run_on(client, "shed", tries, TOMBSTONE_SECONDS):
                        raise
            return self._run_on(client, operation, *arguments)

    def _run_on(self, client: redis.Redis, operation: str, *arguments: _Argument) -> Any:
        head = (operation, self._least_replicas, int(operation in _DURABLE))
        answer, replicas, *gone = self._script(args=[*head, *arguments], client=client)
        Dropped(*(list(map(_text, codes)) for codes in gone)).log()
        if replicas:
            _wait_for(client, replicas)
        return answer

    def _hash(self, key: str) -> dict[bytes, bytes]:
        flat = self._run("read", "HGETALL", key)
        return dict(zip(flat[::2], flat[1::2], strict=True))

    def _scan(self, pattern: str) -> Iterator[bytes]:
        cursor = None
        while cursor != b"0":
            cursor, keys = self._run("read", "SCAN", cursor or 0, "MATCH", pattern, "COUNT", 1000)
            yield from keys


def _wait_for(client: redis.Redis, replicas: int) -> None:
    try:
        reached: Any = client.wait(replicas, _WAIT_MS)
    except redis.ResponseError as error:
        if not is_forbidden(error):  # Then `risks` says so.
            raise
    else:
        if reached < replicas:
            raise redis.ResponseError(f"NOREPLICAS {reached} of {replicas} replicas took a write.")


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


def copy_key(copy_id: CopyId) -> str:
    return f"copas:aside:{copy_id.code}:{round(copy_id.at * 1000)}"


def _write(write: Save | End) -> list[_Argument]:
    if isinstance(write, End):
        left = [*_tombstone(write.tombstone), *_match(write.match)]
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


def _match(match: MatchToSave | None) -> list[_Argument]:
    if match is None:
        return [b"", "", 0, 0, 0, 0]
    milliseconds = math.ceil(match.retention.seconds * 1000)
    return [
        match.data,
        match.holder,
        match.worth,
        milliseconds,
        match.retention.most,
        DROPPED_A_WRITE,
    ]


def _listing(listing: Listing | None) -> list[_Argument]:
    if listing is None:
        return ["unchanged", b"", ""]
    return ["unlisted" if listing.rank is None else "listed", listing.summary, listing.rank or ""]


def _pairs(pairs: Collection[tuple[_Argument, _Argument]]) -> list[_Argument]:
    return [len(pairs), *(part for pair in pairs for part in pair)]


def _located(row: Sequence[Any]) -> Located:
    code, owner, epoch, leased, format_, seq, summary = row
    return Located(code.decode(), _text(owner), epoch, bool(leased), format_, seq, summary)


def _text(data: bytes) -> str:
    return data.decode(errors="replace")
