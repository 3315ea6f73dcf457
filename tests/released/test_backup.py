"""What a release stored is backed up, and a server plays on from it in the other kind of store."""

import asyncio
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.released.stored import come_back, read_copy, released_part
from tests.released.test_stored import finish_round, refusal
from tests.servers.gateway import COPAS, QUICK, Gateway
from tests.servers.redis import RedisServer

pytestmark = pytest.mark.slow


def copas(*words: str | Path) -> None:
    subprocess.run([*COPAS, *words], check=True)


@pytest.mark.parametrize(("kind", "to"), [("sqlite", "redis"), ("redis", "sqlite")])
async def test_a_server_of_another_name_plays_on_from_a_restore(kind: str, to: str, tmp_path: Path):
    copy, data_dir = tmp_path / "copy", tmp_path / "new"
    with read_copy(kind, tmp_path) as stored:
        old = ("--store", stored.location) if kind == "redis" else ()
        copas("backup", copy, "--data-dir", stored.server.data_dir, *old)
    flags = (*QUICK, "--cluster-name", "another", "--rooms-per-actor", "50", "--spare-actors", "1")
    with ExitStack() as stack:
        if to == "sqlite":
            copas("restore", copy, "--data-dir", data_dir)
            server = stack.enter_context(Gateway(data_dir, *flags))
        else:  # Under a running server, as on Kubernetes.
            url = stack.enter_context(RedisServer(tmp_path / "redis")).url
            server = stack.enter_context(Gateway(data_dir, *flags, "--store", url))
            copas("restore", copy, "--store", url)
        async with server.client(operator=True) as client:
            notes = stored.notes
            await client.request(
                "POST", "/api/operator/restore", {"code": notes["set_aside"]["code"]}
            )
            await come_back(client, notes["set_aside"])
            playing = notes["playing"]
            await asyncio.gather(*map(finish_round, await come_back(client, playing)))
            first, _ = (await client.record(playing["code"]))["rounds"]
            assert [released_part(first, *playing["record"]["rounds"])] == playing["record"][
                "rounds"
            ]
            assert await refusal(client, notes["closed"]["code"]) == (404, "room_closed")
            await client.reopen(notes["expired"]["code"], notes["expired"]["token"])
