"""The alert rules and the dashboard, under promtool and in a real Prometheus."""

import json
import re
from pathlib import Path

import pytest
import yaml

from copas.client import Client, CommandError
from tests.deploy.chart import CHART, PACKED, Rendered
from tests.deploy.pods import LocalRelease
from tests.deploy.prometheus import rules_of, scraping
from tests.deploy.tools import ROOT, run
from tests.servers.tables import eventually

pytestmark = pytest.mark.slow

FILES = [CHART / "files" / name for name in ("alerts.yaml", "backup-alert.yaml")]
CASES = Path(__file__).with_name("alert_cases.yaml")
RULES = [rule for file in FILES for rule in rules_of(yaml.safe_load(file.read_text()))]
ROOMS = 6


def test_promtool_accepts_the_rules() -> None:
    found = re.findall(r"SUCCESS: (\d+) rules found", run("promtool", "check", "rules", *FILES))
    assert sum(map(int, found)) == len(RULES)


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
    files = list(map(str, FILES))
    (tmp_path / "test.yaml").write_text(json.dumps({"rule_files": files, "tests": tests}))
    assert "SUCCESS" in run("promtool", "test", "rules", tmp_path / "test.yaml")


def _at_gateway(series: str, instance: str) -> str:
    name, _, labels = series.rstrip("}").partition("{")
    return f'{name}{{job="copas", instance="{instance}", {labels}}}'


def test_each_alert_links_to_its_runbook_entry() -> None:
    monitoring = {"enabled": True, "runbookUrl": "https://wiki.example/copas"}
    chart = Rendered(monitoring=monitoring)
    rules = rules_of(chart.one("PrometheusRule")["spec"])
    entries = re.findall(r"^## (Copas\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)
    links = {rule["alert"]: rule["annotations"]["runbook_url"] for rule in rules}
    assert links == {name: f"https://wiki.example/copas#{name.lower()}" for name in entries}
    unlinked = rules_of(Rendered(monitoring={"enabled": True}).one("PrometheusRule")["spec"])
    for rule in unlinked:
        assert "runbook_url" not in rule["annotations"]
        assert rule["annotations"]["runbook"] == f"docs/runbook.md#{rule['alert'].lower()}"


def test_the_alert_on_backups_follows_their_values() -> None:
    def on_backups(**backup: object) -> list[str]:
        rules = Rendered(monitoring={"enabled": True}, backup=backup).one("PrometheusRule")["spec"]
        return [rule["expr"] for rule in rules_of(rules) if "Backup" in rule["alert"]]

    assert on_backups(enabled=False) == []
    [expression] = on_backups(enabled=True, lateHours=49)
    assert expression.endswith("/ 3600 > 49\n")


@pytest.mark.timeout(600)
@pytest.mark.long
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
    rules = rules_of(chart.one("PrometheusRule")["spec"])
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

            judged = rules_of((await prometheus.http.get("/api/v1/rules")).json()["data"])
            assert [rule["health"] for rule in judged] == ["ok"] * len(rules)
            assert "firing" not in {rule["state"] for rule in judged}
