"""Every HTTP error is a `Problem`: a stable code and a sentence."""

from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from cluster.protocol.config import ClusterFull, Maintenance, TooFast, TooManyRooms, Unavailable
from engine.protocol.messages import Problem, ProblemCode, describe
from gateway.http.refusals import RefusalLog

_STATUS: dict[ProblemCode, int] = {
    "bad_request": 422,
    "unauthorized": 401,
    "forbidden": 403,
    "blocked": 403,
    "no_public_rooms": 403,
    "not_found": 404,
    "no_room": 404,
    "room_expired": 404,
    "room_closed": 404,
    "cannot_restore": 409,
    "no_saved_match": 409,
    "too_large": 413,
    "rate_limited": 429,
    "too_many_rooms": 429,
    "server_full": 503,
    "maintenance": 503,
    "unavailable": 503,
}
DOCUMENTED: dict[int | str, dict[str, Any]] = {"4XX": {"model": Problem}, 503: {"model": Problem}}


class HttpError(Exception):
    def __init__(self, code: ProblemCode, message: str, **details: bool | None) -> None:
        super().__init__(message)
        self.code = code
        self.details = details


def problem(
    code: ProblemCode, message: str, status: int | None = None, **details: bool | None
) -> JSONResponse:
    body = Problem(code=code, message=message, **details)
    response = JSONResponse(body.model_dump(exclude_none=True), status or _STATUS[code])
    if code == "unauthorized":
        response.headers["WWW-Authenticate"] = "Bearer"
    elif response.status_code in (429, 503):
        response.headers["Retry-After"] = "5"
    return response


def add_problem_handlers(app: FastAPI) -> None:
    refusals = RefusalLog()

    async def answer(request: Request, error: Exception) -> JSONResponse:
        if isinstance(error, ClusterFull | Unavailable):
            refusals.note(str(error))
        return _as_problem(error)

    ours = (HttpError, ClusterFull, Maintenance, TooManyRooms, Unavailable)
    for kind in (*ours, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, answer)


def _as_problem(error: Exception) -> JSONResponse:
    match error:
        case HttpError():
            return problem(error.code, str(error), None, **error.details)
        case ClusterFull():
            return problem("server_full", str(error))
        case Maintenance():
            return problem("maintenance", str(error))
        case TooFast():
            return problem("rate_limited", str(error))
        case TooManyRooms():
            return problem("too_many_rooms", str(error))
        case RequestValidationError():
            return problem("bad_request", describe(error.errors()))
        case HTTPException(status_code=status):
            response = problem(
                "not_found" if status == 404 else "bad_request", error.detail, status
            )
            response.headers.update(error.headers or {})
            return response
    return problem("unavailable", str(error))
