"""The HTTP routes that need the operator token. None of them shows a card."""

import os
import time
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Annotated

import msgspec
from fastapi import APIRouter, Query
from pydantic import Field

from cluster.protocol import load_tests
from cluster.protocol.config import Condition, DirectoryStatus, NodeStatus, Unavailable
from cluster.protocol.wire import Report
from cluster.store import set_aside
from cluster.tasks import failing_loops
from engine.view_types import RoomView, Summary
from gateway.context import Identified
from gateway.http.access import OPERATORS_ONLY
from gateway.http.finding import find_room
from gateway.http.problems import DOCUMENTED, Rejected
from gateway.http.room_routes import create_rooms
from gateway.messages import CreatedRoom, Model, NewRoom
from gateway.tokens import read_code

_BULK_SECONDS = 120
_PAGE_SIZE = 500

router = APIRouter(prefix="/api/operator", dependencies=[OPERATORS_ONLY], responses=DOCUMENTED)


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
    cluster: str
    active_cluster: str
    nodes: list[NodeStatus]
    gateway_pid: int
    store: str
    """`sqlite` or `redis`."""
    rooms_per_actor: int
    rooms: int
    directory: DirectoryStatus
    actors: list[ActorStatus]
    """Spares included."""
    counters: dict[str, int]
    """Totals kept in the store. `late_ms:N` counts timers' moves saved N ms late."""
    warnings: list[str] = Field(default_factory=list)
    """What is failing now, and settings of the store that could lose games."""
    saved_matches: int = 0
    overflow_rooms: int | None = 0
    """The setting. None for as many as the nodes can hold."""
    load_tests: dict[str, dict[str, int]] = Field(default_factory=dict)
    """The counters of the bot-only rooms named "Load test ...", by name."""
    people: int = 0
    """Connected to rooms."""
    notice: str = ""
    blocks: int = 0


class NewRooms(NewRoom):
    count: Annotated[int, Field(ge=1, le=1000)]


class CreatedRooms(Model):
    rooms: list[CreatedRoom]
    """Fewer than asked for if actors could not be started in time."""


class Codes(Model):
    codes: Annotated[list[str], Field(max_length=20_000)]


class StoredRoom(Summary):
    owner: str
    seq: int
    recovering: bool


class AllRooms(Model):
    rooms: list[StoredRoom]
    next: str | None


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


@router.get("/status")
async def get_status(caller: Identified) -> ClusterStatus:
    gateway = caller.gateway
    directory = await gateway.rooms.refresh()
    try:
        owners, rooms, counters, warnings = await gateway.rooms.read(
            lambda store: (store.owners(), store.count(), store.counters(), store.warnings())
        )
    except Unavailable as error:  # An operator may see the store's own words.
        raise Unavailable(f"{error} {error.__cause__}".strip()) from error
    counters, tests = load_tests.split(counters)
    warnings += _failures(gateway.rooms.condition)
    reports = [msgspec.json.decode(owner.report, type=Report) for owner in owners]
    return ClusterStatus(
        version=version("copas"),
        cluster=gateway.settings.cluster_name,
        active_cluster=directory.active_cluster,
        nodes=directory.nodes,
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
        warnings=warnings,
        saved_matches=await gateway.rooms.read(lambda store: store.count_saved()),
        overflow_rooms=gateway.settings.overflow_rooms,
        load_tests=tests,
        people=sum(report.people for report in reports),
        notice=gateway.orders.notice,
        blocks=len(gateway.orders.blocks),
    )


@router.post("/activate")
async def activate(caller: Identified, request: Activate) -> ClusterStatus:
    """Moves every room to the cluster of that name, through the store."""
    await caller.gateway.rooms.activate(request.cluster)
    return await get_status(caller)


@router.post("/drain")
async def drain(caller: Identified, request: Drain) -> ClusterStatus:
    """Moves a node's rooms to other nodes, and gives it no more."""
    rooms = caller.gateway.rooms
    nodes = (await rooms.refresh()).nodes
    named = [node for node in nodes if request.node in (node.id, node.address, node.hostname)]
    if not named:
        raise Rejected("not_found", "This cluster has no such node for rooms.")
    if len(named) > 1:
        raise Rejected("bad_request", "Several nodes have that name. Give an id.")
    await rooms.set_draining(named[0].id, request.draining)
    return await get_status(caller)


@router.get("/rooms")
async def list_all(
    caller: Identified, cursor: Annotated[str, Query(pattern="^[0-9A-Z]{0,16}$")] = ""
) -> AllRooms:
    found = await caller.gateway.rooms.read(lambda store: store.rooms(cursor, _PAGE_SIZE))
    rooms = [
        StoredRoom(
            **msgspec.json.decode(room.summary, type=Summary),
            owner=room.owner,
            seq=room.seq,
            recovering=not room.leased,
        )
        for room in found
    ]
    return AllRooms(rooms=rooms, next=found[-1].code if len(found) == _PAGE_SIZE else None)


@router.get("/rooms/{code}/state")
async def get_state(caller: Identified, code: str) -> RoomView:
    """What a watcher would see, without counting as one."""
    return await caller.gateway.rooms.inspect(await find_room(caller, code))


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


@router.get("/set-aside")
async def list_set_aside(caller: Identified) -> SetAsideRooms:
    kept = await caller.gateway.rooms.read(lambda store: set_aside.kept_until(store, time.time()))
    rooms = [
        SetAsideRoom(code=aside.code, since=_moment(aside.at), until=_moment(until))
        for aside, until in kept.items()
    ]
    return SetAsideRooms(rooms=rooms)


@router.post("/restore")
async def restore(caller: Identified, request: Code) -> Code:
    """Puts back a room that was set aside, as it was last saved."""
    code = request.code.upper()
    try:
        await caller.gateway.rooms.read(lambda store: set_aside.restore(store, code))
    except set_aside.NoCopy as error:
        raise Rejected("not_found", str(error)) from None
    except set_aside.CannotRestore as error:
        raise Rejected("cannot_restore", str(error)) from None
    return Code(code=code)


def _failures(condition: Condition | None) -> list[str]:
    loops = failing_loops() + (condition.failing_loops if condition else [])
    failures = [f"The {loop} keeps failing. The log has its error." for loop in loops]
    if condition and condition.store_fault:
        failures.append(f"The store takes no writes. {condition.store_fault}")
    return failures


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)
