"""The chart's load test, with its pods as local processes."""

import json
from pathlib import Path

import pytest

from copas.loadtest.merge import merge
from copas.loadtest.results import Report
from tests.deploy.chart import PACKED, Rendered
from tests.deploy.pods import LocalRelease
from tests.servers.tables import eventually

pytestmark = pytest.mark.long


async def test_its_pods_share_a_scenario_start_together_and_log_reports_that_merge(tmp_path: Path):
    load = {"enabled": True, "mode": "people", "rooms": 5, "seconds": 10, "pods": 2}
    load |= {"scenario": '[people]\nthink_seconds = 0.2 # it\'s "quick"\n', "startSeconds": 25}
    load |= {"flags": ["--max-p50-ms", 5000]}
    settings = {"base-path": "/games/copas"}
    async with LocalRelease(Rendered(*PACKED, settings=settings), tmp_path) as release:
        await release.start("store", "blue-head")
        _, gateway = await release.start("blue-worker", "blue-gateway")
        await eventually(lambda: gateway.ready, 120)
        # Only now, since the wait for the start counts from the rendering.
        release.chart = Rendered(*PACKED, settings=settings, loadtest=load)
        job = release.chart.one("Job", "copas-loadtest-1")["spec"]
        assert (job["completionMode"], job["completions"], job["parallelism"]) == ("Indexed", 2, 2)
        pods = [release.launch("loadtest", JOB_COMPLETION_INDEX=index) for index in "01"]
        assert [await pod.wait_exit(180) for pod in pods] == [0, 0], pods[0].log.read_text()
    lines = [line for pod in pods for line in pod.log.read_text().splitlines() if line[:1] == "{"]
    assert len({json.loads(line)["plan"]["start_at"] for line in lines}) == 1
    merged = merge([Report.from_json(line.encode()) for line in lines])
    assert (merged.result.rooms, merged.result.failures) == (5, [])
    assert (merged.plan.scenario.people.think_seconds, merged.plan.limits.max_p50_ms) == (0.2, 5000)
