"""Finds places at public tables for strangers.

Every gateway asks here, so that people who ask at once fill one table before the next is opened.
The rooms themselves keep the promises. So a count here that is out of date costs one more try, and
never gives a place twice.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, takewhile

from cluster.directory.actor_pool import Pool
from cluster.protocol import calls
from cluster.protocol.calls import RoomSpec, Seeker
from cluster.protocol.channel import NoAnswer
from cluster.protocol.config import Maintenance, TooManyRooms, Unavailable
from cluster.store import summaries
from cluster.store.interface import Located, Store, every_listing
from engine.cards import SEATS
from engine.room.view_types import Summary

_MOST_TRIES = 20
_FULL_RANK = "2"
"""Rooms from here on in the public list have a person in every seat."""


@dataclass(slots=True)
class _Table:
    places: int
    started: bool = False
    opening: asyncio.Future[list[str]] | None = None
    asking: int = 0
    changed: int = 0
    """When an answer last came from it, by the matchmaker's own count of events."""


class Matchmaker:
    def __init__(
        self,
        store: Store,
        pool: Pool,
        create: Callable[[list[RoomSpec], float], Awaitable[list[str]]],
    ) -> None:
        self._store = store
        self._pool = pool
        self._create = create
        self._tables: dict[str, _Table] = {}
        self._opened: set[str] = set()
        """A table is not in the public list until someone is connected to it."""
        self._events = count(1)
        self._read_at = 0
        self._reading = asyncio.Lock()

    async def find(self, seeker: Seeker, seconds: float) -> str:
        """The table's code. Raises as `create` does, if it takes a new table."""
        avoid, own = set(seeker.avoid), seeker.new_table and seeker.new_table.code
        for _ in range(_MOST_TRIES):
            await self._read_offers()
            code = self._best(avoid)
            if code is None:
                if seeker.new_table is None:
                    raise Maintenance
                if own in avoid:
                    break
                code = self._open(seeker.new_table, seconds)
            try:
                if await self._promise(code, seeker.credential, seconds):
                    return code
            except TooManyRooms:
                if code == own:  # Otherwise it is the share of whoever was opening this table.
                    raise
            avoid.add(code)
        raise Unavailable("No table was ready in time.")

    def _best(self, avoid: set[str]) -> str | None:
        """A table that has yet to start before a match, and of those the one with most people."""
        offers = (
            (table.started, table.places, code)
            for code, table in self._tables.items()
            if table.places > 0 and code not in avoid
        )
        best = min(offers, default=None)
        return best[2] if best else None

    def _open(self, spec: RoomSpec, seconds: float) -> str:
        opening = asyncio.ensure_future(self._create([spec], seconds))
        self._tables[spec.code] = _Table(len(SEATS), opening=opening)
        self._opened.add(spec.code)
        return spec.code

    async def _promise(self, code: str, credential: str, seconds: float) -> bool:
        table = self._tables[code]
        table.places -= 1
        table.asking += 1
        try:
            if table.opening and not await asyncio.shield(table.opening):
                raise Unavailable("No actor was ready in time.")
            room = (await asyncio.to_thread(self._store.locate, [code])).get(code)
            if isinstance(room, Located) and (actor := self._pool.actors.get(room.owner)):
                with suppress(NoAnswer):
                    promise = calls.PromisePlace(code, credential)
                    return bool(await calls.ask(actor.address, promise, seconds))
            return False
        except TimeoutError:
            # Not a refusal: to open another table would only add to the load.
            raise Unavailable("The table did not answer in time.") from None
        finally:
            table.asking -= 1
            table.changed = next(self._events)

    async def _read_offers(self) -> None:
        """One reading serves all who asked before it began."""
        asked_at = next(self._events)
        async with self._reading:
            if self._read_at > asked_at:
                return
            began, opened = next(self._events), list(self._opened)
            offers = await asyncio.to_thread(self._offers, opened)
            tables = {
                offer["code"]: _Table(offer.get("places", 0), offer["phase"] != "lobby")
                for offer in offers
            }
            # The reading may or may not show the promises that were being made meanwhile.
            for code, table in self._tables.items():
                if table.asking or table.changed > began:
                    tables[code] = table
            self._tables, self._read_at = tables, began
            self._opened &= {code for code, table in tables.items() if not table.started}

    def _offers(self, opened: list[str]) -> list[Summary]:
        found = self._store.locate(opened).values()
        stored = [room.summary for room in found if isinstance(room, Located)]
        with_a_seat = takewhile(
            lambda each: (each.rank or "") < _FULL_RANK, every_listing(self._store)
        )
        stored += [listing.summary for listing in with_a_seat]
        return list(filter(None, map(summaries.read, stored)))
