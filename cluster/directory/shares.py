"""How many rooms one address may have, and how fast it may open them, in the whole cluster.

An address is known here only by its keyed hash, `Options.holder`. Rooms outlive a directory, so a
new one counts them again from the store.
"""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from itertools import count

from cluster.protocol.calls import RoomSpec
from cluster.protocol.config import OPERATOR, ClusterConfig, TooFast, TooManyRooms
from cluster.store.interface import Located, Store, StoreDown, every_room
from engine.saving import snapshot

WINDOW_SECONDS = 600
_MORE_THAN_AT_ONCE = 100


@dataclass(slots=True)
class _Share:
    rooms: set[str] = field(default_factory=set)
    """Some may have ended since."""
    opening: Counter[str] = field(default_factory=Counter)
    opened_at: list[float] = field(default_factory=list)

    @property
    def size(self) -> int:
        return len(self.rooms | self.opening.keys())


def most_at_once(config: ClusterConfig) -> int:
    under_half = max(1, (config.max_rooms - 1) // 2) if config.max_rooms else None
    return min(config.rooms_per_address, under_half or config.rooms_per_address)


class Shares:
    def __init__(self, store: Store, clock: Callable[[], float] = time.monotonic) -> None:
        self._store = store
        self._clock = clock
        self._shares: defaultdict[str, _Share] = defaultdict(_Share)

    @asynccontextmanager
    async def space_for(self, spec: RoomSpec, config: ClusterConfig) -> AsyncIterator[None]:
        """Holds it while the room is created. Raises `TooManyRooms`."""
        holder, most = spec.options.holder, most_at_once(config)
        if holder == OPERATOR:
            yield
            return
        if self._shares[holder].size >= most:
            await self._weed(self._shares[holder])
        share = self._shares[holder]
        if share.size >= most and spec.code not in share.rooms | share.opening.keys():
            raise TooManyRooms(f"One address may have {most} rooms open at once.")
        lately = config.rooms_per_address + _MORE_THAN_AT_ONCE
        if self._opened_lately(share) + share.opening.total() >= lately:
            minutes = WINDOW_SECONDS // 60
            raise TooFast(f"One address may open {lately} rooms in {minutes} minutes.")
        share.opening[spec.code] += 1
        try:
            yield
            share.opened_at.append(self._clock())
        finally:
            share.opening -= Counter([spec.code])
            share.rooms.add(spec.code)  # After an error too, since it may have been opened.

    async def keep_for_ever(self, is_active: Callable[[], bool]) -> None:
        """While this cluster stands by, it is another that opens the rooms."""
        counted = False
        for seconds in count(1):
            with suppress(StoreDown):
                if (active := is_active()) and not counted:
                    await self.recount()
                counted = active
                if seconds % (WINDOW_SECONDS // 2) == 0:
                    await self.forget_the_idle()
            await asyncio.sleep(1)

    async def recount(self) -> None:
        for holder, code in await asyncio.to_thread(lambda: [*self._holders()]):
            self._shares[holder].rooms.add(code)

    async def forget_the_idle(self) -> None:
        for holder, share in list(self._shares.items()):
            if not self._opened_lately(share):
                await self._weed(share)
                if not (share.size or share.opened_at):
                    del self._shares[holder]

    def _holders(self) -> Iterator[tuple[str, str]]:
        for room in every_room(self._store):
            with suppress(snapshot.Unreadable):
                holder = snapshot.options_of(self._store.snapshot(room.code) or b"").holder
                if holder not in ("", OPERATOR):
                    yield holder, room.code

    def _opened_lately(self, share: _Share) -> int:
        since = self._clock() - WINDOW_SECONDS
        share.opened_at = [at for at in share.opened_at if at > since]
        return len(share.opened_at)

    async def _weed(self, share: _Share) -> None:
        codes = list(share.rooms)
        found = await asyncio.to_thread(self._store.locate, codes)
        share.rooms -= {code for code in codes if not isinstance(found.get(code), Located)}
