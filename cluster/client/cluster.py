"""The cluster as a gateway sees it: the store, the directory, the actors, and a router."""

import asyncio
import logging
from collections.abc import Callable

import ray
from ray.exceptions import AuthenticationError, RayError

from cluster.client.actor_client import ActorClient
from cluster.client.async_store import AsyncStore
from cluster.client.directory_client import DirectoryClient
from cluster.client.router import Router
from cluster.protocol import timing
from cluster.protocol.config import ClusterConfig, GatewayStatus
from cluster.ray_internals.nodes import HEAD, live_nodes
from cluster.tasks import Tasks

log = logging.getLogger(__name__)


class Cluster:
    def __init__(self, config: ClusterConfig, gateway: GatewayStatus) -> None:
        store = config.open_store()
        self.store = AsyncStore(store)
        self.directory = DirectoryClient(config, self.store, gateway)
        self.actors = ActorClient(self.store)
        self.router = Router(store, self.directory.hurry)
        self._tasks = Tasks()

    async def start(self, on_ray_lost: Callable[[], None]) -> None:
        """Returns once some room actor runs, or it is clear that none can. Raises `StoreTaken`."""
        await self.directory.connect()
        self._tasks.keep("watch on the directory", self.directory.watch_for_ever)
        self._tasks.keep("watch on Ray", lambda: _watch_ray(on_ray_lost))
        await self.directory.wait_for_an_actor()

    async def close(self) -> None:
        self._tasks.cancel()
        await self.router.close(2.0)


async def _watch_ray(on_lost: Callable[[], None]) -> None:
    """A driver cannot outlive its own node, so its gateway must then start afresh.

    A head on another node may come back, and games go on meanwhile. If it stays away, Ray ends
    this process as it does every other.
    """
    own_node, patience = ray.get_runtime_context().get_node_id(), None
    while True:
        try:
            nodes = await asyncio.wait_for(asyncio.to_thread(live_nodes), patience)
        except (TimeoutError, RayError) as error:
            if patience or isinstance(error, AuthenticationError):  # That is another cluster's.
                break
        else:
            if not (own := [node for node in nodes if node["NodeID"] == own_node]):
                break
            patience = timing.DIRECTORY_FROZEN if HEAD in own[0]["Resources"] else None
        await asyncio.sleep(2 * timing.LOOK)
    log.error("This gateway's Ray node is gone")
    on_lost()
