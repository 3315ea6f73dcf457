"""What every request must pass before a route sees it: its origin, and the size of its body."""

import asyncio
import logging
from collections import deque

from pydantic import AnyUrl, ValidationError
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from engine.protocol.sockets import MOST_BYTES
from gateway.http.problems import problem
from gateway.limits import MOST_OPERATOR_BYTES, Bucket
from gateway.operator_tokens import TokenFile
from gateway.tokens import is_bearer_of

log = logging.getLogger(__name__)

_BODY_SECONDS = 10
_LONGEST_LOGGED = 100


def normalise_origin(origin: str) -> str:
    """In lower case, with no default port, and with the one form of an address or a name."""
    try:
        return str(AnyUrl(origin.lower())).rstrip("/")
    except ValidationError:
        return origin.lower()  # Such as `null`, which is a local file's.


class RequestChecks:
    def __init__(
        self, app: ASGIApp, allowed_origins: list[str], operator_token: str | TokenFile
    ) -> None:
        self._app = app
        self._allowed_origins = set(map(normalise_origin, allowed_origins))
        self._operator_token = operator_token
        self._log_lines = Bucket(rate=1 / 60, size=5)
        self._logged: deque[tuple[str, str]] = deque(maxlen=100)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope.get("method") in ("GET", "HEAD"):
            await self._app(scope, receive, send)
        elif not self._from_our_page(headers := Headers(scope=scope)):
            self._log_refusal(headers)
            if scope["type"] == "websocket":
                await send({"type": "websocket.close"})  # Before the handshake, this is a 403.
            else:
                await problem("forbidden", "That origin is not allowed.")(scope, receive, send)
        elif scope["type"] == "websocket":
            await self._app(scope, receive, send)
        else:
            await self._with_bounded_body(scope, receive, send)

    def _from_our_page(self, headers: Headers) -> bool:
        """Programs send no origin. Browsers do, and another site's page may not act for them."""
        origin = normalise_origin(headers.get("origin", ""))
        if not origin or origin in self._allowed_origins:
            return True
        # The scheme is the origin's, because a proxy may have taken the TLS off.
        scheme = origin.partition("://")[0]
        return origin == normalise_origin(f"{scheme}://{headers.get('host', '?')}")

    def _log_refusal(self, headers: Headers) -> None:
        """Anyone can cause this line, so it is rationed, and their text is cut and escaped."""
        pair = headers["origin"][:_LONGEST_LOGGED], headers.get("host", "")[:_LONGEST_LOGGED]
        if pair not in self._logged and self._log_lines.take():
            self._logged.append(pair)
            log.warning(
                "Refused a page from %a, which asked for the host %a. If the page is this server's,"
                " make the proxy pass on the Host header with its port. If it is another site that"
                " you trust, add it to --allowed-origins.",
                *pair,
            )

    async def _with_bounded_body(self, scope: Scope, receive: Receive, send: Send) -> None:
        operator = is_bearer_of(self._operator_token, Headers(scope=scope).get("authorization", ""))
        most = MOST_OPERATOR_BYTES if operator else MOST_BYTES
        body, more = b"", True
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                while more and len(body) <= most:
                    message = await receive()
                    if message["type"] == "http.disconnect":
                        return
                    body, more = body + message.get("body", b""), message.get("more_body", False)
        except TimeoutError:
            await problem("bad_request", "The body did not come in time.", 408)(
                scope, receive, send
            )
            return
        if len(body) > most:
            await problem("too_large", f"A body has at most {most} bytes.")(scope, receive, send)
            return
        whole: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return whole.pop() if whole else await receive()

        await self._app(scope, replay, send)
