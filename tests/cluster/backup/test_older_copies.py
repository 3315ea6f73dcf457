"""A backup never harms an older one, and a restore never guesses between stores."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from cluster.store.backup import file
from cluster.store.backup.entries import Entry
from cluster.store.identity import identify
from cluster.store.interface import End, MatchToSave
from tests.cluster.backup.places import FORMAT_1, WEEK, Place, filled
from tests.cluster.stores import EXPIRED, create
from tests.servers.redis import wait_until

LOCKS = Path("/proc/locks")


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups"


@pytest.fixture
def back_up(copas, folder: Path) -> Callable[..., tuple[Path, str]]:
    """Gives the new copy, renamed to be of the next day in 2020, and what the command said."""
    days = iter(range(10, 29))

    def run(store: Place, keep: int, status: int = 0) -> tuple[Path, str]:
        before = set(folder.iterdir())
        said = copas("backup", folder, "--keep", keep, *store.flags, status=status)
        [new] = set(folder.iterdir()) - before
        return new.rename(folder / f"copas-202001{next(days)}{new.name[14:]}"), said

    return run


def afresh(place: Place) -> Place:
    """As a server leaves a store that it found empty."""
    identify(place.store)
    place.store.mark("active", "new")
    return place


def from_the_last_release(folder: Path, day: int) -> Path:
    (path := folder / f"copas-2020010{day}T000000Z.backup").write_bytes(FORMAT_1.read_bytes())
    return path


def test_an_upgraded_store_keeps_its_newest_copies_of_either_release(place, copas, folder):
    source, target = filled(place("sqlite")), place("sqlite")
    assert "no dated backup" in copas("restore", folder, *target.flags, status=1)
    older = [from_the_last_release(folder, day) for day in (1, 2, 3)]
    others = [folder / "copas-mine.backup", folder / ".copas-under-way.partial"]
    for path in [*others, folder / ".copas-killed.partial"]:
        path.touch()
    os.utime(folder / ".copas-killed.partial", (0, 0))

    copas("backup", folder, "--keep", 2, *source.flags)
    [new] = set(folder.iterdir()) - {older[2], *others}
    assert (len(list(folder.iterdir())), new.stat().st_mode & 0o777) == (4, 0o600)
    assert "lost" not in source.store.marks()
    assert not new.match("copas-*Z.backup"), "the last release's --keep would delete it"
    assert new.name in copas("restore", folder, *target.flags)

    new.rename(folder / "copas-99990101T000000Z.backup")
    said = copas("backup", folder, "--keep", 1, *source.flags)
    [left] = folder.glob("copas-[0-9]*")
    assert left.name in said


def test_a_lost_stores_copies_outlast_its_successors(source, target, back_up, copas, folder):
    good = [from_the_last_release(folder, 1), back_up(source, 2)[0]]
    _, said = back_up(afresh(target), 1)
    assert "may have been lost" in said
    assert float(target.store.marks()["lost"]) > 0
    empty, _ = back_up(target, 1)
    assert sorted(folder.iterdir()) == [*good, empty]

    _, first, second = copas("restore", folder, *target.flags, status=1).splitlines()
    assert f"{good[1]}, made 2020-01-10" in first
    assert ("rooms: 2" in first, "rooms: 0" in second, empty.name in second) == (True, True, True)

    target.store.close()
    copas("restore", good[1], *target.flags)
    newest, _ = back_up(target, 1)
    assert sorted(folder.iterdir()) == [empty, newest]
    assert "lost" not in target.store.marks()


def test_copies_with_no_identity_are_not_those_of_a_new_or_second_store(place, back_up, folder):
    old, unused = from_the_last_release(folder, 1), place("sqlite")
    unused.store.count()
    assert "may have been lost" in back_up(unused, 1)[1]
    back_up(filled(place("sqlite")), 2)
    back_up(filled(place("sqlite")), 1)
    assert (old.exists(), len(list(folder.iterdir()))) == (True, 4)


def test_servers_that_share_a_folder_are_each_told_once(place, back_up, folder: Path) -> None:
    servers = [afresh(place("sqlite")) for _ in range(2)]
    told = ["may have been lost" in back_up(server, 1)[1] for server in servers * 3]
    assert told == [False, True, True, False, False, False]
    assert len(list(folder.iterdir())) == 2


def test_a_file_that_cannot_be_restored_is_no_copy(place, back_up, copas, folder: Path) -> None:
    source = filled(place("sqlite"))
    good, cut, newer = (back_up(source, 9)[0] for _ in range(3))
    os.truncate(cut, 200)
    newer.write_bytes(newer.read_bytes().replace(b"backup 1", b"backup 2"))
    (link := folder / "copas-20210101T000000Z.backup").symlink_to("unmounted")
    said = copas("restore", folder, *place("sqlite").flags)
    assert f"Restored {good}" in said
    assert all(path.name in said for path in (cut, newer, link))

    new, said = back_up(source, 2)
    assert set(folder.iterdir()) == {good, cut, newer, link, new}
    assert all(path.name in said for path in (cut, newer, link))
    assert "newer Copas" in copas("backup", newer, *source.flags, status=1)
    copas("backup", cut, *source.flags)


def test_a_copy_that_does_not_read_back_replaces_nothing(place, copas, folder, monkeypatch):
    def write_on_a_failing_disk(path: Path, entries: Iterator[Entry]) -> None:
        write(path, entries)
        path.write_bytes(path.read_bytes().replace(b"cheap", b"cheep"))

    source, older, write = filled(place("sqlite")), from_the_last_release(folder, 1), file.write
    monkeypatch.setattr(file, "write", write_on_a_failing_disk)
    for words in ((older,), (folder, "--keep", 1)):
        assert "checksum" in copas("backup", *words, *source.flags, status=1)
    assert (list(folder.iterdir()), older.read_bytes()) == ([older], FORMAT_1.read_bytes())


def test_a_file_is_replaced_only_by_a_copy_of_its_own_store(place, copas, folder: Path) -> None:
    copy, successor = from_the_last_release(folder, 1), afresh(place("sqlite"))
    copas("backup", copy, *filled(place("sqlite")).flags)
    before = copy.read_bytes()
    assert "another store" in copas("backup", copy, *successor.flags, status=1)
    assert (list(folder.iterdir()), copy.read_bytes()) == ([copy], before)
    assert "lost" in successor.store.marks()


def test_the_last_whole_copy_of_a_damaged_entry_stays(place, back_up, copas, folder, tmp_path):
    source, named = filled(place("sqlite")), tmp_path / "named"
    back_up(source, 2)
    with_both, _ = back_up(source, 2)
    copas("backup", named, *source.flags)
    source.change("UPDATE saved_matches SET until = NULL WHERE code = 'SAVED'")
    create(source.store, "a", "LATER")
    with_later, _ = back_up(source, 1, status=3)
    source.store.commit("a", [End("LATER", 1, EXPIRED, match=MatchToSave(b"x", 1, WEEK))], {})
    source.change("UPDATE saved_matches SET data = NULL WHERE code = 'LATER'")
    for _ in range(2):
        newest, said = back_up(source, 1, status=3)
    assert sorted(folder.iterdir()) == [with_both, with_later, newest]
    assert f"{with_both} is kept" in said

    before = named.read_bytes()
    for _ in range(2):
        copas("backup", named, *source.flags, status=3)
    assert [path.read_bytes() for path in tmp_path.glob("named.*")] == [before]

    source.change("DELETE FROM saved_matches WHERE code IN ('SAVED', 'LATER')")
    newest, _ = back_up(source, 1)
    assert list(folder.iterdir()) == [newest]


def test_a_backup_waits_while_another_prunes(place, folder: Path) -> None:
    source = filled(place("sqlite"))
    command = [sys.executable, "-m", "copas", "backup", folder, "--store", "", *source.flags]
    with file.alone_in(folder):
        backup = subprocess.Popen(command)
        wait_until(lambda: f"-> FLOCK  ADVISORY  WRITE {backup.pid} " in LOCKS.read_text())
        assert list(folder.glob("copas-*")) == []
    assert backup.wait() == 0
