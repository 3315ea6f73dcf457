"""Counts the health checks in a row that a live node misses when its network is bad. Needs root.

    python -m tests.hosts.silent_node

Ray gives a node up at `RAY_health_check_failure_threshold` of them. Here that is out of reach, so
one run shows what any threshold would have done.
"""

import asyncio
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.deploy.chart import Rendered
from tests.hosts.network import why_not
from tests.hosts.release import HostedPod, HostedRelease

_THRESHOLD = 1000
_CUT_SECONDS = (2, 5, 7, 10, 12, 15)
_DELAYS_AND_LOSSES = ((0, 0), (50, 0.02), (100, 0.1), (100, 0.2))


@contextmanager
def _row(head: HostedPod, trouble: str) -> Iterator[None]:
    before = len(head.output)
    yield
    left = map(int, re.findall(r"remaining checks (\d+)", head.output[before:]))
    print(f"| {trouble} | {_THRESHOLD - min(left, default=_THRESHOLD)} |", flush=True)


async def measure(folder: Path) -> None:
    env = {"RAY_health_check_failure_threshold": str(_THRESHOLD)}
    chart = Rendered(ray={"env": env | {"RAY_BACKEND_LOG_LEVEL": "warning"}})
    async with HostedRelease(chart, folder) as release:
        [head] = await release.start("blue-head")
        workers = await release.start("blue-worker", "blue-worker")
        print("| trouble | most checks missed in a row |\n| --- | --- |")
        for seconds in _CUT_SECONDS:
            with _row(head, f"Cut off for {seconds} s"):
                with release.network.cut(head.host, *(worker.host for worker in workers)):
                    await asyncio.sleep(seconds)
                await asyncio.sleep(seconds + 5)  # TCP tries again at ever longer intervals.
        assert "remaining checks" in head.output, "Ray's log does not show missed checks"
        for delay_ms, loss in _DELAYS_AND_LOSSES:
            with _row(head, f"{delay_ms} ms each way and {loss:.0%} loss, for a minute"):
                with release.network.slowed(delay_ms, loss):
                    await asyncio.sleep(60)
                await asyncio.sleep(15)


if __name__ == "__main__":
    if reason := why_not():
        sys.exit(f"Not here: {reason}.")
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(measure(Path(scratch)))
