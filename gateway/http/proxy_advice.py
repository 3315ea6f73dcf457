"""Tells the operator what to change when requests show that a proxy is set up wrongly.

A proxy that does not pass `Host` is noticed by `RequestChecks`, which has to refuse its pages.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from gateway.http.base_path import is_outside
from gateway.proxies import Proxies, is_forwarded, plain_address
from gateway.settings import PROBES

log = logging.getLogger(__name__)

# Anyone can cause these, so they quote nothing that a request holds, but an address.
_UNTRUSTED = (
    "A request from {peer} has X-Forwarded-For, which was ignored. If {peer} is your proxy, add it"
    " to --trusted-proxies, or all visitors will share one address's limits."
)
_NO_ADDRESS = (
    "A request from {peer} came through a proxy, with no X-Forwarded-For. Make the proxy put the"
    " visitor's address in that header, and have the proxy in --trusted-proxies, or all visitors"
    " will share one address's limits."
)
_OWN_ADDRESS = (
    "A request through {peer} gave {visitor} as the visitor's address, and --trusted-proxies covers"
    " that. If it is a proxy's, all visitors share one address's limits: make the first proxy pass"
    " on the visitor's, which on Kubernetes needs externalTrafficPolicy: Local or the PROXY"
    " protocol. If it is a visitor's, list only the proxies in --trusted-proxies."
)
_NO_SCHEME = (
    "The proxy at {peer} passed on an HTTPS page's request as plain HTTP. Make it set"
    " X-Forwarded-Proto to https, or link previews will name their picture by http://."
)
_NO_UPGRADE = (
    "A websocket's request from {peer} came as a plain one, and nobody can play without websockets."
    " Make the proxy use HTTP/1.1, and pass on the Upgrade and Connection headers."
)
_STRIPPED = (
    "A request from {peer} is outside --base-path {base}. If a proxy took the prefix off, make it"
    " pass on the whole path."
)
_NO_BASE_PATH = (
    "A request from {peer} has X-Forwarded-Prefix. To serve under a prefix, give it as --base-path,"
    " and make the proxy pass on the whole path."
)

_OUR_PATHS = ("/r/", "/api/", "/ws/", "/assets/")
_LINES_A_FAULT = 5
"""Each names another address, so that one visitor's header does not hide the proxy."""


class ProxyAdvice:
    """Has uvicorn apply a trusted proxy's headers, and judges the request by what came of them."""

    def __init__(self, app: ASGIApp, proxies: Proxies, base_path: str) -> None:
        self._app = app
        self._proxies = proxies
        self._base_path = base_path
        self._given: dict[str, set[str]] = defaultdict(set)
        advise: Any = self._advise  # uvicorn has its own types for ASGI.
        self._apply_headers: Any = ProxyHeadersMiddleware(advise, proxies.believed)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["peer"] = scope.get("client")
        await self._apply_headers(scope, receive, send)

    async def _advise(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["peer"] and scope["path"] not in PROBES:
            peer, visitor = plain_address(scope["peer"][0]), plain_address(scope["client"][0])
            for advice in self._advice(scope, peer, visitor):
                line = advice.format(peer=peer, visitor=visitor, base=self._base_path)
                if line not in (given := self._given[advice]) and len(given) < _LINES_A_FAULT:
                    given.add(line)
                    log.warning(line)
        await self._app(scope, receive, send)

    def _advice(self, scope: Scope, peer: str, visitor: str) -> Iterator[str]:
        headers, path = Headers(scope=scope), scope["path"]
        # The gateway has no TLS of its own, so its page can have it only from a proxy.
        over_tls = headers.get("origin") == f"https://{headers.get('host')}"
        if (over_tls or is_forwarded(headers)) and self._proxies.note(peer, visitor):
            if not headers.get("x-forwarded-for"):
                yield _NO_ADDRESS
            else:
                yield _OWN_ADDRESS if peer in self._apply_headers.trusted_hosts else _UNTRUSTED
        if over_tls and headers.get("x-forwarded-proto") not in ("https", "wss"):
            yield _NO_SCHEME
        if scope["type"] == "http" and "sec-websocket-key" in headers:
            yield _NO_UPGRADE
        if not self._base_path:
            if headers.get("x-forwarded-prefix", "").strip("/"):
                yield _NO_BASE_PATH
        elif is_outside(path, self._base_path) and (path == "/" or path.startswith(_OUR_PATHS)):
            yield _STRIPPED
