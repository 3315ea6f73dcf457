"""The HTTP routes that need the operator token. None of them shows a card."""

import time
from datetime import UTC, datetime
from typing import Annotated, cast

from fastapi import APIRouter
from pydantic import Field

from cluster.protocol.calls import Inspect
from cluster.protocol.config import Unavailable
from cluster.protocol.reports import read_report
from cluster.store import set_aside
from engine.protocol.messages import CreatedRoom, Model, NewRoom
from engine.room.view_types import RoomView
from gateway.context import Identified
from gateway.http.access import OPERATORS_ONLY
from gateway.http.finding import find_room
from gateway.http.problems import DOCUMENTED, HttpError
from gateway.http.room_routes import create_rooms
from gateway.http.status import ClusterStatus, get_status
from gateway.tokens import read_code

_BULK_SECONDS = 120

router = APIRouter(prefix="/api/operator", dependencies=[OPERATORS_ONLY], responses=DOCUMENTED)


class Placement(Model):
    actor_id: str
    node_id: str
    pid: int
    seq: int


class NewRooms(NewRoom):
    count: Annotated[int, Field(ge=1, le=1000)]


class CreatedRooms(Model):
    rooms: list[CreatedRoom]
    """Fewer than asked for if actors could not be started in time."""


class Codes(Model):
    codes: Annotated[list[str], Field(max_length=20_000)]


class SetAsideRoom(Model):
    code: str
    since: datetime
    until: datetime
    """When its copy will be deleted."""


class SetAsideRooms(Model):
    rooms: list[SetAsideRoom]
    """Oldest first."""


class Code(Model):
    code: Annotated[str, Field(max_length=16)]


class Activate(Model):
    cluster: Annotated[str, Field(pattern=r"^[\w.-]{1,64}$")]


class Drain(Model):
    node: str
    """Its id, address or hostname."""
    draining: bool = True


@router.post("/activate")
async def activate(caller: Identified, request: Activate) -> ClusterStatus:
    """Moves every room to the cluster of that name, through the store."""
    await caller.gateway.cluster.directory.activate(request.cluster)
    return await get_status(caller)


@router.post("/drain")
async def drain(caller: Identified, request: Drain) -> ClusterStatus:
    """Moves a node's rooms to other nodes, and gives it no more."""
    directory = caller.gateway.cluster.directory
    nodes = (await directory.refresh()).nodes
    named = [node for node in nodes if request.node in (node.id, node.address, node.hostname)]
    if not named:
        raise HttpError("not_found", "This cluster has no such node for rooms.")
    if len(named) > 1:
        raise HttpError("bad_request", "Several nodes have that name. Give an id.")
    await directory.set_draining(named[0].id, request.draining)
    return await get_status(caller)


@router.get("/rooms/{code}/state")
async def get_state(caller: Identified, code: str) -> RoomView:
    """What a watcher would see, without counting as one."""
    room = await find_room(caller, code)
    return cast(RoomView, (await caller.gateway.cluster.actors.ask(room, Inspect(room.code))).view)


@router.get("/rooms/{code}")
async def get_placement(caller: Identified, code: str) -> Placement:
    room = await find_room(caller, code)
    report = read_report(await caller.gateway.cluster.store.run(lambda s: s.report(room.owner)))
    if not (room.leased and report.pid):
        raise Unavailable("This room is being recovered.")
    return Placement(actor_id=report.actor_id, node_id=report.node_id, pid=report.pid, seq=room.seq)


@router.post("/rooms", status_code=201)
async def create_many(caller: Identified, request: NewRooms) -> CreatedRooms:
    rooms = await create_rooms(caller, request, request.count, _BULK_SECONDS)
    return CreatedRooms(rooms=rooms)


@router.post("/rooms/close")
async def close_many(caller: Identified, request: Codes) -> Codes:
    """Answers with the codes of the rooms that it closed."""
    codes = list(filter(None, map(read_code, request.codes)))
    return Codes(codes=await caller.gateway.cluster.actors.close(codes))


@router.get("/set-aside")
async def list_set_aside(caller: Identified) -> SetAsideRooms:
    kept = await caller.gateway.cluster.store.run(
        lambda store: set_aside.kept_until(store, time.time())
    )
    rooms = [
        SetAsideRoom(code=copy_id.code, since=_moment(copy_id.at), until=_moment(until))
        for copy_id, until in kept.items()
    ]
    return SetAsideRooms(rooms=rooms)


@router.post("/restore")
async def restore(caller: Identified, request: Code) -> Code:
    """Puts back a room that was set aside, as it was last saved."""
    code = request.code.upper()
    try:
        await caller.gateway.cluster.store.run(lambda store: set_aside.restore(store, code))
    except set_aside.NoCopy as error:
        raise HttpError("not_found", str(error)) from None
    except set_aside.CannotRestore as error:
        raise HttpError("cannot_restore", str(error)) from None
    return Code(code=code)


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)
