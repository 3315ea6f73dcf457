"""Reads the store's Redis URL. No message quotes a value from it, since one may be a password."""

import re
import ssl
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from cluster.store.interface import TIMEOUT_SECONDS
from cluster.store.redis.sentinels import Sentinels

_SHAPE = (
    "The store's URL must read redis://USER:PASSWORD@HOST:PORT/DATABASE,"
    " with any / ? # or @ in the password percent-encoded."
)
_SENTINEL_SHAPE = (
    "The store's URL must read redis+sentinel://USER:PASSWORD@HOST:PORT,HOST:PORT/NAME/DATABASE,"
    " where NAME is what the Sentinels call the primary,"
    " with any / ? # & or @ in a password percent-encoded."
)
_SENTINEL_URL = re.compile(
    r"(?P<scheme>rediss?)\+sentinel://(?P<user>[^/?#@]*@)?(?P<hosts>[^/?#@]+)"
    r"/(?P<name>[^/?#@]+)(?P<database>/\d*)?(\?(?P<query>[^#@]*))?"
)
_HOST = re.compile(r"(?:\[(?P<ipv6>[\da-fA-F:.]+)\]|(?P<host>[\w.-]+))(?::(?P<port>\d{1,5}))?")
_SENTINEL_PORT = 26379
_SENTINELS_OWN = ("sentinel_username", "sentinel_password")


def client_for(url: str, timeout: float = TIMEOUT_SECONDS) -> redis.Redis:
    """Raises ValueError now for what would otherwise fail at the first connection."""
    if names_sentinels(url):
        return _through_sentinels(url, timeout)
    _check(url, _SHAPE)
    return redis.Redis.from_url(url, **_defaults(timeout))


def names_sentinels(url: str) -> bool:
    return url.partition("://")[0].endswith("+sentinel")


def _through_sentinels(url: str, timeout: float) -> redis.Redis:
    parts = _SENTINEL_URL.fullmatch(url)
    # The name is not optional, so `/0` alone is a mistake.
    if not parts or (parts["name"].isdigit() and not parts["database"]):
        raise ValueError(_SENTINEL_SHAPE)
    addresses = [_address(host) for host in parts["hosts"].split(",")]
    own, options = {}, []
    for option in (parts["query"] or "").split("&"):
        name, equals, value = option.partition("=")
        if option and not equals:
            raise ValueError(_SENTINEL_SHAPE)
        if name in _SENTINELS_OWN:
            own[name.removeprefix("sentinel_")] = unquote(value)
        else:
            options.append(option)
    # What the URL would be if it named the primary itself.
    plain = f"{parts['scheme']}://{parts['user'] or ''}primary{parts['database'] or ''}"
    plain += "?" + "&".join(options)
    _check(plain, _SENTINEL_SHAPE)
    given = parse_url(plain)  # type: ignore[no-untyped-call]
    del given["host"]
    if given.pop("connection_class", None):
        given["ssl"] = True
    shared = {name: value for name, value in given.items() if name.startswith(("ssl", "socket_"))}
    asking = _defaults(TIMEOUT_SECONDS) | shared | own
    sentinels = Sentinels(addresses, sentinel_kwargs=asking, **_defaults(timeout) | given)
    client: redis.Redis = sentinels.master_for(unquote(parts["name"]))
    return client


def _address(text: str) -> tuple[str, int]:
    parts = _HOST.fullmatch(text)
    if not parts or not 0 < (port := int(parts["port"] or _SENTINEL_PORT)) < 2**16:
        raise ValueError(_SENTINEL_SHAPE)
    return parts["host"] or parts["ipv6"], port


def _check(url: str, shape: str) -> None:
    try:
        parts = urlsplit(url)
        # A bare / or # in a password would make its first half the address.
        if url.count("@") > parts.netloc.count("@"):
            raise ValueError
        address = parts._replace(query="").geturl()
        redis.Redis.from_url(address)
    except ValueError:
        several = "," in url.rpartition("@")[2].partition("?")[0]
        hint = " To name several Sentinels, start it with redis+sentinel://." * several
        raise ValueError(shape + hint) from None
    for option in parts.query.split("&"):
        for name, value in parse_qsl(option):
            _check_option(f"{address}?{option}", name, value)


def _check_option(url: str, name: str, value: str) -> None:
    try:
        pool = redis.Redis.from_url(url, **_defaults(TIMEOUT_SECONDS)).connection_pool
        pool.connection_class(**pool.connection_kwargs)  # It connects only when used.
    except TypeError:
        if name.startswith("ssl_") and not url.startswith("rediss://"):
            raise ValueError(
                f"The URL's option {name!r} needs rediss:// or rediss+sentinel://, with two s."
            ) from None
        if name in _SENTINELS_OWN:
            raise ValueError(f"The URL's option {name!r} needs redis+sentinel://.") from None
        raise ValueError(f"The URL has the unknown option {name!r}.") from None
    except (ValueError, AttributeError, redis.RedisError):
        raise ValueError(f"The URL's option {name!r} has a value that cannot be used.") from None
    if name == "ssl_ca_certs":
        try:
            ssl.create_default_context(cafile=value)
        except OSError as error:
            raise ValueError(f"The file of {name!r} cannot be read: {error.strerror}") from None


def _defaults(timeout: float) -> dict[str, Any]:
    return {
        "protocol": 2,
        "socket_timeout": timeout,
        "socket_connect_timeout": timeout,
        # The caller decides when to try again, and tells its rooms to hold still meanwhile.
        "retry": Retry(NoBackoff(), 0),
    }
