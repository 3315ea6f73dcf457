"""The HTTP routes that players use: create or reopen a room, list rooms, and look one up."""

import time
from typing import Annotated

from fastapi import APIRouter, Query, Response
from msgspec.json import encode

from cluster.protocol.calls import RoomSpec
from cluster.protocol.config import Maintenance, Unavailable
from cluster.store import summaries
from engine.protocol.messages import CreatedRoom, NewRoom, RoomList
from engine.room.state import Options
from engine.room.view_types import Summary
from gateway import tokens
from gateway.context import Caller, Identified
from gateway.http.access import NOT_BLOCKED, require_public_rooms
from gateway.http.days import read_day
from gateway.http.finding import find_room
from gateway.http.problems import DOCUMENTED, HttpError
from gateway.http.reopening import reopen

router = APIRouter(prefix="/api/rooms", dependencies=[NOT_BLOCKED], responses=DOCUMENTED)

_CREATE_SECONDS = 10
_JSON = "application/json"


@router.post("", status_code=201)
async def create_room(caller: Identified, request: NewRoom | None = None) -> CreatedRoom:
    request = request or NewRoom()
    if request.reopen:
        return await reopen(caller, request.reopen)
    if request.bot_only and not caller.operator:
        raise HttpError("unauthorized", "A bot-only room needs the operator token.")
    (room,) = await create_rooms(caller, request, 1, _CREATE_SECONDS)
    return room


@router.get("", response_model=RoomList)
async def list_rooms(
    caller: Identified, cursor: Annotated[str, Query(pattern="^[0-9A-Z]{0,16}$")] = ""
) -> Response:
    return Response(await caller.gateway.public_list.page(cursor), media_type=_JSON)


@router.get("/{code}", response_model=Summary)
async def get_room(caller: Identified, code: str) -> Response:
    room = await find_room(caller, code)
    summary = await caller.gateway.cluster.store.run(lambda store: summaries.of_room(store, room))
    if summary is None:
        raise Unavailable("This room cannot be read.")
    return Response(encode(summary), media_type=_JSON)


async def create_rooms(
    caller: Caller, request: NewRoom, count: int, seconds: float
) -> list[CreatedRoom]:
    """At least one room, and fewer than `count` only when time ran out."""
    gateway = caller.gateway
    if not caller.may_open_rooms:
        raise Maintenance
    if request.public:
        require_public_rooms(gateway)
    options = options_of(request, caller)
    created: list[CreatedRoom] = []
    give_up = time.monotonic() + seconds
    for _ in range(2):  # A code is taken about once in a million tries.
        drawn = {tokens.new_code(): tokens.new_token() for _ in range(count - len(created))}
        specs = [RoomSpec(code, options, tokens.credential(token)) for code, token in drawn.items()]
        left = give_up - time.monotonic()
        codes = await gateway.cluster.directory.create(specs, left) if specs and left > 0 else []
        created += [CreatedRoom(code=code, token=drawn[code]) for code in codes]
    if not created:
        raise Unavailable("No actor was ready in time.")
    return created


def options_of(request: NewRoom, caller: Caller) -> Options:
    settings = caller.gateway.settings

    def ms(seconds: float | None, default: float = 0) -> int:
        return round((default if seconds is None else seconds) * 1000)

    return Options(
        name=request.name or "",
        public=request.public,
        turn_ms=ms(request.turn_seconds) or None,
        bot_ms=ms(request.bot_seconds, settings.bot_seconds),
        collect_ms=ms(request.collect_seconds, settings.collect_seconds),
        grace_ms=ms(settings.grace_seconds),
        absence_ms=ms(settings.absence_seconds),
        expiry_ms=ms(settings.expiry_seconds),
        lifetime_ms=ms(request.lifetime_seconds) if request.bot_only else None,
        max_people=settings.people_per_room,
        hints=request.hints,
        target=request.target_score or 100,
        holder=caller.holder,
        challenge=None if request.challenge is None else read_day(request.challenge, time.time()),
    )
