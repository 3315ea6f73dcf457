"""Which days have a challenge. A day begins at midnight in São Paulo, for everyone."""

from contextlib import suppress
from datetime import date, datetime
from zoneinfo import ZoneInfo

from gateway.http.problems import HttpError

_FIRST = date(2026, 1, 1)
_ZONE = ZoneInfo("America/Sao_Paulo")


def read_day(text: str, now: float) -> str:
    """`now` is in seconds since 1970. The deals follow from the text, so it has one spelling."""
    today = datetime.fromtimestamp(now, _ZONE).date()
    with suppress(ValueError):
        if _FIRST <= (day := date.fromisoformat(text)) <= today and day.isoformat() == text:
            return text
    raise HttpError("bad_request", f"challenge: must be a day from {_FIRST} to {today}, written so")
