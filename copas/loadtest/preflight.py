"""Finds out, before any room is opened, whether a test can run against this server."""

import asyncio
from typing import Any

import httpx

from copas.client import ApiError, Client
from copas.loadtest.plan import CannotRun, Plan

_FIRST_ANSWER_SECONDS = 15


def _with_space(plan: Plan, status: dict[str, Any]) -> dict[str, Any]:
    most = status["directory"]["max_bot_only_rooms" if plan.mode == "bots" else "max_rooms"]
    free, rooms = max(0, most - status["rooms"]), len(plan.numbers(plan.most_rooms))
    if rooms <= free:
        return status
    kind = "bot-only rooms" if plan.mode == "bots" else "rooms"
    packing = (
        "Each room is an actor, and each actor a process. Pack them with --rooms-per-actor 1000"
    )
    advice = "Raise the server's --max-rooms" if rooms_may_share(status) else packing
    short = f"{rooms} rooms do not fit: the server has space for {free} {kind}"
    raise CannotRun(f"{short}. {advice}, or ask for fewer.")


def rooms_may_share(status: dict[str, Any]) -> bool:
    return bool(status["rooms_per_actor"] > 1 or status["overflow_rooms"] != 0)


async def first_status(client: Client, plan: Plan, *, operator: bool) -> dict[str, Any] | None:
    if plan.mode == "bots" and not operator:
        raise CannotRun("bots mode needs the server's --operator-token.")
    try:
        async with asyncio.timeout(_FIRST_ANSWER_SECONDS):
            if operator:
                return _with_space(plan, await client.request("GET", "/api/operator/status"))
            await client.list_rooms()
            return None
    except ApiError as error:
        if error.status == httpx.codes.UNAUTHORIZED:
            raise CannotRun("the server refused the --operator-token.") from None
        raise CannotRun(f"the server at --url answered {error}") from None
    except (httpx.TransportError, TimeoutError) as error:
        cause = str(error) or "no answer"
        if "CERTIFICATE_VERIFY_FAILED" in cause:
            cause += ". If a private CA signed its certificate, give --ca-file."
        raise CannotRun(f"cannot reach the server at --url: {cause}") from None
    except (ValueError, KeyError, TypeError):
        raise CannotRun("what answers at --url is not a Copas server.") from None
