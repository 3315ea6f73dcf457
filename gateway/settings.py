"""The settings of `copas serve`. Each is a flag and a `COPAS_` variable.

Their descriptions are the help of the flags and, after `make schema`, the manual's tables.
"""

import ipaddress
import os
import re
from pathlib import Path
from typing import Annotated

from platformdirs import user_data_path
from pydantic import Field, field_validator
from pydantic.fields import FieldInfo
from pydantic_settings import BaseSettings, SettingsConfigDict

from cluster.logs import LogFormat
from cluster.protocol.config import ClusterConfig
from cluster.store.opening import REDIS_SCHEMES

Seconds = Annotated[float, Field(gt=0, le=86_400)]
Count = Annotated[int, Field(ge=1)]

PROBES = ("/healthz", "/readyz", "/metrics")
"""These answer at the root too, whatever the base path."""

_GROUPS = {
    "host": "listening, and proxies",
    "data_dir": "where games are kept",
    "operator_token": "operating",
    "ray_address": "the cluster",
    "grace_seconds": "games",
    "hello_seconds": "limits on visitors",
}
"""By the first setting of each."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="COPAS_",
        env_ignore_empty=True,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
    )

    host: str = "127.0.0.1"
    """Where the gateway listens; 0.0.0.0 lets phones on your network in."""
    port: int = Field(8000, ge=0, le=65535)
    """The gateway's port; 0 picks a free one."""
    base_path: str = ""
    """Serves everything under a prefix, such as /copas. The proxy must leave it in the path."""
    trusted_proxies: str = ""
    """Addresses or networks, comma-separated, whose X-Forwarded-For and -Proto are believed."""
    allowed_origins: str = ""
    """Origins, comma-separated, whose pages may use this server besides its own."""

    data_dir: Path = Field(default_factory=lambda: user_data_path("copas"))
    """Holds the embedded store, the operator token and Ray's files (default: your data folder)."""
    store: str | None = Field(None, repr=False)
    """The URL of a Redis or Valkey, or of its Sentinels (default: SQLite in the data folder)."""
    lossy_store: bool = False
    """Accepts a store that can lose acknowledged moves. Saves then wait for neither SQLite's disk
    nor Redis's replicas."""

    operator_token: str | None = Field(None, min_length=1, repr=False)
    """The bearer token of operators (default: generated, and kept in the data folder)."""
    operator_token_file: Path | None = None
    """A file of operator tokens, one a line, to use instead. It is read at each use. While it is
    missing, empty, over 64 KiB or not UTF-8, no token works."""
    log_format: LogFormat = "text"
    """Whether the log is text, or json with one object a line."""
    public_rooms: bool = True
    """Whether there is a public list. If not, public rooms and quick joins are refused."""
    contact_url: str | None = None
    """Your page for contact and privacy, or a mailto: address. The first page links to it."""

    ray_address: str | None = None
    """A Ray cluster to join, as HOST:PORT (default: start an embedded Ray)."""
    rooms_per_actor: Count = 1
    """More than 1 packs rooms into shared actors."""
    overflow_rooms: int | None = Field(None, ge=0)
    """Rooms that may share actors while they cannot have their own; with 0, they wait for a process
    (default: as many as the nodes can hold)."""
    max_rooms: Count | None = None
    """Rooms in the whole cluster (default: more until moves run late or memory runs short)."""
    spare_actors: Count = 2
    """Started actors kept ready for new and recovered rooms."""
    cluster_name: str = Field("default", pattern=r"^[\w.-]{1,64}$")
    """Tells this Ray cluster from others on the same store. Only the active one holds rooms."""
    room_resource: str | None = None
    """A Ray resource of which each room actor takes one, for autoscaling (default: use any node
    with CPUs)."""
    thinkers: int = Field(2, ge=1, le=256)
    """Actors that think for hard bots, hints and reviews. They start when first needed, and each
    takes about 230 MB, and a core while it thinks."""
    thinker_resource: str | None = None
    """A Ray resource of which each thinker takes one (default: use the nodes that hold rooms,
    which cannot then be scaled away until they are drained)."""
    thinker_idle_seconds: float = Field(900, ge=10, le=86_400)
    """How long thinkers are kept after a room last wanted one."""

    grace_seconds: Seconds = 30
    """How long a disconnected person's hosting, or their move with no time limit, waits for them.
    The times of nudges are in proportion to it."""
    absence_seconds: Seconds = 120
    """How long a disconnected person keeps their seat."""
    expiry_seconds: Seconds = 120
    """How long a room lasts with nobody connected."""
    saved_match_seconds: float = Field(7 * 86_400, ge=0, le=366 * 86_400)
    """How long an expired room's match is kept, finished or not; 0 keeps none."""
    max_saved_matches: int = Field(100_000, ge=0)
    """Past this many saved matches, the address that has the most loses some."""
    bot_seconds: float = Field(0.8, ge=0, le=60)
    """A bot's pause before it acts."""
    collect_seconds: float = Field(1.2, ge=0, le=60)
    """How long a full trick stays on the table."""

    hello_seconds: Seconds = 10
    """How long a new socket may take to say hello."""
    commands_per_second: Count = 100
    """Messages a second on one socket, with bursts of ten times as many."""
    sockets_per_address: Count = 500
    """Open sockets from one address."""
    rooms_per_address: Count = 100
    """Live rooms created from one address, and always under half of max-rooms. It may open 100 more
    than this in 10 minutes."""
    guesses_per_minute: Count = 120
    """Unknown room codes, or wrong tokens for reopening, that one address may try in a minute."""
    people_per_room: int = Field(32, ge=4, le=200)
    """People in one room, watchers included."""

    @field_validator("store")
    @classmethod
    def _store_is_redis(cls, url: str | None) -> str | None:
        if url is not None and not url.startswith(REDIS_SCHEMES):
            schemes = " or ".join(REDIS_SCHEMES)
            raise ValueError(f"must start with {schemes}; leave it out to use SQLite")
        return url

    @field_validator("contact_url")
    @classmethod
    def _contact_is_a_link(cls, url: str | None) -> str | None:
        if url is not None and not re.fullmatch(r"(?i)(https?://[^\s/]|mailto:\S+@)\S*", url):
            raise ValueError("must be like https://example.com/contact, or mailto:you@example.com")
        return url

    @field_validator("trusted_proxies")
    @classmethod
    def _proxies_are_networks(cls, text: str) -> str:
        # uvicorn ignores what it cannot read, and every visitor would then share one address.
        for item in {item.strip() for item in text.split(",")} - {"", "*"}:
            ipaddress.ip_network(item)
        return text

    @field_validator("base_path")
    @classmethod
    def _plain_prefix(cls, text: str) -> str:
        """Gives nothing, or a path with a slash at its start and none at its end."""
        if not (inner := text.strip().strip("/")):
            return ""
        parts = inner.split("/")
        if not all(re.fullmatch(r"[\w~-][\w.~-]*", part, re.ASCII) for part in parts):
            raise ValueError(
                "must be a path such as /copas or /games/copas, with no host. Each part is made of"
                " ASCII letters, digits and - _ . ~, and does not start with a dot"
            )
        if "r" in map(str.lower, parts):
            raise ValueError("cannot have a part named r, which marks an invite link")
        if f"/{inner}" in PROBES:
            raise ValueError(f"cannot be /{inner}, which the server answers at its root")
        return f"/{inner}"

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        # With no `..` left in it, it outlives the working folder.
        return Path(os.path.realpath(path.expanduser()))

    @property
    def store_location(self) -> str:
        return self.store or str(self.data_dir / "rooms.sqlite")

    @property
    def cluster_config(self) -> ClusterConfig:
        return ClusterConfig(
            self.store_location,
            self.rooms_per_actor,
            self.max_rooms,
            self.spare_actors,
            self.cluster_name,
            self.room_resource,
            self.log_format,
            self.thinkers,
            self.thinker_resource,
            self.thinker_idle_seconds,
            self.saved_match_seconds,
            self.max_saved_matches,
            self.overflow_rooms,
            self.rooms_per_address,
            self.lossy_store,
        )


def grouped_settings() -> dict[str, dict[str, FieldInfo]]:
    """Every setting by its name, under the title of its group."""
    groups: dict[str, dict[str, FieldInfo]] = {}
    for name, field in Settings.model_fields.items():
        if name in _GROUPS:
            group = groups[_GROUPS[name]] = {}
        group[name] = field
    return groups


def shown_default(field: FieldInfo) -> str:
    """As one would type it. It is empty if the description says what happens by default."""
    return "" if field.default_factory or field.default is None else str(field.default).lower()
