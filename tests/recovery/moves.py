"""Catches a room half way from a shared actor to its own, which otherwise takes milliseconds."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import psutil

from tests.recovery.deployment import WAIT_SECONDS, Deployment, frozen, kill
from tests.recovery.table import Table
from tests.servers.tables import eventually

PARTIES = ("the shared actor", "the new actor", "the directory")
_TRIES = 20


@asynccontextmanager
async def mid_move(server: Deployment, table: Table) -> AsyncIterator[dict[str, psutil.Process]]:
    """Gives the `PARTIES`. The new actor has been chosen for a room, and is frozen until the
    block ends. Another table must be playing, so that there is an actor to share."""

    async def moving_or_moved() -> dict[str, Any] | None:
        status = await server.status()
        return status if _is_moving(status) or not status["directory"]["shared_rooms"] else None

    for _ in range(_TRIES):
        kill(*await server.spares(), await server.actor_of(table.code))
        await table.goes_on()
        spare, *_ = await eventually(server.spares, WAIT_SECONDS)
        with frozen(spare):
            if _is_moving(status := await eventually(moving_or_moved, WAIT_SECONDS)):
                shared = server.process(max(status["actors"], key=lambda a: a["rooms"])["pid"])
                directory = server.process(status["directory"]["pid"])
                yield dict(zip(PARTIES, (shared, spare, directory), strict=True))
                return
    raise AssertionError("No room was seen to move")


def _is_moving(status: dict[str, Any]) -> bool:
    """The directory counts an actor as in use, while the store has no room of that actor's."""
    directory, holding = status["directory"], sum(bool(a["rooms"]) for a in status["actors"])
    return directory["shared_rooms"] > 0 and directory["actors"] > holding
