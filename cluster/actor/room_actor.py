"""The room actor: a `RoomSet` with a clock, a lease and a port.

One task, `_run`, does all the work, in turns: let in the calls and the thinking that wait, take the
gateways' batches, run the timers, save, reply. So all that arrives during one turn is saved
together in the next.
"""

import asyncio
import logging
import math
import os
import time
from contextlib import suppress
from functools import partial

import ray

from cluster.actor.lease import Lease
from cluster.actor.listener import listen
from cluster.actor.peers import Peers
from cluster.actor.room_set import RoomSet
from cluster.actor.survey import survey
from cluster.logs import ROOMS_LOGGER, configure_logs
from cluster.protocol import calls, timing
from cluster.protocol.config import ClusterConfig
from cluster.protocol.reports import Health, Memory, Report
from cluster.protocol.wire import batching_seconds
from cluster.ray_internals.identity import cluster_secret
from cluster.ray_internals.memory import used_and_total
from cluster.ray_internals.worker_logs import delete_needless_logs
from cluster.store.interface import Retention, StoreDown
from cluster.tasks import make_collections_rare

log = logging.getLogger(__name__)

_REPORT_SOON_MS = 200
_STORE_RETRY_SECONDS = 0.25
_GOODBYE_SECONDS = 0.5
_KILL_SECONDS = 5


def _now() -> int:
    return time.monotonic_ns() // 1_000_000


class RoomActor:
    def __init__(self, name: str, config: ClusterConfig) -> None:
        configure_logs(config.log_format)
        self._store = config.open_store()
        retention = Retention(config.saved_match_seconds, config.max_saved_matches)
        self._room_set = RoomSet(name, self._store, _now, retention)
        self._turns = self._room_set.turns
        overflow = math.inf if config.overflow_rooms is None else config.overflow_rooms
        self._capacity = config.rooms_per_actor + overflow
        self._peers = Peers(self._room_set, _now)
        self._spare = True
        """Until it has held a room. After that, it exits with its last."""
        self._finished = False
        self._renew_at = 0
        self._timer: asyncio.TimerHandle | None = None
        self._leased = asyncio.Event()
        context = ray.get_runtime_context()
        self._report = partial(
            Report, context.get_actor_id() or "", context.get_node_id(), os.getpid()
        )
        # Not left to `start`: if the directory dies now, the next finds this actor by its lease.
        self._task = asyncio.create_task(self._live(context.current_actor))
        make_collections_rare()

    # Ray's two calls

    async def start(self) -> Report | None:
        """Returns once this actor has held a lease, or with None if it can get none."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._leased.wait(), timing.LEASE)
        return self._lease.report() if self._leased.is_set() else None

    async def outlive(self) -> None:
        """Never returns, so that the caller learns at once of this actor's death."""
        await asyncio.Event().wait()

    # All the others

    async def _answer(self, call: calls.AnyCall) -> object:
        """Raises `StoreDown` while the rooms hold still, so that no queue grows in an outage."""
        room_set, turns = self._room_set, self._turns
        if isinstance(call, calls.GetHealth):
            unsent = self._lease.unsent("store_failures")
            return Health(self._lease.report(), unsent, Memory(*used_and_total()))
        if isinstance(call, calls.Survey):
            return survey((hosted.room for hosted in room_set.rooms.values()), call, _now())
        if self._finished:
            raise ConnectionResetError
        if not isinstance(call, calls.Close):
            turns.require_store()
        if isinstance(call, calls.RoomCall):
            return await room_set.answer(call)
        await turns.enter()
        match call:
            case calls.Create():
                fresh = [spec for spec in call.specs if spec.code not in room_set.rooms]
                if room_set.held + len(fresh) > self._capacity:
                    return None
                for spec in fresh:
                    room_set.create(spec)
                await turns.saved()
                return [spec.code for spec in fresh if spec.code in room_set.rooms]
            case calls.Adopt():
                if room_set.held + len(call.rooms) > self._capacity:
                    return None
                for adoption in call.rooms:
                    room_set.adopt(adoption, call.counter)
                await turns.saved()
                return [each.code for each in call.rooms if room_set.holds(each.code)]
            case calls.Release():
                codes = room_set.release(call.most, call.keep)
                await turns.saved()
                rooms = [room_set.released[code] for code in codes if code in room_set.released]
                return calls.Released(rooms, room_set.held)
            case calls.Close():
                for code in call.codes:
                    room_set.close(code)
            case calls.Exit():
                self._capacity, self._spare = 0, False
                room_set.drop_all()
        await turns.saved()
        return None

    # The actor's own life

    async def _live(self, me: "ray.actor.ActorHandle[RoomActor]") -> None:
        name, host = self._room_set.name, ray.util.get_node_ip_address()  # type: ignore[no-untyped-call]
        try:
            self._server, at = await listen(
                cluster_secret(), name, host, self._answer, self._peers.keep_link
            )
            report = partial(self._report, host=at.host, port=at.port, version=at.version)
            self._lease = Lease(self._store, self._room_set, report)
            await self._run()
            self._finished = True  # It still answers for its health, or it would seem frozen.
            self._peers.close()
            with suppress(StoreDown):
                self._lease.renew()  # For the last counts.
                self._store.retire(name)
            await asyncio.sleep(_GOODBYE_SECONDS)  # The last replies are on their way.
            delete_needless_logs(ROOMS_LOGGER)
        except Exception:
            log.exception("Actor %s failed; its rooms will be recovered", name)
        finally:
            await asyncio.to_thread(ray.kill, me)
            await asyncio.sleep(_KILL_SECONDS)
            os._exit(0)  # A process can outlive Ray's kill, and Ray does not try a second time.

    async def _run(self) -> None:
        room_set, turns = self._room_set, self._turns
        while self._spare or room_set.held or room_set.released or turns.awaited or turns.stalled:
            expected = self._set_timer()
            await turns.due.wait()
            turns.due.clear()
            try:
                await self._turn(lost_time=_now() - expected > 1000 * timing.LOST_TIME)
            except StoreDown as error:
                room_set.counts["store_failures"] += 1
                if not turns.stalled:
                    log.warning("Rooms hold still until the store is back. %s", error)
                turns.end(error.with_traceback(None))
            else:
                if turns.stalled:
                    log.warning("The store is back, and rooms go on.")
                turns.end(None)
            self._spare &= not room_set.held
            self._peers.reply()
            if turns.stalled:
                await asyncio.sleep(_STORE_RETRY_SECONDS)
                turns.due.set()

    async def _turn(self, *, lost_time: bool) -> None:
        room_set = self._room_set
        before = len(room_set.rooms)
        if self._turns.stalled or lost_time:
            room_set.save()
            room_set.hold_still()
        await self._turns.let_in()
        self._peers.receive()
        if room_set.run_timers():
            asyncio.get_running_loop().call_soon(self._turns.due.set)
        room_set.save()
        if len(room_set.rooms) != before:
            self._renew_at = min(self._renew_at, _now() + _REPORT_SOON_MS)
        if _now() >= self._renew_at:
            if self._lease.renew() != room_set.held:
                room_set.agree_with_store()
            self._leased.set()
            self._renew_at = _now() + round(1000 * timing.RENEWAL)

    def _set_timer(self) -> int:
        now, next_timer = _now(), self._room_set.next_timer
        when = self._renew_at if next_timer is None else min(next_timer, self._renew_at)
        # A little longer than a gateway gathers, so that timers share its next batch's turn.
        # With no gateway there is only a save to share, which costs less.
        gathering = batching_seconds(len(self._room_set.rooms)) * (1.2 if self._peers else 0.3)
        when = max(when, now + round(1000 * gathering))
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(
            (when - now) / 1000, self._turns.due.set
        )
        return when
