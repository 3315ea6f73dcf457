"""The alert rules and the dashboard, under promtool and in a real Prometheus."""

import json
import re
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import httpx
import pytest
import yaml

from copas.client import Client, CommandError
from tests.deploy.chart import CHART, PACKED, Rendered
from tests.deploy.pods import LocalRelease, Pod
from tests.deploy.tools import ROOT, free_port, program, run
from tests.servers.tables import eventually

pytestmark = pytest.mark.slow

ALERTS = CHART / "files" / "alerts.yaml"
CASES = Path(__file__).with_name("alert_cases.yaml")
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]
ROOMS = 6


def test_promtool_accepts_the_rules() -> None:
    assert f"SUCCESS: {len(RULES)} rules found" in run("promtool", "check", "rules", ALERTS)


def test_alerts_fire_when_they_should_and_only_then(tmp_path: Path) -> None:
    written = yaml.safe_load(CASES.read_text())
    severity = {rule["alert"]: rule["labels"]["severity"] for rule in RULES}
    tests, fired = [], set()
    for case in written["cases"]:
        inputs = written["healthy"] | case["series"]
        series = [
            {"series": _at_gateway(name, gateway), "values": values}
            for name, text in inputs.items()
            for gateway, values in zip(
                "ab", text if isinstance(text, list) else [text] * 2, strict=True
            )
        ]
        checks = [
            {
                "expr": 'sum by (alertname, severity) (ALERTS{alertstate="firing"})',
                "eval_time": when,
                "exp_samples": [
                    {"labels": f'{{alertname="{name}", severity="{severity[name]}"}}', "value": 1}
                    for name in names
                ],
            }
            for when, names in case["firing"].items()
        ]
        fired.update(*case["firing"].values())
        tests.append({"name": case["name"], "interval": "1m", "input_series": series})
        tests[-1]["promql_expr_test"] = checks
    assert fired == severity.keys()
    (tmp_path / "test.yaml").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": tests}))
    assert "SUCCESS" in run("promtool", "test", "rules", tmp_path / "test.yaml")


def _at_gateway(series: str, instance: str) -> str:
    name, _, labels = series.rstrip("}").partition("{")
    return f'{name}{{job="copas", instance="{instance}", {labels}}}'


def test_each_alert_links_to_its_runbook_entry() -> None:
    chart = Rendered(monitoring={"enabled": True, "runbookUrl": "https://wiki.example/copas"})
    rules = chart.one("PrometheusRule")["spec"]["groups"][0]["rules"]
    entries = re.findall(r"^## (Copas\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)
    links = {rule["alert"]: rule["annotations"]["runbook_url"] for rule in rules}
    assert links == {name: f"https://wiki.example/copas#{name.lower()}" for name in entries}


class Prometheus:
    def __init__(self, http: httpx.AsyncClient) -> None:
        self.http = http

    async def values(self, query: str) -> list[float]:
        answer = (await self.http.get("/api/v1/query", params={"query": query})).json()
        assert answer["status"] == "success", (query, answer)
        values = [float(sample["value"][1]) for sample in answer["data"]["result"]]
        return [value for value in values if value == value]  # NaN is no data either.

    async def is_ready(self) -> bool:
        with suppress(httpx.TransportError):
            return (await self.http.get("/-/ready")).is_success
        return False


@asynccontextmanager
async def scraping(chart: Rendered, gateways: list[Pod], folder: Path) -> AsyncIterator[Prometheus]:
    [endpoint] = chart.one("ServiceMonitor")["spec"]["endpoints"]
    job = {
        "job_name": endpoint["relabelings"][0]["replacement"],
        "static_configs": [{"targets": [f"127.0.0.1:{pod.port}" for pod in gateways]}],
    }
    config = {
        "global": {"scrape_interval": "2s", "evaluation_interval": "2s"},
        "rule_files": ["rules.yaml"],
        "scrape_configs": [job],
    }
    (folder / "rules.yaml").write_text(json.dumps(chart.one("PrometheusRule")["spec"]))
    (folder / "prometheus.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{free_port()}"
    command = [program("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    command += [f"--web.listen-address={address}", "--log.level=warn"]
    with subprocess.Popen(command, cwd=folder) as process:  # noqa: ASYNC220
        try:
            async with httpx.AsyncClient(base_url=f"http://{address}", trust_env=False) as http:
                await eventually(Prometheus(http).is_ready)
                yield Prometheus(http)
        finally:
            process.kill()


@pytest.mark.timeout(600)
async def test_every_query_against_a_prometheus_that_scraped_the_load_test(tmp_path: Path) -> None:
    load = {"enabled": True, "rooms": ROOMS, "seconds": 20, "pace": 0.2}
    chart = Rendered(*PACKED, monitoring={"enabled": True}, loadtest=load)
    dashboard = json.loads(chart.one("ConfigMap", "copas-dashboard")["data"]["copas.json"])
    panels = {
        panel["title"]: [
            target["expr"].replace("$job", "games/copas").replace("$__rate_interval", "5m")
            for target in panel["targets"]
        ]
        for panel in dashboard["panels"]
    }
    rules = chart.one("PrometheusRule")["spec"]["groups"][0]["rules"]
    # An alert that reads a metric that does not exist is as silent as a healthy one.
    selectors = {found for rule in rules for found in re.findall(r"\w+{.*?}", rule["expr"])}

    async with LocalRelease(chart, tmp_path) as release:
        await release.start("store", "blue-head")
        _, *gateways = await release.start("blue-worker", "blue-gateway", "blue-gateway")
        async with scraping(chart, gateways, tmp_path) as prometheus:

            async def shows(query: str, value: float) -> None:
                async def check() -> bool:
                    return await prometheus.values(query) == [value]

                await eventually(check, 120)

            await shows(panels["Active gateways"][0], 2)
            job = release.launch("loadtest")
            # Two gateways report these, and they must not be counted twice.
            await shows(panels["Rooms"][0], ROOMS)
            await shows(panels["People"][0], 4 * ROOMS)
            assert await job.wait_exit(180) == 0, job.log.read_text()

            async with Client(
                gateways[0].url, operator_token=release.secrets["operator-token"]
            ) as client:
                # A load test has no refusals, and with players it runs no bots.
                await client.create_room(bot_only=True, bot_seconds=0.05, lifetime_seconds=300)
                stranger = await client.connect((await client.create_room()).code, "Ana")
                with pytest.raises(CommandError):
                    await stranger.start()
                for query in [*selectors, *(query for some in panels.values() for query in some)]:
                    try:
                        await eventually(lambda query=query: prometheus.values(query), 30)
                    except TimeoutError:
                        pytest.fail(f"No data for {query}")

            [group] = (await prometheus.http.get("/api/v1/rules")).json()["data"]["groups"]
            assert [rule["health"] for rule in group["rules"]] == ["ok"] * len(RULES)
            assert "firing" not in {rule["state"] for rule in group["rules"]}
            down = next(rule["expr"] for rule in rules if rule["alert"] == "CopasDown")
            assert await prometheus.values(down) == []
            for gateway in gateways:
                await gateway.kill()
            await shows(down, 1)
