"""SQLite's files are private, and deleting them under a running server loses nothing."""

import shutil
import stat
from contextlib import closing

import pytest

from cluster.store.interface import StoreDown
from cluster.store.sqlite.store import SqliteStore
from tests.cluster.stores import create, save


@pytest.fixture
def path(tmp_path):
    (tmp_path / "data").mkdir(0o755)
    return tmp_path / "data" / "rooms.sqlite"


@pytest.fixture
def stores(path):
    """As two processes have it."""
    with (
        closing(SqliteStore(str(path))) as one,
        closing(SqliteStore(str(path), create=False)) as two,
    ):
        create(one, "a", "A")
        create(two, "b", "B")
        yield one, two


def modes(folder):
    return [stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()]


def test_new_files_are_private_and_older_ones_are_made_so(path, stores):
    assert modes(path.parent) == [0o600] * 3
    for file in path.parent.iterdir():
        file.chmod(0o644)
    with closing(SqliteStore(str(path))) as store:
        store.count()
    assert modes(path.parent) == [0o600] * 3


@pytest.mark.parametrize("deleted", ["*.sqlite*", "*.sqlite", "*-wal", "*-shm", "the folder"])
def test_files_that_are_deleted_are_written_back_once(path, stores, deleted, caplog):
    one, two = stores
    for file in path.parent.glob(deleted):
        file.unlink()
    if deleted == "the folder":
        shutil.rmtree(path.parent)
    assert one.commit("a", [save("A", 2)], {}) == two.commit("b", [save("B", 2)], {}) == set()
    one.close()
    two.close()
    with closing(SqliteStore(str(path), create=False)) as later:
        assert [later.snapshot(code) for code in "AB"] == [b"A at 2", b"B at 2"]
        assert later.counters() == {"store_rescues": 1}
    assert caplog.text.count("were deleted") == 1
    assert set(modes(path.parent)) == {0o600}


def test_a_process_that_comes_meanwhile_starts_no_empty_store(path, stores):
    for file in path.parent.iterdir():
        file.unlink()
    with closing(SqliteStore(str(path), create=False)) as newcomer:
        with pytest.raises(StoreDown):
            newcomer.count()
        stores[0].checkpoint()
        assert newcomer.count() == 2


def test_a_database_that_is_moved_in_is_used_without_the_old_ones_log(path, stores, tmp_path):
    with closing(SqliteStore(str(tmp_path / "other"))) as other:
        create(other, "c", "C")
    (tmp_path / "other").replace(path)
    assert [[*store.locate("ABC")] for store in stores] == [["C"], ["C"]]
