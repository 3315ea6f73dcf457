"""The HTTP routes that need the operator token. None of them shows a card."""

import os
from importlib.metadata import version
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends
from pydantic import Field

from cluster.config import DirectoryStatus, Unavailable
from cluster.wire import Report
from gateway.context import Identified
from gateway.messages import CreatedRoom, Model, NewRoom
from gateway.problems import DOCUMENTED, Rejected
from gateway.room_routes import create_rooms, find_room
from gateway.tokens import read_code

_BULK_SECONDS = 120


async def _operators_only(caller: Identified) -> None:
    if not caller.operator:
        raise Rejected("unauthorized", "This route needs the operator token.")


router = APIRouter(
    prefix="/api/operator", dependencies=[Depends(_operators_only)], responses=DOCUMENTED
)


class Placement(Model):
    actor_id: str
    node_id: str
    pid: int
    seq: int


class ActorStatus(Model):
    name: str
    node_id: str
    pid: int
    rooms: int


class ClusterStatus(Model):
    version: str
    gateway_pid: int
    store: str
    """`sqlite` or `redis`."""
    rooms_per_actor: int
    rooms: int
    directory: DirectoryStatus
    actors: list[ActorStatus]
    """Spares included."""
    counters: dict[str, int]
    """Totals kept in the store. `late_ms:N` counts bot-only moves saved N ms late."""


class NewRooms(NewRoom):
    count: Annotated[int, Field(ge=1, le=1000)]


class CreatedRooms(Model):
    rooms: list[CreatedRoom]
    """Fewer than asked for if actors could not be started in time."""


class Codes(Model):
    codes: Annotated[list[str], Field(max_length=20_000)]


@router.get("/status")
async def get_status(caller: Identified) -> ClusterStatus:
    gateway = caller.gateway
    directory = await gateway.rooms.refresh()
    owners, rooms, counters = await gateway.rooms.read(
        lambda store: (store.owners(), store.count(), store.counters())
    )
    reports = [msgspec.json.decode(owner.report, type=Report) for owner in owners]
    return ClusterStatus(
        version=version("copas"),
        gateway_pid=os.getpid(),
        store="redis" if gateway.settings.store else "sqlite",
        rooms_per_actor=gateway.settings.rooms_per_actor,
        rooms=rooms,
        directory=directory,
        actors=[
            ActorStatus(name=owner.name, node_id=report.node_id, pid=report.pid, rooms=owner.rooms)
            for owner, report in zip(owners, reports, strict=True)
        ],
        counters=counters,
    )


@router.get("/rooms/{code}")
async def get_placement(caller: Identified, code: str) -> Placement:
    room = await find_room(caller, code)
    for owner in await caller.gateway.rooms.read(lambda store: store.owners()):
        if owner.name == room.owner:
            report = msgspec.json.decode(owner.report, type=Report)
            return Placement(
                actor_id=report.actor_id, node_id=report.node_id, pid=report.pid, seq=room.seq
            )
    raise Unavailable("This room is being recovered.")


@router.post("/rooms", status_code=201)
async def create_many(caller: Identified, request: NewRooms) -> CreatedRooms:
    rooms = await create_rooms(caller.gateway, request, request.count, _BULK_SECONDS)
    return CreatedRooms(rooms=rooms)


@router.post("/rooms/close")
async def close_many(caller: Identified, request: Codes) -> Codes:
    """Answers with the codes of the rooms that it closed."""
    codes = list(filter(None, map(read_code, request.codes)))
    return Codes(codes=await caller.gateway.rooms.end(codes))
