"""All of a Redis store, out and in a page at a time, since Redis serves nobody during a script."""

import secrets
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from importlib.resources import files
from itertools import islice
from typing import Any, TypeAlias

import redis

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
from cluster.store.identity import IDENTITY_MARK
from cluster.store.interface import BACKUP_MARK, NOBODY, TOMBSTONE_SECONDS, StoreDown, StoreReadOnly
from cluster.store.redis.store import RedisStore, as_store_down
from cluster.store.redis.url import client_for, names_sentinels

_Write: TypeAlias = list[str | bytes | int]

_TIMEOUT_SECONDS = 30
_REPLICAS_SECONDS = 30
_A_PAGE = 50
_SCRIPT = files("cluster.store.backup").joinpath("redis.lua").read_text(encoding="utf-8")
# Both lists at one moment, so that a match that goes from one to the other is in either.
_WITH_A_GAME = ("copas:rooms", "copas:saved_until")


def dump(url: str) -> Generator[Entry | Damaged, None, None]:
    """Each code is read whole and at one moment, though not all at the same one."""
    with _one_connection(url) as client:
        _require_primary(client, url)
        marks: Any = client.hgetall("copas:marks")
        # Before and after the rooms, since one may be put back or set aside meanwhile.
        copies = _set_aside(client)
        codes, counters = _codes(client), _counters(client)
        if not (codes or copies or marks or counters):
            raise BackupError("no Copas server has used that Redis database. Check the URL.")
        script = client.register_script(_SCRIPT)
        for first in range(0, len(codes), _A_PAGE):
            for kind, code, fields in script(args=["read", *codes[first : first + _A_PAGE]]):
                yield _entry(kind.decode(), as_text(code), fields)
        yield from (copies | _set_aside(client)).values()
        yield from (checked(MarkEntry, *map(as_text, mark)) for mark in marks.items())
        yield from counters
        _require_primary(client, url)
        identity = marks.get(IDENTITY_MARK.encode())
        emptied = marks and not client.exists("copas:marks")
        if emptied or client.hget("copas:marks", IDENTITY_MARK) != identity:
            raise BackupError("the store was emptied or replaced while it was read. Try again.")


def load(url: str, entries: Iterable[Entry]) -> None:
    """A server may be running. It sees none of the entries, and then all of them."""
    id_ = secrets.token_hex(8)
    with _one_connection(url) as client:
        _require_primary(client, url)
        _require_empty(client)
    try:
        with _one_connection(url) as client:
            _load(client, id_, iter(entries))
            _wait_for_replicas(client, url)
    except BaseException:
        # On a new connection, as the other may be in mid-call. Failing that, the next restore.
        with suppress(StoreDown), _one_connection(url) as client:
            _clear(client, id_)
            client.eval(_SCRIPT, 0, "give_up", id_)
        raise


@contextmanager
def _one_connection(url: str) -> Iterator[redis.Redis]:
    """A pool would go on with another server after a failover, and say nothing."""
    with client_for(url, _TIMEOUT_SECONDS) as pool, as_store_down(pool), pool.client() as client:
        yield client


def _require_primary(client: redis.Redis, url: str) -> None:
    """A replica's data may be stale, and so may that of a primary that has been replaced."""
    stale = "that Redis is a replica, or a primary that may have been replaced"
    try:
        with closing(RedisStore(url)) as store:
            store.count()  # The store knows the signs.
    except StoreReadOnly as error:
        raise BackupError(f"{stale}. {error} Try again, or give the primary's own URL.") from None
    # That was a new connection, which a failover may have led elsewhere.
    with _one_connection(url) as latest:
        moved = names_sentinels(url) and _info(latest).get("run_id") != _info(client).get("run_id")
    if moved or _info(client).get("role") == "slave":
        raise BackupError(f"{stale}. Try again, or give the primary's own URL.")


def _wait_for_replicas(client: redis.Redis, url: str) -> None:
    give_up = time.monotonic() + _REPLICAS_SECONDS
    with closing(RedisStore(url)) as store:
        while True:
            try:
                # A write returns once every live replica has it, and so all before it.
                store.mark(BACKUP_MARK, None)
                return _require_primary(client, url)
            except (StoreReadOnly, BackupError) as error:
                if isinstance(error, BackupError) or time.monotonic() > give_up:
                    raise StoreDown(
                        "it was all written, but may not be on the replicas. Once they are well,"
                        f" restore again: that is refused if it is there. ({error})"
                    ) from None
            time.sleep(0.1)


def _info(client: redis.Redis) -> dict[str, Any]:
    info: Any = {}
    with suppress(redis.ResponseError):  # Some providers forbid it.
        info = client.info()
    return dict(info)


def _scan(client: redis.Redis, pattern: str) -> Iterator[bytes]:
    return client.scan_iter(pattern, count=500)


def _codes(client: redis.Redis) -> list[bytes]:
    codes = {key.removeprefix(b"copas:tombstone:") for key in _scan(client, "copas:tombstone:*")}
    client.execute_command("MULTI")  # type: ignore[no-untyped-call]
    for key in _WITH_A_GAME:
        client.execute_command("ZRANGE", key, 0, -1)  # type: ignore[no-untyped-call]
    rooms, saved = client.execute_command("EXEC")  # type: ignore[no-untyped-call]
    # Rooms go last, so that they are the freshest.
    return [*(codes.union(saved) - set(rooms)), *rooms]


def _hash(client: redis.Redis, key: str | bytes) -> dict[object, bytes] | None:
    """None if the key holds something else."""
    try:
        fields: Any = client.hgetall(key)
    except redis.ResponseError as error:
        if "WRONGTYPE" not in str(error):
            raise
        return None
    return {as_text(name): value for name, value in fields.items()}


def _counters(client: redis.Redis) -> list[Entry | Damaged]:
    if (counters := _hash(client, "copas:counters")) is None:
        return [checked(CounterEntry, "copas:counters")]
    return [checked(CounterEntry, name, as_text(value)) for name, value in counters.items()]


def _set_aside(client: redis.Redis) -> dict[bytes, Entry | Damaged]:
    found = {}
    for key in _scan(client, "copas:aside:*"):
        code, _, ms = key.removeprefix(b"copas:aside:").partition(b":")
        if (parts := _hash(client, key)) != {}:
            at = float(ms) / 1000 if ms.isdigit() else None
            found[key] = checked(CopyEntry, as_text(code), at, parts)
    return found


def _entry(kind: str, code: object, fields: list[Any]) -> Entry | Damaged:
    match kind, fields:
        case "room", [epoch, format_, seq, snapshot, summary, rank, flat]:
            head = map(as_text, (epoch, format_, seq))
            rounds = dict(zip(map(as_text, flat[::2]), flat[1::2], strict=True))
            return checked(RoomEntry, code, *head, snapshot, summary or b"", as_text(rank), rounds)
        case "tombstone", [until, reason, data]:
            until = as_text(until) or time.time() + TOMBSTONE_SECONDS
            return checked(TombstoneEntry, code, until, as_text(reason), data or b"")
        case "saved_match", [until, worth, data, holder]:
            return checked(MatchEntry, code, as_text(until), as_text(worth), data, as_text(holder))
    return Damaged(kind, str(code))


def _require_empty(client: redis.Redis) -> None:
    others = (key for kind in ("tombstone", "aside") for key in _scan(client, f"copas:{kind}:*"))
    if client.exists(*_WITH_A_GAME) or any(others):
        raise NotEmpty


def _load(client: redis.Redis, id_: str, entries: Iterator[Entry]) -> None:
    script = client.register_script(_SCRIPT)
    script(args=["begin", id_])
    _clear(client, id_)
    pages = 0
    while page := list(islice(entries, _A_PAGE)):
        words = [word for entry in page for write in _writes(entry) for word in write]
        _check(script(args=["stage", id_, *words]))
        pages += 1
    _check(script(args=["finish", id_, pages, *CLEARED_MARKS]))


def _clear(client: redis.Redis, id_: str) -> None:
    while client.eval(_SCRIPT, 0, "clear", id_):
        pass


def _check(outcome: bytes) -> None:
    if outcome == b"in use":
        raise NotEmpty
    if outcome == b"overtaken":
        raise BackupError("another restore has begun on that store.")
    if outcome == b"lost":
        raise BackupError(
            "Redis has lost part of what it was sent. Give it more memory, and"
            " maxmemory-policy noeviction."
        )


def _writes(entry: Entry) -> Iterator[_Write]:
    match entry:
        case RoomEntry(code, epoch, format_, seq, snapshot, summary, rank, rounds):
            head = ("owner", NOBODY, "epoch", epoch, "format", format_, "seq", seq)
            yield _write("HSET", f"room:{code}", *head, "snapshot", snapshot, "summary", summary)
            yield _write("ZADD", "rooms", 0, code)
            yield _write("SADD", f"owned:{NOBODY}", code)
            yield _write("SADD", "holders", NOBODY)
            if rank is not None:
                yield _write("HSET", f"room:{code}", "rank", rank)
                yield _write("ZADD", "public", 0, f"{rank}\0{code}")
            for number, data in rounds.items():
                yield _write("HSET", f"rounds:{code}", number, data)
        case TombstoneEntry(code, until, reason, data):
            yield _write("HSET", f"tombstone:{code}", "reason", reason, "data", data, until=until)
            if reason != "set_aside":  # If it has a match after all, the store sees to that.
                yield _write("ZADD", "bare_tombstones", _ms(until), code)
        case MatchEntry(code, until, worth, data, holder):
            yield _write("SET", f"saved:{code}", data, until=until)
            yield _write("ZADD", "saved_until", _ms(until), code)
            yield _write("ZADD", "saved_worth", worth, f"{_ms(until)}:{code}")
            if holder:
                yield _write("HSET", "saved_holder", code, f"{_ms(until)}:{holder}")
                yield _write("ZADD", f"saved_by:{holder}", worth, f"{_ms(until)}:{code}")
                yield _write("ZINCRBY", "saved_holders", 1, holder)
        case CopyEntry(code, at, parts):
            for part, data in parts.items():
                yield _write("HSET", f"aside:{code}:{_ms(at)}", part, data)
        case MarkEntry(name, value):
            yield _write("HSET", "marks", name, value)
        case CounterEntry(name, value):
            yield _write("HSET", "counters", name, value)


def _write(command: str, name: str, *arguments: str | bytes | int, until: float = 0) -> _Write:
    return [command, name, _ms(until) if until else "inf", len(arguments), *arguments]


def _ms(seconds: float) -> int:
    return round(seconds * 1000)
