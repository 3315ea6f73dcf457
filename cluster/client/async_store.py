"""The store, for a gateway's event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from cluster.protocol.config import Unavailable
from cluster.store.interface import Located, Store, StoreDown, Tombstone

T = TypeVar("T")

_LONGEST_SECONDS = 5.0


class AsyncStore:
    def __init__(self, store: Store) -> None:
        self._store = store
        # Apart from the threads that call Ray, which would seem dead behind a slow store's queue.
        self._threads = ThreadPoolExecutor(thread_name_prefix="store")

    async def run(self, work: Callable[[Store], T]) -> T:
        """Raises `Unavailable`."""
        try:
            answer = asyncio.wrap_future(self._threads.submit(work, self._store))
            return await asyncio.wait_for(answer, _LONGEST_SECONDS)
        except (StoreDown, TimeoutError) as error:
            raise Unavailable(getattr(error, "for_visitors", StoreDown.for_visitors)) from error

    async def locate(self, code: str) -> Located | Tombstone | None:
        return (await self.run(lambda store: store.locate([code]))).get(code)
