"""Looks a room up by its code, within the caller's limit on guesses."""

from cluster.protocol.config import Unavailable
from cluster.store.interface import Located, Store, Tombstone
from engine.saving import saved_match
from engine.saving.snapshot import FromNewerVersion, Unreadable, inspect, load_expired
from gateway import tokens
from gateway.context import Caller
from gateway.http.problems import HttpError


async def find_room(caller: Caller, text: str) -> Located:
    found = await find_live_or_expired(caller, text)
    if isinstance(found, Tombstone):
        raise await caller.gateway.cluster.store.run(lambda s: expired(s, text.upper(), found))
    return found


def expired(store: Store, code: str, tombstone: Tombstone) -> HttpError:
    kept = saved_match_of(store, code, tombstone) is not None
    finished = kept and load_expired(tombstone.data).finished
    message = "This room expired with nobody in it."
    return HttpError(
        "room_expired", message, resumable=kept and not finished, finished=finished or None
    )


def saved_match_of(store: Store, code: str, tombstone: Tombstone) -> bytes | None:
    """Finished or not. None too if it is damaged. A newer release's is there for that release."""
    data = None
    try:
        # An earlier release that reopens a room leaves its saved match behind, but not this mark.
        room = load_expired(tombstone.data)
        if (room.saved or room.finished) and (data := store.saved_match(code)):
            inspect(saved_match.load(data).snapshot)
    except FromNewerVersion:
        pass
    except Unreadable:
        return None
    return data or None


async def find_live_or_expired(caller: Caller, text: str) -> Located | Tombstone:
    require_a_guess(caller)  # Only to spare the store.
    code = tokens.read_code(text)
    found = await caller.gateway.cluster.store.locate(code) if code else None
    require_a_guess(caller)
    match found:
        case Tombstone(reason="closed"):
            raise HttpError("room_closed", "The host closed this room.")
        case Tombstone(reason="set_aside"):
            raise Unavailable("After a fault, this room waits for an operator to restore it.")
        case Located() | Tombstone():
            return found
    caller.guessed_wrong()
    raise HttpError("no_room", "No room has that code.")


def require_a_guess(caller: Caller) -> None:
    if not caller.may_guess:
        raise HttpError("rate_limited", "Too many unknown room codes. Wait a moment.")
