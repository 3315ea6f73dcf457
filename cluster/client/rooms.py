"""The cluster as a gateway sees it: create, find, list and connect to rooms."""

import asyncio
import logging
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import ray
from ray.exceptions import RayError, RayTaskError

from cluster.client.router import Router
from cluster.directory.directory import Directory
from cluster.protocol import calls
from cluster.protocol.config import (
    CLUSTER_LEASE_SECONDS,
    DIRECTORY,
    DRAIN_MARK,
    ClusterConfig,
    ClusterFull,
    Condition,
    DirectoryStatus,
    Unavailable,
)
from cluster.protocol.wire import PATIENCE_SECONDS, RoomSpec, Seeker
from cluster.ray_internals.memory import note_death, take_kills
from cluster.ray_internals.nodes import live_nodes
from cluster.store.interface import ACTIVE_MARK, Located, Store, StoreDown, StoreTaken, Tombstone
from cluster.tasks import Tasks
from engine.room.view_types import RoomView

log = logging.getLogger(__name__)

T = TypeVar("T")

_WATCH_SECONDS = 1.0
_START_SECONDS = 60.0
_RAY_LOST_SECONDS = 10.0
_READ_SECONDS = 5.0

_RemoteDirectory = ray.remote(Directory)


def _awaits_an_actor(status: DirectoryStatus) -> bool:
    """Not a spare: after a restart, recovery may take each one as it comes."""
    return bool(status.nodes) and not (status.spares or status.actors)


async def _ask_its_actor(room: Located, call: calls.Call[T | None]) -> T:
    with suppress(calls.NoAnswer, TimeoutError):
        if (answer := await calls.ask(await calls.find(room.owner), call)) is not None:
            return answer
    raise Unavailable("This room's actor does not answer.")


class Rooms:
    def __init__(self, config: ClusterConfig, on_ray_lost: Callable[[], None]) -> None:
        self.config = config
        self.store = config.open_store()
        self.router = Router(self.store, self._hurry)
        self.condition: Condition | None = None
        """At most a second or so old. None while the directory cannot be reached."""
        self.lateness: Counter[int] = Counter()
        """How many people's moves took each number of ms, since the directory was last told."""
        self.has_had_a_node = False
        """For rooms to run on."""
        self._active_cluster = config.name
        self._rival = False
        self._on_ray_lost = on_ray_lost
        self._directory: Any = None
        self._connecting = asyncio.Lock()
        # Apart from the threads that call Ray, which would seem dead behind a slow store's queue.
        self._readers = ThreadPoolExecutor(thread_name_prefix="store")
        self._tasks = Tasks()

    @property
    def status(self) -> DirectoryStatus | None:
        return self.condition.status if self.condition else None

    @property
    def active(self) -> bool:
        """Whether rooms belong in this cluster, as far as was last heard."""
        return self._active_cluster == self.config.name and not self._rival

    async def start(self) -> None:
        """Returns once some room actor runs, or it is clear that none can. Raises `StoreTaken`."""
        await self._connect()
        await self._outwait_a_rival()
        self._tasks.keep("watch on the directory", self._watch_directory)
        self._tasks.keep("watch on Ray", self._watch_ray)
        with suppress(TimeoutError, Unavailable):
            async with asyncio.timeout(10):
                while _awaits_an_actor(await self.refresh()):  # noqa: ASYNC110
                    await asyncio.sleep(0.05)

    async def _outwait_a_rival(self) -> None:
        """One that has crashed keeps its lease for a few seconds more."""
        with suppress(TimeoutError, Unavailable):
            async with asyncio.timeout(2 * CLUSTER_LEASE_SECONDS):
                while (await self.refresh()).rival:  # noqa: ASYNC110
                    await asyncio.sleep(0.1)
        if self._rival:
            raise StoreTaken(
                f"Another server is using it, as the cluster {self.config.name}. Stop that one,"
                " or join its Ray with --ray-address, or stand by under another --cluster-name."
            )

    async def close(self) -> None:
        self._tasks.cancel()
        await self.router.close(2.0)

    async def read(self, query: Callable[[Store], T]) -> T:
        try:
            answer = asyncio.wrap_future(self._readers.submit(query, self.store))
            return await asyncio.wait_for(answer, _READ_SECONDS)
        except (StoreDown, TimeoutError) as error:
            raise Unavailable(getattr(error, "for_visitors", StoreDown.for_visitors)) from error

    async def locate(self, code: str) -> Located | Tombstone | None:
        return (await self.read(lambda store: store.locate([code]))).get(code)

    async def create(self, specs: list[RoomSpec], seconds: float) -> list[str]:
        """Those that became rooms in time. Raises `ClusterFull`, `TooManyRooms`, `Unavailable`."""
        if self.condition and (cause := self.condition.status.refusal):
            raise ClusterFull(cause)  # A server that is too busy should spend little on saying so.
        codes: list[str] = await self._ask("create", specs, seconds, seconds=seconds + 5)
        return codes

    async def find_place(self, seeker: Seeker, seconds: float) -> str:
        """The code of a table that keeps a place for the seeker. Raises as `create` does."""
        return str(await self._ask("find_place", seeker, seconds, seconds=seconds + 5))

    async def end(self, codes: list[str]) -> list[str]:
        """Closes rooms, and returns those that it closed."""
        by_owner = defaultdict(list)
        for room in (await self.read(lambda store: store.locate(codes))).values():
            if isinstance(room, Located):
                by_owner[room.owner].append(room.code)

        async def close_at(owner: str) -> None:
            with suppress(calls.NoAnswer, TimeoutError):
                close = calls.Close(by_owner[owner])
                await calls.ask(await calls.find(owner), close, 10 * PATIENCE_SECONDS)

        await asyncio.gather(*map(close_at, by_owner))
        # An actor exits with its last room, and its answer may be lost, so the store is asked.
        asked = [code for some in by_owner.values() for code in some]
        left = await self.read(lambda store: store.locate(asked))
        return [code for code in asked if not isinstance(left.get(code), Located)]

    async def inspect(self, room: Located) -> RoomView:
        return await _ask_its_actor(room, calls.Inspect(room.code))

    async def addresses(self, room: Located) -> dict[str, str]:
        """By person, of those who have connected since the room came to its present actor."""
        return await _ask_its_actor(room, calls.GetAddresses(room.code))

    async def unlist(self, room: Located) -> None:
        await _ask_its_actor(room, calls.Unlist(room.code))

    async def expel(self, room: Located, person: str) -> None:
        await _ask_its_actor(room, calls.Expel(room.code, person))

    async def activate(self, cluster: str) -> None:
        await self._mark(ACTIVE_MARK, cluster)

    async def set_draining(self, node_id: str, draining: bool) -> None:
        await self._mark(DRAIN_MARK + node_id, self.config.name if draining else None)

    async def _mark(self, name: str, value: str | None) -> None:
        await self.read(lambda store: store.mark(name, value))
        await self._ask("heed_marks", seconds=PATIENCE_SECONDS)

    async def refresh(self) -> DirectoryStatus:
        lateness, self.lateness = self.lateness, Counter()
        try:
            condition: Condition = await self._ask("condition", lateness, seconds=PATIENCE_SECONDS)
        except Exception:
            self.condition = None
            raise
        self.condition = condition
        self.has_had_a_node |= bool(condition.status.nodes)
        self._active_cluster = condition.status.active_cluster
        self._rival = condition.status.rival
        return condition.status

    def _hurry(self, orphans: list[Located]) -> None:
        async def tell() -> None:
            with suppress(Unavailable):  # The router asks again.
                await self._ask("hurry", orphans, seconds=PATIENCE_SECONDS)

        self._tasks.spawn(tell())

    async def _ask(self, method: str, *args: object, seconds: float) -> Any:
        for _ in range(2):
            directory = self._directory
            try:
                async with asyncio.timeout(seconds):
                    directory = directory or await self._connect()
                    return await getattr(directory, method).remote(*args)
            except RayTaskError as error:
                if isinstance(error.cause, StoreDown):
                    raise Unavailable(error.cause.for_visitors) from None
                raise error.cause from None
            except RayError as error:
                if self._directory is directory:
                    note_death("the directory", error)
                    self._directory = None
            except TimeoutError:
                break
        raise Unavailable("The cluster does not answer.")

    async def _connect(self) -> Any:
        async with self._connecting:
            if self._directory is None:
                options: Any = _RemoteDirectory.options(
                    name=DIRECTORY,
                    lifetime="detached",
                    get_if_exists=True,
                    num_cpus=0,
                    # On the head, where it keeps no worker from being scaled away.
                    resources={"node:__internal_head__": 0.001},
                    max_concurrency=100_000,
                )
                try:
                    directory = await asyncio.to_thread(options.remote, self.config)
                except ValueError as error:  # It died as it was being looked up.
                    raise Unavailable("The directory is restarting.") from error
                await asyncio.wait_for(directory.start.remote(self.config), _START_SECONDS)
                self._directory = directory
            return self._directory

    async def _watch_directory(self) -> None:
        loop = asyncio.get_running_loop()
        answered = loop.time()
        while True:
            with suppress(Unavailable):
                await self.refresh()
                answered = loop.time()
            if loop.time() - answered > _RAY_LOST_SECONDS and self._directory:
                log.warning("The directory is frozen, and will be replaced")
                with suppress(RayError):
                    await asyncio.to_thread(ray.kill, self._directory)
                answered = loop.time()
            if kills := take_kills():
                with suppress(Unavailable):
                    await self.read(lambda store: store.add(kills))
            await asyncio.sleep(_WATCH_SECONDS)

    async def _watch_ray(self) -> None:
        """A driver cannot outlive its head or its own node, so its gateway must start afresh."""
        own_node = ray.get_runtime_context().get_node_id()
        with suppress(TimeoutError, RayError):
            while True:
                nodes = await asyncio.wait_for(asyncio.to_thread(live_nodes), _RAY_LOST_SECONDS)
                if not any(node["NodeID"] == own_node for node in nodes):
                    break
                await asyncio.sleep(2 * _WATCH_SECONDS)
        log.error("Ray's head, or this gateway's node, is gone")
        self._on_ray_lost()
