"""Moves running rooms to other actors: out of a shared actor as spares come, and off a node.

One actor releases a room, and the other adopts it as it would an orphan. So if either dies on the
way, the store still names one owner, and recovery does the rest.
"""

import asyncio
import time
from contextlib import suppress
from typing import Literal

from cluster.directory.actor_pool import Pool
from cluster.directory.delivery import ROOMS_A_CALL, Delivery
from cluster.directory.placement import ActorInfo, next_move
from cluster.protocol import calls
from cluster.protocol.channel import NoAnswer
from cluster.tasks import Tasks

_RESERVE_SECONDS = 30


class Moves:
    def __init__(self, pool: Pool, delivery: Delivery) -> None:
        self._pool = pool
        self._delivery = delivery
        self._leaving: set[ActorInfo] = set()
        self._tasks = Tasks()

    async def spread_for_ever(self) -> None:
        pool = self._pool
        while True:
            await pool.changed()
            if move := next_move(pool.layout):
                crowded, spare = move
                share = pool.config.rooms_per_actor
                spare.incoming += (most := min(share, crowded.rooms - share))
                await self._move(crowded, spare, calls.Release(most, share), "room_moves")

    def dismiss(self, actor: ActorInfo, *, move_its_rooms: bool) -> None:
        """Has it exit. The rooms that are not moved first become orphans."""
        if actor not in self._leaving:
            self._leaving.add(actor)
            self._tasks.spawn(self._dismiss(actor, move_its_rooms))

    async def _dismiss(self, actor: ActorInfo, move_its_rooms: bool) -> None:
        try:
            with suppress(NoAnswer, TimeoutError):  # The next look tries again.
                while move_its_rooms and actor.rooms:
                    async with asyncio.timeout(_RESERVE_SECONDS):
                        wanted = min(actor.rooms, ROOMS_A_CALL)
                        target, most = await self._pool.reserve(wanted, urgent=True)
                    released = await self._move(actor, target, calls.Release(most, 0), "recoveries")
                    if released is None:
                        return
                    move_its_rooms = released > 0  # Any others are failing, and do not run.
                actor.doubted = True
                await calls.ask(actor.address, calls.Exit())
        finally:
            self._leaving.remove(actor)

    async def _move(
        self,
        source: ActorInfo,
        target: ActorInfo,
        release: calls.Release,
        counter: Literal["recoveries", "room_moves"],
    ) -> int | None:
        """How many moved, or None if an actor failed. The target has `release.most` incoming."""
        released, asked = None, target
        with suppress(NoAnswer, TimeoutError):
            # A room stands still from its release, so the target must be known to answer.
            await calls.ask(target.address, calls.GetHealth())
            asked = source
            released = await calls.ask(source.address, release)
        if released is None:
            target.incoming -= release.most
            self._pool.doubt(asked)
            return None
        source.count(released.left, time.monotonic())
        moved = await self._delivery.send(
            target, release.most, calls.Adopt(released.rooms, counter)
        )
        return None if moved is None else len(moved)
