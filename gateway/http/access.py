"""Who may use a route, as the server's operators have decided."""

from fastapi import Depends, Request

from gateway.context import Gateway, Identified
from gateway.http.problems import HttpError
from gateway.proxies import is_forwarded, is_private


async def _require_the_token(caller: Identified) -> None:
    if not caller.operator:
        raise HttpError("unauthorized", "This route needs the operator token.")


async def _require_the_token_from_outside(caller: Identified, request: Request) -> None:
    # With no forwarding header, the client is the peer itself.
    if is_forwarded(request.headers) or not (request.client and is_private(request.client.host)):
        await _require_the_token(caller)


async def _refuse_the_blocked(caller: Identified) -> None:
    if caller.blocked:
        raise HttpError("blocked", "This server's operator has blocked your address for a time.")


def require_public_rooms(gateway: Gateway) -> None:
    if not gateway.settings.public_rooms:
        raise HttpError("no_public_rooms", "This server has only private rooms.")


OPERATORS_ONLY = Depends(_require_the_token)
OPERATORS_OR_INSIDE = Depends(_require_the_token_from_outside)
NOT_BLOCKED = Depends(_refuse_the_blocked)
