"""The manual's install, its way in, and its steps for a new token and for a restore."""

import json
import re
from datetime import UTC, datetime

import httpx
import pytest

from copas.client import ApiError
from tests.kubernetes.cluster import HOST, VISITOR
from tests.kubernetes.crowd import TABLES
from tests.kubernetes.operator import Operator, component, name, until
from tests.servers.manual import from_manual
from tests.servers.tables import code_of, move, play_round, seat_table

pytestmark = [pytest.mark.long, pytest.mark.timeout(1800)]


@pytest.mark.parametrize("base", ["", "/copas"], ids=["at the root", "under a path"])
async def test_the_way_in_has_tls_and_nothing_private(operator: Operator, base: str) -> None:
    since = f"--since-time={datetime.now(UTC):%FT%TZ}"
    await operator.install("values-one-node.yaml", settings={"base-path": base})
    assert "Rooms" in await operator.shell(from_manual("kubernetes.md", "admin status"))
    async with operator.visitor(base) as client, httpx.AsyncClient() as plain:
        page = (await client.http.get("/")).raise_for_status().text
        assets = re.findall(r'(?:src|href)="(/[^"]+)"', page)
        assert {"js", "css"} <= {asset.rpartition(".")[2] for asset in assets}
        for asset in assets:
            assert (await client.http.get(asset.removeprefix(base))).raise_for_status().content
        [ana] = await seat_table(client, bot_seconds=0, collect_seconds=0)
        await play_round([ana])
        assert (await client.http.get(f"/r/{code_of(ana)}")).is_success
        for path in (
            "/readyz",
            "/healthz",
            "/metrics",
            "/api/operator/status",
            "/r/../readyz",
            "/operator",
        ):
            answer = await client.http.get(path.replace("..", "%2e%2e"))
            assert answer.status_code in (400, 404), path
        for path in ("/", "/api/rooms", "/ws/lobby"):
            assert (await plain.get(f"http://{HOST}{base}{path}")).status_code == 404

        async def the_address_is_the_visitors() -> bool:
            async with await client.connect(code_of(ana), "Bia"):
                return VISITOR in str(await operator.admin(f"inspect {code_of(ana)}"))

        recipe = from_manual("kubernetes.md", "externalTrafficPolicy")
        await operator.shell(recipe)
        await until(the_address_is_the_visitors)

    gateway = "exec deploy/copas-blue-gateway --"
    imports = await operator.kubectl(f"{gateway} python -v -c 'import cluster.actor.process'")
    assert "could not create" not in imports  # All of the image's bytecode is used.
    for pod in await operator.pods():
        log = await operator.kubectl(f"logs --all-containers {name(pod)}")
        if component(pod) != "backup":  # The first waits for the store, and says so.
            assert not re.search(r'Traceback|Read-only file|Permission denied|"error"', log), log
    kuberay = await operator.shell(f"kubectl -n kube-system logs deploy/kuberay-operator {since}")
    assert "BuildPod" in kuberay
    assert "failed to add accelerator resources" not in kuberay  # As for escaped `resources`.


async def test_the_operator_token_is_changed(operator: Operator) -> None:
    await operator.install("values-one-node.yaml")
    recipe = from_manual("upgrades.md", "tokens() {")
    # In place of its two minutes: until the Secret has reached the pods.
    wait = """
        wanted=$(kubectl -n copas get secret copas -o jsonpath='{.data.operator-token}' | base64 -d)
        holders='app.kubernetes.io/component in (gateway,worker)'
        for pod in $(kubectl -n copas get pods -o name -l "$holders"); do
          until [ "$(kubectl -n copas exec $pod -- cat /etc/copas/operator/token)" = "$wanted" ]
          do sleep 3; done
          kubectl -n copas exec $pod -- copas admin status
        done"""
    script = re.sub(r'^tokens ".*', lambda step: step[0] + wait, recipe, flags=re.MULTILINE)
    said = await operator.shell(script + '\nadmin status --operator-token "$OLD"', status=1)
    assert said.count("patched") == 3
    assert "401" in said.rpartition("patched")[2]


async def test_matches_go_on_from_a_scheduled_backup_after_the_volume_is_lost(operator: Operator):
    await operator.install(backup={"schedule": "* * * * *"})
    async with operator.visitor() as client:
        hands = {}
        for _ in range(TABLES):
            [ana] = await seat_table(client, bot_seconds=0, collect_seconds=0)
            await ana.start()
            await move(ana, await ana.wait_for(lambda state: state.you["must"] == "pass"))
            state = await ana.wait_for(lambda state: state.you["must"] == "play")
            hands[code_of(ana), ana.token] = state.you["hand"]

        async def jobs() -> dict[str, bool]:
            found = json.loads(await operator.kubectl("get jobs --output=json"))["items"]
            return {name(job): bool(job["status"].get("succeeded")) for job in found}

        async def another_has_run() -> bool:
            return any(done for job, done in (await jobs()).items() if job not in earlier)

        earlier = await jobs()
        await until(another_has_run)
        await operator.kubectl("delete pvc data-copas-store-0 --wait=false")
        await operator.kubectl("delete pod copas-store-0")

        async def the_loss_is_reported() -> bool:
            return "lost" in " ".join((await operator.admin("status"))["warnings"])

        await until(the_loss_is_reported)
        earlier = await jobs()
        await until(another_has_run)  # Of the empty store.
        for code, _ in hands:
            with pytest.raises(ApiError, match="404"):
                await client.summary(code)

        await operator.apply("--set backup.restoring=true")

        async def only_the_store_and_the_shell_run() -> bool:
            running = [pod for pod in await operator.pods() if pod["status"]["phase"] == "Running"]
            return set(map(component, running)) == {"store", "restore"}

        await until(only_the_store_and_the_shell_run)
        copies = sorted((await operator.shell("backups ls /backups")).split())
        lost_store = copies[0].rpartition("-")[2]
        newest = [copy for copy in copies if copy.endswith(lost_store)][-1]
        assert newest != copies[-1]
        await operator.shell(from_manual("kubernetes.md", "flushall").replace("FILE", newest))
        await operator.apply()
        await operator.settled()
        for (code, token), hand in hands.items():
            back = await client.connect(code, "Ana", token=token)
            state = await back.wait_for(lambda state: state.you["must"] == "play")
            assert state.you["hand"] == hand
            assert len((await move(back, state)).you["hand"]) == 12
