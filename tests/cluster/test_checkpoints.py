"""SQLite's log is copied into its file beside the saves, and not by them."""

import shutil
import sqlite3
import threading
from contextlib import ExitStack, closing

import pytest

from cluster.store.interface import StoreDown
from cluster.store.sqlite import database
from cluster.store.sqlite.checkpoints import checkpoint
from cluster.store.sqlite.store import SqliteStore
from tests.cluster.stores import create, save
from tests.servers.tables import eventually

MB = 2**20


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rooms.sqlite"


@pytest.fixture
def store(path):
    with closing(SqliteStore(str(path))) as store:
        create(store, "a")
        store.checkpoint()
        yield store


def save_megabytes(store, seqs):
    for seq in seqs:
        store.commit("a", [save(seq=seq, snapshot=bytes([seq]) * MB)], {})


def log_size(path):
    return path.with_name(f"{path.name}-wal").stat().st_size


def seq_without_the_log(path, code, folder):
    with closing(sqlite3.connect(shutil.copy(path, folder / "copy.sqlite"))) as db:
        try:
            return db.execute("SELECT max(seq) FROM snapshots WHERE code = ?", [code]).fetchone()[0]
        except sqlite3.DatabaseError:  # Copied in the middle of a checkpoint, or before the first.
            return None


def test_saves_leave_the_copying_to_the_checkpoint(store, path, tmp_path):
    save_megabytes(store, range(2, 12))
    assert seq_without_the_log(path, "ROOM", tmp_path) == 1
    store.checkpoint()
    assert seq_without_the_log(path, "ROOM", tmp_path) == 11


def test_the_log_starts_over_and_its_space_is_given_back_at_rest(store, path):
    for first in (10, 20, 30):
        save_megabytes(store, range(first, first + 5))
        store.checkpoint()
        assert 5 * MB < log_size(path) < 7 * MB
    store.renew("a", 1, b"", {})
    store.checkpoint()
    assert log_size(path) < MB / 10
    assert store.snapshot("ROOM") == bytes([34]) * MB


def test_with_no_checkpoint_the_log_is_still_bounded(store, path):
    save_megabytes(store, range(2, 100))
    assert log_size(path) < 70 * MB


def test_the_checkpoint_that_a_long_log_falls_to_is_guarded_and_not_tried_by_every_save(
    store, path, monkeypatch
):
    guarded = []
    monkeypatch.setattr(database, "checkpoint", lambda *connections: guarded.append(connections))
    save_megabytes(store, range(2, 100))
    assert (len(guarded), log_size(path) > 98 * MB) == (1, True)


def test_saves_go_on_during_checkpoints_and_past_a_reader_that_holds_the_log(store, path):
    with closing(sqlite3.connect(path)) as reader:
        reader.executescript("BEGIN; SELECT * FROM rooms;")
        checkpoints = threading.Thread(target=lambda: [store.checkpoint() for _ in range(10)])
        save_megabytes(store, range(2, 20))
        checkpoints.start()
        save_megabytes(store, range(20, 40))
        checkpoints.join()
    assert store.snapshot("ROOM") == bytes([39]) * MB


def test_no_save_can_start_the_log_over_under_a_checkpoint(store, path):
    """That race is how SQLite up to 3.51.2 damages a file. Here a save comes at the worst moment:
    all of the log has been copied, and a checkpoint is about to read it."""

    def salt():
        return path.with_name(f"{path.name}-wal").read_bytes()[16:24]

    def interfere(statement):
        if "wal_checkpoint" in statement:
            before = salt()
            other.execute("PRAGMA wal_checkpoint(PASSIVE)")
            save_megabytes(store, [3])
            started_over.append(salt() != before)

    started_over = []
    save_megabytes(store, [2])
    with ExitStack() as stack:
        db, guard, other = [
            stack.enter_context(closing(sqlite3.connect(path, isolation_level=None)))
            for _ in range(3)
        ]
        db.set_trace_callback(interfere)
        checkpoint(db, guard)
    assert started_over == [False]


def test_a_log_that_writers_never_let_rest_still_starts_over(store, path):
    save_megabytes(store, range(2, 22))
    with (
        closing(sqlite3.connect(path, isolation_level=None)) as db,
        closing(sqlite3.connect(path, isolation_level=None)) as guard,
    ):
        seqs = iter([[30], [31]])  # One during each copy that does not hold the writers back.
        db.set_trace_callback(
            lambda sql: "wal_checkpoint" in sql and save_megabytes(store, next(seqs, []))
        )
        checkpoint(db, guard)
    size = log_size(path)
    save_megabytes(store, range(40, 45))
    assert log_size(path) == size


def test_a_checkpoint_of_a_file_that_cannot_be_opened_is_down(tmp_path):
    with pytest.raises(StoreDown):
        SqliteStore(str(tmp_path / "missing" / "rooms.sqlite")).checkpoint()


async def test_a_server_checkpoints_by_itself(packed_server, client, tmp_path):
    code = (await client.create_room()).code
    path = packed_server.data_dir / "rooms.sqlite"
    await eventually(lambda: seq_without_the_log(path, code, tmp_path) is not None)
