"""Loads a backup into an empty store of either kind: all of it, or nothing."""

import argparse
import time
from pathlib import Path

from cluster.protocol.config import DRAIN_MARK
from cluster.store.backup import file, folder, redis, sqlite
from cluster.store.backup.entries import Ended, Entry, Mark, Refused, Saved
from cluster.store.interface import ACTIVE_MARK, BACKUP_MARK
from copas.copying import Tally, add_store_arguments, attempt, store_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the backup, or a folder for its newest")
    add_store_arguments(parser)


def run(args: argparse.Namespace) -> int:
    return attempt(lambda: _restore(args), "the restore failed")


def _restore(args: argparse.Namespace) -> None:
    location, name = store_of(args)
    path, tally = _source(Path(args.file)), Tally()
    with file.read(path) as entries:
        wanted = tally.counting(filter(_still_holds, entries))
        (redis if args.store else sqlite).load(location, wanted)
    print(f"Restored {path} to {name} ({tally}).")


def _source(path: Path) -> Path:
    if not path.is_dir():
        return path
    if not (backups := folder.dated(path)):
        raise Refused(f"{path} has no dated backup. Name the file itself.")
    return backups[-1]


def _still_holds(entry: Entry) -> bool:
    if isinstance(entry, Mark):
        # These are about the old store and its cluster, for which a new one would stand by.
        return entry.name not in (ACTIVE_MARK, BACKUP_MARK) and not entry.name.startswith(
            DRAIN_MARK
        )
    return not isinstance(entry, Ended | Saved) or entry.until > time.time()
