"""The public room list. It is read from the store, so every gateway shows the same one."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from msgspec.json import encode

from cluster.client.async_store import AsyncStore
from cluster.protocol.config import Unavailable
from cluster.store import summaries
from cluster.store.interface import Listing, Store, every_listing
from engine.protocol.messages import RoomList
from engine.room.view_types import Summary

PAGE_SIZE = 50
_REFRESH_SECONDS = 0.25
_RECOUNT_SECONDS = 5
_BYTES_A_SECOND = 2_400
"""To each lobby socket. A short list is pushed at once, and a full page every few seconds."""


class PublicList:
    def __init__(self, store: AsyncStore, *, hidden: bool = False) -> None:
        self._store = store
        self._hidden = hidden
        self._watchers: set[Callable[[str], None]] = set()
        self._pushed: str | None = None
        self._first = ""
        self._first_read_at = -_REFRESH_SECONDS
        self._people = 0
        self._counted_at = -float(_RECOUNT_SECONDS)
        self._reading = asyncio.Lock()

    async def page(self, cursor: str = "") -> str:
        """A `RoomList` as JSON. Everyone asks for the first page, so that one is shared."""
        if cursor:
            return await self._read(cursor)
        async with self._reading:
            if (now := time.monotonic()) - self._first_read_at > _REFRESH_SECONDS:
                self._first, self._first_read_at = await self._read(""), now
            return self._first

    def watch(self, show: Callable[[str], None]) -> None:
        self._watchers.add(show)
        if self._pushed:
            show(self._pushed)

    def unwatch(self, show: Callable[[str], None]) -> None:
        self._watchers.discard(show)
        if not self._watchers:
            self._pushed = None

    async def push_for_ever(self) -> None:
        while True:  # noqa: ASYNC110
            await asyncio.sleep(await self.push())

    async def push(self) -> float:
        """Shows the first page if it has changed, and gives the seconds until it may again."""
        with suppress(Unavailable):
            if self._watchers and (page := await self.page()) != self._pushed:
                self._pushed = page if self._watchers else None
                for show in self._watchers:
                    show(page)
                return max(_REFRESH_SECONDS, len(page) / _BYTES_A_SECOND)
        return _REFRESH_SECONDS

    async def _read(self, cursor: str) -> str:
        if self._hidden:
            return RoomList(rooms=[], next=None, people=0).model_dump_json()
        listings = await self._store.run(lambda store: store.public(cursor, PAGE_SIZE + 1))
        shown = listings[:PAGE_SIZE]
        more = shown[-1].rank if len(listings) > PAGE_SIZE else None
        rooms = _readable(shown)
        people = await self._count_everyone() if cursor or more else _people_in(rooms)
        return encode({"type": "rooms", "rooms": rooms, "next": more, "people": people}).decode()

    async def _count_everyone(self) -> int:
        """It takes a reading of the whole list, so the count is kept for a while."""
        if (now := time.monotonic()) - self._counted_at > _RECOUNT_SECONDS:
            self._people, self._counted_at = await self._store.run(_people_listed), now
        return self._people


def _readable(listings: Iterable[Listing]) -> list[Summary]:
    return [summary for each in listings if (summary := summaries.read(each.summary))]


def _people_in(rooms: list[Summary]) -> int:
    return sum(room["people"] for room in rooms)


def _people_listed(store: Store) -> int:
    return _people_in(_readable(every_listing(store)))
