"""The embedded Ray, left to itself, asks cloud metadata services where it is. Ours must not."""

import ipaddress
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from tests.servers.gateway import QUICK, Gateway
from tests.servers.tables import code_of, play_round, seat_table

GUARD = Path(__file__).with_name("guard")

# Raises audit events and nothing else: no socket is made.
RAISE_EVENTS = """
import sys
for event, *args in EVENTS:
    try:
        sys.audit(event, *args)
        print("allowed")
    except PermissionError:
        print("refused")
"""


def guarded(log: Path) -> dict[str, str]:
    no_proxy = {name: "" for name in os.environ if name.lower().endswith("_proxy")}
    return {"PYTHONPATH": str(GUARD), "GUARD_LOG": str(log), **no_proxy}


def entries(log: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in log.read_text().splitlines()]


def test_the_guard_refuses_and_records_what_is_beyond_loopback(tmp_path: Path) -> None:
    refused = [
        ("socket.getaddrinfo", "host.invalid", 80, 0, 0, 0),
        ("socket.gethostbyname", b"host.invalid"),
        ("socket.gethostbyaddr", "192.0.2.1"),
        ("socket.getnameinfo", ("192.0.2.1", 80)),
        ("socket.connect", None, ("192.0.2.1", 80)),
        ("socket.connect", None, ("2001:db8::1", 80, 0, 0)),
        ("socket.sendto", None, ("192.0.2.1", 53)),
        ("socket.sendmsg", None, ("192.0.2.1", 53)),
        ("urllib.Request", "http://host.invalid/", None, {}, "GET"),
    ]
    allowed = [
        ("socket.getaddrinfo", "localhost", 80, 0, 0, 0),
        ("socket.connect", None, ("127.0.0.1", 80)),
        ("socket.connect", None, ("::1", 80, 0, 0)),
        ("socket.connect", None, "/a/unix/socket"),
    ]
    log = tmp_path / "guard.log"
    script = RAISE_EVENTS.replace("EVENTS", repr(refused + allowed))
    said = subprocess.check_output([sys.executable, "-c", script], env=os.environ | guarded(log))
    assert said.split() == [b"refused"] * len(refused) + [b"allowed"] * len(allowed)
    assert [entry["refused"] for entry in entries(log)[1:]] == [event[0] for event in refused]


class SocketWatch(threading.Thread):
    """Notes both ends of the server's sockets, since the guard cannot see Ray's native code."""

    def __init__(self, server: Gateway) -> None:
        super().__init__()
        self.root = psutil.Process(server.pid)
        self.addresses: set[tuple[str, str]] = set()
        self.done = threading.Event()

    def run(self) -> None:
        while not self.done.wait(0.2):
            self.look()

    def look(self) -> None:
        with suppress(psutil.NoSuchProcess):
            for process in [self.root, *self.root.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    for socket in process.net_connections("inet"):
                        ends = filter(None, (socket.laddr, socket.raddr))
                        self.addresses |= {(process.name(), end.ip) for end in ends}


def is_loopback(text: str) -> bool:
    address = ipaddress.ip_address(text)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


async def test_the_server_reaches_and_listens_on_nothing_beyond_loopback(tmp_path: Path) -> None:
    log, home = tmp_path / "guard.log", tmp_path / "home"
    home.mkdir()
    server = Gateway(tmp_path / "data", *QUICK, env=guarded(log) | {"HOME": str(home)})
    server.launch()
    watch = SocketWatch(server)
    watch.start()
    try:
        server.wait_ready()
        async with server.client(operator=True) as client:
            players = await seat_table(client)
            await play_round(players)
            actor = (await client.placement(code_of(players[0])))["pid"]
        pythons = {p.pid for p in server.processes() if "python" in Path(p.exe()).name.lower()}
    finally:
        server.close()
        watch.done.set()
        watch.join()

    assert [entry for entry in entries(log) if "refused" in entry] == []
    assert {server.pid, actor} < pythons <= {entry["pid"] for entry in entries(log)}
    assert {"raylet", "gcs_server"} < {name for name, _ in watch.addresses}
    assert {(name, ip) for name, ip in watch.addresses if not is_loopback(ip)} == set()
    assert list(home.iterdir()) == []
