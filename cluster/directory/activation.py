"""What the store says of this cluster: whether rooms belong in it, and which nodes are draining."""

import time
from contextlib import suppress

from cluster.protocol import timing
from cluster.protocol.config import DRAIN_MARK
from cluster.ray_internals.identity import session_name
from cluster.store.identity import marks_in_use
from cluster.store.interface import ACTIVE_MARK, Store, StoreDown


class Activation:
    def __init__(self, store: Store, name: str) -> None:
        self.name = self.active_cluster = name
        self.rival = False
        self.gateway_heard_at = time.monotonic()
        self._store = store
        self._session = session_name()

    @property
    def active(self) -> bool:
        return self.active_cluster == self.name and not self.rival

    def read(self) -> set[str]:
        """Blocks, and gives the draining nodes. A store's first cluster becomes the active one."""
        # A cluster with no gateway serves nobody, so it lets another have its name.
        served = time.monotonic() - self.gateway_heard_at < timing.GATEWAY_GONE
        with suppress(StoreDown):  # A store that is full can still be read.
            holder = self._store.lease_cluster(self.name, self._session, timing.LEASE * served)
            self.rival = holder != self._session
        marks = marks_in_use(self._store, time.time())
        if ACTIVE_MARK not in marks:
            self._store.mark(ACTIVE_MARK, self.name, overwrite=False)
            marks = self._store.marks()
        self.active_cluster = marks[ACTIVE_MARK]
        ours = (name for name, cluster in marks.items() if cluster == self.name)
        return {name.removeprefix(DRAIN_MARK) for name in ours if name.startswith(DRAIN_MARK)}

    def forget_nodes(self, gone: set[str]) -> None:
        for node_id in () if self.rival else gone:  # A rival's are not gone.
            self._store.mark(DRAIN_MARK + node_id, None)
