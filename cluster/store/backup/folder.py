"""A folder of backups, each named for when it was made and for its store.

What a file holds decides whose it is, and never its name. The store is in the name for people, and
so that a release which cannot tell stores apart deletes none of these copies.
"""

import re
import time
from contextlib import suppress
from pathlib import Path

from cluster.store.backup.contents import Contents, contents_of
from cluster.store.backup.entries import BackupError
from cluster.store.identity import UPGRADED

_NAME = re.compile(r"copas-(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z(-[a-z0-9-]*)?\.backup")


class Folder:
    """Its dated files, each read to the end."""

    def __init__(self, path: Path, newest: Contents | None = None) -> None:
        self.copies: dict[Path, Contents] = {}
        """Those that can be restored, oldest first."""
        self.faults: list[str] = []
        """What is wrong with each of the others."""
        dated = (file for file in path.iterdir() if _NAME.fullmatch(file.name))
        for file in sorted(dated, key=_age):
            try:
                self.copies[file] = contents_of(file, newest)
            except BackupError as error:
                self.faults.append(str(error))
            except OSError as error:
                self.faults.append(f"{file}: {error.strerror}.")

    def stores(self) -> list[list[Path]]:
        """Each store's copies, oldest first."""
        # Copies with no identity belong to the first store that was upgraded.
        identities = (contents.identity for contents in self.copies.values())
        heirs = (each for each in identities if each != UPGRADED and same_store(each, UPGRADED))
        heir = next(heirs, UPGRADED)
        stores: dict[str, list[Path]] = {}
        for file, contents in self.copies.items():
            identity = heir if contents.identity == UPGRADED else contents.identity
            stores.setdefault(identity, []).append(file)
        return list(stores.values())

    def copies_like(self, copy: Path) -> list[Path]:
        """Those of the same store, itself included."""
        [copies] = (copies for copies in self.stores() if copy in copies)
        return copies

    def stores_since(self, newest: Path) -> dict[str, str]:
        """Describes, by identity, the other stores that were copied since this one last was."""
        own = self.copies_like(newest)
        last = max((_age(copy) for copy in own if copy != newest), default=("", 0))
        return {
            self.copies[copies[-1]].identity: self.describe(copies)
            for copies in self.stores()
            if copies != own and _age(copies[-1]) > last
        }

    def describe(self, copies: list[Path]) -> str:
        newest = copies[-1]
        contents = self.copies[newest]
        return f"{newest}, made {_date(newest)} UTC ({contents}), the newest of {len(copies)}"

    def prune(self, newest: Path, keep: int) -> list[Path]:
        """Deletes only copies of the same store. Gives those that stay beyond `keep`, as the last
        to have whole what is damaged. `newest` stays whatever its name, since the clock may have
        been put back."""
        older = [file for file in reversed(self.copies_like(newest)) if file != newest]
        covered, spared = set[tuple[str, str]](), []
        for number, file in enumerate(older, 2):
            whole = self.copies[file].whole
            if number > keep and whole <= covered:
                file.unlink(missing_ok=True)
            elif number > keep:
                spared.append(file)
            covered |= whole
        return spared


def same_store(one: str, other: str) -> bool:
    """Takes two copies' identities."""
    shorter, longer = sorted((one, other), key=len)
    return one == other or (shorter == UPGRADED and longer.startswith(f"{UPGRADED}-"))


def new_name(folder: Path, identity: str) -> Path:
    store = re.sub("[^a-z0-9-]", "", identity)[:40]
    while (path := folder / f"copas-{stamp()}-{store}.backup").exists():
        time.sleep(0.1)
    return path


def stamp() -> str:
    return time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())


def _date(copy: Path) -> str:
    """Sorts as time does."""
    return _NAME.sub(r"\1-\2-\3 \4:\5:\6", copy.name)


def _age(copy: Path) -> tuple[str, int]:
    """Two stores' copies may be of the same second."""
    with suppress(OSError):
        return _date(copy), copy.stat().st_mtime_ns
    return _date(copy), 0
