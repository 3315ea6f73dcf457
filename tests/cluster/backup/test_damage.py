"""A damaged value costs only its own entry, and a damaged file is refused at once."""

import hashlib
from pathlib import Path

import pytest
from msgspec import msgpack

from cluster.store.backup import file
from cluster.store.backup.entries import MatchEntry
from cluster.store.identity import identify
from cluster.store.interface import Retention
from tests.cluster.backup.places import filled, many
from tests.cluster.game import Game

NOT_UTF_8 = "CAST(x'41ff' AS TEXT)"
IN_SQLITE = [
    ("UPDATE saved_matches SET until = NULL WHERE code = 'SAVED'", "saved match 'SAVED'"),
    ("UPDATE saved_matches SET until = 9e999 WHERE code = 'SAVED'", "saved match 'SAVED'"),
    ("UPDATE saved_matches SET worth = 'x' WHERE code = 'SAVED'", "saved match 'SAVED'"),
    ("UPDATE saved_matches SET data = zeroblob(17e6) WHERE code = 'SAVED'", "saved match 'SAVED'"),
    ("UPDATE saved_matches SET code = NULL WHERE code = 'SAVED'", "saved match 'None'"),
    (f"UPDATE tombstones SET reason = {NOT_UTF_8} WHERE code = 'CLOSED'", "tombstone 'CLOSED'"),
    (f"UPDATE rooms SET code = {NOT_UTF_8} WHERE code = 'LISTED'", r"room 'A\udcff'"),
    ("UPDATE rounds SET number = NULL WHERE number = 2", "room 'LISTED'"),
    ("DELETE FROM snapshots WHERE code = 'LISTED'", "room 'LISTED'"),
    ("UPDATE set_aside SET at = 'x'", "set aside 'ASIDE'"),
    ("UPDATE marks SET value = x'ff' WHERE name = 'notice'", "mark 'notice'"),
    ("UPDATE counters SET value = 1.5", "counter 'moves'"),
]
IN_REDIS = [
    (("ZREM", "copas:saved_until", "SAVED"), "saved match 'SAVED'"),
    (("ZADD", "copas:saved_until", "inf", "SAVED"), "saved match 'SAVED'"),
    (("DEL", "copas:saved:SAVED"), "saved match 'SAVED'"),
    (("HDEL", "copas:tombstone:CLOSED", "reason"), "tombstone 'CLOSED'"),
    (("SET", "copas:tombstone:CLOSED", "x"), "tombstone 'CLOSED'"),
    (("HDEL", "copas:room:LISTED", "epoch"), "room 'LISTED'"),
    (("HSET", "copas:room:LISTED", "seq", 2**70), "room 'LISTED'"),
    (("HSET", "copas:room:LISTED", "rank", b"\xff"), "room 'LISTED'"),
    (("HSET", "copas:rounds:LISTED", "x", "x"), "room 'LISTED'"),
    (("SET", "copas:rounds:LISTED", "x"), "room 'LISTED'"),
    (("DEL", "copas:room:LISTED"), "room 'LISTED'"),
    (("SET", "copas:aside:OTHER:1", "x"), "set aside 'OTHER'"),
    (("HSET", "copas:aside:OTHER:x", "snapshot", "x"), "set aside 'OTHER'"),
    (("HSET", "copas:marks", "notice", b"\xff"), "mark 'notice'"),
    (("HSET", "copas:marks", "identity", b"\xff"), "mark 'identity'"),
    (("HSET", "copas:counters", "moves", "x"), "counter 'moves'"),
    (("SET", "copas:counters", "x"), "counter 'copas:counters'"),
]


def sealed(path: Path, *pages: bytes) -> Path:
    """A file with a true checksum, whatever is in it."""
    data = b"".join([b"copas backup 1\n", *pages, b"\nend\n"])
    path.write_bytes(data + hashlib.sha256(data).digest())
    return path


def page(data: bytes) -> bytes:
    return len(data).to_bytes(4) + data


@pytest.mark.parametrize(
    ("kind", "damage", "name"),
    [("sqlite", (sql,), name) for sql, name in IN_SQLITE] + [("redis", *each) for each in IN_REDIS],
)
def test_the_rest_is_copied_and_the_one_is_named(place, copas, tmp_path, kind, damage, name):
    source, copy = filled(place(kind)), tmp_path / "copy"
    identify(source.store)
    before = len(source.entries())
    source.change(*damage)
    said = copas("backup", copy, *source.flags, status=3)
    assert (said.count("is damaged"), f"the {name} is damaged" in said) == (1, True)
    with file.read(copy) as entries:
        assert len(list(entries)) >= before - 1
    copas("restore", copy, *place("redis" if kind == "sqlite" else "sqlite").flags)


@pytest.mark.parametrize("table", ["snapshots", "saved_matches"])
def test_the_last_copy_in_which_a_game_still_opens_is_kept(place, copas, tmp_path, table):
    source, folder = place("sqlite"), tmp_path / "copies"
    game = Game(source.store, Retention(1000, 10))
    game.play_to_mid_trick(1)
    if table == "saved_matches":
        game.go_away()
        game.wait(600_000)
    folder.mkdir()
    copas("backup", folder, "--keep", 1, *source.flags)
    [good] = folder.glob("*.backup")
    source.change(f"UPDATE {table} SET data = substr(data, 1, 200)")
    for _ in range(2):
        said = copas("backup", folder, "--keep", 1, *source.flags)
    assert (good.exists(), len([*folder.glob("*.backup")])) == (True, 2)
    assert "damaged now: room 'ROOM'" in said


def test_a_damaged_entry_that_the_last_release_copied_costs_only_itself(target, copas, tmp_path):
    copy = sealed(
        tmp_path / "copy", page(msgpack.encode([MatchEntry("BAD", None, 1, b""), *many(9)]))
    )
    assert "saved match 'BAD' is damaged" in copas("restore", copy, *target.flags, status=3)
    assert target.store.count_saved() == 9


def test_a_page_that_would_fill_the_memory_is_refused(copas, tmp_path: Path) -> None:
    def refusal(path: Path) -> str:
        return copas("restore", path, "--data-dir", tmp_path / "new", status=1)

    bad = tmp_path / "bad"
    assert "128 MiB" in refusal(sealed(bad, b"\xff\xff\xff\xff\x90"))
    assert "length <= 500" in refusal(sealed(bad, page(msgpack.encode([None] * 10**6))))
    assert "cannot read" in refusal(sealed(bad, page(b"\x91" * 10**6)))
    for start in (b"\xff\xff\xff\xf0", b""):  # In a sparse file, which does have that many bytes.
        with bad.open("wb") as sparse:
            sparse.write(b"copas backup 1\n" + start)
            sparse.seek(2**33)
            sparse.write(b"\nend\n" + bytes(32))
        assert "128 MiB" in refusal(bad)
    bad.unlink()


def test_large_entries_never_make_a_page_that_is_refused(tmp_path: Path) -> None:
    file.write(tmp_path / "copy", many(1, 2**20) * 130)
    with file.read(tmp_path / "copy") as entries:
        assert sum(1 for _ in entries) == 130
    (tmp_path / "copy").unlink()
