"""`copas node` on one machine. `tests/hosts/test_copas_node.py` has it on several."""

import ipaddress
import subprocess

import psutil
import pytest

from tests.servers.gateway import COPAS, QUICK, CopasNode, Gateway, plays_a_round
from tests.servers.ports import free_port
from tests.servers.tables import eventually


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("", "--head --join is required"),
        ("--join 10.0.0.1", "HOST:PORT"),
        ("--join http://10.0.0.1:6390", "HOST:PORT"),
        ("--head --host 0.0.0.0", "one IPv4 address"),
        ("--head --port 99999", "from 1024 to 65535"),
        ("--head --cpus -1", "whole number"),
        ("--head --host 192.0.2.1", "an address of this machine"),
    ],
)
def test_a_mistake_is_named(flags: str, complaint: str, tmp_path) -> None:
    command = [*COPAS, "node", *flags.split(), "--data-dir", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode
    assert complaint in done.stderr.splitlines()[-1]


@pytest.mark.slow
async def test_with_no_host_it_stays_on_loopback_and_lets_in_only_its_token(tmp_path) -> None:
    port, ours, theirs = str(free_port()), tmp_path / "ours", tmp_path / "theirs"
    address = f"127.0.0.1:{port}"
    with (
        CopasNode(ours, "--head", "--port", port, "--cpus", "0") as head,
        CopasNode(ours, "--join", address) as node,
    ):
        with Gateway(ours, "--ray-address", address, *QUICK) as gateway:
            await plays_a_round(gateway)
            listening = {
                connection.laddr.ip.removeprefix("::ffff:")
                for process in head.processes() + node.processes()
                for connection in process.net_connections()
                if connection.status == psutil.CONN_LISTEN
            }
            assert listening
            assert all(ipaddress.ip_address(each).is_loopback for each in listening)
        assert (ours / "cluster-token").stat().st_mode & 0o077 == 0

        assert "a head is using" in CopasNode(ours, "--head").refusal()
        assert "already in use" in CopasNode(theirs, "--head", "--port", port).refusal()
        assert "Copy cluster-token" in CopasNode(theirs, "--join", address).refusal()
        (theirs / "cluster-token").write_text("another\r\n")
        assert "has another token" in CopasNode(theirs, "--join", address).refusal()

        [raylet] = [process for process in node.processes() if process.name() == "raylet"]
        raylet.kill()
        assert node.process.wait(60) == 1
        assert node.output.endswith("Ray's raylet has ended, so this node stops. Start it again.\n")
        assert head.stop() == 0
        await eventually(lambda: head.processes() == node.processes() == [])
