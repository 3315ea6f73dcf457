"""`copas backup` and `copas restore`, between both kinds of store, and all that can go wrong."""

import gzip
import os
import signal
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock
from msgspec.structs import replace

from cluster.store.backup import file, redis
from cluster.store.backup.entries import (
    BackupError,
    CopyEntry,
    Entry,
    MarkEntry,
    MatchEntry,
    RoomEntry,
    TombstoneEntry,
)
from cluster.store.interface import End, MatchToSave, Store, StoreDown
from cluster.store.opening import open_store
from tests.cluster.backup.places import CODES, FORMAT_1, WEEK, filled, many
from tests.cluster.stores import EVERY_BYTE, EXPIRED, LONG, create, save
from tests.servers.disk import fill
from tests.servers.ports import free_port
from tests.servers.redis import RedisServer


def test_a_restored_store_answers_as_its_source_did(source, target, copas, tmp_path) -> None:
    counts = "(rooms: 2, saved matches: 2, ended rooms: 4, set aside: 1)"
    assert counts in copas("backup", tmp_path / "copy", *source.flags)
    assert counts in copas("restore", tmp_path / "copy", *target.flags)
    old, new = source.store, target.store

    def seen(store: Store) -> list[object]:
        kept = [(store.snapshot(c), store.rounds(c), store.saved_match(c)) for c in CODES]
        copies = [(aside.code, store.read_copy(aside)) for aside in store.copies()]
        return [kept, copies, store.counters(), store.count_saved(), store.locate(CODES[2:])]

    assert seen(new) == seen(old)
    assert new.copies()[0].at == pytest.approx(old.copies()[0].at, abs=0.001)
    marks = {"notice": "Olá\n<b>", "identity": old.marks()["identity"]}
    assert (new.marks(), new.owners()) == (marks, [])
    assert float(old.marks()["backup"]) > 0
    orphans = [replace(room, owner="restored", leased=False) for room in old.rooms("", 9)]
    assert (new.rooms("", 9), new.orphans(9, 1)) == (orphans, orphans[:1])

    assert new.claim("b", "LISTED", 3, 1) == EVERY_BYTE
    new.renew("b", LONG, b"", {})
    assert new.public("", 9) == old.public("", 9) != []
    new.commit(
        "b", [End("LISTED", 4, EXPIRED, match=MatchToSave(b"x", 20, replace(WEEK, most=2)))], {}
    )
    assert (new.saved_match("CHEAP"), new.saved_match("SAVED")) == (None, EVERY_BYTE)


def test_what_ended_keeps_its_date_and_is_left_out_once_that_is_past(target, copas, tmp_path):
    now = round(time.time())
    lasting = [
        TombstoneEntry("A", now + 5000, "expired", b""),
        MatchEntry("A", now + 4000, 7, b"match"),
    ]
    lapsed = [TombstoneEntry("B", now - 1, "expired", b""), MatchEntry("B", now - 1, 7, b"match")]
    file.write(tmp_path / "copy", lasting + lapsed)
    assert "saved matches: 1" in copas("restore", tmp_path / "copy", *target.flags)
    _, saved, ended = target.entries()
    assert (ended.until, saved) == (pytest.approx(now + 5000, abs=1), lasting[1])


def test_a_file_in_format_1_is_restored(target, copas) -> None:
    """Never regenerate it: it stands for the backups that users have."""
    assert "rooms: 1, saved matches: 1, ended rooms: 1" in copas("restore", FORMAT_1, *target.flags)
    store = target.store
    assert (store.snapshot("ROOM"), store.rounds("ROOM")) == (b"snapshot", [b"first round"])
    assert (store.saved_match("SAVED"), store.read_copy(*store.copies()).snapshot) == (
        b"match",
        b"x",
    )
    marks = {"name": "value", "identity": "upgraded"}
    assert (store.marks(), store.counters()) == (marks, {"moves": 7})


def test_no_match_is_missed_or_torn_by_play_during_the_backup(source) -> None:
    """After every entry, a match is played on, saved or resumed."""
    store, codes = source.store, [f"G{number}" for number in range(120)]
    seqs, live = dict.fromkeys(codes, 1), set()

    def step(code: str) -> None:
        seq = seqs[code] = seqs[code] + 1
        played = save(code, seq, rounds=[(1, b"%d" % seq)])
        if code not in live:
            write = replace(played, new=True, replaces=EXPIRED.data if seq > 2 else None)
        else:
            write = (
                played if seq % 3 else End(code, 1, EXPIRED, match=MatchToSave(b"match", 1, WEEK))
            )
        assert not store.commit("a", [write], {})
        (live.discard if isinstance(write, End) else live.add)(code)

    for code in [*codes, *codes[::2]]:
        step(code)
    entries = []
    for number, entry in enumerate(source.kind.dump(source.location)):
        entries.append(entry)
        for code in codes[number % 40 :: 40]:
            step(code)
    rooms, saved, ended = (
        [entry for entry in entries if isinstance(entry, kind) and entry.code in seqs]
        for kind in (RoomEntry, MatchEntry, TombstoneEntry)
    )
    assert sorted(entry.code for entry in rooms + saved) == sorted(codes)
    assert {entry.code for entry in saved} == {entry.code for entry in ended}
    assert all(room.rounds == {1: b"%d" % room.seq} for room in rooms)


def test_a_room_that_is_set_aside_during_the_backup_is_in_it(source) -> None:
    entries = source.kind.dump(source.location)
    for number in range(100):  # Redis gives these first.
        create(source.store, "a", f"T{number}")
        source.store.commit("a", [End(f"T{number}", 1, EXPIRED)], {})
    first = next(entries)
    source.store.set_aside("LISTED", 3)
    assert "LISTED" in [e.code for e in [first, *entries] if isinstance(e, RoomEntry | CopyEntry)]


def test_a_backup_does_not_go_on_with_a_redis_that_was_replaced(tmp_path: Path) -> None:
    with RedisServer(tmp_path, flags=["--appendonly", "no"]) as server:
        redis.load(server.url, many(200))
        entries = redis.dump(server.url)
        next(entries)
        server.kill()
        server.start()
        with pytest.raises(StoreDown):
            list(entries)


def test_the_store_may_be_named_by_the_servers_variables(source, copas, monkeypatch, tmp_path):
    monkeypatch.setenv("COPAS_STORE", "")
    monkeypatch.setenv(f"COPAS_{source.flags[0][2:]}".upper().replace("-", "_"), source.flags[1])
    assert "rooms: 2" in copas("backup", tmp_path / "copy")


def test_a_backup_that_fails_leaves_the_older_ones(place, copas, tmp_path: Path) -> None:
    (folder := tmp_path / "backups").mkdir()
    (older := folder / "copas-20200101T000000Z.backup").write_bytes(FORMAT_1.read_bytes())
    damaged = filled(place("sqlite"))
    damaged.store.close()
    os.truncate(damaged.location, 20_000)
    for flags, message in [
        (("--data-dir", tmp_path / "mistyped"), "has no store"),
        (damaged.flags, "malformed"),
        (place("redis").flags, "no Copas server has used"),
        (("--store", f"redis://:s3cret@127.0.0.1:{free_port()}"), "refused"),
        (("--store", "redis://:s3cret/@127.0.0.1"), "percent-encoded"),
        (("--store", "postgres://:s3cret@127.0.0.1"), "must start with redis://"),
    ]:
        assert message in copas("backup", older, *flags, status=1)
        assert message in copas("backup", folder, "--keep", 1, *flags, status=1)
    assert (list(folder.iterdir()), older.read_bytes()) == ([older], FORMAT_1.read_bytes())
    assert not (tmp_path / "mistyped").exists()


def test_a_mistaken_file_name_is_refused(place, copas, tmp_path: Path) -> None:
    source = filled(place("sqlite"))
    os.mkfifo(tmp_path / "pipe")
    for words, message in [
        ((source.location,), "is not a Copas backup, so it is not replaced"),
        ((tmp_path / "pipe",), "not replaced"),
        ((f"{tmp_path}/new/",), "is not a folder"),
        ((tmp_path / "new" / "copy",), "is not a folder"),
        ((tmp_path / "new", "--keep", 3), "is not a folder"),
        ((tmp_path, "--keep", 0), "1 or more"),
        (("-",), "standard output"),
    ]:
        assert message in copas("backup", *words, *source.flags, status=1)
    assert source.store.count() == 2
    assert "No such file" in copas("restore", tmp_path / "new", *source.flags, status=1)
    assert "not an ordinary file" in copas("restore", tmp_path / "pipe", *source.flags, status=1)


def test_a_file_that_is_not_a_whole_backup_is_refused_untried(copas, tmp_path: Path) -> None:
    whole, bad = FORMAT_1.read_bytes(), tmp_path / "bad"
    for data, message in [
        (b"", "is empty"),
        (whole[:9], "cut short"),
        (whole[:-1], "cut short"),
        (whole[:200], "cut short"),
        (whole.replace(b"first", b"First"), "checksum"),
        (whole.replace(b"\n", b"\r\n"), "copied as text"),
        (whole.replace(b"backup 1", b"backup 2"), "newer Copas"),
        (gzip.compress(whole), "unpack it"),
        (b"REDIS0010", "Redis dump"),
        (b"SQLite format 3\0", "SQLite file"),
        (b"Dear diary", "not a Copas backup"),
    ]:
        bad.write_bytes(data)
        assert message in copas("restore", bad, "--data-dir", tmp_path / "new", status=1)
    assert not (tmp_path / "new").exists()

    changed = (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(len(whole)))
    for data in [*changed, *(whole[:at] for at in range(len(whole)))]:
        bad.write_bytes(data)
        with pytest.raises(BackupError), file.read(bad):
            pass


@pytest.mark.parametrize("left", ["room", "tombstone", "set aside"])
def test_a_store_that_is_not_empty_is_left_alone(target, copas, left: str) -> None:
    create(target.store, "a", "MINE")
    if left == "tombstone":
        target.store.commit("a", [End("MINE", 1, EXPIRED)], {})
    if left == "set aside":
        target.store.set_aside("MINE", 1)
    assert "not empty" in copas("restore", FORMAT_1, *target.flags, status=1)
    assert [entry.code for entry in target.entries()] == ["MINE"]


def test_a_successor_keeps_its_own_marks_but_becomes_the_copys_store(target, copas) -> None:
    with closing(target.store) as store:
        store.mark("active", "new")
        store.mark("name", "mine")
        for name in ("identity", "lost", "backup"):
            store.mark(name, "1")
        store.renew("spare", LONG, b"", {"moves": 1})
    copas("restore", FORMAT_1, *target.flags)
    marks = {"active": "new", "name": "mine", "identity": "upgraded"}
    assert (store.marks(), store.counters()) == (marks, {"moves": 8})


def test_a_data_folder_that_a_server_is_using_is_refused(copas, tmp_path: Path) -> None:
    with FileLock(tmp_path / "server.lock"):
        assert "Stop it first" in copas("restore", FORMAT_1, "--data-dir", tmp_path, status=1)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give files away")
def test_root_leaves_a_store_that_the_folders_owner_can_use(copas, tmp_path: Path) -> None:
    os.chown(tmp_path, 10001, 10001)
    copas("restore", FORMAT_1, "--data-dir", tmp_path)
    copas("backup", tmp_path.parent / f"{tmp_path.name}.backup", "--data-dir", tmp_path)
    assert {path.stat().st_uid for path in tmp_path.iterdir()} == {10001}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["killed", "interrupted"])
def test_a_restore_that_is_stopped_leaves_nothing_and_can_be_repeated(target, copas, how) -> None:
    # More than SQLite's cache holds, so that part of it is in the file.
    program = f"""if True:
        import os, signal, sys
        from {target.kind.__name__} import RoomEntry, load
        def entries():
            big = bytes(400_000)
            yield from (RoomEntry(str(n), 1, 1, 1, big, b"", "r", {{}}) for n in range(100))
            os.kill(os.getpid(), {how})
        signal.signal(signal.SIGINT, signal.default_int_handler)
        load(sys.argv[1], entries())
    """
    stopped = subprocess.run([sys.executable, "-c", program, target.location], capture_output=True)
    assert (stopped.returncode, target.has_nothing()) == (-how, True)
    copas("restore", FORMAT_1, *target.flags)
    assert [room.code for room in target.store.orphans(999, 1)] == ["ROOM"]
    assert target.store.snapshot("1") is None


@pytest.mark.parametrize(
    ("meanwhile", "message"),
    [("a room", "not empty"), ("a restore", "another restore"), ("an eviction", "lost part")],
)
def test_a_restore_into_a_redis_that_changes_meanwhile_gives_up(
    place, redis_server, meanwhile: str, message: str
) -> None:
    target = place("redis")

    def entries() -> Iterator[Entry]:
        yield from many(100)
        if meanwhile == "a room":
            create(target.store, "a")
        elif meanwhile == "a restore":
            redis.load(target.location, [MarkEntry("other", "restore")])
        else:
            assert redis_server.client.delete("copas:staged:saved:M0")

    with pytest.raises(BackupError, match=message):
        redis.load(target.location, entries())
    assert (target.store.count_saved(), redis_server.client.keys("copas:staged*")) == (0, [])


def test_a_redis_that_is_too_small_is_left_empty(copas, tmp_path: Path) -> None:
    file.write(tmp_path / "copy", many(1000, 10_000))
    with RedisServer(tmp_path / "redis", flags=["--maxmemory", "6mb"]) as server:
        assert "maxmemory" in copas("restore", tmp_path / "copy", "--store", server.url, status=1)
        assert server.client.dbsize() == 0


def test_a_full_disk_costs_neither_the_older_backup_nor_a_later_try(disk, copas, tmp_path) -> None:
    big, copy = ("--data-dir", tmp_path / "big"), disk / "copy"
    file.write(copy, many(1000, 3000))
    copas("restore", copy, *big)
    before = copy.read_bytes()
    fill(disk / "films", leaving=500_000)
    assert "No space left" in copas("backup", copy, *big, status=1)
    assert ({path.name for path in disk.iterdir()}, copy.read_bytes()) == (
        {"copy", "films"},
        before,
    )
    assert "disk is full" in copas("restore", copy, "--data-dir", disk / "data", status=1)

    (disk / "films").unlink()
    assert "saved matches: 1,000" in copas("restore", copy, "--data-dir", disk / "data")
    with closing(sqlite3.connect(disk / "data" / "rooms.sqlite")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_restore_makes_private_files_in_any_folder(copas, tmp_path: Path) -> None:
    tmp_path.chmod(0o755)
    copas("restore", FORMAT_1, "--data-dir", tmp_path)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}


@pytest.mark.parametrize("name", ["COPAS_DATA_DIR", "COPAS_STORE"])
def test_a_variable_in_quotes_is_refused(copas, monkeypatch, tmp_path: Path, name: str) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(name, '"s3cret"')
    for words in (("backup", "copy"), ("restore", FORMAT_1)):
        assert f"{name} is wrapped in quotes" in copas(*words, status=1)
    assert list(tmp_path.iterdir()) == []


def test_whose_share_a_match_is_comes_back(source, target, copas, tmp_path: Path) -> None:
    for code in ("ONE", "TWO"):
        create(source.store, "a", code)
        source.store.commit(
            "a", [End(code, 1, EXPIRED, match=MatchToSave(b"x", 90, WEEK, "greedy"))], {}
        )
    copas("backup", tmp_path / "copy", *source.flags)
    copas("restore", tmp_path / "copy", *target.flags)
    create(store := target.store, "a", "NEW")
    store.commit(
        "a", [End("NEW", 1, EXPIRED, match=MatchToSave(b"x", 20, replace(WEEK, most=4)))], {}
    )
    assert store.saved_match("CHEAP")
    assert sum(store.saved_match(code) is not None for code in ("ONE", "TWO")) == 1


def test_restored_tombstones_give_way_in_a_full_redis(copas, tmp_path: Path) -> None:
    ended = [
        TombstoneEntry(f"E{n}", time.time() + 999, "closed", bytes(10_000)) for n in range(200)
    ]
    file.write(tmp_path / "copy", [*ended, *many(1)])
    with RedisServer(tmp_path / "redis") as server, closing(open_store(server.url)) as store:
        copas("restore", tmp_path / "copy", "--store", server.url)
        server.client.config_set("maxmemory", server.client.info()["used_memory"] - 300_000)
        create(store, "a")
        assert store.saved_match("M0")


def test_a_new_redis_that_can_lose_writes_is_refused_until_accepted(copas, monkeypatch, tmp_path):
    with RedisServer(tmp_path, flags=["--appendfsync", "everysec"]) as server:
        restore = ("restore", FORMAT_1, "--store", server.url)
        assert "appendfsync always" in copas(*restore, status=1)
        assert "true or false" in copas(*restore, "--lossy-store", "maybe", status=1)
        assert server.client.dbsize() == 0
        copas(*restore, "--lossy-store")
        server.client.flushall()
        monkeypatch.setenv("COPAS_LOSSY_STORE", "1")
        copas(*restore)
