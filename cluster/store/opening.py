"""Chooses the kind of store, and refuses a new one that could lose games."""

from cluster.store.identity import identity_in
from cluster.store.interface import LossyStore, Store

REDIS_SCHEMES = ("redis://", "rediss://", "redis+sentinel://", "rediss+sentinel://")


def open_store(location: str, *, lossy: bool = False, create: bool = True) -> Store:
    """The URL of a Redis or its Sentinels, or the path of a SQLite file. Connects on first use.

    A `lossy` store waits for no disk or replica. Without `create`, a missing file is `StoreDown`.
    """
    # Imported here, so that an actor pays for one driver only.
    if location.startswith(REDIS_SCHEMES):
        from cluster.store.redis.store import RedisStore

        return RedisStore(location, lossy=lossy)
    from cluster.store.sqlite.store import SqliteStore

    return SqliteStore(location, lossy=lossy, create=create)


def require_safe(store: Store) -> None:
    """One that is already in use is let through, since refusing it would stop its games."""
    if identity_in(store.marks()) is None and (risks := [r for r in store.risks() if r.command]):
        raise LossyStore(
            " ".join(risk.warning for risk in risks)
            + " Then run `CONFIG REWRITE`, or put the same in Redis's own configuration."
            " To accept the loss instead, set lossy-store to true."
        )
