"""A gateway's calls to the actors that run rooms."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from typing import TypeVar

from cluster.client.async_store import AsyncStore
from cluster.protocol import calls, timing
from cluster.protocol.addresses import address_in
from cluster.protocol.channel import NoAnswer
from cluster.protocol.config import Unavailable
from cluster.protocol.reports import read_report
from cluster.store.interface import Located, Owner, Tombstone, close_expired
from engine.room.overview import Overview

T = TypeVar("T")

_RETRY_SECONDS = 0.1
_TRIES_TO_CLOSE = 5
_SURVEY_SECONDS = 0.8


class ActorClient:
    def __init__(self, store: AsyncStore) -> None:
        self._store = store

    async def ask(
        self, room: Located, call: calls.RoomCall[T], seconds: float = timing.PATIENCE
    ) -> T:
        """It follows a room that is moving. Raises `Unavailable`."""
        found: Located | Tombstone | None = room
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while isinstance(found, Located):
                    if (answer := await self._call(found.owner, call, seconds)) is not None:
                        return answer
                    await asyncio.sleep(_RETRY_SECONDS)
                    found = await self._store.locate(room.code)
        raise Unavailable("This room's actor does not answer.")

    async def survey(self, call: calls.Survey) -> tuple[dict[str, Overview], list[str]]:
        """What all the actors say, and the names of those that said nothing in time."""
        owners = [owner for owner in await self._store.run(lambda s: s.owners()) if owner.rooms]
        found: dict[str, Overview] = {}
        silent = {owner.name for owner in owners}

        async def ask(owner: Owner) -> None:
            with suppress(NoAnswer, TimeoutError):
                address = address_in(read_report(owner.report), owner.name)
                found.update(await calls.ask(address, call, _SURVEY_SECONDS))
                silent.remove(owner.name)

        await asyncio.gather(*map(ask, owners))
        return found, list(silent)

    async def close(self, codes: list[str]) -> list[str]:
        """Gives the rooms that it closed, expired ones included."""
        expired = await self._store.run(lambda store: close_expired(store, codes))
        asked = left = await self._live(codes)
        for _ in range(_TRIES_TO_CLOSE):  # Some may be moving.
            by_owner = defaultdict(list)
            for code, owner in left.items():
                by_owner[owner].append(code)
            began, seconds = time.monotonic(), 10 * timing.PATIENCE
            await asyncio.gather(
                *(self._call(owner, calls.Close(some), seconds) for owner, some in by_owner.items())
            )
            # An actor exits with its last room, and its answer may be lost, so the store is asked.
            left = await self._live(list(left))
            if not left or time.monotonic() - began > timing.PATIENCE:
                break
            await asyncio.sleep(_RETRY_SECONDS)
        return expired + [code for code in asked if code not in left]

    async def _live(self, codes: list[str]) -> dict[str, str]:
        """With their owners."""
        found = (await self._store.run(lambda store: store.locate(codes))).values()
        return {room.code: room.owner for room in found if isinstance(room, Located)}

    async def _call(self, owner: str, call: calls.Call[T], seconds: float) -> T | None:
        report = read_report(await self._store.run(lambda store: store.report(owner)))
        with suppress(NoAnswer, TimeoutError):
            return await calls.ask(address_in(report, owner), call, seconds)
        return None
