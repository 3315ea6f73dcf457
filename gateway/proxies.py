"""Which addresses are a proxy's own, and so stand for every visitor behind it.

Only `--trusted-proxies` can say so for sure, and no block applies to those addresses. Anyone can
send a proxy's headers, so what requests suggest never lifts a block: it is told to the operator,
and stops only a new block of a private address, which the operator can force.
"""

import ipaddress
import time
from collections.abc import Callable, Iterable
from typing import TypeAlias

from starlette.datastructures import Headers

Network: TypeAlias = ipaddress.IPv4Network | ipaddress.IPv6Network

_IPV4_IN_IPV6 = ipaddress.IPv6Network("::ffff:0:0/96")
# Not Python's `is_private`, which lacks the pods' 100.64.0.0/10, and changes between its releases.
_PRIVATE = [
    ipaddress.ip_network(text)
    for text in (
        *("127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "169.254.0.0/16"),
        *("100.64.0.0/10", "198.18.0.0/15", "240.0.0.0/4", "::1", "fc00::/7", "fe80::/10"),
    )
]
_FORWARDING = {
    *("forwarded", "via", "cdn-loop", "x-real-ip", "x-client-ip", "x-cluster-client-ip"),
    *("true-client-ip", "cf-connecting-ip", "fastly-client-ip", "fly-client-ip"),
    *("x-envoy-external-address", "x-original-forwarded-for"),
}
_REMEMBERED = 100
_REMEMBERED_SECONDS = 3600
_NAMED = 5


def is_forwarded(headers: Headers) -> bool:
    return any(name in _FORWARDING or name.startswith("x-forwarded") for name in headers)


def is_private(address: str) -> bool:
    plain = plain_address(address)
    return bool(plain) and _overlaps(plain_network(plain), _PRIVATE)


def plain_network(text: str) -> Network:
    """A listener for both kinds of address sees 10.0.0.1 as ::ffff:10.0.0.1. Raises ValueError."""
    network = ipaddress.ip_network(text, strict=False)
    if isinstance(network, ipaddress.IPv6Network) and network.subnet_of(_IPV4_IN_IPV6):
        return ipaddress.IPv4Network((network.network_address.ipv4_mapped, network.prefixlen - 96))
    return network


def plain_address(text: str) -> str:
    """Empty if it is none. It drops an IPv6 zone, which may be any text."""
    try:
        return shortest(plain_network(str(ipaddress.ip_address(text.partition("%")[0]))))
    except ValueError:  # A proxy may forward any text.
        return ""


def shortest(network: Network) -> str:
    return str(network.network_address if network.num_addresses == 1 else network)


class Proxies:
    """What one gateway knows."""

    def __init__(
        self, trusted: Iterable[str] = (), clock: Callable[[], float] = time.monotonic
    ) -> None:
        listed = set(trusted)
        self._everyone = listed == {"*"}
        self._trusted = [plain_network(text) for text in listed - {"*"}]
        self._clock = clock
        # When each was last taken for a visitor's. Apart, so that strangers crowd out no proxy.
        self._seen_private: dict[Network, float] = {}
        self._seen_public: dict[Network, float] = {}

    @property
    def believed(self) -> list[str]:
        """For uvicorn, which takes an IPv4 address in IPv6's form for another."""
        in_ipv6 = (
            f"::ffff:{each.network_address}/{96 + each.prefixlen}"
            for each in self._trusted
            if each.version == 4
        )
        return ["*"] if self._everyone else [*map(str, self._trusted), *in_ipv6]

    def trusted_in(self, network: Network) -> Network | None:
        """Trusting everyone, by `*` or a /0, does not make everyone a proxy."""
        return next(
            (each for each in self._trusted if each.prefixlen and each.overlaps(network)), None
        )

    def seen_in(self, network: Network) -> Network | None:
        return next(filter(network.overlaps, self._lately(self._seen_private)), None)

    def note(self, peer: str, visitor: str) -> bool:
        """Takes a forwarded request's plain addresses. True if the visitor's is a proxy's own."""
        if not visitor:
            return False
        address = plain_network(visitor)
        private = _overlaps(address, _PRIVATE)
        believed = self._everyone or _overlaps(address, self._trusted)
        if not (visitor == peer or self.trusted_in(address) or (believed and private)):
            return False
        seen = self._seen_private if private else self._seen_public
        seen[address] = self._clock()
        if len(seen) > _REMEMBERED:
            del seen[min(seen, key=seen.__getitem__)]
        return True

    def warnings(self, blocks: Iterable[Network]) -> list[str]:
        found = []
        if seen := self._lately(self._seen_private) + self._lately(self._seen_public):
            found.append(
                "A proxy's own address seems to arrive as the visitor's:"
                f" {', '.join(map(shortest, seen[:_NAMED]))}. All visitors behind it share one"
                " address's limits. Have every proxy pass on the visitor's address in"
                " X-Forwarded-For, and list the proxies, and only them, in --trusted-proxies."
            )
        for block in blocks:
            if proxy := self.trusted_in(block):
                found.append(
                    f"The block of {shortest(block)} does not apply to {shortest(proxy)}, which is"
                    " in --trusted-proxies."
                )
            elif proxy := self.seen_in(block):
                found.append(
                    f"The block of {shortest(block)} covers {shortest(proxy)}. If that is a proxy,"
                    f" everyone behind it is kept out: copas admin unblock {shortest(block)}"
                )
        return found

    def _lately(self, seen: dict[Network, float]) -> list[Network]:
        return [each for each, when in seen.items() if self._clock() - when < _REMEMBERED_SECONDS]


def _overlaps(network: Network, others: Iterable[Network]) -> bool:
    return any(map(network.overlaps, others))
