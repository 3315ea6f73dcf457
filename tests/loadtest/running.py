"""Runs `copas loadtest` as a user would."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import httpx
import pytest

from tests.servers.gateway import COPAS, ROOT, Gateway

ENVIRONMENT = {name: text for name, text in os.environ.items() if name[:6] != "COPAS_"}


def long(*values: object) -> object:
    """A case that is left to `make test-long`."""
    return pytest.param(*values, marks=pytest.mark.long)


def at(server: Gateway, url: str = "") -> str:
    return f"--url {url or server.url} --operator-token={server.operator_token}"


def launch(flags: str, **variables: str) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [*COPAS, "loadtest", *flags.split()],
        cwd=ROOT,
        env=ENVIRONMENT | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def loadtest(flags: str, status: int = 0, **variables: str) -> str:
    with launch(flags, **variables) as process:
        output = process.communicate()[0]
    assert process.returncode == status, output
    assert "Traceback" not in output
    return output


def figures(flags: str, folder: Path, status: int = 0) -> dict[str, Any]:
    loadtest(f"{flags} --json {folder}/report.json", status)
    return json.loads((folder / "report.json").read_text())


def status_of(server: Gateway) -> dict[str, Any]:
    headers = {"Authorization": f"Bearer {server.operator_token}"}
    url = f"{server.url}/api/operator/status"
    return httpx.get(url, headers=headers, trust_env=False, timeout=60).json()
