"""The chart's load test: what scales with it, and the memory that each full pod uses."""

import json

import pytest
import yaml

from copas.loadtest.merge import merge
from copas.loadtest.results import Report
from tests.kubernetes.crowd import playing
from tests.kubernetes.memory import within_limits
from tests.kubernetes.operator import Operator, is_ready, name, until

pytestmark = [pytest.mark.long, pytest.mark.timeout(1800)]


async def start_job(operator: Operator, **load: object) -> None:
    (operator.folder / "load.yaml").write_text(
        yaml.safe_dump({"loadtest": load | {"enabled": True}})
    )
    await operator.apply("-f load.yaml")


async def reports_of_job(operator: Operator) -> list[Report]:
    async def has_ended() -> list:
        pods = await operator.pods("loadtest")
        return all(pod["status"]["phase"] in ("Succeeded", "Failed") for pod in pods) and pods

    reports = []
    for pod in await until(has_ended, 900):
        log = await operator.kubectl(f"logs {name(pod)}")
        assert pod["status"]["phase"] == "Succeeded", log[-3000:]
        [line] = [line for line in log.splitlines() if line.startswith("{")]
        reports.append(Report.from_json(line.encode()))
    return reports


async def test_workers_and_gateways_come_with_the_load_and_go_after_it(operator: Operator) -> None:
    async def size() -> tuple[int, int]:
        pods = [await operator.pods(kind) for kind in ("worker", "gateway")]
        return tuple(sum(map(is_ready, some)) for some in pods)

    async def has_grown() -> bool:
        return await size() == (4, 3)

    async def has_shrunk() -> bool:
        return await size() == (2, 2)

    # Two cores cannot keep two gateways at 70% of what they request.
    gateways = {"max": 3, "targetCpuPercent": 30, "idleSeconds": 30}
    await operator.install(workers={"idleSeconds": 20}, gateways=gateways)
    async with within_limits(operator, "with an actor a room"), playing(operator) as crowd:
        await until(has_shrunk)
        async with crowd.through("The load test fills the workers"):
            small = {"requests": {"cpu": "100m"}}
            await start_job(operator, rooms=44, seconds=210, pace=0.5, resources=small)
            await until(has_grown)
            [report] = await reports_of_job(operator)
            assert (report.result.rooms, report.result.failures) == (44, [])
        async with crowd.through("The workers and the gateway go again"):
            await until(has_shrunk)
        budget = await operator.kubectl("get pdb copas-blue-worker --output=json")
        assert json.loads(budget)["spec"]["minAvailable"] == 1


@pytest.mark.parametrize(
    ("files", "values", "rooms", "pace"),
    [
        ((), {"rooms": {"perActor": 100}}, 500, 3),
        (("values-packed.yaml",), {"workers": {"min": 1}}, 2000, 10),
        (("values-one-node.yaml",), {}, 280, 2),
    ],
    ids=["2,000 sockets", "packed", "one node"],
)
async def test_a_full_pod_fits_its_memory(operator: Operator, files, values, rooms, pace, request):
    await operator.install(*files, **values, gateways={"min": 1, "max": 1})
    async with within_limits(operator, request.node.callspec.id):
        await start_job(operator, rooms=rooms, seconds=45, pace=pace, flags=["--ramp", "30"])
        [report] = await reports_of_job(operator)
        assert (report.result.rooms, report.result.failures) == (rooms, [])


async def test_generators_share_a_scenario_of_people_who_keep_the_thinkers_busy(operator: Operator):
    await operator.install("values-one-node.yaml", settings={"base-path": "/games/copas"})
    scenario = '[people]\nthink_seconds = 0.2 # it\'s "quick"\n'
    async with within_limits(operator, "with people and hard bots, on one node"):
        load = {"mode": "people", "rooms": 21, "seconds": 60, "pods": 2, "startSeconds": 25}
        await start_job(operator, **load, scenario=scenario, flags=["--max-p50-ms", 5000])
        reports = await reports_of_job(operator)
    assert len({report.plan.start_at for report in reports}) == 1
    merged = merge(reports)
    assert (merged.result.rooms, merged.result.failures) == (21, [])
    assert (merged.plan.scenario.people.think_seconds, merged.plan.limits.max_p50_ms) == (0.2, 5000)
    assert (await operator.admin("status"))["counters"]["hard_moves"]
