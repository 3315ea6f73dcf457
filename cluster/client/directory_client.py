"""A gateway's calls to the directory. It starts one whenever there is none, or one is frozen."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import ray
from ray.exceptions import ActorUnavailableError, RayError, RayTaskError

from cluster.client.async_store import AsyncStore
from cluster.directory.directory import Directory
from cluster.protocol import timing
from cluster.protocol.calls import RoomSpec, Seeker
from cluster.protocol.config import (
    DIRECTORY,
    DRAIN_MARK,
    ClusterConfig,
    ClusterFull,
    Condition,
    DirectoryStatus,
    GatewayStatus,
    Sample,
    Unavailable,
)
from cluster.ray_internals.memory import note_death, take_kills
from cluster.ray_internals.nodes import HEAD
from cluster.store.interface import ACTIVE_MARK, Located, StoreDown, StoreTaken
from cluster.tasks import Tasks
from engine.round import RoundLog

log = logging.getLogger(__name__)

_START_SECONDS = 60.0
_FIRST_ACTOR_SECONDS = 10.0

_RemoteDirectory = ray.remote(Directory)


class DirectoryClient:
    def __init__(self, config: ClusterConfig, store: AsyncStore, gateway: GatewayStatus) -> None:
        self.gateway = gateway
        self.condition: Condition | None = None
        """At most a second or so old. None while the directory cannot be reached."""
        self.lateness: Counter[int] = Counter()
        """How many people's moves took each number of ms, since the directory was last told."""
        self.has_had_a_node = False
        """For rooms to run on."""
        self.active = True
        """Whether rooms belong in this cluster, as far as was last heard."""
        self._config = config
        self._store = store
        self._directory: Any = None
        self._answered_at = 0.0
        self._connecting: asyncio.Task[Any] | None = None
        self._tasks = Tasks()

    @property
    def status(self) -> DirectoryStatus | None:
        return self.condition.status if self.condition else None

    async def connect(self) -> None:
        """Raises `StoreTaken`. A rival that has crashed keeps its lease for a few seconds more."""
        await self._connect()
        await self._wait_until(lambda status: not status.rival, 2 * timing.LEASE)
        if self.status and self.status.rival:
            raise StoreTaken(
                f"Another server is using it, as the cluster {self._config.name}. Stop that one,"
                " or join its Ray with --ray-address, or stand by under another --cluster-name."
            )

    async def wait_for_an_actor(self) -> None:
        """Not for a spare: after a restart, recovery may take each one as it comes."""
        await self._wait_until(
            lambda status: bool(status.spares or status.actors or not status.nodes),
            _FIRST_ACTOR_SECONDS,
        )

    async def create(self, specs: list[RoomSpec], seconds: float) -> list[str]:
        """Those that became rooms in time. Raises `ClusterFull`, `TooManyRooms`, `Unavailable`."""
        if self.status and (cause := self.status.refusal):
            raise ClusterFull(cause)  # A server that is too busy should spend little on saying so.
        codes: list[str] = await self._ask("create", specs, seconds, seconds=seconds + 5)
        return codes

    async def find_place(self, seeker: Seeker, seconds: float) -> str:
        """The code of a table that keeps a place for the seeker. Raises as `create` does."""
        return str(await self._ask("find_place", seeker, seconds, seconds=seconds + 5))

    async def challenge(self, day: str, holder: str) -> list[RoundLog] | None:
        """The hard bot's rounds of that day, or None while they are being played."""
        rounds: list[RoundLog] | None = await self._ask("challenge", day, holder)
        return rounds

    async def history(self) -> list[Sample]:
        return list(await self._ask("history"))

    async def activate(self, cluster: str) -> None:
        await self._mark(ACTIVE_MARK, cluster)

    async def set_draining(self, node_id: str, draining: bool) -> None:
        await self._mark(DRAIN_MARK + node_id, self._config.name if draining else None)

    async def refresh(self) -> DirectoryStatus:
        lateness, self.lateness = self.lateness, Counter()
        try:
            condition: Condition = await self._ask("condition", self.gateway, lateness)
        except Exception:
            self.condition = None
            raise
        self.condition, status = condition, condition.status
        self.has_had_a_node |= bool(status.nodes)
        self.active = status.active_cluster == self._config.name and not status.rival
        return status

    def hurry(self, orphans: list[Located]) -> None:
        async def tell() -> None:
            with suppress(Unavailable):  # The router asks again.
                await self._ask("hurry", orphans)

        self._tasks.spawn(tell())

    async def watch_for_ever(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            try:
                await self.refresh()
                self._answered_at = loop.time()
            except Unavailable:
                await self._heed_the_store()
            if self._silent_too_long and self._directory:
                self._connecting = self._begin_connecting(frozen=self._directory)
            if kills := take_kills():
                with suppress(Unavailable):
                    await self._store.run(lambda store: store.add(kills))
            await asyncio.sleep(timing.LOOK)

    @property
    def _silent_too_long(self) -> bool:
        return asyncio.get_running_loop().time() - self._answered_at > timing.DIRECTORY_FROZEN

    async def _heed_the_store(self) -> None:
        """With no directory to say so, an operator may still move the games to another cluster."""
        with suppress(Unavailable):
            marks = await self._store.run(lambda store: store.marks())
            self.active &= marks.get(ACTIVE_MARK, self._config.name) == self._config.name

    async def _wait_until(self, ready: Callable[[DirectoryStatus], bool], seconds: float) -> None:
        with suppress(TimeoutError, Unavailable):
            async with asyncio.timeout(seconds):
                while not ready(await self.refresh()):  # noqa: ASYNC110
                    await asyncio.sleep(0.05)

    async def _mark(self, name: str, value: str | None) -> None:
        await self._store.run(lambda store: store.mark(name, value))
        await self._ask("heed_marks")

    async def _ask(self, method: str, *args: object, seconds: float = timing.PATIENCE) -> Any:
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
        """One attempt at a time, whoever gives up: while the head is away it holds a thread."""
        if self._connecting is None or self._connecting.done():
            self._connecting = self._begin_connecting()
        if directory := await asyncio.shield(self._connecting):
            return directory
        raise Unavailable("The directory is restarting.")

    def _begin_connecting(self, frozen: Any = None) -> asyncio.Task[Any]:
        self._directory = None
        attempt = asyncio.create_task(self._find_or_start(frozen))
        attempt.add_done_callback(_excuse)
        return attempt

    async def _find_or_start(self, frozen: Any) -> Any:
        loop = asyncio.get_running_loop()
        options: Any = _RemoteDirectory.options(
            name=DIRECTORY,
            lifetime="detached",
            get_if_exists=True,
            num_cpus=0,
            # On the head, where it keeps no worker from being scaled away.
            resources={HEAD: 0.001},
            max_concurrency=100_000,
        )
        if frozen:
            log.warning("The directory does not answer, and will be replaced")
            await asyncio.to_thread(ray.kill, frozen)
            self._answered_at = loop.time()  # The next one is given as long.
        try:
            directory = await asyncio.to_thread(options.remote, self._config)
        except ValueError:  # It died as it was being looked up.
            return None
        try:
            await asyncio.wait_for(directory.start.remote(self._config), _START_SECONDS)
        except TimeoutError:
            await asyncio.to_thread(ray.kill, directory)
            raise
        except ActorUnavailableError:
            # Ray takes it for alive for ever, if the head died just after noting its node's death.
            if frozen or not self._silent_too_long:
                raise
            return await self._find_or_start(frozen=directory)
        self._directory, self._answered_at = directory, loop.time()
        return directory


def _excuse(attempt: asyncio.Task[Any]) -> None:
    """Every caller may have given up on it, and asyncio logs an error that nobody has read."""
    if not attempt.cancelled():
        attempt.exception()
