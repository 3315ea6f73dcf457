"""The backup file.

    copas backup 1\\n
    pages, each of them its length in four bytes and then a MessagePack list of entries
    \\nend\\n
    the SHA-256 of all the above

It is not compressed, because saved matches, which are most of it, already are.
"""

import fcntl
import hashlib
import os
import re
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, BinaryIO

from msgspec import DecodeError, Meta, Raw, Struct, msgpack

from cluster.store.backup.entries import BackupError, Damaged, Entry

FORMAT = 1
"""Raise it when an older release would lose something by restoring the file."""

_START = b"copas backup "
_END = b"\nend\n"
_DIGEST_BYTES = 32
_ENTRIES_A_PAGE = 500
_FULL_PAGE_BYTES = 2**20
_LARGEST_PAGE_BYTES = 128 * 2**20
_ABANDONED_SECONDS = 3600
_OTHER_FILES = {
    b"SQLite format 3": " It is a SQLite file: give its folder to `copas backup --data-dir`.",
    b"REDIS": " It is a Redis dump: start a Redis on it, and give that to `copas backup --store`.",
    b"\x1f\x8b": " It is compressed with gzip: unpack it first.",
}
_PAGE = msgpack.Decoder(Annotated[list[Raw], Meta(max_length=_ENTRIES_A_PAGE)])
_ENTRY = msgpack.Decoder(Entry)


class NewerFormat(BackupError):
    pass


class _Head(Struct):
    type: str
    code: object = None
    name: object = None


def write(path: Path, entries: Iterable[Entry]) -> None:
    """Returns once it is on the disk."""
    with path.open("wb") as file:
        digest = hashlib.sha256()
        for piece in _pieces(entries):
            digest.update(piece)
            file.write(piece)
            # As it goes, or the store's own writes would wait behind one great flush.
            if len(piece) > 2**16:
                os.fsync(file)
        file.write(digest.digest())
        file.flush()
        os.fsync(file)
        if hasattr(os, "posix_fadvise"):  # So that it is read back from the disk, not from memory.
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def read(path: Path) -> Iterator[Iterator[Entry | Damaged]]:
    """Checks the whole file before it gives any entry."""
    if path.exists() and not path.is_file():
        raise BackupError(f"{path} is not an ordinary file. Save the backup to one first.")
    with path.open("rb") as file:
        _check_start(path, file.readline(64))
        first_page, end = file.tell(), _find_end(path, file)
        # Before the checksum, which takes as long as the file is large.
        for length in _page_lengths(path, file, first_page, end):
            file.seek(length, os.SEEK_CUR)
        _check_sum(path, file, end + len(_END))
        pages = map(file.read, _page_lengths(path, file, first_page, end))
        yield (entry for page in pages for entry in _entries(path, page))


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A file that only its owner may read, and that is deleted unless it is given to `publish`."""
    _delete_abandoned(folder)
    handle, name = tempfile.mkstemp(".partial", ".copas-", folder)
    os.close(handle)
    try:
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)


def publish(draft: Path, path: Path) -> None:
    draft.replace(path)
    with _opened(path.parent) as handle, suppress(OSError):  # Some network file systems cannot.
        os.fsync(handle)


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """Two backups that pruned at once could each delete the other's copy."""
    with _opened(folder) as handle:
        with suppress(OSError):  # Likewise.
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield


def require_replaceable(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(_START)) in (_START, b""):
                return
    if path.exists():
        raise BackupError(f"{path} exists and is not a Copas backup, so it is not replaced.")


def _pieces(entries: Iterable[Entry]) -> Iterator[bytes]:
    yield b"%s%d\n" % (_START, FORMAT)
    for page in _pages(entries):
        data = msgpack.encode(page)
        yield len(data).to_bytes(4) + data
    yield _END


def _pages(entries: Iterable[Entry]) -> Iterator[list[Raw]]:
    page, size = [], 0
    for data in map(msgpack.encode, entries):
        page.append(Raw(data))
        size += len(data)
        if len(page) == _ENTRIES_A_PAGE or size >= _FULL_PAGE_BYTES:
            yield page
            page, size = [], 0
    if page:
        yield page


def _page_lengths(path: Path, file: BinaryIO, first_page: int, end: int) -> Iterator[int]:
    """The caller reads or skips each page."""
    file.seek(first_page)
    while file.tell() < end:
        length = int.from_bytes(file.read(4))
        if not 0 < length <= min(_LARGEST_PAGE_BYTES, end - file.tell()):
            raise BackupError(
                f"{path} is damaged: it gives a page {length:,} bytes, and a page has from 1 byte"
                f" to {_LARGEST_PAGE_BYTES // 2**20} MiB, within the file. Use another copy."
            )
        yield length


def _entries(path: Path, page: bytes) -> list[Entry | Damaged]:
    try:
        return [_entry(data) for data in _PAGE.decode(page)]
    except (DecodeError, UnicodeError, RecursionError) as error:
        raise BackupError(f"{path} holds something that this Copas cannot read: {error}") from None


def _entry(data: Raw) -> Entry | Damaged:
    """Version 0.1.0 wrote a store's damaged values as it found them."""
    try:
        entry: Entry = _ENTRY.decode(data)
    except DecodeError:
        head = msgpack.decode(data, type=_Head)
        return Damaged(head.type, str(head.code or head.name))
    return entry


def _check_start(path: Path, line: bytes) -> None:
    if _START.startswith(line.removesuffix(b"%d" % FORMAT)):
        raise BackupError(f"{path} is {'cut short' if line else 'empty'}. Use another copy.")
    if not line.startswith(_START):
        hint = "".join(text for start, text in _OTHER_FILES.items() if line.startswith(start))
        raise BackupError(f"{path} is not a Copas backup.{hint}")
    version = re.fullmatch(rb"(\d+)\n", line.removeprefix(_START))
    if not version:
        raise BackupError(f"{path} is damaged, perhaps by being copied as text. Use another copy.")
    if int(version[1]) > FORMAT:
        raise NewerFormat(
            f"{path} is in format {int(version[1])}, and this Copas reads up to {FORMAT}."
            " Restore it with the newer Copas that wrote it."
        )


def _find_end(path: Path, file: BinaryIO) -> int:
    """Says where the pages end."""
    end = file.seek(max(0, os.fstat(file.fileno()).st_size - _DIGEST_BYTES - len(_END)))
    if file.read(len(_END)) != _END:
        raise BackupError(f"{path} is cut short, or its end is damaged. Use another copy.")
    return end


def _check_sum(path: Path, file: BinaryIO, length: int) -> None:
    file.seek(0)
    digest = hashlib.sha256()
    while piece := file.read(min(length - file.tell(), 2**20)):
        digest.update(piece)
    if file.read() != digest.digest():
        raise BackupError(f"{path} is damaged: its checksum does not match. Use another copy.")


def _delete_abandoned(folder: Path) -> None:
    """What backups that were killed have left."""
    for partial in folder.glob(".copas-*.partial"):
        with suppress(OSError):
            if partial.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                partial.unlink()


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    handle = os.open(folder, os.O_RDONLY)
    try:
        yield handle
    finally:
        os.close(handle)
