"""What can be checked of the image and the Compose file without building it."""

import ipaddress
import json
import os
import re
import tomllib
from importlib.metadata import version

import pytest
import yaml

from gateway.settings import Settings
from tests.deploy.chart import CHART, Rendered
from tests.deploy.tools import ROOT, run

pytestmark = pytest.mark.slow

DOCKERFILE = (ROOT / "deploy" / "Dockerfile").read_text()


def test_the_build_context_holds_what_the_wheel_is_built_from() -> None:
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    kept = {line[1:] for line in lines if line.startswith("!")}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = {"pyproject.toml", "requirements/run.txt", project["project"]["readme"]}
    needed |= set(project["tool"]["hatch"]["build"]["targets"]["sdist"]["only-include"])
    assert needed <= kept
    assert all((ROOT / path).exists() for path in kept)


def test_the_chart_runs_the_image_as_its_own_user() -> None:
    [(user, group)] = re.findall(r"^USER (\d+):(\d+)$", DOCKERFILE, re.MULTILINE)
    context = Rendered().pods()["blue-worker"]["spec"]["securityContext"]
    assert (context["runAsUser"], context["runAsGroup"]) == (int(user), int(group))


def test_the_chart_names_the_versions_in_the_image() -> None:
    values = yaml.safe_load((CHART / "values.yaml").read_text())
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert f"ray=={values['ray']['version']}\n" in (ROOT / "requirements" / "run.txt").read_text()
    assert values["clusters"][0]["tag"] == chart["appVersion"] == version("copas")


def test_compose_reads_its_file_and_the_server_its_variables(monkeypatch) -> None:
    flags = ("--env-file", os.devnull, "--file", ROOT / "deploy" / "compose.yaml")
    env = {"COPAS_ROOMS_PER_ACTOR": "50"}
    config = json.loads(run("docker-compose", *flags, "config", "--format", "json", env=env))
    server, store = config["services"]["copas"], config["services"]["valkey"]
    assert (server["build"]["context"], server["ports"][0]["host_ip"]) == (str(ROOT), "127.0.0.1")
    assert "ports" not in store
    assert all(config["networks"][name]["internal"] for name in store["networks"])
    del server["environment"]["PATH"]
    for name, value in server["environment"].items():
        assert name.removeprefix("COPAS_").lower() in Settings.model_fields
        monkeypatch.setenv(name, value)
    settings = Settings()
    assert (settings.rooms_per_actor, settings.operator_token) == (50, None)


def test_compose_trusts_the_address_from_which_its_hosts_proxy_comes() -> None:
    def config(**env: str) -> dict:
        flags = ("--env-file", os.devnull, "--file", ROOT / "deploy" / "compose.yaml")
        return json.loads(run("docker-compose", *flags, "config", "--format", "json", env=env))

    def trusted(found: dict) -> str:
        return found["services"]["copas"]["environment"]["COPAS_TRUSTED_PROXIES"]

    for found in (config(), config(COPAS_NETWORK="10.9.8")):
        [network] = found["networks"]["default"]["ipam"]["config"]
        assert trusted(found) == network["gateway"]
        assert ipaddress.ip_address(trusted(found)) in ipaddress.ip_network(network["subnet"])
    assert trusted(config(COPAS_TRUSTED_PROXIES="")) == ""
