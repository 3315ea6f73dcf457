"""`copas serve` under odd names, and in working folders that are gone or full of Python files."""

import asyncio
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import pytest

from cluster.ray_internals import ray_files
from tests.servers.certificates import self_signed
from tests.servers.gateway import COPAS, QUICK, Gateway, after, plays_a_round
from tests.servers.ports import free_port
from tests.servers.ray_nodes import RayCluster
from tests.servers.redis import RedisServer
from tests.servers.tables import eventually

ODD = 'João d\'Ávila "$x" [1] 50% \\;,='
SCRIPT = Path(sys.prefix, "bin", "copas")
MODULES = ("engine", "cluster", "gateway/__init__", "ray", "random", "json", "argparse", "msgspec")


def set_traps(folder: Path, modules: Iterable[str] = MODULES) -> Path:
    """Gives the file in which each of these modules leaves its name if it is ever imported."""
    sprung = folder / "sprung"
    for name in modules:
        trap = folder / f"{name}.py"
        trap.parent.mkdir(parents=True, exist_ok=True)
        trap.write_text(f"print({name!r}, file=open({os.fsencode(sprung)!r}, 'a'), flush=True)\n")
    sprung.touch()
    return sprung


async def restart_in_place(server: Gateway) -> None:
    [raylet] = [process for process in server.processes() if process.name() == "raylet"]
    raylet.kill()
    await eventually(
        lambda: server.output.count("Play at") == 2 or server.process.poll() is not None, 150
    )
    assert server.process.poll() is None, server.output


@pytest.fixture
def short_folder() -> Iterator[Path]:
    """Pytest's own folders are too long for Ray, whatever their letters."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        yield Path(name)


@pytest.mark.parametrize("name", ["joão", "a b", "d'a", 'a"b', "a\\b", "[a]", "a\n", "a" * 20])
def test_ray_is_lent_a_plain_folder_in_place_of_an_odd_one(short_folder: Path, name: str) -> None:
    data_dir = short_folder / name
    data_dir.mkdir()
    folder = ray_files.choose_folder(data_dir)
    assert (folder.parent, (data_dir / "ray").readlink()) == (Path("/tmp"), folder)
    ray_files.clear(data_dir)
    assert (folder.exists(), list(data_dir.iterdir())) == (False, [])


@pytest.mark.parametrize("name", ["plain", "joão"])
def test_a_users_own_folder_named_ray_is_kept(short_folder: Path, name: str) -> None:
    data_dir = short_folder / name
    (data_dir / "ray/session_2026-01-02_03-04-05_6_7/logs").mkdir(parents=True)
    (data_dir / "ray/session_notes").mkdir()
    ray_files.clear(data_dir)
    folder = ray_files.choose_folder(data_dir)
    assert (folder == data_dir / "ray") == (name == "plain")
    ray_files.give_back(data_dir, folder)
    assert folder.exists() == (name == "plain")
    assert [path.name for path in (data_dir / "ray").iterdir()] == ["session_notes"]


@pytest.mark.slow
async def test_odd_names_everywhere_and_a_working_folder_full_of_modules(
    tmp_path: Path, short_folder: Path
) -> None:
    odd = tmp_path / ODD
    sprung = set_traps(odd / "work", [*MODULES, "copas", *sys.stdlib_module_names])
    (odd / "venv").symlink_to(sys.prefix)
    # Without its UTF-8 mode, Python cannot decode these names at all.
    env = {"HOME": str(odd), "TMPDIR": str(odd), "LC_ALL": "C", "PYTHONUTF8": "0"}
    command = (odd / "venv/bin/python", SCRIPT)
    with Gateway(
        short_folder / "joão", *QUICK, command=command, env=env, cwd=odd / "work"
    ) as server:
        await plays_a_round(server)
        await restart_in_place(server)
        await plays_a_round(server)
        admin = [*command, "admin", "status", "--data-dir", server.data_dir]
        said = await asyncio.to_thread(subprocess.check_output, admin, env=env, cwd=odd / "work")
        assert b"(active)" in said
    assert sprung.read_text() == ""
    assert "Traceback" not in server.output, server.output


@pytest.mark.slow
async def test_relative_paths_are_read_from_the_working_folder(tmp_path: Path) -> None:
    sprung = set_traps(tmp_path)
    certificate, key = map(str, self_signed(tmp_path))
    port = str(free_port())

    class WithTls(RedisServer):
        def launch(self) -> None:
            files = ("--tls-cert-file", certificate, "--tls-key-file", key)
            super().launch("--tls-port", port, "--tls-auth-clients", "no", *files)

    with WithTls(tmp_path / "store") as redis:
        url = redis.url.replace("redis:", "rediss:").replace(f":{redis.port}/", f":{port}/")
        flags = (*QUICK, "--store", f"{url}?ssl_ca_certs=ca.pem")
        with Gateway(Path(ODD), *flags, cwd=tmp_path) as server:
            await plays_a_round(server)
    assert (tmp_path / ODD / "operator-token").exists()
    assert sprung.read_text() == ""


@pytest.mark.slow
async def test_a_joined_cluster_imports_nothing_from_the_gateways_folder(tmp_path: Path) -> None:
    work = tmp_path / ODD
    sprung = set_traps(work)
    with RayCluster(tmp_path, workers=1) as ray:
        flags = (*QUICK, "--ray-address", ray.address)
        with Gateway(Path("data"), *flags, env=ray.env, cwd=work) as server:
            await plays_a_round(server)
    assert (work / "data/rooms.sqlite").exists()
    assert sprung.read_text() == ""


@pytest.mark.slow
def test_a_load_test_imports_nothing_from_the_working_folder(tmp_path: Path) -> None:
    sprung = set_traps(tmp_path, [*MODULES, "copas"])
    flags = "--mode players --rooms 1 --processes 1 --seconds 1 --pace 0.1 --warm-up 0"
    done = subprocess.run(
        [SCRIPT, "loadtest", *flags.split()], cwd=tmp_path, capture_output=True, text=True
    )
    assert sprung.read_text() == ""
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
async def test_the_working_folder_may_be_deleted_under_the_server(tmp_path: Path) -> None:
    """The restart in place is also a start in a folder that is already gone."""
    work = tmp_path / "work"
    work.mkdir()
    with Gateway(Path("../data"), *QUICK, "--spare-actors", "1", cwd=work) as server:
        work.rmdir()
        for _ in range(2):  # The second room's actor starts after the deletion.
            await plays_a_round(server)
        await restart_in_place(server)
        await plays_a_round(server)


@pytest.mark.slow
async def test_the_working_folder_may_be_unreadable(tmp_path: Path) -> None:
    work = tmp_path / "work"
    work.mkdir()
    # Root reads any folder, unless it gives that power up.
    plain = ("setpriv", "--bounding-set=-dac_override,-dac_read_search") * (os.geteuid() == 0)
    command = after("chmod 0 .", (*plain, *COPAS))
    try:
        with Gateway(tmp_path / "data", *QUICK, command=command, cwd=work) as server:
            await plays_a_round(server)
    finally:
        work.chmod(0o700)


def test_a_relative_data_folder_in_a_deleted_folder_is_said_plainly(tmp_path: Path) -> None:
    server = Gateway(Path("data"), command=after('rmdir "$PWD"'), cwd=tmp_path)
    assert server.refusal() == (
        "copas: the working folder has been deleted, so --data-dir must be a full path."
    )


def test_an_unknown_home_folder_is_said_plainly() -> None:
    assert Gateway(Path("~nobody-of-this-name/data")).refusal() == (
        "copas: the home folder cannot be found, so --data-dir must be a full path."
    )
