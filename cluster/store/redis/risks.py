"""The settings with which a Redis can lose a write that it has answered."""

from collections.abc import Callable
from typing import Any

import redis

from cluster.store.interface import Risk

_SAFE = {
    "appendonly": ("yes", "a restart loses games"),
    "appendfsync": ("always", "a power cut loses the last moves"),
    "no-appendfsync-on-rewrite": ("no", "a power cut during a rewrite loses the last moves"),
    "maxmemory-policy": ("noeviction", "it deletes rooms when it is full"),
}


def risks_of(client: redis.Redis) -> list[Risk]:
    settings: dict[str, str] = {}
    for name in _SAFE:
        settings |= _if_allowed(client.config_get, name) or {}
    hidden = [name for name in _SAFE if name not in settings]
    # Hosted servers forbid CONFIG, and most of them still show two of the settings here.
    info = _if_allowed(client.info) or {}
    shown = {"appendonly": {0: "no", 1: "yes"}.get(info.get("aof_enabled", ""))}
    shown |= {"maxmemory-policy": info.get("maxmemory_policy")}
    risks = []
    for name, (safe, harm) in _SAFE.items():
        if (value := settings.get(name) or shown.get(name)) not in (safe, None):
            command = "" if hidden else f"CONFIG SET {name} {safe}"
            mend = f"Run `{command}`." if command else f"Set {name} to {safe}."
            risks.append(Risk(f"Redis has {name} {value}, so {harm}. {mend}", command))
    if unknown := [f"{name} {_SAFE[name][0]}" for name in hidden if not shown.get(name)]:
        risks.append(Risk(f"Redis hides its settings. Check that it has {', '.join(unknown)}."))
    replicas = info.get("connected_slaves")
    if replicas is None or (replicas and _if_allowed(client.wait, 0, 1) is None):
        risks.append(Risk("Redis forbids INFO or WAIT, so a failover can lose moves. Allow both."))
    return risks


def is_forbidden(error: redis.RedisError) -> bool:
    return isinstance(error, redis.exceptions.NoPermissionError) or "unknown command" in str(error)


def _if_allowed(command: Callable[..., Any], *arguments: object) -> Any:
    try:
        return command(*arguments)
    except redis.ResponseError:
        return None
