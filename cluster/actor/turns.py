"""The one way into a room actor's turn, for a call or for a room's thinking."""

import asyncio

from cluster.store.interface import StoreDown


class Turns:
    def __init__(self) -> None:
        self.due = asyncio.Event()
        """Set it to have the actor take a turn."""
        self.awaited = False
        self.stalled: StoreDown | None = None
        """Why the latest turn could not be saved."""
        self._begun = asyncio.Event()
        self._over = asyncio.Event()

    async def enter(self) -> None:
        """What the caller does from here to its next `await` is part of a turn, and saved with it.
        While the store is down, it waits."""
        self.awaited = True
        self.due.set()
        await self._begun.wait()

    async def saved(self) -> None:
        """For a caller in a turn: waits for its end."""
        await self._over.wait()
        self.require_store()

    def require_store(self) -> None:
        if self.stalled:
            raise StoreDown(str(self.stalled))

    async def let_in(self) -> None:
        """The actor's side of `enter`."""
        if self.awaited:
            self.awaited = False
            _wake_waiters(self._begun)
            await asyncio.sleep(0)  # They were woken first, so all of them run before this returns.

    def end(self, stalled: StoreDown | None) -> None:
        self.stalled = stalled
        _wake_waiters(self._over)


def _wake_waiters(event: asyncio.Event) -> None:
    event.set()
    event.clear()
