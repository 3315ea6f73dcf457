"""Keeps each of a gateway's guests attached to its room, wherever the room is or goes."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from cluster.client.link import Guest, Link
from cluster.protocol.wire import Dismissed, Request
from cluster.store.interface import Located, Store, StoreDown, Tombstone
from cluster.tasks import Tasks
from engine.saving.snapshot import FORMAT

_QUICKEST_RETRY_SECONDS = 0.02
_SLOWEST_RETRY_SECONDS = 0.5
_SAY_STALLED_SECONDS = 1.0
# Longer than a lease, so an actor that still has one is alive, and another gateway may reach it.
_OUT_OF_REACH_SECONDS = 8.0


class _Misses(NamedTuple):
    """A guest's links in a row that never reached their actor."""

    owner: str
    first: float
    last: float


class Router:
    def __init__(self, store: Store, hurry: Callable[[list[Located]], None]) -> None:
        self._store = store
        self._hurry = hurry
        self._links: dict[str, Link] = {}
        self._link_of: dict[int, Link] = {}
        self._lost: dict[int, tuple[Guest, float]] = {}
        """Guests in search of their room, and when to look next."""
        self._lost_since: dict[int, float] = {}
        self._misses: dict[int, _Misses] = {}
        self._search_now = asyncio.Event()
        self._tasks = Tasks()
        self._tasks.keep("router", self._search_for_ever)

    def connect(self, guest: Guest) -> None:
        self._search(guest, 0)

    def ask(self, guest: Guest, command: Request) -> None:
        """A guest that has no link now keeps the command among its unanswered ones."""
        if link := self._link_of.get(guest.number):
            link.ask(guest, command)

    def arrived(self, guest: Guest) -> None:
        self._lost_since.pop(guest.number, None)
        self._misses.pop(guest.number, None)

    def disconnect(self, guest: Guest, *, outage: bool) -> None:
        self._lost.pop(guest.number, None)
        self._lost_since.pop(guest.number, None)
        self._misses.pop(guest.number, None)
        link = self._link_of.pop(guest.number, None)
        if link and guest.number in link.guests:
            link.detach(guest, outage=outage)

    async def close(self, seconds: float) -> None:
        """Lets the links deliver their last batches."""
        self._tasks.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                for link in list(self._links.values()):
                    await link.ended.wait()
        for link in list(self._links.values()):
            link.end()

    def _search_again(self, guest: Guest) -> None:
        """Waits longer the longer the guest has been lost, so a short outage stays short."""
        self._link_of.pop(guest.number, None)
        now = asyncio.get_running_loop().time()
        lost_for = now - self._lost_since.setdefault(guest.number, now)
        if lost_for > _SAY_STALLED_SECONDS:
            guest.set_stalled(True)
        self._search(
            guest, now + min(_QUICKEST_RETRY_SECONDS + lost_for / 4, _SLOWEST_RETRY_SECONDS)
        )

    def _search(self, guest: Guest, when: float) -> None:
        self._lost[guest.number] = guest, when
        self._search_now.set()

    async def _search_for_ever(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            self._search_now.clear()
            now = loop.time()
            if due := [guest for guest, when in self._lost.values() if when <= now + 0.005]:
                await self._find(due)
                continue
            with suppress(TimeoutError):
                async with asyncio.timeout_at(
                    min((w for _, w in self._lost.values()), default=None)
                ):
                    await self._search_now.wait()

    async def _find(self, guests: list[Guest]) -> None:
        try:
            found = await asyncio.to_thread(self._store.locate, list({g.code for g in guests}))
        except StoreDown:
            found = None
        orphans: dict[str, Located] = {}
        for guest in guests:
            if guest.number not in self._lost:
                continue  # It went meanwhile.
            room = found.get(guest.code) if found else None
            if found is not None and self._settle(guest, room):
                self._lost.pop(guest.number, None)
                continue
            self._search_again(guest)
            # A newer format waits for a release that can read it.
            if isinstance(room, Located) and room.format <= FORMAT:
                orphans[room.code] = room
        if orphans:
            self._hurry(list(orphans.values()))

    def _settle(self, guest: Guest, room: Located | Tombstone | None) -> bool:
        """Attaches or dismisses the guest, unless the room has no actor now but may get one."""
        if isinstance(room, Located):
            if room.leased and self._is_out_of_reach(guest, room.owner):
                guest.receive(Dismissed(guest.number, "fault"))  # Its client connects again.
            elif room.leased:
                link = self._link_of[guest.number] = self._link_to(room.owner)
                link.attach(guest)
            return room.leased
        reason = room.reason if room else "no_room"
        if reason == "set_aside":
            return False
        guest.receive(Dismissed(guest.number, reason))
        return True

    def _is_out_of_reach(self, guest: Guest, owner: str) -> bool:
        misses = self._misses.get(guest.number)
        if misses is None or misses.owner != owner:
            return False
        return misses.last - misses.first > _OUT_OF_REACH_SECONDS

    def _link_to(self, owner: str) -> Link:
        if owner not in self._links:
            self._links[owner] = Link(owner, self._search_again, self._forget)
        return self._links[owner]

    def _forget(self, link: Link) -> None:
        del self._links[link.owner]
        now = asyncio.get_running_loop().time()
        for number in link.guests:
            before = self._misses.pop(number, None)
            if not link.reached:
                first = before.first if before and before.owner == link.owner else now
                self._misses[number] = _Misses(link.owner, first, now)
