"""`deploy/upgrade.py` against an API server with no nodes. `tests/kubernetes` has it move games."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
import yaml

from tests.deploy.api_server import ApiServer, api_server, collection
from tests.deploy.chart import CHART, helm
from tests.deploy.tools import ROOT, program

pytestmark = pytest.mark.slow

MINE = """\
# Friday's games.
clusters:
  - name: blue # The first.
    tag: released

image: { repository: copas }
rooms: { perActor: 100, spareActors: 1 }
workers: { min: 1, max: 8, actors: 4 }
gateways: { min: 1, max: 4 }
thinkers: { perPod: 1 }
"""


class Operator:
    """Someone with a values file, and a release in a namespace of its own."""

    def __init__(self, kubernetes: ApiServer, namespace: str, folder: Path) -> None:
        kubernetes.add_namespace(namespace)
        self.file = folder / "mine.yaml"
        self.file.write_text(MINE)
        self._kubernetes = kubernetes
        self._namespace = namespace
        self._env = {
            "HOME": str(folder),
            "KUBECONFIG": str(kubernetes.kubeconfig),
            "PATH": os.pathsep.join(str(program(name).parent) for name in ("kubectl", "helm")),
        }

    def helm(self, *arguments: object) -> str:
        where = ("--namespace", self._namespace)
        return helm(*arguments, *where, kubeconfig=self._kubernetes.kubeconfig)

    def apply(self) -> None:
        self.helm("upgrade", "--install", "--force-conflicts", "copas", CHART, "-f", self.file)

    def clusters(self) -> list[dict]:
        """On which the file, Helm and the API server must agree."""
        listed = yaml.safe_load(self.file.read_text())["clusters"]
        assert json.loads(self.helm("get", "values", "copas", "-o", "json"))["clusters"] == listed
        rays = self._kubernetes.http.get(collection("ray.io/v1", "RayCluster", self._namespace))
        names = {ray["metadata"]["name"] for ray in rays.json()["items"]}
        assert names == {f"copas-{cluster['name']}" for cluster in listed}
        return listed

    def upgrade(self, *arguments: str, status: int) -> str:
        # Without site-packages, as on a machine that has only Python.
        script = [sys.executable, "-S", ROOT / "deploy/upgrade.py", "-f", self.file]
        command = [*script, "-n", self._namespace, *arguments]
        done = subprocess.run(command, env=self._env, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr


@pytest.fixture(scope="module")
def kubernetes(tmp_path_factory: pytest.TempPathFactory) -> Iterator[ApiServer]:
    with api_server(tmp_path_factory.mktemp("kubernetes")) as server:
        server.add_custom_kinds()
        yield server


def test_the_new_cluster_is_as_large_and_neither_goes_while_the_old_is_silent(
    kubernetes: ApiServer, tmp_path: Path
) -> None:
    operator = Operator(kubernetes, "no-pods", tmp_path)
    operator.apply()
    grown = {
        f"{collection('ray.io/v1', 'RayCluster', 'no-pods')}/copas-blue": "/workerGroupSpecs/0",
        f"{collection('apps/v1', 'Deployment', 'no-pods')}/copas-blue-gateway": "",
    }
    for (url, part), count in zip(grown.items(), (7, 3), strict=True):
        kubernetes.patch(url, [{"op": "replace", "path": f"/spec{part}/replicas", "value": count}])

    said = operator.upgrade("1.10", "--start-timeout=0.1", "--timeout=0.1", status=3)
    assert "0 of 7 worker pod(s) have started" in said
    green = {"name": "green", "tag": "1.10", "minWorkers": 7, "minGateways": 3}
    both = [{"name": "blue", "tag": "released"}, green]
    assert operator.clusters() == both
    assert operator.file.read_text().endswith(MINE[MINE.index("\n\nimage") :])
    assert "blue (released) and green (1.10)" in operator.upgrade("third", status=1)
    assert operator.clusters() == both


def test_a_mistake_changes_nothing(kubernetes: ApiServer, tmp_path: Path) -> None:
    operator = Operator(kubernetes, "mistakes", tmp_path)
    assert "not found" in operator.upgrade("2", status=1)
    operator.apply()
    said = operator.upgrade("2", "-f", str(CHART / "values-packed.yaml"), status=2)
    assert "Give your own file last" in said
    for text, complaint in (
        (MINE + "wokers: {}\n", "wokers"),
        (json.dumps(yaml.safe_load(MINE)), "Cannot rewrite"),
    ):
        operator.file.write_text(text)
        assert complaint in operator.upgrade("2", status=1)
        assert operator.file.read_text() == text
    assert len(json.loads(operator.helm("history", "copas", "-o", "json"))) == 1
