"""The image, built by buildah, and run as the Compose file says."""

import asyncio
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pytest

from copas.client import Client
from tests.deploy.containers import Container, compose_service
from tests.deploy.image import Image, builder
from tests.deploy.tools import ROOT, ToolFailed, run
from tests.hosts.network import Network, why_not
from tests.servers.installers import system_program
from tests.servers.tables import eventually

pytestmark = [pytest.mark.long, pytest.mark.timeout(1800)]

PATIENCE_SECONDS = 300
PLAY_A_ROUND = (ROOT / "deploy/play_a_round.py").read_text()


class Images(NamedTuple):
    copas: Image
    base: Image
    valkey: Image


@pytest.fixture(scope="module")
def images(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Images]:
    if reason := why_not():
        pytest.skip(reason)
    if not shutil.which("apt-get"):
        pytest.skip("the stand-in base images are made with apt-get")
    system_program("bwrap", {"apt-get": "bubblewrap"})
    with builder(tmp_path_factory.mktemp("images")) as made:
        yield Images(*map(made.open, (made.copas(), made.base, made.valkey())))


def test_the_image_holds_the_program_and_not_what_built_it(images: Images, capsys) -> None:
    copas = images.copas
    whole, base, own = copas.megabytes(), images.base.megabytes(), copas.megabytes("opt/copas")
    with capsys.disabled():
        print(f"\nThe image has {whole:.0f} MB: {base:.0f} of its base, {own:.0f} in /opt/copas")
    assert not [path for path in ("source", "usr/local/bin/node") if (copas.root / path).exists()]
    # Without it, Ray asks cloud metadata addresses where it runs.
    home = copas.root / copas.env["HOME"].lstrip("/")
    assert (home / "ray_bootstrap_config.yaml").read_text() == "{}\n"


async def check_the_page(client: Client) -> None:
    page = (await client.http.get("/")).raise_for_status().text
    assets = re.findall(r'(?:src|href)="\.?/?([^":]+\.(?:js|css))"', page)
    assert {".js", ".css"} == {Path(asset).suffix for asset in assets}
    for asset in assets:
        assert (await client.http.get(f"/{asset}")).raise_for_status().content


async def test_composes_server_plays_and_is_backed_up(images: Images, tmp_path: Path) -> None:
    flags = ("--env-file", os.devnull, "--file", ROOT / "deploy" / "compose.yaml")
    config = run("docker-compose", *flags, "config", "--format", "json", env={})
    services = json.loads(config.replace("$$", "$").replace("sleep 60", "sleep 1"))["services"]
    store, server, schedule = (services[name] for name in ("valkey", "copas", "backup"))

    async def healthy(own: Container, test: list[str]) -> bool:
        await asyncio.sleep(0.5)
        assert all(process.poll() is None for process in started), log.read_text()
        with suppress(ToolFailed):
            await own.exec(*({"CMD": [], "CMD-SHELL": ["sh", "-c"]}[test[0]] + test[1:]))
            return True
        return False

    async def start(name: str, own: Container, command: list[str], test: list[str]) -> None:
        started.append(own.start(command, log))
        network.names[name] = own.host.address
        await eventually(lambda: healthy(own, test), PATIENCE_SECONDS)

    def service(name: str, image: Image) -> Container:
        (folder := tmp_path / "hosts" / name).mkdir(parents=True)
        host = network.add(name, folder, folder / "own")
        return compose_service(services[name], image, host, tmp_path)

    log, started = tmp_path / "log", []
    with Network() as network:
        valkey = service("valkey", images.valkey)
        command = [*store["entrypoint"], *store["command"]]
        await start("valkey", valkey, command, store["healthcheck"]["test"])
        assert "NOAUTH" in await valkey.exec("valkey-cli", "ping")
        copas, backup = service("copas", images.copas), service("backup", images.copas)
        await start(
            "copas", copas, images.copas.config["Cmd"], images.copas.config["Healthcheck"]["Test"]
        )
        scheduled = backup.start(schedule["command"], log)

        async with Client(f"http://{copas.host.address}:{server['ports'][0]['target']}") as client:
            await check_the_page(client)
        await copas.exec("python", "-", "120", given=PLAY_A_ROUND)
        # With the token that the server left in its volume.
        status = json.loads(await copas.exec("copas", "admin", "status", "--json"))
        assert (status["store"], status["warnings"]) == ("redis", [])
        await eventually(lambda: list(tmp_path.glob("backups/copas-*.backup")), PATIENCE_SECONDS)
        backup.terminate(scheduled)
        await asyncio.to_thread(scheduled.wait, PATIENCE_SECONDS)
        copas.terminate(started[-1])
        assert await asyncio.to_thread(started[-1].wait, PATIENCE_SECONDS) == 0

        await valkey.exec("sh", "-c", "REDISCLI_AUTH=$(cat /access/password) valkey-cli flushall")
        assert "to Redis at valkey" in await backup.exec("copas", "restore", "/data")
    for process in started:
        process.wait()
