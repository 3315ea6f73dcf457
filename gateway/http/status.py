"""The operator route that says how the whole server is doing."""

import os
import time

from fastapi import APIRouter
from pydantic import Field

from cluster.protocol import load_tests
from cluster.protocol.config import (
    Condition,
    DirectoryStatus,
    GatewayStatus,
    NodeStatus,
    Sample,
    Unavailable,
)
from cluster.protocol.reports import read_report
from cluster.store.identity import warnings_of
from cluster.store.interface import BACKUP_MARK, find_orphans, time_in
from cluster.tasks import failing_loops
from engine.protocol.messages import Model
from gateway.context import Identified
from gateway.http.access import OPERATORS_ONLY
from gateway.http.problems import DOCUMENTED
from gateway.release import COMMIT, release

router = APIRouter(prefix="/api/operator", dependencies=[OPERATORS_ONLY], responses=DOCUMENTED)


class ActorStatus(Model):
    name: str
    node_id: str
    pid: int
    rooms: int


class ClusterStatus(Model):
    version: str
    commit: str | None
    """The one that this gateway was built from, if that is known."""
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
    """What is failing now, and settings of the store or the proxy that need mending."""
    saved_matches: int = 0
    overflow_rooms: int | None = 0
    """The setting. None for as many as the nodes can hold."""
    load_tests: dict[str, dict[str, int]] = Field(default_factory=dict)
    """The counters of the bot-only rooms named "Load test ...", by name."""
    people: int = 0
    """Connected to rooms."""
    notice: str = ""
    notice_until: float | None = None
    """This and the other moments are in seconds since 1970."""
    maintenance: bool = False
    blocks: int = 0
    now: float
    uptime_seconds: int
    """Of this gateway."""
    last_backup: float | None
    gateways: list[GatewayStatus]
    """Those of this cluster."""


class History(Model):
    samples: list[Sample]
    """Of the last ten minutes, oldest first."""


@router.get("/history")
async def get_history(caller: Identified) -> History:
    return History(samples=await caller.gateway.cluster.directory.history())


@router.get("/status")
async def get_status(caller: Identified) -> ClusterStatus:
    gateway = caller.gateway
    directory, now = await gateway.cluster.directory.refresh(), time.time()
    try:
        owners, rooms, counters, warnings = await gateway.cluster.store.run(
            lambda store: (store.owners(), store.count(), store.counters(), warnings_of(store, now))
        )
    except Unavailable as error:  # An operator may see the store's own words.
        raise Unavailable(f"{error} {error.__cause__}".strip()) from error
    condition, me = gateway.cluster.directory.condition, gateway.cluster.directory.gateway
    marks = await gateway.cluster.store.run(lambda store: store.marks())
    counters, tests = load_tests.split(counters)
    warnings += _failures(condition)
    if stranded := len(await gateway.cluster.store.run(find_orphans)):
        warnings.append(f"{stranded} room(s) have no actor, and stand still until they get one.")
    warnings += gateway.moderation.proxies.warnings(gateway.moderation.blocks)
    reports = [read_report(owner.report) for owner in owners]
    return ClusterStatus(
        version=release(),
        commit=COMMIT,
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
        saved_matches=await gateway.cluster.store.run(lambda store: store.count_saved()),
        overflow_rooms=gateway.settings.overflow_rooms,
        load_tests=tests,
        people=sum(report.people for report in reports),
        notice=gateway.moderation.notice,
        notice_until=gateway.moderation.notice_until,
        maintenance=gateway.moderation.maintenance,
        blocks=len(gateway.moderation.blocks),
        now=now,
        uptime_seconds=int(now - me.started_at),
        last_backup=time_in(marks, BACKUP_MARK) or None,
        gateways=condition.gateways if condition else [me],
    )


def _failures(condition: Condition | None) -> list[str]:
    loops = failing_loops() + (condition.failing_loops if condition else [])
    failures = [f"The {loop} keeps failing. The log has its error." for loop in loops]
    if condition and condition.status.rival:
        failures.append("This cluster stands by, because another one serves under the same name.")
    if condition and condition.store_fault:
        failures.append(f"The store takes no writes. {condition.store_fault}")
    return failures
