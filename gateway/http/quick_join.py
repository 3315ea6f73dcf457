"""One request for a place at a public table, and the limit on places that nobody takes up."""

import time
from contextlib import suppress
from functools import partial

from fastapi import APIRouter

from cluster.protocol.calls import RoomSpec, Seeker
from cluster.store.interface import Store
from engine.protocol.messages import CreatedRoom, NewRoom, QuickJoin
from engine.room.people import NO_CREATOR
from engine.room.places import PROMISE_MS
from engine.saving import snapshot
from gateway import tokens
from gateway.context import Caller, Identified
from gateway.http.access import NOT_BLOCKED, require_public_rooms
from gateway.http.problems import DOCUMENTED, HttpError
from gateway.http.room_routes import options_of
from gateway.limits import Unclaimed

router = APIRouter(dependencies=[NOT_BLOCKED], responses=DOCUMENTED)

MOST_UNCLAIMED = 8
_TABLE = NewRoom(public=True, turn_seconds=30)
_SEARCH_SECONDS = 20


@router.post("/api/quick-join")
async def quick_join(caller: Identified, request: QuickJoin | None = None) -> CreatedRoom:
    gateway, token = caller.gateway, tokens.new_token()
    require_public_rooms(gateway)
    table = RoomSpec(tokens.new_code(), options_of(_TABLE, caller), NO_CREATOR)
    seeker = Seeker(
        tokens.credential(token),
        [code.upper() for code in request.avoid] if request else [],
        table if caller.may_open_rooms else None,
    )
    held = {} if caller.operator else await _unclaimed_with_one_to_spare(caller)
    held[seeker.credential] = None
    try:
        code = await gateway.cluster.directory.find_place(seeker, _SEARCH_SECONDS)
    finally:
        del held[seeker.credential]
    held[seeker.credential] = Unclaimed(code, time.monotonic() + PROMISE_MS / 1000)
    return CreatedRoom(code=code, token=token)


async def _unclaimed_with_one_to_spare(caller: Caller) -> dict[str, Unclaimed | None]:
    held = caller.allowance.places
    if len(held) >= MOST_UNCLAIMED:
        given = {credential: place for credential, place in held.items() if place}
        # The store is asked, since a place may have been taken up through another gateway.
        waiting = await caller.gateway.cluster.store.run(partial(_still_promised, given))
        for credential in given.keys() - waiting:
            held.pop(credential, None)
    if len(held) >= MOST_UNCLAIMED:
        raise HttpError("rate_limited", f"One address may hold {MOST_UNCLAIMED} unclaimed places.")
    return held


def _still_promised(places: dict[str, Unclaimed], store: Store) -> set[str]:
    codes = {place.code for place in places.values() if place.until > time.monotonic()}
    promised: set[str] = set()
    for data in filter(None, map(store.snapshot, codes)):
        with suppress(snapshot.Unreadable):
            promised.update(snapshot.people_of(data).promised_ms)
    return promised
