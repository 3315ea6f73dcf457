"""The room actor: a `Host` with a clock, a lease, and links to gateways.

Ray's calls only queue work and wait for results. One task, `_run`, does the work in turns: take
the queue, run the timers, save, release the replies. So nothing interleaves within a turn, and
all that arrives during one is saved together in the next.
"""

import asyncio
import logging
import os
import pickle
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import ray
from msgspec.json import encode

from cluster.config import ClusterConfig
from cluster.counsel import Counsel
from cluster.errands import Errand, Wake
from cluster.host import Host
from cluster.hosted import HostedRoom, Peer
from cluster.logs import configure_logs
from cluster.store.base import StoreDown, open_store
from cluster.tasks import Tasks, make_collections_rare
from cluster.wire import (
    PATIENCE_SECONDS,
    POLL_SECONDS,
    Batch,
    Input,
    Reply,
    Report,
    Seed,
    batching_seconds,
)
from engine.view_types import RoomView
from engine.views import room_view

log = logging.getLogger(__name__)

LEASE_SECONDS = 6.0
_RENEW_MS = 2_000
_REPORT_SOON_MS = 200
_LOST_TIME_MS = 1_500
_STORE_RETRY_SECONDS = 0.25
_GOODBYE_SECONDS = 0.5
# A reply should stay under RAY_max_direct_call_object_size (see `cluster.boot`).
_OUTPUTS_A_REPLY = 600
_LONGEST_OUTBOX = 100_000


def _now() -> int:
    return time.monotonic_ns() // 1_000_000


@dataclass(slots=True, eq=False)
class _Link:
    peer: Peer
    replies: int = 0
    sending: bool = False
    poll: asyncio.Future[None] | None = None
    due: int = 0
    """When the gateway's next call is due."""


class RoomActor:
    def __init__(self, name: str, config: ClusterConfig) -> None:
        configure_logs(config.log_format)
        self._store = open_store(config.store)
        self._host = Host(name, self._store, _now)
        self._counsel = Counsel(self._store)
        self._errands = Tasks()
        self._capacity = config.rooms_per_actor
        self._links: dict[str, _Link] = {}
        self._queue: deque[Callable[[], None]] = deque()
        self._promised = 0
        self._used = False
        self._finished = False
        self._stalled = False
        self._renew_at = 0
        self._timer: asyncio.TimerHandle | None = None
        self._woken = asyncio.Event()
        self._turn_over: list[asyncio.Future[None]] = []
        self._leased = False
        context = ray.get_runtime_context()
        self._node_id = str(context.get_node_id())
        self._report = partial(Report, context.get_actor_id() or "", self._node_id, os.getpid())
        # Not left to `start`: if the directory dies now, the next finds this actor by its lease.
        self._task = asyncio.create_task(self._live(context.current_actor))
        make_collections_rare()

    # The directory's calls

    async def start(self) -> str:
        """Returns this actor's node, once it has held a lease."""
        if not self._leased:
            await self._next_turn()
        return self._node_id

    async def create(self, seeds: list[Seed]) -> list[str] | None:
        """The codes that are now rooms here, or None if this actor has no space."""
        fresh = [seed for seed in seeds if seed.code not in self._host.rooms]
        if not await self._take([partial(self._host.create, seed) for seed in fresh]):
            return None
        return [seed.code for seed in fresh if seed.code in self._host.rooms]

    async def adopt(self, epochs: dict[str, int]) -> list[str] | None:
        """Like `create`, for orphans that are still at these epochs."""
        if not await self._take([partial(self._host.adopt, *item) for item in epochs.items()]):
            return None
        return [code for code in epochs if code in self._host.rooms]

    async def hand_over(self) -> None:
        """Leaves every room in the store for another actor, and exits."""
        self._capacity = 0
        self._queue.append(self._release_rooms)
        await self._next_turn()

    async def outlive(self) -> None:
        """Never returns, so that the caller learns at once of this actor's death."""
        await asyncio.Event().wait()

    # The gateways' calls

    async def close(self, codes: list[str]) -> None:
        self._queue.extend(partial(self._host.close, code) for code in codes)
        await self._next_turn()

    async def inspect(self, code: str) -> RoomView | None:
        hosted = self._host.rooms.get(code)
        return room_view(hosted.room, _now()) if hosted and not self._stalled else None

    async def send(self, pickled: bytes) -> bytes | None:
        """Answers a `Batch` with a `Reply`. None means that the link was given up on."""
        if self._finished:
            return None
        batch: Batch = pickle.loads(pickled)
        if batch.first:
            self._links[batch.link_id] = _Link(Peer(_now()))
        if (link := self._heard(batch.link_id)) is None:
            return None
        self._queue.append(partial(self._receive, link, batch.inputs))
        link.sending = True
        if not self._stalled:
            await self._next_turn(or_stall=True)
        link.sending = False
        return self._reply(link)

    async def poll(self, link_id: str) -> bytes | None:
        """Answers with whatever else there is to tell, as soon as there is any."""
        if (link := self._heard(link_id)) is None:
            return None
        if link.sending or not link.peer.outbox:
            loop = asyncio.get_running_loop()
            link.poll = loop.create_future()
            timer = loop.call_later(POLL_SECONDS, _release, link)
            await link.poll
            timer.cancel()
        return self._reply(link)

    def _heard(self, link_id: str) -> _Link | None:
        if link := self._links.get(link_id):
            link.peer.heard = link.due = _now()
        return link

    def _reply(self, link: _Link) -> bytes:
        outbox = link.peer.outbox
        outputs, outbox[:_OUTPUTS_A_REPLY] = outbox[:_OUTPUTS_A_REPLY], []
        if outbox:
            _release(link)
        link.due = _now()
        link.replies += 1
        return pickle.dumps(Reply(link.replies - 1, outputs, self._stalled))

    def _release_rooms(self) -> None:
        self._host.save()
        self._host.release_all()
        self._used = True

    def _receive(self, link: _Link, inputs: list[Input]) -> None:
        for message in inputs:
            self._host.receive(link.peer, message)

    async def _take(self, jobs: list[Callable[[], None]]) -> bool:
        held = len(self._host.rooms) + self._promised
        if held + len(jobs) > self._capacity or (self._used and not held):
            return False
        self._promised += len(jobs)
        self._queue.extend(jobs)
        await self._next_turn()
        self._promised -= len(jobs)
        self._used = True
        self._woken.set()
        return True

    async def _next_turn(self, *, or_stall: bool = False) -> None:
        while not self._finished:
            over = asyncio.get_running_loop().create_future()
            self._turn_over.append(over)
            self._woken.set()
            await over
            if or_stall or not self._stalled:
                return

    # The actor's own life

    async def _live(self, me: "ray.actor.ActorHandle[RoomActor]") -> None:
        try:
            await self._run()
            await asyncio.sleep(_GOODBYE_SECONDS)  # The last replies are on their way.
            _delete_own_logs()
        except Exception:
            log.exception("Actor %s failed; its rooms will be recovered", self._host.name)
        finally:
            await asyncio.to_thread(ray.kill, me)

    async def _run(self) -> None:
        while self._host.rooms or self._promised or not self._used or self._stalled:
            expected = self._set_timer()
            await self._woken.wait()
            self._woken.clear()
            self._turn(lost_time=_now() - expected > _LOST_TIME_MS)
            self._release_replies()
            for hosted, errand in self._host.errands:
                self._errands.spawn(self._run_errand(hosted, errand))
            self._host.errands.clear()
            if self._stalled:
                await asyncio.sleep(_STORE_RETRY_SECONDS)
                self._woken.set()
        self._finished = True
        self._renew_at = 0
        with suppress(StoreDown):
            self._renew()  # For the last counts.
            self._store.retire(self._host.name)
        self._release_replies()

    async def _run_errand(self, hosted: HostedRoom, errand: Errand) -> None:
        answer = None
        try:
            answer = await self._counsel.run(errand)
        finally:  # Even after a bug, someone is waiting to hear.
            if not isinstance(errand, Wake):
                self._queue.append(partial(self._host.conclude, hosted, errand.done, answer))
                self._woken.set()

    def _turn(self, *, lost_time: bool) -> None:
        host = self._host
        before = len(host.rooms)
        try:
            if self._stalled or lost_time:
                host.save()
                host.hold_still()
            while self._queue:
                self._queue[0]()
                self._queue.popleft()
            self._drop_quiet_links()
            if host.run_timers():
                asyncio.get_running_loop().call_soon(self._woken.set)
            host.save()
            if len(host.rooms) != before:
                self._renew_at = min(self._renew_at, _now() + _REPORT_SOON_MS)
            self._renew()
        except StoreDown as error:
            host.counts["store_failures"] += 1
            self._set_stalled(True, f"Rooms hold still until the store is back. {error}")
        else:
            self._set_stalled(False, "The store is back, and rooms go on.")

    def _set_stalled(self, stalled: bool, news: str) -> None:
        if stalled != self._stalled:
            self._stalled = stalled
            log.warning(news)
            for link in self._links.values():
                _release(link)

    def _renew(self) -> None:
        host = self._host
        if _now() >= self._renew_at:
            report = encode(self._report(*host.census()))
            self._store.renew(host.name, LEASE_SECONDS, report, host.counts)
            host.counts.clear()
            self._leased = True
            self._renew_at = _now() + _RENEW_MS

    def _drop_quiet_links(self) -> None:
        overdue = _now() - PATIENCE_SECONDS * 1000
        for link_id, link in list(self._links.items()):
            quiet = link.poll is None and not link.sending and link.due < overdue
            if quiet or len(link.peer.outbox) > _LONGEST_OUTBOX:
                del self._links[link_id]
                self._host.cut_off(link.peer)

    def _release_replies(self) -> None:
        for over in self._turn_over:
            over.set_result(None)
        self._turn_over.clear()
        for link in self._links.values():
            if (link.peer.outbox and not link.sending) or link.peer in self._host.suspects:
                _release(link)
        self._host.suspects.clear()

    def _set_timer(self) -> int:
        now, next_timer = _now(), self._host.next_timer
        when = self._renew_at if next_timer is None else min(next_timer, self._renew_at)
        # A little longer than a gateway gathers, so that timers share its next batch's turn.
        # With no gateway there is only a save to share, which costs less.
        gathering = batching_seconds(len(self._host.rooms)) * (1.2 if self._links else 0.3)
        when = max(when, now + round(1000 * gathering))
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later((when - now) / 1000, self._woken.set)
        return when


def _release(link: _Link) -> None:
    if link.poll:
        link.poll.set_result(None)
        link.poll, link.due = None, _now()


def _delete_own_logs() -> None:
    """Ray keeps a dead worker's logs for ever, which with an actor a room fills the disk."""
    node: Any = ray._private.worker.global_worker.node
    logs = Path(node.get_logs_dir_path())
    errors = list(logs.glob(f"worker-*-{os.getpid()}.err"))
    said = [line for path in errors for line in path.read_text(errors="replace").splitlines()]
    if all(line.startswith(":") for line in said):  # Ray's own markers, and nothing of ours.
        for path in logs.rglob(f"*[-_]{os.getpid()}.*"):
            path.unlink(missing_ok=True)
