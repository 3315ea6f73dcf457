"""Asks Redis Sentinels where the primary is, each time that a connection is opened."""

from typing import Any

import redis
from redis.sentinel import MasterNotFoundError, Sentinel


class Sentinels(Sentinel):
    """Adds what an operator needs when no primary is found: each Sentinel's reason."""

    def discover_master(self, service_name: str) -> tuple[str, int]:
        reasons = []
        for sentinel in (in_turn := self.sentinels):
            found = _ask(sentinel, service_name)
            if not isinstance(found, str):
                # A new list, because other threads may be going through the old one.
                self.sentinels = [sentinel, *(other for other in in_turn if other is not sentinel)]
                return found
            reasons.append("{host}:{port} ".format_map(sentinel.get_connection_kwargs()) + found)
        message = f"no Sentinel names a primary: {'; '.join(reasons)}."
        if password := self.sentinel_kwargs.get("password"):
            message = message.replace(password, "***")
        raise MasterNotFoundError(message)


def _ask(sentinel: redis.Redis, name: str) -> tuple[str, int] | str:
    """The primary's address, or why there is none."""
    try:
        watched: Any = sentinel.sentinel_masters()
        # While it leads a failover, a Sentinel gives the new primary here and the old one above.
        address: Any = sentinel.sentinel_get_master_addr_by_name(name)
    except redis.RedisError as error:
        if "without any password configured" in str(error):
            return "has no password, so leave out the URL's option sentinel_password"
        if isinstance(error, redis.AuthenticationError):
            return "needs its own password, in the URL's option sentinel_password"
        if "unknown command" in str(error):
            return "is not a Sentinel"
        return f"cannot be asked ({str(error).rstrip('.')})"
    if not (address and name in watched):
        return f"does not watch the name in the URL, only: {', '.join(watched) or 'nothing'}"
    listed, primary = watched[name], (address[0].decode(), address[1])
    if (listed["is_sdown"] or listed["is_odown"]) and primary == (listed["ip"], listed["port"]):
        return "says that it is down, and no replica has taken over yet"
    return primary
