"""Where a room actor of this Ray cluster listens, from the report that is stored with its lease."""

import asyncio
from contextlib import suppress

from cluster.protocol.channel import Address, NoAnswer, address
from cluster.protocol.reports import Report, read_report
from cluster.ray_internals.identity import cluster_secret, session_name
from cluster.store.interface import Store, StoreDown


def name_prefix() -> str:
    """An actor's name says which Ray cluster it is in, since several may share a store."""
    return f"room-{session_name().removeprefix('session_')}-"


def address_in(report: Report, name: str) -> Address | None:
    if not (report.port and name.startswith(name_prefix())):
        return None
    return address(cluster_secret(), name, report.host, report.port, report.version)


async def find_actor(store: Store, name: str) -> Address:
    """Raises `NoAnswer` unless the store knows it as one of this cluster's."""
    with suppress(StoreDown):
        if found := address_in(read_report(await asyncio.to_thread(store.report, name)), name):
            return found
    raise NoAnswer(name)
