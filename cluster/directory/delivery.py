"""Takes new rooms and orphans to the actors that `placement` chooses."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeAlias, TypeVar

from cluster.directory.placement import ActorInfo
from cluster.directory.supervisor import Supervisor
from cluster.protocol import calls
from cluster.protocol.calls import Adoption, RoomSpec
from cluster.protocol.channel import NoAnswer
from cluster.store.interface import Located, Store, StoreDown
from cluster.tasks import Tasks
from engine.saving.snapshot import Unreadable, owner_credentials

T = TypeVar("T")

_Placing: TypeAlias = calls.Create | calls.Adopt

ROOMS_A_CALL = 100
_CLOSE_SECONDS = 60


class Delivery:
    def __init__(self, store: Store, supervisor: Supervisor) -> None:
        self._store = store
        self._pool = supervisor.pool
        self._supervisor = supervisor
        self._tasks = Tasks()

    @property
    def rooms_a_call(self) -> int:
        pool = self._pool
        return min(pool.config.rooms_per_actor + max(0, pool.layout.overflow_left), ROOMS_A_CALL)

    async def create(self, specs: list[RoomSpec], urgent: bool, seconds: float) -> list[str]:
        """The codes that are now these specs' rooms. No other spec is left to become a room."""
        asked: list[tuple[ActorInfo, list[RoomSpec]]] = []

        def call(actor: ActorInfo, some: list[RoomSpec]) -> _Placing:
            asked.append((actor, some))
            return calls.Create(some)

        placed = await self._place(specs, call, urgent, seconds)
        missing = {spec.code: spec for spec in specs}
        for code in placed:
            del missing[code]
        if missing:
            # An actor that was slow to answer may have made the room, or may be about to.
            found: dict[str, bool] = {}
            with suppress(StoreDown):
                found = await asyncio.to_thread(self._are_ours, missing)
            placed += [code for code, ours in found.items() if ours]
            unwanted = {code for code, spec in missing.items() if not spec.tombstone} - found.keys()
            for actor, some in asked:
                if codes := [spec.code for spec in some if spec.code in unwanted]:
                    self._tasks.spawn(self._close(actor, codes))
        return placed

    async def adopt(self, orphans: list[Adoption], urgent: bool, seconds: float) -> list[str]:
        return await self._place(orphans, lambda _, some: calls.Adopt(some), urgent, seconds)

    async def send(self, actor: ActorInfo, incoming: int, call: _Placing) -> list[str] | None:
        """Settles so many of its `incoming` rooms. None if the actor did not take them."""
        codes: list[str] | None = None
        try:
            with suppress(NoAnswer, TimeoutError):
                codes = await calls.ask(actor.address, call)
        finally:
            actor.incoming -= incoming
            actor.count(actor.stored + len(codes or ()), time.monotonic())
            # Only now, because starting a process would have slowed the call that was waiting.
            if codes is None:
                self._pool.doubt(actor)
            self._pool.refill()
        if codes is None and await self._supervisor.probe():
            actor.doubted = False  # It is the store that is at fault.
        return codes

    async def _close(self, actor: ActorInfo, codes: list[str]) -> None:
        with suppress(NoAnswer, TimeoutError):
            await calls.ask(actor.address, calls.Close(codes), _CLOSE_SECONDS)

    def _are_ours(self, specs: dict[str, RoomSpec]) -> dict[str, bool]:
        """For each code that is in use, whether its room came from that spec."""
        ours = {}
        for code, room in self._store.locate(list(specs)).items():
            ours[code] = False
            if isinstance(room, Located) and (data := self._store.snapshot(code)):
                with suppress(Unreadable):
                    ours[code] = specs[code].creator_credential in owner_credentials(data)
        return ours

    async def _place(
        self,
        rooms: list[T],
        call: Callable[[ActorInfo, list[T]], _Placing],
        urgent: bool,
        seconds: float,
    ) -> list[str]:
        placed: list[str] = []
        size = self.rooms_a_call
        groups = [rooms[start : start + size] for start in range(0, len(rooms), size)]

        async def place_groups() -> None:
            while groups and not self._supervisor.store_fault:
                group = groups.pop()
                actor, taken = await self._pool.reserve(len(group), urgent=urgent)
                codes = await self.send(actor, taken, call(actor, group[:taken]))
                placed.extend(codes or ())
                if left := group if codes is None else group[taken:]:
                    groups.append(left)

        # A few at a time, so that no call waits behind a long queue of its own making.
        at_once = 2 * self._pool.cores
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds), asyncio.TaskGroup() as workers:
                for _ in range(min(at_once, len(groups))):
                    workers.create_task(place_groups())
        return placed
