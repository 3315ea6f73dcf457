"""What a room actor says of itself. It is stored with its lease, and gives others its address."""

from msgspec import DecodeError, Struct, json


class Report(Struct):
    actor_id: str
    node_id: str
    pid: int
    rooms: dict[str, dict[str, int]]
    """By kind, then by phase."""
    people: int
    renewals: int = 0
    memory_bytes: int = 0
    host: str = ""
    port: int = 0
    version: int = 0
    """Of the messages that it speaks."""


class Memory(Struct, frozen=True):
    """Of a whole node, in bytes."""

    used: int
    total: int


class Health(Struct):
    """What an actor tells the directory when it is asked, with or without a store."""

    report: Report
    store_failures: int
    """Since its last renewal."""
    node_memory: Memory


def read_report(data: bytes | None) -> Report:
    """A damaged one says nothing, and is replaced at the next renewal."""
    try:
        return json.decode(data or b"", type=Report)
    except (DecodeError, UnicodeError):
        return Report("", "", 0, {"people": {}, "bot_only": {}}, 0)
