"""The room actor: a `RoomSet` with a clock, a lease, and links to gateways.

Calls and the gateways' batches only queue work. One task, `_run`, does the work in turns:
take the queue, run the timers, save, reply. So nothing interleaves within a turn, and all that
arrives during one is saved together in the next.
"""

import asyncio
import logging
import math
import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import ray

from cluster.actor.errands import Errand, Wake
from cluster.actor.hosted_room import HostedRoom
from cluster.actor.lease import LEASE_SECONDS, Lease
from cluster.actor.peers import Peers
from cluster.actor.room_set import RoomSet
from cluster.actor.thinker_calls import ThinkerCalls
from cluster.logs import configure_logs
from cluster.protocol import calls
from cluster.protocol.channel import Address
from cluster.protocol.config import ClusterConfig
from cluster.protocol.wire import Health, Memory, Report, RoomSpec, batching_seconds
from cluster.ray_internals.memory import used_and_total
from cluster.ray_internals.worker_logs import delete_own_logs
from cluster.store.interface import Retention, StoreDown
from cluster.tasks import Tasks, make_collections_rare
from engine.room.view_types import RoomView
from engine.room.views import room_view

log = logging.getLogger(__name__)

_RENEW_MS = 2_000
_REPORT_SOON_MS = 200
_LOST_TIME_MS = 1_500
_STORE_RETRY_SECONDS = 0.25
_GOODBYE_SECONDS = 0.5


def _now() -> int:
    return time.monotonic_ns() // 1_000_000


class RoomActor:
    def __init__(self, name: str, config: ClusterConfig) -> None:
        configure_logs(config.log_format)
        self._store = config.open_store()
        retention = Retention(config.saved_match_seconds, config.max_saved_matches)
        self._room_set = RoomSet(name, self._store, _now, retention)
        self._thinkers = ThinkerCalls(self._store)
        self._errands = Tasks()
        overflow = math.inf if config.overflow_rooms is None else config.overflow_rooms
        self._capacity = config.rooms_per_actor + overflow
        self._peers = Peers(self._room_set, _now, self._enqueue)
        self._queue: deque[Callable[[], None]] = deque()
        self._closing: set[str] = set()
        self._promised = 0
        self._used = False
        self._finished = False
        self._stalled: StoreDown | None = None
        self._renew_at = 0
        self._timer: asyncio.TimerHandle | None = None
        self._woken = asyncio.Event()
        self._leased = asyncio.Event()
        self._turn_over: list[asyncio.Future[None]] = []
        context = ray.get_runtime_context()
        self._node_id = str(context.get_node_id())
        report = partial(Report, context.get_actor_id() or "", self._node_id, os.getpid())
        self._lease = Lease(self._store, self._room_set, report)
        # Not left to `start`: if the directory dies now, the next finds this actor by its lease.
        self._task = asyncio.create_task(self._live(context.current_actor))
        make_collections_rare()

    # The directory's calls

    async def start(self) -> str:
        """Returns this actor's node once it has held a lease, or "" if it can get none."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._leased.wait(), LEASE_SECONDS)
        return self._node_id if self._leased.is_set() else ""

    async def health(self) -> Health:
        return Health(self._lease.report(), self._lease.unsent("store_failures"))

    async def memory(self) -> Memory:
        return Memory(*used_and_total())

    async def create(self, specs: list[RoomSpec]) -> list[str] | None:
        """The codes that are now rooms here, or None if this actor has no space.

        This and the next three raise `StoreDown` while the rooms hold still.
        """
        fresh = [spec for spec in specs if spec.code not in self._room_set.rooms]
        if not await self._take([partial(self._room_set.create, spec) for spec in fresh]):
            return None
        return [spec.code for spec in fresh if spec.code in self._room_set.rooms]

    async def adopt(self, epochs: dict[str, int], *, moving: bool = False) -> list[str] | None:
        """Like `create`, for orphans, or rooms that are `moving`, if still at these epochs."""
        adopt = partial(self._room_set.adopt, moving=moving)
        if not await self._take([partial(adopt, *item) for item in epochs.items()]):
            return None
        return list(filter(self._room_set.holds, epochs))

    async def promise_place(self, code: str, credential: str) -> bool:
        """Whether the room now keeps a place for this credential, and has saved that."""
        await self._in_next_turn([partial(self._room_set.promise_place, code, credential)])
        hosted = self._room_set.rooms.get(code)
        return hosted is not None and credential in hosted.room.people.promised_ms

    async def rooms_to_move(self, share: int) -> dict[str, int]:
        epochs: dict[str, int] = {}
        await self._in_next_turn([lambda: epochs.update(self._room_set.rooms_to_move(share))])
        return epochs

    async def let_go(self, epochs: dict[str, int]) -> None:
        """Another actor has taken these over. Their people need not wait for a save to fail."""
        for item in epochs.items():
            self._enqueue(partial(self._room_set.let_go, *item))

    async def hand_over(self) -> None:
        """Leaves every room in the store for another actor, and exits."""
        self._capacity = 0
        await self._in_next_turn([self._release_rooms])

    async def outlive(self) -> None:
        """Never returns, so that the caller learns at once of this actor's death."""
        await asyncio.Event().wait()

    # The gateways' calls

    async def address(self) -> Address:
        """Where to open a link."""
        await self._leased.wait()
        return self._address

    async def close(self, codes: list[str]) -> None:
        """If the store is down, this raises, and the rooms close when it is back."""
        self._closing.update(codes)
        await self._in_next_turn([])

    async def inspect(self, code: str) -> RoomView | None:
        hosted = self._room_set.rooms.get(code)
        return room_view(hosted.room, _now()) if hosted and not self._stalled else None

    async def unlist(self, code: str) -> bool | None:
        """This and `expel` give True once it is saved, and None if the room could not do it."""
        await self._in_next_turn([partial(self._room_set.unlist, code)])
        hosted = self._room_set.rooms.get(code)
        return True if hosted and not hosted.room.options.public else None

    async def expel(self, code: str, person: str) -> bool | None:
        await self._in_next_turn([partial(self._room_set.expel, code, person)])
        hosted = self._room_set.rooms.get(code)
        return True if hosted and all(p.id != person for p in hosted.room.people.here()) else None

    async def addresses(self, code: str) -> dict[str, str] | None:
        hosted = self._room_set.rooms.get(code)
        return hosted.addresses if hosted else None

    def _release_rooms(self) -> None:
        self._room_set.save()
        self._room_set.release_all()
        self._used = True

    async def _take(self, jobs: list[Callable[[], None]]) -> bool:
        held = self._room_set.held + self._promised
        if held + len(jobs) > self._capacity or (self._used and not held):
            return False
        self._promised += len(jobs)
        try:
            await self._in_next_turn(jobs)
        finally:
            self._promised -= len(jobs)
            self._used = True
            self._woken.set()
        return True

    def _enqueue(self, job: Callable[[], None]) -> None:
        self._queue.append(job)
        self._woken.set()

    async def _in_next_turn(self, jobs: list[Callable[[], None]]) -> None:
        """A stalled actor takes on nothing more, so that no queue grows during an outage."""
        if not (self._finished or self._stalled):
            self._queue.extend(jobs)
            over = asyncio.get_running_loop().create_future()
            self._turn_over.append(over)
            self._woken.set()
            await over
        if self._stalled:
            raise type(self._stalled)(str(self._stalled))

    # The actor's own life

    async def _live(self, me: "ray.actor.ActorHandle[RoomActor]") -> None:
        try:
            host = ray.util.get_node_ip_address()  # type: ignore[no-untyped-call]
            self._address = await self._peers.listen(host)
            self._call_server, for_calls = await calls.answer_calls(self, host)
            await calls.publish(self._room_set.name, for_calls)
            await self._run()
            await asyncio.sleep(_GOODBYE_SECONDS)  # The last replies are on their way.
            delete_own_logs()
        except Exception:
            log.exception("Actor %s failed; its rooms will be recovered", self._room_set.name)
        finally:
            await asyncio.to_thread(ray.kill, me)

    async def _run(self) -> None:
        while self._room_set.held or self._promised or not self._used or self._stalled:
            expected = self._set_timer()
            await self._woken.wait()
            self._woken.clear()
            self._turn(lost_time=_now() - expected > _LOST_TIME_MS)
            self._release_replies()
            for hosted, errand in self._room_set.errands:
                self._errands.spawn(self._run_errand(hosted, errand))
            self._room_set.errands.clear()
            if self._stalled:
                await asyncio.sleep(_STORE_RETRY_SECONDS)
                self._woken.set()
        self._finished = True
        with suppress(StoreDown):
            self._lease.renew()  # For the last counts.
            self._store.retire(self._room_set.name)
        self._release_replies()
        self._peers.close()

    async def _run_errand(self, hosted: HostedRoom, errand: Errand) -> None:
        answer = None
        try:
            answer = await self._thinkers.run(errand)
        finally:  # Even after a bug, someone is waiting to hear.
            if not isinstance(errand, Wake):
                self._enqueue(partial(self._room_set.conclude, hosted, errand.done, answer))

    def _turn(self, *, lost_time: bool) -> None:
        room_set = self._room_set
        before = len(room_set.rooms)
        try:
            if self._stalled or lost_time:
                room_set.save()
                room_set.hold_still()
            while self._queue:
                self._queue[0]()
                self._queue.popleft()
            while self._closing:
                room_set.close(self._closing.pop())
            if room_set.run_timers():
                asyncio.get_running_loop().call_soon(self._woken.set)
            room_set.save()
            if len(room_set.rooms) != before:
                self._renew_at = min(self._renew_at, _now() + _REPORT_SOON_MS)
            self._renew()
        except StoreDown as error:
            room_set.counts["store_failures"] += 1
            if not self._stalled:
                log.warning("Rooms hold still until the store is back. %s", error)
            self._stalled = error.with_traceback(None)
        else:
            if self._stalled:
                log.warning("The store is back, and rooms go on.")
            self._stalled = None

    def _renew(self) -> None:
        if _now() >= self._renew_at:
            if self._lease.renew() != self._room_set.held:
                self._room_set.agree_with_store()
            self._leased.set()
            self._renew_at = _now() + _RENEW_MS

    def _release_replies(self) -> None:
        for over in self._turn_over:
            over.set_result(None)
        self._turn_over.clear()
        self._peers.reply(stalled=self._stalled is not None)

    def _set_timer(self) -> int:
        now, next_timer = _now(), self._room_set.next_timer
        when = self._renew_at if next_timer is None else min(next_timer, self._renew_at)
        # A little longer than a gateway gathers, so that timers share its next batch's turn.
        # With no gateway there is only a save to share, which costs less.
        gathering = batching_seconds(len(self._room_set.rooms)) * (1.2 if self._peers else 0.3)
        when = max(when, now + round(1000 * gathering))
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later((when - now) / 1000, self._woken.set)
        return when
