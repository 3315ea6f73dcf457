"""A gateway's calls to the actors that run rooms."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from typing import TypeVar

from cluster.client.async_store import AsyncStore
from cluster.protocol import calls, timing
from cluster.protocol.addresses import address_in
from cluster.protocol.channel import NoAnswer
from cluster.protocol.config import Unavailable
from cluster.protocol.reports import read_report
from cluster.store.interface import Located

T = TypeVar("T")


class ActorClient:
    def __init__(self, store: AsyncStore) -> None:
        self._store = store

    async def ask(
        self, room: Located, call: calls.RoomCall[T], seconds: float = timing.PATIENCE
    ) -> T:
        """Raises `Unavailable`."""
        if (answer := await self._call(room.owner, call, seconds)) is None:
            raise Unavailable("This room's actor does not answer.")
        return answer

    async def close(self, codes: list[str]) -> list[str]:
        """Gives the rooms that it closed."""
        by_owner = defaultdict(list)
        for room in (await self._store.run(lambda store: store.locate(codes))).values():
            if isinstance(room, Located):
                by_owner[room.owner].append(room.code)
        seconds = 10 * timing.PATIENCE
        await asyncio.gather(
            *(self._call(owner, calls.Close(some), seconds) for owner, some in by_owner.items())
        )
        # An actor exits with its last room, and its answer may be lost, so the store is asked.
        asked = [code for some in by_owner.values() for code in some]
        left = await self._store.run(lambda store: store.locate(asked))
        return [code for code in asked if not isinstance(left.get(code), Located)]

    async def _call(self, owner: str, call: calls.Call[T], seconds: float) -> T | None:
        report = read_report(await self._store.run(lambda store: store.report(owner)))
        with suppress(NoAnswer, TimeoutError):
            return await calls.ask(address_in(report, owner), call, seconds)
        return None
