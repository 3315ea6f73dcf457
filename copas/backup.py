"""Copies a store to a file, while it is in use. The file holds everyone's cards."""

import argparse
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from cluster.store.backup import file, redis, sqlite
from cluster.store.backup.contents import Contents, contents_of
from cluster.store.backup.entries import OTHER_STORES_MARK, BackupError, Damaged, Entry, MarkEntry
from cluster.store.backup.folder import Folder, new_name, same_store, stamp
from cluster.store.identity import IDENTITY_MARK, LOST_MARK, identify, identity_in
from cluster.store.interface import BACKUP_MARK, StoreDown
from cluster.store.opening import REDIS_SCHEMES, open_store
from copas.store_commands import add_store_arguments, attempt, report_damaged, store_of, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the file, or a folder for a dated one")
    parser.add_argument(
        "--keep", metavar="N", type=int, help="then delete all but this store's newest N"
    )
    add_store_arguments(parser)


def run(args: argparse.Namespace) -> int:
    return attempt(lambda: _back_up(args), "the backup failed")


def _back_up(args: argparse.Namespace) -> int:
    location, name = store_of(args)
    kind = redis if location.startswith(REDIS_SCHEMES) else sqlite
    path, contents = _destination(args.file, args.keep), Contents()
    dated = path.is_dir()
    place = path if dated else path.parent
    with file.draft_in(place) as draft:
        with closing(kind.dump(location)) as entries:
            readable = contents.opening(contents.noting(entries))
            file.write(draft, _with_identity(readable, contents, location))
        if contents_of(draft).counts != contents.counts:
            raise BackupError("the copy does not read back as it was written.")
        status = report_damaged(contents.damaged)
        with file.alone_in(place):
            if dated:
                path = new_name(place, contents.identity)
            else:
                _make_way(path, contents, location)
            file.publish(draft, path)
            print(f"Copied {name} to {path} ({contents}).")
            _mark(location, BACKUP_MARK, str(int(time.time())))
            if dated:
                _look_after_folder(path, contents, location, args.keep)
    return status


def _with_identity(entries: Iterable[Entry], contents: Contents, location: str) -> Iterator[Entry]:
    """A copy with none would pass for the upgraded store's, and could push that one's out."""
    yield from entries
    if IDENTITY_MARK not in contents.marks:
        identity = identity_in(contents.marks) or "unknown"
        if not any(each.name == IDENTITY_MARK for each in contents.damaged):
            with suppress(StoreDown, UnicodeError), closing(open_store(location)) as store:
                identity = identify(store)
        yield from contents.noting([MarkEntry(IDENTITY_MARK, identity)])


def _make_way(path: Path, new: Contents, location: str) -> None:
    """An older file is replaced only by a copy that can stand in for it."""
    try:
        old = contents_of(path, new)
    except file.NewerFormat:
        raise
    except (BackupError, FileNotFoundError):
        return
    if not same_store(old.identity, new.identity):
        _report_loss(location, new, {old.identity: f"{path} ({old})"})
        raise BackupError(
            f"{path} is a copy of another store, so it is not replaced. Name another."
        )
    if old.whole:
        _report_spared(path.rename(path.with_name(f"{path.name}.until-{stamp()}")), old)


def _look_after_folder(path: Path, new: Contents, location: str, keep: int | None) -> None:
    folder = Folder(path.parent, new)
    for fault in folder.faults:
        warn(f"neither counted nor deleted: {fault}")
    if path not in folder.copies:
        raise BackupError("the new copy can no longer be read, so none was deleted.")
    # A store that has copies here and was never backed up was restored, which was someone's choice.
    restored = BACKUP_MARK not in new.marks and len(folder.copies_like(path)) > 1
    if not restored:
        _report_loss(location, new, folder.stores_since(path))
    for copies in folder.stores():
        if path not in copies:
            print(f"Another store's copies stay: {folder.describe(copies)}.")
    if keep:
        for spared in folder.prune(path, keep):
            _report_spared(spared, folder.copies[spared])


def _report_loss(location: str, new: Contents, others: dict[str, str]) -> None:
    """Takes the newest copy of each other store, by identity. Servers may share a folder."""
    known = set(new.marks.get(OTHER_STORES_MARK, "").split())
    if not (news := sorted(others.keys() - known)):
        return
    for identity in news:
        warn(
            f"a store may have been lost, and this one begun afresh. Its copy: {others[identity]}."
        )
    _mark(location, LOST_MARK, str(int(time.time())), overwrite=False)
    _mark(location, OTHER_STORES_MARK, " ".join([*known, *news]))


def _report_spared(copy: Path, contents: Contents) -> None:
    names = ", ".join(str(Damaged(*about)) for about in sorted(contents.whole))
    warn(f"{copy} is kept, as the last copy of something that is damaged now: {names}.")


def _mark(location: str, name: str, value: str, *, overwrite: bool = True) -> None:
    """A store that takes no writes can still be copied."""
    with suppress(StoreDown), closing(open_store(location)) as store:
        store.mark(name, value, overwrite=overwrite)


def _destination(given: str, keep: int | None) -> Path:
    path = Path(given)
    if given == "-":
        raise BackupError("FILE must be a file or a folder, and cannot be standard output.")
    if keep is not None and keep < 1:
        raise BackupError("--keep must be 1 or more.")
    if path.is_dir():
        return path
    if keep or given.endswith("/"):
        raise BackupError(f"{path} is not a folder. Make it first.")
    if not path.parent.is_dir():
        raise BackupError(f"{path.parent} is not a folder. Make it first.")
    file.require_replaceable(path)
    return path.resolve()
