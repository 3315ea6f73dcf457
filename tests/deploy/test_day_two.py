"""The manual's steps for a new token and for a restore, on local pods under a base path."""

import asyncio
import itertools
import json
import sys
from pathlib import Path

import pytest
from redis import Redis

from copas.client import ApiError, Client
from tests.deploy.chart import ONE_NODE, Rendered
from tests.deploy.pods import LocalRelease, Pod
from tests.servers.tables import code_of, eventually, move, seat_table

pytestmark = pytest.mark.long

PATIENCE_SECONDS = 120


async def change_token(old: str, new: str, gateway: Pod, worker: Pod) -> None:
    """Each pod's file changes in its own time, so the two may be a step apart."""

    async def accepts(token: str) -> bool:
        async with Client(gateway.url + "/copas", operator_token=token) as client:
            try:
                await client.request("GET", "/api/operator/status")
            except ApiError as error:
                if error.status not in (401, 403):
                    raise
                return False
        return True

    for before, after in itertools.pairwise([[old], [old, new], [new, old], [new]]):
        assert await accepts(after[0])
        for pod in (gateway, worker):
            file = Path(pod.env["COPAS_OPERATOR_TOKEN_FILE"])
            await asyncio.to_thread(file.write_text, "\n".join(after))
        assert await accepts(before[0])
    assert not await accepts(old)


@pytest.mark.timeout(900)
async def test_a_token_is_changed_and_a_scheduled_backup_is_restored(tmp_path: Path) -> None:
    chart = Rendered(
        *ONE_NODE,
        settings={"base-path": "/copas", "public-rooms": False},
        backup={"shell": True, "keep": 1},
    )
    backups = tmp_path / "backups"
    backups.mkdir()
    async with LocalRelease(chart, tmp_path) as release:
        _, head = await release.start("store", "blue-head")
        [gateway] = await release.start("blue-gateway")
        async with Client(gateway.url) as probe:
            with pytest.raises(ApiError, match=r"503.*No node"):
                await probe.request("GET", "/readyz")
        [worker] = await release.start("blue-worker")
        await eventually(lambda: gateway.ready, PATIENCE_SECONDS)

        await gateway.exec(sys.executable, "deploy/play_a_round.py", "120")  # As an upgrade does.

        async with Client(release.url + "/copas") as client:
            with pytest.raises(ApiError, match=r"^4"):
                await client.create_room(public=True)
            [ana] = await seat_table(client, bot_seconds=0, collect_seconds=0)
            await ana.start()
            await move(ana, await ana.wait_for(lambda state: state.you["must"] == "pass"))
            hand = (await ana.wait_for(lambda state: state.you["must"] == "play")).you["hand"]
            for _ in range(2):
                job = release.launch("backup", BACKUPS=str(backups))
                assert await job.wait_exit(PATIENCE_SECONDS) == 0, job.log.read_text()
            [copy] = backups.iterdir()
            await move(ana, ana.state)

        await change_token(release.secrets["operator-token"], "the-new-one", gateway, worker)
        release.secrets["operator-token"] = "the-new-one"
        status = json.loads(await gateway.exec("copas", "admin", "status", "--json"))
        assert status["rooms"] == 1
        await gateway.exec("copas", "admin", "close", code_of(ana))
        await worker.delete()  # Which fails if its hook does.

        await gateway.kill()
        await head.kill()
        shell = release.launch("restore")
        await shell.exec("copas", "backup", str(backups / "before-restore"))
        with Redis.from_url(shell.env["COPAS_STORE"]) as store:
            store.flushall()
        await shell.exec("copas", "restore", str(copy))

        await release.start("blue-head")
        _, gateway = await release.start("blue-worker", "blue-gateway")
        await eventually(lambda: gateway.ready, PATIENCE_SECONDS)
        async with Client(release.url + "/copas") as client:
            back = await client.connect(code_of(ana), "Ana", token=ana.token)
            state = await back.wait_for(lambda state: state.you["must"] == "play")
            assert state.you["hand"] == hand
            assert len((await move(back, state)).you["hand"]) == 12
