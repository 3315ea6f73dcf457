"""What a server says of itself at `/metrics`, wherever it runs."""

import asyncio
import math
from collections import defaultdict
from dataclasses import dataclass

import httpx
from prometheus_client.parser import text_string_to_metric_families

from copas.client import Client
from copas.loadtest.plan import Target

_EVERY_SECONDS = 2
"""Actors report no more often."""
_ANSWER_SECONDS = 10
_LATENESS = ("copas_timer_lateness_seconds_bucket", "copas_move_seconds_bucket")


@dataclass(frozen=True, slots=True)
class Reading:
    totals: dict[str, float]
    """Of each metric, over its labels."""
    no_later_than: dict[float, float]
    """How many moves took at most so many seconds: people's in this gateway, and timers' in all."""

    @classmethod
    def parse(cls, text: str) -> "Reading":
        totals: dict[str, float] = defaultdict(float)
        buckets: dict[float, float] = defaultdict(float)
        for family in text_string_to_metric_families(text):
            for sample in family.samples:
                totals[sample.name] += sample.value
                if sample.name in _LATENESS:
                    buckets[float(sample.labels["le"])] += sample.value
        if "copas_rooms" not in totals:
            raise ValueError("These are not a working Copas's metrics.")
        return cls(dict(totals), dict(buckets))

    def megabytes(self, name: str) -> float | None:
        return round(self.totals[name] / 1e6, 1) if self.totals.get(name) else None

    def added_since(self, earlier: "Reading", name: str) -> int:
        return max(0, round(self.totals.get(name, 0) - earlier.totals.get(name, 0)))

    def late_ms_since(self, earlier: "Reading") -> float | None:
        """The top of the bucket that holds the p99, or of the last bucket."""
        born = "process_start_time_seconds"
        if self.totals.get(born) != earlier.totals.get(born):
            return None  # Another gateway has answered.
        news = {top: n - earlier.no_later_than.get(top, 0) for top, n in self.no_later_than.items()}
        if (moves := news.pop(math.inf, 0)) <= 0:
            return None
        return 1000 * min((top for top in news if news[top] >= 0.99 * moves), default=max(news))


class Metrics:
    """Reads in the background, so that a server that has stopped delays no other measurement."""

    def __init__(self, target: Target) -> None:
        self.latest: Reading | None = None
        """None if the last try failed."""
        self.late_ms: float | None = None
        self._url = target.metrics_url or f"{target.url.rstrip('/')}/metrics"
        self._client = Client(self._url, ca_file=target.ca_file, timeout=_ANSWER_SECONDS)
        self._token = target.operator_token

    async def read_for_ever(self) -> None:
        async with self._client as client:
            while True:
                await asyncio.gather(self._read(client), asyncio.sleep(_EVERY_SECONDS))

    async def _fetch(self, http: httpx.AsyncClient) -> str:
        """--metrics-url may name another host, which gets the token only if it asks for one."""
        answer = await http.get(self._url)
        if answer.status_code == httpx.codes.UNAUTHORIZED and self._token:
            http.headers["Authorization"], self._token = f"Bearer {self._token}", None
            answer = await http.get(self._url)
        return answer.raise_for_status().text

    async def _read(self, client: Client) -> None:
        earlier = self.latest
        try:
            now = Reading.parse(await self._fetch(client.http))
        except (httpx.HTTPError, ValueError, KeyError):
            self.latest = self.late_ms = None
        else:
            self.latest, self.late_ms = now, now.late_ms_since(earlier) if earlier else None
