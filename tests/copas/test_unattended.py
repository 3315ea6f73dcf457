"""`copas serve` left under `nohup`, on a machine with other users and with cleaners."""

import fcntl
import os
import resource
import shutil
import signal
import socket
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil
import pytest

from tests.released.stored import RELEASE
from tests.servers.gateway import QUICK, Gateway, after, plays_a_round
from tests.servers.tables import code_of, eventually, play_round, seat_table

pytestmark = pytest.mark.slow

LEFT_BEFORE = ("server.json", "server.lock", "operator-token.lock", "notes.txt")


@pytest.fixture(scope="module")
def left() -> Iterator[Gateway]:
    """In a folder that an earlier release has used, and that is short enough for Ray."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name, "d")
        shutil.copytree(RELEASE / "data", folder)
        for each in LEFT_BEFORE:
            (folder / each).touch()
        for file in folder.iterdir():
            file.chmod(0o644)
        folder.chmod(0o755)
        command = after("umask 022; trap '' HUP INT")
        with Gateway(folder, *QUICK, "--rooms-per-actor", "50", command=command) as server:
            yield server


async def test_all_that_it_keeps_is_private_and_nothing_else_is_touched(left: Gateway) -> None:
    await plays_a_round(left)
    paths = [left.data_dir, *left.data_dir.rglob("*")]
    modes = {
        path.name: stat.S_IMODE(path.lstat().st_mode) for path in paths if not path.is_symlink()
    }
    assert {"raylet", "rooms.sqlite-wal"} < modes.keys()
    assert {name: mode for name, mode in modes.items() if mode & 0o77} == {
        "d": 0o755,
        "notes.txt": 0o644,
    }


def test_its_start_is_quiet_and_ray_seeks_no_exporter(left: Gateway) -> None:
    of_the_room = ("is recovered", "opened (private)")
    lines = [
        line
        for line in left.output.splitlines()
        if line and not any(words in line for words in of_the_room)
    ]
    assert [line.split()[0] for line in lines] == ["Starting", "Play", "Press"], lines
    # Ray would complain only after half a minute of trying.
    for name in ("raylet.out", "gcs_server.out"):
        log = (left.data_dir / "ray/session_latest/logs" / name).read_text()
        assert "Metrics agent not available" in log


def test_rays_folder_has_the_lock_that_systemds_cleaner_heeds(left: Gateway) -> None:
    handle = os.open(left.data_dir / "ray", os.O_RDONLY)
    with pytest.raises(BlockingIOError):
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    os.close(handle)


async def test_running_out_of_files_is_logged_once(left: Gateway) -> None:
    process = psutil.Process(left.pid)
    soft, hard = process.rlimit(resource.RLIMIT_NOFILE)
    process.rlimit(resource.RLIMIT_NOFILE, (process.num_fds() + 20, hard))
    with ExitStack() as stack:
        stack.callback(process.rlimit, resource.RLIMIT_NOFILE, (soft, hard))
        for _ in range(60):
            stack.enter_context(socket.create_connection(("127.0.0.1", left.port)))
        await eventually(lambda: "new connections are dropped" in left.output)
    await plays_a_round(left)
    assert left.output.count("new connections are dropped") == 1


@pytest.mark.parametrize("deleted", ["ray/session_latest/sockets", "."])
async def test_it_mends_itself_after_a_cleaner_and_still_ignores_a_hang_up(left, deleted: str):
    starts = left.output.count("Play at")
    async with left.client() as client:
        [ana] = await seat_table(client)
        shutil.rmtree((left.data_dir / deleted).resolve(), ignore_errors=True)
        await eventually(
            lambda: httpx.get(f"{left.url}/readyz", trust_env=False).status_code == 503
        )
        await eventually(lambda: left.output.count("Play at") > starts, 150)

        ray = {each for each in left.processes() if each.name() in ("raylet", "gcs_server")}
        for process in left.processes():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGHUP)
        left.process.send_signal(signal.SIGINT)
        ana = await client.connect(code_of(ana), "Ana", token=ana.token)
        assert len((await play_round([ana])).room["sheet"]) == 1
    assert len(ray) == 2
    assert ray < set(left.processes())
