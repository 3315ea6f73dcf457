"""What `copas serve` does with its store before it starts Ray."""

import hashlib
import logging
import os
import time
from contextlib import closing

from cluster.store.identity import identify, identity_in, note_loss, warnings_of
from cluster.store.opening import open_store, require_safe
from gateway.settings import Settings


def prepare_store(settings: Settings) -> None:
    """Raises `StoreDown`, OSError, or ValueError for a URL that cannot be read."""
    # A store that comes back empty looks new. Only the data folder can say that it was in use.
    name = hashlib.sha256(os.fsencode(settings.store or "sqlite")).hexdigest()[:16]
    served = settings.data_dir / "stores" / name
    with closing(open_store(settings.store_location, lossy=settings.lossy_store)) as store:
        if served.exists() and identity_in(store.marks()) is None:
            note_loss(store, time.time())
        require_safe(store)
        if not (settings.ray_address or settings.store):
            store.end_leases()  # We hold the folder's lock, so their holders are dead.
        identify(store)
        served.parent.mkdir(exist_ok=True)
        served.touch()
        for warning in warnings_of(store, time.time()):
            logging.warning(warning)
