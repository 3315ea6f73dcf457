"""What each container uses, as the kubelet counts it, beside what the chart gives it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from tests.deploy.chart import mebibytes
from tests.kubernetes.operator import Operator, component


def _working_set(cgroup: Path) -> float:
    counts = dict(line.split() for line in (cgroup / "memory.stat").read_text().splitlines())
    used = int((cgroup / "memory.usage_in_bytes").read_text())
    return (used - int(counts["total_inactive_file"])) / 2**20


@asynccontextmanager
async def within_limits(operator: Operator, what: str) -> AsyncIterator[None]:
    """Reads every container each second. None may be killed, or come within 5% of its limit, at
    which Ray would kill actors."""
    peaks: dict[str, float] = {}
    resources, killed = {}, set()

    async def sample() -> None:
        for pod in await operator.pods():
            specs = {each["name"]: each["resources"] for each in pod["spec"]["containers"]}
            for status in pod["status"].get("containerStatuses", []):
                title = f"{component(pod)}/{status['name']}"
                if "OOMKilled" in str([status["state"], status["lastState"]]):
                    killed.add(title)
                if "running" in status["state"]:
                    root = operator.cluster.nodes[pod["spec"]["nodeName"]].cgroups["memory"]
                    folder = status["containerID"].removeprefix("containerd://")
                    with suppress(OSError, StopIteration):  # It has just ended.
                        used = _working_set(next(root.glob(f"kubepods/*/*/{folder}")))
                        peaks[title] = max(used, peaks.get(title, 0))
                        resources[title] = specs[status["name"]]

    async def sample_for_ever() -> None:
        while True:
            await sample()
            await asyncio.sleep(1)

    sampling = asyncio.create_task(sample_for_ever())
    try:
        yield
        assert not sampling.done(), sampling.exception()
    finally:
        sampling.cancel()
        print(f"\nMiB at most, requested and allowed, {what}:")
        for title, peak in sorted(peaks.items()):
            given = (mebibytes(resources[title][kind]["memory"]) for kind in ("requests", "limits"))
            print(f"  {title:<20}{peak:6.0f}" + "".join(f"{each:6.0f}" for each in given))
    assert not killed
    for title, peak in peaks.items():
        assert peak < 0.95 * mebibytes(resources[title]["limits"]["memory"]), title
