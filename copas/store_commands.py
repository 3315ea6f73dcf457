"""What `copas backup` and `copas restore` share: naming the store, and saying how it went."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from platformdirs import user_data_path

from cluster.store.backup.entries import BackupError, Damaged
from cluster.store.interface import StoreDown
from cluster.store.opening import REDIS_SCHEMES
from cluster.store.redis.url import client_for
from copas.signals import stop_as_on_ctrl_c
from gateway.variables import QuotedValue, read_variable, refuse_quotes

INCOMPLETE = 3
"""The exit status when all was copied but some damaged entries."""


def add_store_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data-dir",
        metavar="DIR",
        help="the server's data folder (default: COPAS_DATA_DIR, or your data folder)",
    )
    parser.add_argument(
        "--store",
        metavar="URL",
        help="its Redis or Valkey, which wins over the data folder (default: COPAS_STORE)",
    )


def store_of(args: argparse.Namespace) -> tuple[str, str]:
    """The store that `copas serve` would use: its location, and a name with no password in it."""
    if not (url := _setting(args.store, "store")):
        given = _setting(args.data_dir, "data-dir") or user_data_path("copas")
        file = str(Path(os.path.realpath(os.path.expanduser(given)), "rooms.sqlite"))  # noqa: PTH111
        return file, file
    if not url.startswith(REDIS_SCHEMES):
        raise BackupError(
            f"--store must start with {' or '.join(REDIS_SCHEMES)}. Or use --data-dir."
        )
    try:
        client_for(url).close()
    except ValueError as error:
        raise BackupError(f"--store: {error}") from None
    return url, "Redis at " + url.partition("?")[0].split("//")[1].split("@")[-1]


def _setting(flag: str | None, name: str) -> str:
    if flag is None:
        return read_variable("COPAS_" + name.upper().replace("-", "_"))
    return refuse_quotes(f"--{name}", flag)


def warn(text: str) -> None:
    print(f"copas: {text}", file=sys.stderr)


def report_damaged(entries: Iterable[Damaged]) -> int:
    """Gives the exit status."""
    status = 0
    for entry in entries:
        warn(f"the {entry} is damaged, and was left out.")
        status = INCOMPLETE
    return status


def attempt(work: Callable[[], int], failed: str) -> int:
    """Gives the exit status."""
    stop_as_on_ctrl_c()
    try:
        return work()
    except KeyboardInterrupt:
        warn(f"{failed}: it was interrupted.")
        return 130
    except (BackupError, QuotedValue, StoreDown, OSError) as error:
        warn(f"{failed}: {_reason(error)}")
        return 1


def _reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
