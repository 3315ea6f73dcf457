"""`deploy/upgrade.py`, with real Helm, kubectl, API server and controllers, and local pods."""

import asyncio
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import pytest
import yaml

from copas.client import Client
from tests.deploy.api_server import ApiServer, api_server, collection
from tests.deploy.chart import CHART, helm
from tests.deploy.node import CONTROLLERS, Node, operators_environment
from tests.deploy.test_rehearsal import Table
from tests.deploy.tools import ROOT
from tests.servers.tables import eventually

pytestmark = pytest.mark.slow

RELEASED = "aa6eb8b"
PACKAGES = ("cluster", "copas", "engine", "gateway")
ROOMS = int(os.environ.get("REHEARSAL_ROOMS", "3"))
EVERY_UPGRADE = bool(os.environ.get("EVERY_UPGRADE"))
"""Adds three that must fail, and end on the version that was running."""
PATIENCE_SECONDS = 240

MINE = """\
# Friday's games.
clusters:
  - name: blue # The first.
    tag: released

# Small, since all of it runs on one machine.
rooms: { perActor: 100, spareActors: 1 }
workers: { min: 1, max: 8, actors: 4 }
gateways: { min: 1, max: 4 }
thinkers: { perPod: 1 }
"""
# A line that is added to a file of the present code.
BUGS = {
    "forgetful": ("cluster/actor/life.py", "_skip_past_any_shown = None"),
    "closed": ("gateway/http/room_routes.py", "create_rooms = None"),
}


class Operator:
    """Someone with a values file, and a release in a namespace of its own."""

    def __init__(self, kubernetes: ApiServer, namespace: str, folder: Path) -> None:
        kubernetes.add_namespace(namespace)
        self.file = folder / "mine.yaml"
        self.file.write_text(MINE)
        self._kubernetes = kubernetes
        self._namespace = namespace
        self._env = operators_environment(kubernetes, folder)

    def helm(self, *arguments: object) -> str:
        where = ("--namespace", self._namespace)
        return helm(*arguments, *where, kubeconfig=self._kubernetes.kubeconfig)

    def apply(self, chart: Path = CHART) -> None:
        self.helm("upgrade", "--install", "--force-conflicts", "copas", chart, "-f", self.file)

    def clusters(self) -> list[dict]:
        """On which the file, Helm and the API server must agree."""
        listed = yaml.safe_load(self.file.read_text())["clusters"]
        assert json.loads(self.helm("get", "values", "copas", "-o", "json"))["clusters"] == listed
        rays = self._kubernetes.http.get(collection("ray.io/v1", "RayCluster", self._namespace))
        names = {ray["metadata"]["name"] for ray in rays.json()["items"]}
        assert names == {f"copas-{cluster['name']}" for cluster in listed}
        return listed

    async def upgrade(self, *arguments: str, status: int = 0, kill_at: str | None = None) -> str:
        # Without site-packages, as on a machine that has only Python.
        command = (sys.executable, "-S", ROOT / "deploy/upgrade.py", "--watch=1", "-f", self.file)
        script = await asyncio.create_subprocess_exec(
            *(*command, "-n", self._namespace, *arguments),
            env=self._env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        said = ""
        try:
            async for line in script.stdout:
                print(time.strftime("%T"), line.decode(), end="")
                said += line.decode()
                if kill_at and kill_at in line.decode():
                    break
            else:
                await script.wait()
        finally:
            if script.returncode is None:
                os.killpg(script.pid, signal.SIGKILL)
        assert await script.wait() == (-signal.SIGKILL if kill_at else status), said
        return said


@pytest.fixture(scope="module")
def kubernetes(tmp_path_factory: pytest.TempPathFactory) -> Iterator[ApiServer]:
    with (
        api_server(tmp_path_factory.mktemp("kubernetes")) as server,
        server.running("kube-controller-manager", f"--controllers={CONTROLLERS}"),
    ):
        yield server


@pytest.fixture
def images(tmp_path: Path) -> dict[str, Path]:
    found = {tag: tmp_path / "images" / tag for tag in ("released", *BUGS)}
    command = ["git", "archive", RELEASED, "deploy/chart", *PACKAGES]
    archive = shutil.which("git") and subprocess.run(command, cwd=ROOT, capture_output=True)
    if not archive or archive.returncode:
        pytest.skip(f"This copy has no git history with the released commit, {RELEASED}.")
    found["released"].mkdir(parents=True)
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=found["released"], check=True)
    for tag, (file, line) in BUGS.items():
        for package in PACKAGES:
            shutil.copytree(ROOT / package, found[tag] / package)
        (found[tag] / file).write_text(f"{(ROOT / file).read_text()}\n{line}\n")
    return found | {"present": ROOT}


@pytest.mark.timeout(1800)
async def test_from_the_last_release_to_this_one_and_back_with_no_move_lost(
    kubernetes: ApiServer, images: dict[str, Path], tmp_path: Path, capsys
) -> None:
    operator = Operator(kubernetes, "evening", tmp_path)
    operator.apply(images["released"] / "deploy/chart")
    node = Node(kubernetes, "evening", images, tmp_path)
    stalls = {}

    async def status() -> dict:
        await eventually(lambda: any(p.ready and not p.terminating for p in node.pods), 240)
        token = node.secrets["operator-token"].split()[0]
        async with Client(node.url, operator_token=token) as asking:
            return await asking.request("GET", "/api/operator/status")

    async def ends_on(step: str, start: float, name: str, tag: str) -> None:
        end = time.monotonic()
        assert await asyncio.to_thread(operator.clusters) == [{"name": name, "tag": tag}]
        await eventually(
            lambda: all(sum(at > end for at in table.moved_at) >= 4 for table in tables),
            PATIENCE_SECONDS,
        )
        stalls[step] = max(table.longest_stall(start, time.monotonic()) for table in tables)
        now = await status()
        assert (now["cluster"], now["active_cluster"]) == (name, name)
        metrics = (await client.http.get("/metrics")).raise_for_status().text
        assert ("copas_store_risks" not in metrics) == (tag == "released")  # Which has none.

    async with node.running(), Client(node.url) as client, asyncio.TaskGroup() as playing:
        await status()
        tables = [Table(client) for _ in range(ROOMS)]
        for table in tables:
            await table.open()
            playing.create_task(table.play())
        await eventually(lambda: all(table.moved_at for table in tables))

        if EVERY_UPGRADE:
            start = time.monotonic()
            said = await operator.upgrade("mistyped", "--start-timeout=2", status=1)
            assert "Moving the games" not in said
            await ends_on("no such image", start, "blue", "released")

            start = time.monotonic()
            said = await operator.upgrade("forgetful", "--watch=120", status=1)
            assert "green (forgetful) failed: Its rooms had" in said
            await ends_on("it cannot load rooms", start, "blue", "released")

        start = time.monotonic()
        await operator.upgrade("present", kill_at="Playing a round")
        await asyncio.to_thread(operator.apply)
        assert len(await asyncio.to_thread(operator.clusters)) == 2
        await operator.upgrade("present")
        await asyncio.to_thread(operator.apply)
        await ends_on("upgrade, killed once", start, "green", "present")

        if EVERY_UPGRADE:
            start = time.monotonic()
            said = await operator.upgrade("closed", status=1)
            assert said.index("Playing a round") < said.index("blue (closed) failed")
            await ends_on("it opens no rooms", start, "green", "present")

        start = time.monotonic()
        await operator.upgrade("released")
        await ends_on("back to the release", start, "blue", "released")
        assert (await status())["rooms"] == ROOMS
        for table in tables:
            table.finishing = True

    assert operator.file.read_text().endswith(MINE[MINE.index("\n\n# Small") :])
    with capsys.disabled():
        moves = sum(len(table.moved_at) for table in tables)
        print(f"\nLongest wait between two moves, in {ROOMS} rooms ({moves} moves):")
        for step, seconds in stalls.items():
            print(f"  {step:<26}{seconds:5.1f} s")


async def test_the_new_cluster_is_as_large_and_neither_goes_while_the_old_is_silent(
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

    said = await operator.upgrade("1.10", "--start-timeout=0.1", "--timeout=0.1", status=3)
    assert "0 of 7 worker pod(s) have started" in said
    green = {"name": "green", "tag": "1.10", "minWorkers": 7, "minGateways": 3}
    both = [{"name": "blue", "tag": "released"}, green]
    assert operator.clusters() == both
    assert "blue (released) and green (1.10)" in await operator.upgrade("third", status=1)
    assert operator.clusters() == both


async def test_a_mistake_changes_nothing(kubernetes: ApiServer, tmp_path: Path) -> None:
    operator = Operator(kubernetes, "mistakes", tmp_path)
    assert "not found" in await operator.upgrade("2", status=1)
    operator.apply()
    said = await operator.upgrade("2", "-f", str(CHART / "values-packed.yaml"), status=2)
    assert "Give your own file last" in said
    for text, complaint in (
        (MINE + "wokers: {}\n", "wokers"),
        (json.dumps(yaml.safe_load(MINE)), "Cannot rewrite"),
    ):
        operator.file.write_text(text)
        assert complaint in await operator.upgrade("2", status=1)
        assert operator.file.read_text() == text
    assert len(json.loads(operator.helm("history", "copas", "-o", "json"))) == 1
