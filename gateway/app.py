"""Puts the gateway together."""

import os
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from fastapi import APIRouter, FastAPI, Response
from fastapi.middleware.cors import CORSMiddleware
from prometheus_client import CONTENT_TYPE_LATEST

from cluster.client.cluster import Cluster
from cluster.protocol.config import GatewayStatus, Unavailable
from cluster.store.interface import StoreDown
from cluster.tasks import Tasks, failing_loops
from gateway.context import Gateway, Identified
from gateway.http import (
    match_routes,
    moderation,
    operator_routes,
    quick_join,
    room_routes,
    room_search,
    status,
)
from gateway.http.access import OPERATORS_OR_INSIDE
from gateway.http.console import add_console
from gateway.http.head import HeadAsGet
from gateway.http.page import add_page
from gateway.http.problems import DOCUMENTED, add_problem_handlers
from gateway.http.request_checks import RequestChecks, normalise_origin
from gateway.limits import Limits
from gateway.metrics import Metrics
from gateway.operator_tokens import TokenFile
from gateway.proxies import Proxies
from gateway.public_list import PublicList
from gateway.release import COMMIT, release
from gateway.settings import Settings
from gateway.ws import sockets

_probes = APIRouter(responses=DOCUMENTED)


@_probes.get("/healthz")
async def healthz() -> dict[str, str]:
    return {"status": "alive"}


@_probes.get("/readyz")
async def readyz(caller: Identified) -> dict[str, str]:
    """Stays ready when the cluster is full or loses its head or nodes, so people can reconnect."""
    gateway = caller.gateway
    if gateway.draining:
        raise Unavailable("This gateway is shutting down.")
    if failing := failing_loops():
        raise Unavailable(f"This gateway's {failing[0]} has failed, and is starting again.")
    await gateway.cluster.store.locate("")
    if not gateway.cluster.directory.active:
        raise Unavailable("Another cluster is the active one.")
    if not gateway.cluster.directory.has_had_a_node:
        raise Unavailable("No node can hold rooms yet.")
    return {"status": "ready"}


@_probes.get("/metrics", response_class=Response, dependencies=[OPERATORS_OR_INSIDE])
async def metrics(caller: Identified) -> Response:
    return Response(await caller.gateway.metrics.render(), media_type=CONTENT_TYPE_LATEST)


def create_app(
    settings: Settings, operator_token: str | TokenFile, on_ray_lost: Callable[[], None]
) -> FastAPI:
    """Ray must already be connected (see `cluster.ray_internals.boot`)."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        try:
            cluster, tasks = await start(app)
        except StoreDown as refusal:
            app.state.refusal = refusal
            raise
        yield
        tasks.cancel()
        await cluster.close()

    async def start(app: FastAPI) -> tuple[Cluster, Tasks]:
        me = GatewayStatus(socket.gethostname(), os.getpid(), release(), COMMIT, int(time.time()))
        cluster, tasks = Cluster(settings.cluster_config, me), Tasks()
        public_list = PublicList(cluster.store, hidden=not settings.public_rooms)
        app.state.gateway = Gateway(
            settings, operator_token, cluster, public_list, Limits(settings), Metrics(cluster)
        )
        app.state.gateway.moderation.proxies = app.state.proxies
        tasks.keep("watch on moderation", app.state.gateway.moderation.follow_for_ever)
        await cluster.start(on_ray_lost)
        tasks.keep("public list", public_list.push_for_ever)
        tasks.keep(
            "watch on the active cluster",
            lambda: sockets.send_away_when_inactive(app.state.gateway),
        )
        return cluster, tasks

    # FastAPI's own documentation pages load scripts from another host, so only the schema is kept.
    app = FastAPI(
        title="Copas", version=release(), lifespan=lifespan, docs_url=None, redoc_url=None
    )
    app.state.refusal = None
    app.state.proxies = Proxies(split_list(settings.trusted_proxies))
    for router in (
        _probes,
        room_routes.router,
        match_routes.router,
        quick_join.router,
        status.router,
        room_search.router,
        operator_routes.router,
        moderation.router,
        moderation.for_visitors,
        sockets.router,
    ):
        app.include_router(router)
    add_console(app)
    add_page(app, public_rooms=settings.public_rooms, contact_url=settings.contact_url)
    add_problem_handlers(app)
    origins = [normalise_origin(origin) for origin in split_list(settings.allowed_origins)]
    if origins:
        app.add_middleware(
            CORSMiddleware, allow_origins=origins, allow_methods=["GET", "HEAD", "POST"]
        )
    app.add_middleware(RequestChecks, allowed_origins=origins, operator_token=operator_token)
    app.add_middleware(HeadAsGet)
    return app


def split_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]
