"""Opens an expired room again: empty, for its owner, or with its match, for one who played it.

The store lets one of several attempts through, and the others then find the room live.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from msgspec.structs import replace

from cluster.client.cluster import Cluster
from cluster.protocol.calls import KeepOpen, Resume, RoomSpec
from cluster.protocol.config import Maintenance, Unavailable
from cluster.store.interface import Located, Store, Tombstone
from engine.protocol.messages import CreatedRoom, Reopen
from engine.room.room import Room
from engine.room.state import Person
from engine.saving import saved_match, snapshot
from gateway import tokens
from gateway.context import Caller
from gateway.http.finding import find_live_or_expired, require_a_guess, saved_match_of
from gateway.http.problems import HttpError

_SECONDS_A_TRY = 5
_KEEP_OPEN_SECONDS = 1


@dataclass(frozen=True, slots=True)
class _Granted:
    token: str
    resume: Resume | None = None


_Verdict: TypeAlias = _Granted | HttpError | None
"""None if the room has changed while it was being read."""


async def reopen(caller: Caller, request: Reopen) -> CreatedRoom:
    cluster, code = caller.gateway.cluster, request.code.upper()
    judge: Callable[..., _Verdict] = _may_resume if request.resume else _may_start_afresh
    for last_look in (False, False, True):
        found = await find_live_or_expired(caller, code)
        try:
            verdict = await cluster.store.run(partial(judge, code, found, request))
        except snapshot.Unreadable:
            raise Unavailable("This release cannot read that room.") from None
        require_a_guess(caller)
        if isinstance(verdict, HttpError):
            if verdict.code == "forbidden":
                caller.guessed_wrong()
            raise verdict
        if verdict and isinstance(found, Located) and await _keep_open(cluster, found):
            return CreatedRoom(code=code, token=verdict.token)
        if verdict and isinstance(found, Tombstone) and not last_look:
            if not (verdict.resume or caller.may_open_rooms):
                raise Maintenance
            expired = snapshot.load_expired(found.data)
            # It counts among the opener's live rooms. Its match stays in its creator's share.
            options = replace(expired.options, holder=caller.holder)
            spec = RoomSpec(code, options, expired.owner, found.data, verdict.resume)
            opened = await cluster.directory.create([spec], _SECONDS_A_TRY)
            # One who resumes looks again, since the owner may just have started afresh.
            if opened and not request.resume:
                return CreatedRoom(code=code, token=verdict.token)
    raise Unavailable("No actor was ready in time.")


async def _keep_open(cluster: Cluster, room: Located) -> bool:
    """So that it cannot expire between our answer and the hello. False if it has just ended."""
    with suppress(Unavailable):
        return await cluster.actors.ask(room, KeepOpen(room.code), _KEEP_OPEN_SECONDS)
    # A room whose actor is dead or held up starts its wait again anyway.
    return isinstance(await cluster.store.locate(room.code), Located)


def _may_start_afresh(
    code: str, found: Located | Tombstone, request: Reopen, store: Store
) -> _Verdict:
    if isinstance(found, Tombstone):
        credentials = snapshot.load_expired(found.data).credentials
        # An earlier release's tombstone names the creator, even one who had left the match.
        if saved := saved_match_of(store, code, found):
            owners = snapshot.owner_credentials(saved_match.load(saved).snapshot)
            credentials = [each for each in credentials if each in owners]
    elif data := store.snapshot(code):
        credentials = snapshot.owner_credentials(data)
    else:
        return None
    if request.token is not None and tokens.is_among(request.token, credentials):
        return _Granted(request.token)
    return HttpError("forbidden", "Only its owner's token reopens a room.")


def _may_resume(code: str, found: Located | Tombstone, request: Reopen, store: Store) -> _Verdict:
    none_kept = HttpError("no_saved_match", "This room has no unfinished match.")
    saved = None
    if isinstance(found, Located):
        data = store.snapshot(code)
    elif saved := saved_match_of(store, code, found):
        data = saved_match.load(saved).snapshot
    else:
        return none_kept if store.locate([code]).get(code) == found else None
    if data is None:
        return None
    room = snapshot.inspect(data)
    if not room.match.under_way:
        return none_kept
    for person, token in _askers(room, request):
        if room.may_resume(person):
            return _Granted(token, Resume(saved, person.id) if saved else None)
    return HttpError(
        "forbidden", "Only someone who played in this match, and has not left, resumes it."
    )


def _askers(room: Room, request: Reopen) -> list[tuple[Person, str]]:
    """Whom the request speaks for, each with the token to say hello with."""
    people, askers = room.people, []
    if request.transfer is not None:
        transfer = people.transfer_of(tokens.credential(request.transfer))
        if transfer and transfer.ticket and transfer.ticket.until_ms > time.time() * 1000:
            token = tokens.token_from_key(request.transfer, transfer.ticket.salt)
            askers.append((people.by_id[transfer.person], token))
    if request.token is not None:
        credential = tokens.credential(request.token)
        if person := people.find(credential) or people.expecting(credential):
            askers.append((person, request.token))
    return askers
