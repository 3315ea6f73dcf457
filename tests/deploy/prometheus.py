"""A real Prometheus, which scrapes local gateways under the chart's job name and rules."""

import json
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import httpx

from tests.deploy.chart import Manifest, Rendered
from tests.deploy.pods import Pod
from tests.deploy.tools import program
from tests.servers.ports import free_port
from tests.servers.tables import eventually


def rules_of(file: Manifest) -> list[Manifest]:
    return [rule for group in file["groups"] for rule in group["rules"]]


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
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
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
