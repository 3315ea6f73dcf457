"""What operators have set for all visitors: a notice, maintenance, and addresses to keep out.

All are marks in the store, so every gateway follows them, and they outlast a restart.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from cluster.client.async_store import AsyncStore
from cluster.protocol.config import Unavailable
from cluster.store.interface import Store
from gateway.limits import address_group
from gateway.proxies import Network, Proxies, plain_network

log = logging.getLogger(__name__)

_NOTICE_MARK = "notice"
_NOTICE_UNTIL_MARK = "notice_until"
"""In that one's place, for a notice with an end. Its value is the end, a space, and the text."""
_MAINTENANCE_MARK = "maintenance"
_BLOCK_MARK = "block:"
"""Followed by a network. Its value is when the block ends, in seconds since 1970."""
_LATEST_END = 2**37
"""A date can still be written for it."""
_READ_SECONDS = 1


def read_network(text: str) -> Network:
    """A lone address stands for its subscriber, as in the limits. Raises ValueError."""
    return plain_network(address_group(text.strip()))


class Moderation:
    def __init__(self, store: AsyncStore, clock: Callable[[], float] = time.time) -> None:
        self.notice = ""
        self.notice_until: float | None = None
        self.maintenance = False
        self.blocks: dict[Network, float] = {}
        """When each ends."""
        self.listeners: set[Callable[[], None]] = set()
        """Called when the notice or a block has changed."""
        self.proxies = Proxies()
        self._damaged: set[str] = set()
        self._store = store
        self._clock = clock
        self._reading = asyncio.Lock()

    def blocked(self, address: str) -> bool:
        if not self.blocks:
            return False
        try:
            caller = read_network(address)
        except ValueError:  # A proxy may forward any text.
            return False
        # A block may be older than the proxy's place in the settings.
        return any(map(caller.overlaps, self.blocks)) and not self.proxies.trusted_in(caller)

    async def set_notice(self, text: str, seconds: float | None = None) -> None:
        if text and seconds:
            timed = f"{self._clock() + seconds} {text}"
            await self._mark({_NOTICE_UNTIL_MARK: timed, _NOTICE_MARK: None})
        else:
            await self._mark({_NOTICE_MARK: text or None, _NOTICE_UNTIL_MARK: None})

    async def set_maintenance(self, on: bool) -> None:
        await self._mark({_MAINTENANCE_MARK: "on" if on else None})

    async def block(self, network: Network, seconds: float) -> None:
        """For 0 seconds, it lifts the block."""
        await self._store.run(self._forget_ended_blocks)
        until = str(self._clock() + seconds) if seconds else None
        await self._mark({f"{_BLOCK_MARK}{network}": until})

    async def follow_for_ever(self) -> None:
        while True:
            with suppress(Unavailable):  # What was last read stands.
                await self.refresh()
            await asyncio.sleep(_READ_SECONDS)

    async def refresh(self) -> None:
        async with self._reading:  # Or an older answer could replace a newer one.
            marks = await self._store.run(lambda store: store.marks())
            notice, self.notice_until = _notice_in(marks, self._clock())
            self.maintenance, stored = _MAINTENANCE_MARK in marks, (notice, self._blocks(marks))
            if stored != (self.notice, self.blocks):
                self.notice, self.blocks = stored
                for listener in self.listeners:
                    listener()

    async def _mark(self, marks: dict[str, str | None]) -> None:
        await self._store.run(lambda store: [store.mark(*each) for each in marks.items()])
        await self.refresh()

    def _blocks(self, marks: dict[str, str]) -> dict[Network, float]:
        stored, now = _blocks_in(marks), self._clock()
        damaged = {name for name, block in stored.items() if block is None}
        for name in damaged - self._damaged:
            log.warning("The store's entry %a is damaged, and blocks nobody.", name[:100])
        self._damaged = damaged
        return {network: end for network, end in filter(None, stored.values()) if end > now}

    def _forget_ended_blocks(self, store: Store) -> None:
        for name, block in _blocks_in(store.marks()).items():
            if block is None or block[1] <= self._clock():
                store.mark(name, None)


def _notice_in(marks: dict[str, str], now: float) -> tuple[str, float | None]:
    until, _, text = str(marks.get(_NOTICE_UNTIL_MARK)).partition(" ")
    with suppress(ValueError):
        if now < float(until) < _LATEST_END:
            return text, float(until)
    notice = marks.get(_NOTICE_MARK)
    return notice if isinstance(notice, str) else "", None


def _blocks_in(marks: dict[str, str]) -> dict[str, tuple[Network, float] | None]:
    """By the name of its mark. None for one that is damaged."""
    names = (name for name in marks if isinstance(name, str) and name.startswith(_BLOCK_MARK))
    return {name: _block(name.removeprefix(_BLOCK_MARK), marks[name]) for name in names}


def _block(address: str, until: str) -> tuple[Network, float] | None:
    with suppress(ValueError, TypeError):
        network, end = plain_network(address), float(until)
        # Under another spelling, it could not be lifted.
        if str(network) == address and end < _LATEST_END:
            return network, end
    return None
