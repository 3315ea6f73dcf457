"""The operator's list of rooms. The store says which there are, and their actors how each is."""

import math
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from cluster.protocol.calls import Survey
from cluster.store import summaries
from cluster.store.interface import Located, Store, find_orphans
from engine.protocol.messages import Model
from engine.room.names import folded
from engine.room.overview import Overview, is_found
from engine.room.view_types import PersonView, Summary
from engine.saving import snapshot
from gateway.context import Identified
from gateway.http.access import OPERATORS_ONLY
from gateway.http.problems import DOCUMENTED

router = APIRouter(prefix="/api/operator", dependencies=[OPERATORS_ONLY], responses=DOCUMENTED)

_PAGE_SIZE = 500
_MOST_ORPHANS = 20_000
_UNREACHED: dict[str, object] = {
    "age_seconds": None,
    "wait_seconds": None,
    "waiting": "Waiting for an actor: it has none that answers this gateway",
    "persons": [],
}


class StoredRoom(Summary):
    owner: str
    seq: int
    recovering: bool
    age_seconds: int | None
    wait_seconds: int | None
    """Null while no actor answers for it, which counts as the longest wait."""
    waiting: str
    """What for, in words."""
    persons: list[PersonView]


class AllRooms(Model):
    rooms: list[StoredRoom]
    next: str | None
    """Null in the order of waits, which has one page."""


@router.get("/rooms")
async def list_all(
    caller: Identified,
    cursor: Annotated[str, Query(pattern="^[0-9A-Z]{0,16}$")] = "",
    q: Annotated[str, Query(max_length=100)] = "",
    order: Literal["code", "wait"] = "code",
    limit: Annotated[int, Query(ge=1, le=_PAGE_SIZE)] = _PAGE_SIZE,
) -> AllRooms:
    """With `q`, those whose code, name, or a person's name holds it, whatever the accents."""
    cluster = caller.gateway.cluster
    asked = Survey(folded(" ".join(q.split())), cursor, order == "wait", limit)
    told, silent = await cluster.actors.survey(asked)
    return await cluster.store.run(lambda store: _page(store, asked, told, silent))


def _page(store: Store, asked: Survey, told: dict[str, Overview], silent: list[str]) -> AllRooms:
    def place(code: str) -> tuple[float, str]:
        wait = told[code]["wait_seconds"] if code in told else math.inf
        return -wait if asked.by_wait else 0, code

    if asked.text or asked.by_wait:
        codes = sorted({*told, *_unreached(store, asked, silent)}, key=place)[: asked.most]
        found = [room for room in map(store.locate(codes).get, codes) if isinstance(room, Located)]
    else:  # No actor's word is needed, so a room that is moving is not missed.
        found = store.rooms(asked.after, asked.most)
        codes = [room.code for room in found]
    rooms = [
        {**summary, **told.get(room.code, _UNREACHED)}
        | {"owner": room.owner, "seq": room.seq, "recovering": not room.leased}
        for room in found
        if (summary := summaries.of_room(store, room))
    ]
    more = len(codes) == asked.most and not asked.by_wait
    return AllRooms.model_validate({"rooms": rooms, "next": codes[-1] if more else None})


def _unreached(store: Store, asked: Survey, silent: list[str]) -> list[str]:
    """Of the rooms for which no actor has spoken, those that were asked for."""

    def holds_the_text(code: str) -> bool:
        with suppress(snapshot.Unreadable):
            data = store.snapshot(code) or b""
            name = snapshot.options_of(data).name
            return is_found(asked.text, code, name, snapshot.people_of(data))
        return asked.text in folded(code)

    codes = {room.code for room in find_orphans(store, _MOST_ORPHANS)}
    codes = codes.union(*map(store.owned, silent))
    return [c for c in codes if c > asked.after and (not asked.text or holds_the_text(c))]
