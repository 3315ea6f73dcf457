"""What a backup holds. These names and fields are the file's format: see `file.FORMAT`.

Times are in seconds since 1970. Owners and leases are left out, since no actor outlives its store.
"""

from contextlib import suppress
from typing import Annotated, TypeAlias

from msgspec import Meta, Struct, ValidationError, convert, msgpack

from cluster.store.identity import IDENTITY_MARK, LOST_MARK, RESCUED_MARK
from cluster.store.interface import BACKUP_MARK

LARGEST_BYTES = 16 * 2**20
OTHER_STORES_MARK = "other_stores"
"""Its value lists the stores whose copies a backup has reported, so that each is reported once."""
CLEARED_MARKS = (IDENTITY_MARK, LOST_MARK, RESCUED_MARK, BACKUP_MARK, OTHER_STORES_MARK)
"""A restore deletes these from its target, which stops being the store that they were about."""

# What both stores can hold, with room to count on.
_Number: TypeAlias = Annotated[int, Meta(ge=-(2**62), le=2**62)]
_Time: TypeAlias = Annotated[float, Meta(ge=0, le=1e11)]


class RoomEntry(Struct, frozen=True, tag="room"):
    code: str
    epoch: _Number
    format: _Number
    seq: _Number
    snapshot: bytes
    summary: bytes
    rank: str | None
    rounds: dict[_Number, bytes]


class TombstoneEntry(Struct, frozen=True, tag="tombstone"):
    code: str
    until: _Time
    reason: str
    data: bytes


class MatchEntry(Struct, frozen=True, tag="saved_match"):
    code: str
    until: _Time
    worth: _Number
    data: bytes
    holder: str = ""


class CopyEntry(Struct, frozen=True, tag="set_aside"):
    code: str
    at: _Time
    parts: dict[str, bytes]


class MarkEntry(Struct, frozen=True, tag="mark"):
    name: str
    value: str


class CounterEntry(Struct, frozen=True, tag="counter"):
    name: str
    value: _Number


Entry: TypeAlias = RoomEntry | TombstoneEntry | MatchEntry | CopyEntry | MarkEntry | CounterEntry


class Damaged(Struct, frozen=True):
    """Stands for an entry that cannot be read. It is never written."""

    tag: str
    name: str

    def __str__(self) -> str:
        return f"{self.tag.replace('_', ' ')} {self.name[:80]!a}"


def checked(kind: type[Entry], *stored: object) -> Entry | Damaged:
    """Takes the fields in order. Numbers may be text, and text is as `as_text` gives it."""
    fields = dict(zip(kind.__struct_fields__, stored, strict=False))
    with suppress(ValidationError, UnicodeError):
        entry: Entry = convert(fields, kind, strict=False, builtin_types=(bytes,))
        if len(msgpack.encode(entry)) <= LARGEST_BYTES:
            return entry
    return Damaged(str(kind.__struct_config__.tag), str(as_text(stored[0])))


def as_text(stored: object) -> object:
    """Bytes that are not UTF-8 fail later, in `checked`, where they cost only their entry."""
    return stored.decode(errors="surrogateescape") if isinstance(stored, bytes) else stored


def subject(entry: Entry | Damaged) -> tuple[str, str]:
    """The same for every copy of one thing. A saved match is its room at a later time."""
    if isinstance(entry, Damaged):
        tag, name = entry.tag, entry.name
    else:
        tag = str(entry.__struct_config__.tag)
        name = entry.name if isinstance(entry, MarkEntry | CounterEntry) else entry.code
    return "room" if tag == "saved_match" else tag, name


class BackupError(Exception):
    """Its text tells the operator what is wrong. Nothing has been changed."""


class NotEmpty(BackupError):
    def __init__(self) -> None:
        super().__init__(
            "the store is not empty: it has rooms, or keeps something of ended ones."
            " Restore into a new data folder, or an unused Redis database."
        )
