"""What tells this Ray cluster from every other: a name that is public, and a secret."""

from functools import cache
from typing import Any

import ray
from ray._private.authentication.authentication_utils import is_k8s_token_auth_enabled


def session_name() -> str:
    return str(ray.get_runtime_context().get_session_name())


@cache
def cluster_secret() -> bytes:
    """Ray's token, and the random id that its head tells only to those whom it lets in.

    The id alone shows in `ps`. The token alone would not do for a cluster that has none, or that
    lets Kubernetes give each pod its own.
    """
    insides: Any = ray
    loader = insides._raylet.AuthenticationTokenLoader.instance()
    token = "" if is_k8s_token_auth_enabled() else loader.get_raw_token()
    return f"{insides._private.worker.global_worker.node.cluster_id.hex()} {token}".encode()
