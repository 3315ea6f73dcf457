"""The last few minutes of the cluster, for the console's plots. It dies with the directory."""

from bisect import bisect_left
from collections import Counter, deque
from itertools import accumulate

from cluster.protocol.config import Sample

SAMPLE_SECONDS = 2
_SAMPLES = 300


class History:
    def __init__(self) -> None:
        self.samples: deque[Sample] = deque(maxlen=_SAMPLES)
        self._lateness: Counter[int] = Counter()
        self._before: tuple[float, int] | None = None

    def note_moves(self, lateness: Counter[int]) -> None:
        self._lateness.update(lateness)

    def is_due(self, now: float) -> bool:
        return self._before is None or abs(now - self._before[0]) >= SAMPLE_SECONDS

    def take_sample(self, now: float, people: int, rooms: int, moves: int) -> None:
        """`moves` is the store's count of all that were ever made."""
        if self._before:
            rate = max(0, (moves - self._before[1]) / (now - self._before[0]))
            p50, p99 = map(self._percentile, (0.5, 0.99))
            self.samples.append(Sample(round(now, 1), people, rooms, round(rate, 1), p50, p99))
        self._before, self._lateness = (now, moves), Counter()

    def _percentile(self, share: float) -> int | None:
        times = sorted(self._lateness)
        counted = list(accumulate(self._lateness[ms] for ms in times))
        return times[bisect_left(counted, share * counted[-1])] if times else None
