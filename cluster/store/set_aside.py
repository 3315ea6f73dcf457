"""The rooms that were set aside: how long their copies are kept, and putting one back."""

from msgspec.json import encode

from cluster.store.interface import NOBODY, CopyId, Listing, Located, Save, Store, time_in
from engine.room import views
from engine.saving import snapshot

KEPT_SECONDS = 30 * 86_400
_SINCE_MARK = "set_aside_since"


class NoCopy(Exception):
    pass


class CannotRestore(Exception):
    """The copy is still kept."""


def kept_until(store: Store, now: float) -> dict[CopyId, float]:
    """Oldest first. An earlier release kept copies for ever, so their days count from when this
    one first saw any."""
    if not (copies := store.copies()):
        return {}
    since = time_in(store.marks(), _SINCE_MARK) or now
    return {copy_id: max(copy_id.at, since) + KEPT_SECONDS for copy_id in copies}


def delete_lapsed(store: Store, now: float) -> None:
    for copy_id, until in kept_until(store, now).items():
        store.mark(_SINCE_MARK, str(now), overwrite=False)
        if until <= now:
            store.delete_copy(copy_id)


def restore(store: Store, code: str) -> None:
    """Makes the latest copy of that code a room again, with its match and its finished rounds."""
    copies = [copy_id for copy_id in store.copies() if copy_id.code == code]
    if not copies:
        raise NoCopy(f"No room {code} is set aside.")
    copy, found = store.read_copy(copies[-1]), store.locate([code]).get(code)
    if isinstance(found, Located):
        raise CannotRestore(f"A room with the code {code} is open now.")
    if found and found.reason == "closed":
        raise CannotRestore(f"Room {code} was closed, which keeps its code out of use for a day.")
    if store.saved_match(code):
        raise CannotRestore(f"Room {code} has a saved match, which its players can resume.")
    try:
        room = snapshot.inspect(copy.snapshot)
    except snapshot.Unreadable as error:
        raise CannotRestore(f"Room {code} cannot be read: {error}.") from None
    except Exception as error:
        raise CannotRestore(f"Room {code} still fails, with {type(error).__name__}.") from None
    save = Save(
        code,
        epoch=1,
        format=snapshot.format_of(room.options),
        seq=room.seq - 1,
        snapshot=copy.snapshot,
        listing=Listing(encode(views.summary(room)), None),
        new=True,
        rounds=copy.rounds,
        replaces=found.data if found else None,
    )
    if store.commit(NOBODY, [save], {}):
        raise CannotRestore(f"A room with the code {code} is open now.")
    store.delete_copy(copies[-1])
