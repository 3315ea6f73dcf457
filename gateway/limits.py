"""What one address or one socket may use. Each gateway counts for itself.

Its share of the rooms is counted for the whole cluster, in `cluster.directory.shares`.
"""

import ipaddress
import time
from collections import Counter, OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from gateway.settings import Settings

MOST_OPERATOR_BYTES = 256 * 1024
"""In the body of a request."""
_ADDRESSES_REMEMBERED = 100_000


class Bucket:
    """Holds up to `size` permits, and gains `rate` a second."""

    __slots__ = ("_clock", "_left", "_rate", "_size", "_when")

    def __init__(
        self, rate: float, size: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._rate, self._size, self._clock = rate, size, clock
        self._left, self._when = size, clock()

    @property
    def empty(self) -> bool:
        now = self._clock()
        self._left = min(self._size, self._left + (now - self._when) * self._rate)
        self._when = now
        return self._left < 1

    def take(self) -> bool:
        if self.empty:
            return False
        self._left -= 1
        return True


class Unclaimed(NamedTuple):
    code: str
    until: float


@dataclass(slots=True)
class Allowance:
    guesses: Bucket
    places: dict[str, Unclaimed | None] = field(default_factory=dict)
    """From quick joins, by credential, or None while one is sought. Weeded at the limit."""


class Limits:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.monotonic) -> None:
        self._settings = settings
        self._clock = clock
        self._sockets: Counter[str] = Counter()
        self._allowances: OrderedDict[str, Allowance] = OrderedDict()

    def allowance(self, address: str) -> Allowance:
        if address not in self._allowances:
            guesses = self._settings.guesses_per_minute
            self._allowances[address] = Allowance(Bucket(guesses / 60, guesses, self._clock))
            if len(self._allowances) > _ADDRESSES_REMEMBERED:
                self._allowances.popitem(last=False)
        self._allowances.move_to_end(address)
        return self._allowances[address]

    def messages(self) -> Bucket:
        rate = self._settings.commands_per_second
        return Bucket(rate, 10 * rate, self._clock)

    def open_socket(self, address: str) -> bool:
        if self._sockets[address] >= self._settings.sockets_per_address:
            return False
        self._sockets[address] += 1
        return True

    def close_socket(self, address: str) -> None:
        self._sockets[address] -= 1
        if not self._sockets[address]:
            del self._sockets[address]


def address_group(host: str) -> str:
    """An IPv6 subscriber has a whole /64, so that counts as one address."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
    return host
