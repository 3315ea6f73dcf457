"""Loads a backup into an empty store of either kind: all of it, or nothing."""

import argparse
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from pydantic import TypeAdapter

from cluster.protocol.config import DRAIN_MARK
from cluster.store.backup import file, redis, sqlite
from cluster.store.backup.contents import Contents
from cluster.store.backup.entries import (
    CLEARED_MARKS,
    BackupError,
    Damaged,
    Entry,
    MarkEntry,
    MatchEntry,
    TombstoneEntry,
)
from cluster.store.backup.folder import Folder
from cluster.store.identity import IDENTITY_MARK, UPGRADED
from cluster.store.interface import ACTIVE_MARK
from cluster.store.opening import REDIS_SCHEMES, open_store, require_safe
from copas.store_commands import add_store_arguments, attempt, report_damaged, store_of, warn
from gateway.variables import read_variable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the backup, or a folder for its newest")
    add_store_arguments(parser)
    parser.add_argument(
        "--lossy-store",
        metavar="BOOL",
        nargs="?",
        const="true",
        help="accept a new Redis that can lose writes (default: COPAS_LOSSY_STORE)",
    )


def run(args: argparse.Namespace) -> int:
    return attempt(lambda: _restore(args), "the restore failed")


def _restore(args: argparse.Namespace) -> int:
    location, name = store_of(args)
    kind = redis if location.startswith(REDIS_SCHEMES) else sqlite
    path, contents = _source(Path(args.file)), Contents()
    with file.read(path) as entries:
        if kind is redis and not _accepts_loss(args):
            with closing(open_store(location)) as store:
                require_safe(store)
        kind.load(location, contents.noting(_to_restore(entries)))
    print(f"Restored {path} to {name} ({contents}).")
    return report_damaged(contents.damaged)


def _accepts_loss(args: argparse.Namespace) -> bool:
    given = args.lossy_store or read_variable("COPAS_LOSSY_STORE") or "false"
    try:
        return TypeAdapter(bool).validate_python(given)  # As the server reads it.
    except ValueError:
        raise BackupError("lossy-store must be true or false.") from None


def _source(path: Path) -> Path:
    if not path.is_dir():
        return path
    folder = Folder(path)
    for fault in folder.faults:
        warn(f"passed over: {fault}")
    if not (stores := folder.stores()):
        raise BackupError(f"{path} has no dated backup that can be restored. Name the file itself.")
    if len(stores) > 1:
        choices = "".join(f"\n  {folder.describe(copies)}" for copies in stores)
        raise BackupError(f"{path} has copies of {len(stores)} stores. Name one file:{choices}")
    return stores[0][-1]


def _to_restore(entries: Iterable[Entry | Damaged]) -> Iterator[Entry | Damaged]:
    identity = MarkEntry(IDENTITY_MARK, UPGRADED)
    for entry in entries:
        if isinstance(entry, MarkEntry) and entry.name == IDENTITY_MARK:
            identity = entry
        elif _still_holds(entry):
            yield entry
    yield identity


def _still_holds(entry: Entry | Damaged) -> bool:
    if isinstance(entry, MarkEntry):
        # A new cluster would stand by for the old one.
        about_the_cluster = entry.name == ACTIVE_MARK or entry.name.startswith(DRAIN_MARK)
        return not about_the_cluster and entry.name not in CLEARED_MARKS
    return not isinstance(entry, TombstoneEntry | MatchEntry) or entry.until > time.time()
