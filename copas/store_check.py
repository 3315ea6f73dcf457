"""What `copas serve` does with its store before it starts Ray."""

import logging
import time
from contextlib import closing

from cluster.store.identity import identify, warnings_of
from cluster.store.opening import open_store, require_safe
from gateway.settings import Settings


def prepare_store(settings: Settings) -> None:
    """Raises `StoreDown`, or ValueError for a URL that cannot be read."""
    with closing(open_store(settings.store_location, lossy=settings.lossy_store)) as store:
        require_safe(store)
        if not (settings.ray_address or settings.store):
            store.end_leases()  # We hold the folder's lock, so their holders are dead.
        identify(store)
        for warning in warnings_of(store, time.time()):
            logging.warning(warning)
