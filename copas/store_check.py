"""What `copas serve` does with its store before it starts Ray."""

import logging
from contextlib import closing

from cluster.store.identity import identify
from cluster.store.opening import open_store
from gateway.settings import Settings


def prepare_store(settings: Settings) -> None:
    """Raises `StoreDown`, or ValueError for a URL that cannot be read."""
    with closing(open_store(settings.store_location)) as store:
        owners = store.owners()
        for warning in store.warnings():
            logging.warning(warning)
        identify(store)
        if not (settings.ray_address or settings.store):
            # We hold the folder's lock, so these are dead. Their rooms need not wait.
            for owner in owners:
                store.retire(owner.name)
