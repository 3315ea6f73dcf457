"""The one secret that the machines of a cluster without Kubernetes share. It is Ray's token."""

import hmac
import os
import secrets
from pathlib import Path

from filelock import FileLock

from gateway.operator_tokens import first_token_in

FILE = "cluster-token"


def use(data_dir: Path, *, or_rays_own: bool = False) -> str:
    """Hands it to Ray, from Ray's variables or the data folder. Empty if there is none.

    `or_rays_own` also looks where `ray start` keeps one.
    Raises `BadTokenFile`.
    """
    token, file = os.environ.get("RAY_AUTH_TOKEN", ""), os.environ.get("RAY_AUTH_TOKEN_PATH")
    if not (token or file) and (data_dir / FILE).exists():
        file = str(data_dir / FILE)
        os.environ["RAY_AUTH_MODE"] = "token"
    elif not file and or_rays_own and (own := Path("~/.ray/auth_token").expanduser()).exists():
        file = str(own)
    if file and not token:
        token = os.environ["RAY_AUTH_TOKEN"] = first_token_in(file)
    return token.strip()


def draw(data_dir: Path) -> None:
    _write(data_dir / FILE, secrets.token_hex(32))


def write_operator_token(path: Path, cluster_token: str) -> None:
    """The same on every gateway. It tells nothing of the cluster's token."""
    with FileLock(path.with_suffix(".lock")):
        _write(path, hmac.digest(cluster_token.encode(), b"operator", "sha256")[:24].hex())


def _write(path: Path, token: str) -> None:
    """Another process may be reading it."""
    draft = path.with_suffix(".new")
    draft.write_text(f"{token}\n")
    draft.replace(path)
