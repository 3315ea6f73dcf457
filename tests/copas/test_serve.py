"""The `copas` command: its help, its complaints, and how `serve` starts and stops."""

import argparse
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from copas.client import CloseCode
from copas.serve import add_arguments, links
from gateway.settings import Settings
from tests.servers.gateway import COPAS, QUICK, ROOT, Gateway
from tests.servers.tables import code_of, eventually, move, seat_table


def copas(*words: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
    env = {name: text for name, text in os.environ.items() if not name.startswith("COPAS_")}
    return subprocess.run(
        [*COPAS, *words],
        cwd=ROOT,
        env=env | variables,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def complaint(done: subprocess.CompletedProcess[str]) -> str:
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    return line


@pytest.fixture
def gateway(tmp_path: Path) -> Iterator[Gateway]:
    """Not yet started."""
    gateway = Gateway(tmp_path, *QUICK)
    yield gateway
    gateway.close()


def test_help_names_the_commands_and_explains_every_setting() -> None:
    assert {"serve", "replay"} < set(copas("--help").stdout.split())
    assert "--json" in copas("replay", "--help").stdout
    words = " ".join(copas("serve", "--help", COLUMNS="500").stdout.split())
    for name, field in Settings.model_fields.items():
        assert f"--{name.replace('_', '-')}" in words
        assert field.description
        assert " ".join(field.description.split()) in words


@pytest.mark.parametrize("words", [[], ["dance"], ["serve", "--nonsense"]], ids=str)
def test_a_wrong_command_line_gets_the_usage(words: list[str]) -> None:
    done = copas(*words)
    assert (done.returncode, done.stderr.split()[:2]) == (2, ["usage:", "copas"])


@pytest.mark.parametrize(
    ("flag", "value"),
    [
        ("--port", "70000"),
        ("--rooms-per-actor", "0"),
        ("--expiry-seconds", "soon"),
        ("--store", "postgres://user:secret@127.0.0.1/"),
        ("--store", "redis://user:secret@127.0.0.1:port/"),
        ("--trusted-proxies", "10.0.0.0/99"),
    ],
)
def test_a_bad_setting_is_named_in_one_line(tmp_path: Path, flag: str, value: str) -> None:
    line = complaint(copas("serve", "--port", "0", "--data-dir", tmp_path, flag, value))
    assert flag in line
    assert "secret" not in line


@pytest.mark.parametrize(
    ("words", "lossy"),
    [
        ("--lossy-store --port 0", True),
        ("--lossy-store true", True),
        ("--lossy-store=false", False),
    ],
)
def test_a_switch_stands_alone_or_takes_a_value(words: str, lossy: bool) -> None:
    add_arguments(parser := argparse.ArgumentParser())
    assert Settings(lossy_store=parser.parse_args(words.split()).lossy_store).lossy_store == lossy


def test_a_flag_wins_over_its_variable(tmp_path: Path) -> None:
    bad = {"COPAS_PORT": "nonsense", "COPAS_BOT_SECONDS": "-1"}
    line = complaint(copas("serve", "--port", "0", "--data-dir", tmp_path, **bad))
    assert "--bot-seconds" in line
    assert "--port" not in line


def test_a_taken_port_is_said_plainly(tmp_path: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        line = complaint(copas("serve", "--port", port, "--data-dir", tmp_path))
    assert f"port {port} is already in use" in line


def test_a_data_folder_that_is_a_file_is_said_plainly(tmp_path: Path) -> None:
    (tmp_path / "file").touch()
    line = complaint(copas("serve", "--port", "0", "--data-dir", tmp_path / "file"))
    assert "as the data folder" in line


def test_a_second_server_leaves_the_first_ones_folder_alone(packed_server: Gateway) -> None:
    line = complaint(copas("serve", "--port", "0", "--data-dir", packed_server.data_dir))
    assert "another server is using" in line
    assert packed_server.metric("copas_store_up") == 1


def test_a_wildcard_host_gives_the_addresses_for_phones(monkeypatch: pytest.MonkeyPatch) -> None:
    def entry(address: str) -> SimpleNamespace:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        return SimpleNamespace(family=family, address=address)

    interfaces = {
        "lo": [entry("127.0.0.1"), entry("::1")],
        "unplugged": [entry("169.254.7.7")],
        "wifi": [entry("fe80::1"), entry("192.168.0.12")],
    }
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: interfaces)
    for wildcard in ("0.0.0.0", "::"):
        assert links(wildcard, 80) == ["http://127.0.0.1:80", "http://192.168.0.12:80"]
    assert links("127.0.0.1", 80) == ["http://127.0.0.1:80"]
    assert links("::1", 80) == ["http://[::1]:80"]


@pytest.mark.slow
async def test_sigterm_and_ctrl_c_leave_no_process_and_keep_the_game(gateway: Gateway) -> None:
    gateway.start()
    token = gateway.operator_token
    async with gateway.client() as client:
        [ana] = await seat_table(client)
        await move(ana, await ana.start())
        before = await ana.wait_for(lambda state: state.you["must"] == "play")
        assert len(gateway.processes()) > 4

        gateway.process.send_signal(signal.SIGTERM)
        assert await ana.wait_closed() == CloseCode.RESTART
        assert gateway.process.wait(60) == 0
        assert gateway.processes() == []

        gateway.start()
        ana = await client.connect(code_of(ana), "Ana", token=ana.token)
        assert (ana.state.you, gateway.operator_token) == (before.you, token)
        await move(ana, ana.state)

        # A terminal sends Ctrl-C to the whole process group.
        gateway.processes()
        os.killpg(gateway.pid, signal.SIGINT)
        assert await ana.wait_closed() == CloseCode.RESTART
        assert gateway.process.wait(60) == 0
        assert gateway.processes() == []
    assert "Traceback" not in gateway.output


def running(name: str) -> Callable[[Gateway], bool]:
    def check(gateway: Gateway) -> bool:
        try:
            return any(name in " ".join(p.cmdline()[:2]) for p in gateway.processes())
        except psutil.NoSuchProcess:
            return False

    return check


MOMENTS = {
    "importing Ray": lambda gateway: "Starting" in gateway.output,
    "starting Ray": running("gcs_server"),
    "starting the node": running("raylet"),
    "joining the node": lambda gateway: any(
        gateway.data_dir.glob("ray/session_latest/logs/python-core-driver*")
    ),
    "starting actors": running("ray::"),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("moment", "how"),
    [*((moment, signal.SIGTERM) for moment in MOMENTS), ("starting Ray", signal.SIGINT)],
)
async def test_a_signal_during_start_up_leaves_no_process(
    gateway: Gateway, moment: str, how: signal.Signals
) -> None:
    gateway.launch()
    await eventually(lambda: MOMENTS[moment](gateway), 120)
    gateway.processes()
    os.killpg(gateway.pid, how)
    assert gateway.process.wait(60) == 0
    assert gateway.processes() == []
    assert "Traceback" not in gateway.output
    assert "SIGTERM" not in gateway.output
    assert not (gateway.data_dir / "ray").is_symlink(), "the borrowed folder was left"


SIGNALLED_IN_A_FINALIZER = """
import runpy, signal, sys

class Garbage:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

sys.addaudithook(lambda event, args: event == "import" and args[0] == "ray" and Garbage())
runpy.run_module("copas", run_name="__main__")
"""


def test_a_signal_in_a_finalizer_still_stops_the_server(tmp_path: Path) -> None:
    gateway = Gateway(tmp_path, command=(sys.executable, "-c", SIGNALLED_IN_A_FINALIZER))
    gateway.launch()
    try:
        assert gateway.process.wait(120) == 0
        assert gateway.processes() == []
    finally:
        gateway.kill()
    assert "Traceback" not in gateway.output


REFUSED_AS_IT_STARTS = """
import runpy, sys
from cluster.store.interface import StoreDown

async def refuse(*_):
    raise StoreDown("Another server has it.")

def hook(event, args):
    if event == "import" and args[0] == "gateway.context":
        sys.modules["cluster.client.cluster"].Cluster.start = refuse

sys.addaudithook(hook)
runpy.run_module("copas", run_name="__main__")
"""


@pytest.mark.slow
def test_a_store_that_is_refused_once_ray_runs_is_said_plainly(tmp_path: Path) -> None:
    gateway = Gateway(tmp_path, command=(sys.executable, "-c", REFUSED_AS_IT_STARTS))
    assert gateway.refusal() == "copas: cannot use the store. Another server has it."
