"""Reads rooms' stored summaries. A damaged one is mended when its room's summary next changes."""

from contextlib import suppress

from msgspec import DecodeError
from msgspec.json import Decoder

from cluster.store.interface import Located, Store
from engine.room import views
from engine.room.view_types import Summary
from engine.saving import snapshot

_DECODER = Decoder(Summary)


def read(data: bytes) -> Summary | None:
    with suppress(DecodeError, UnicodeError, RecursionError):
        return _DECODER.decode(data)
    return None


def of_room(store: Store, room: Located) -> Summary | None:
    """Failing the stored one, from its snapshot, which does not say who is connected."""
    if summary := read(room.summary):
        return summary
    with suppress(snapshot.Unreadable):
        data = store.snapshot(room.code) or b""
        return views.summary(snapshot.inspect(data))
    return None
