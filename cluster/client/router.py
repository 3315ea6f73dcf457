"""Keeps each of a gateway's sockets attached to its room, wherever the room is or goes."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from cluster.client.link import Link, Socket
from cluster.protocol import channel, timing
from cluster.protocol.addresses import find_actor
from cluster.protocol.channel import Address
from cluster.protocol.wire import Dismissed, Request
from cluster.store.interface import Located, Store, StoreDown, Tombstone
from cluster.tasks import Tasks
from engine.saving.snapshot import FORMAT

_QUICKEST_RETRY_SECONDS = 0.02
_SLOWEST_RETRY_SECONDS = 0.5
_SAY_STALLED_SECONDS = 1.0


class _Misses(NamedTuple):
    """A socket's links in a row that never reached their actor."""

    owner: str
    address: Address | None
    first: float
    last: float


class Router:
    def __init__(self, store: Store, hurry: Callable[[list[Located]], None]) -> None:
        self._store = store
        self._hurry = hurry
        self._links: dict[str, Link] = {}
        self._link_of: dict[int, Link] = {}
        self._lost: dict[int, tuple[Socket, float]] = {}
        """Guests in search of their room, and when to look next."""
        self._lost_since: dict[int, float] = {}
        self._misses: dict[int, _Misses] = {}
        self._search_now = asyncio.Event()
        self._tasks = Tasks()
        self._tasks.keep("router", self._search_for_ever)

    def connect(self, socket: Socket) -> None:
        self._search(socket, 0)

    def ask(self, socket: Socket, command: Request) -> None:
        """A socket that has no link now keeps the command among its unanswered ones."""
        if link := self._link_of.get(socket.number):
            link.ask(socket, command)

    def arrived(self, socket: Socket) -> None:
        self._lost_since.pop(socket.number, None)
        self._misses.pop(socket.number, None)

    def disconnect(self, socket: Socket, *, outage: bool) -> None:
        self._lost.pop(socket.number, None)
        self._lost_since.pop(socket.number, None)
        self._misses.pop(socket.number, None)
        link = self._link_of.pop(socket.number, None)
        if link and socket.number in link.sockets:
            link.detach(socket, outage=outage)

    async def close(self, seconds: float) -> None:
        """Lets the links deliver their last batches."""
        self._tasks.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                for link in list(self._links.values()):
                    await link.ended.wait()
        for link in list(self._links.values()):
            link.end()

    def _search_again(self, socket: Socket) -> None:
        """Waits longer the longer the socket has been lost, so a short outage stays short."""
        self._link_of.pop(socket.number, None)
        now = asyncio.get_running_loop().time()
        lost_for = now - self._lost_since.setdefault(socket.number, now)
        if lost_for > _SAY_STALLED_SECONDS:
            socket.set_stalled(True)
        self._search(
            socket, now + min(_QUICKEST_RETRY_SECONDS + lost_for / 4, _SLOWEST_RETRY_SECONDS)
        )

    def _search(self, socket: Socket, when: float) -> None:
        self._lost[socket.number] = socket, when
        self._search_now.set()

    async def _search_for_ever(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            self._search_now.clear()
            now = loop.time()
            if due := [socket for socket, when in self._lost.values() if when <= now + 0.005]:
                await self._find(due)
                continue
            with suppress(TimeoutError):
                async with asyncio.timeout_at(
                    min((w for _, w in self._lost.values()), default=None)
                ):
                    await self._search_now.wait()

    async def _find(self, sockets: list[Socket]) -> None:
        try:
            found = await asyncio.to_thread(self._store.locate, list({g.code for g in sockets}))
        except StoreDown:
            found = None
        orphans: dict[str, Located] = {}
        for socket in sockets:
            if socket.number not in self._lost:
                continue  # It went meanwhile.
            room = found.get(socket.code) if found else None
            if found is not None and self._settle(socket, room):
                self._lost.pop(socket.number, None)
                continue
            self._search_again(socket)
            # A newer format waits for a release that can read it.
            if isinstance(room, Located) and room.format <= FORMAT:
                orphans[room.code] = room
        if orphans:
            self._hurry(list(orphans.values()))

    def _settle(self, socket: Socket, room: Located | Tombstone | None) -> bool:
        """Attaches or dismisses the socket, unless the room has no actor now but may get one."""
        if isinstance(room, Located):
            if room.leased and self._is_out_of_reach(socket, room.owner):
                socket.receive(Dismissed(socket.number, "fault"))  # Its client connects again.
            elif room.leased:
                link = self._link_of[socket.number] = self._link_to(room.owner)
                link.attach(socket)
            return room.leased
        reason = room.reason if room else "no_room"
        if reason == "set_aside":
            return False
        socket.receive(Dismissed(socket.number, reason))
        return True

    def _is_out_of_reach(self, socket: Socket, owner: str) -> bool:
        misses = self._misses.get(socket.number)
        if not (misses and misses.owner == owner):
            return False
        if (out_of_reach := misses.last - misses.first > timing.OUT_OF_REACH) and misses.address:
            channel.log_once(f"A room actor is alive, but cannot be reached at {misses.address}")
        return out_of_reach

    def _link_to(self, owner: str) -> Link:
        if owner not in self._links:
            self._links[owner] = Link(
                owner, self._search_again, self._forget, partial(find_actor, self._store)
            )
        return self._links[owner]

    def _forget(self, link: Link) -> None:
        del self._links[link.owner]
        now = asyncio.get_running_loop().time()
        for number in link.sockets:
            before = self._misses.pop(number, None)
            if not link.reached:
                first = before.first if before and before.owner == link.owner else now
                self._misses[number] = _Misses(link.owner, link.address, first, now)
