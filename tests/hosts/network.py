"""Several hosts on one Linux machine: a network namespace each, on a bridge with no route out.

The bridge has a namespace of its own, which the calling thread moves into. Hosts reach each other
only through that namespace's router, so one firewall filters, cuts and redirects all their traffic.
Nothing here has a name outside those namespaces, and each goes with its last process.
"""

import ctypes
import ipaddress
import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self
from unittest.mock import patch

import psutil

from tests.servers.gateway import ROOT, is_alive
from tests.servers.installers import system_program

_SUBNET = ipaddress.IPv4Network("10.77.0.0/16")
_ROUTER = _SUBNET[1]
_CLONE_NEWNET = 0x40000000
_PROGRAMS = {"ip": "iproute2", "nft": "nftables", "nsenter": "util-linux", "unshare": "util-linux"}

_FIREWALL = """
table ip hosts {
  set present { type ipv4_addr; }
  chain cuts {}
  chain exceptions {}
  chain policies {}
  chain services {}
  chain delayed { type filter hook prerouting priority raw; iifname "slow" notrack; }
  chain from_hosts { type nat hook prerouting priority -100; jump services; }
  chain from_router { type nat hook output priority -100; jump services; }
  chain between_hosts {
    type filter hook forward priority filter;
    iifname "slow" accept
    ip saddr != @present drop
    ip daddr != @present drop
    jump cuts
    ct state established,related accept
    jump exceptions
    jump policies
  }
}
"""

_WATCH = """
table ip watch {
  set outside { type ipv4_addr; flags dynamic; }
  chain arriving {
    type filter hook prerouting priority raw;
    ip daddr != { 127.0.0.0/8, OURS } add @outside { ip daddr } drop
  }
}
"""


def why_not() -> str | None:
    """What keeps this machine from having such hosts."""
    if sys.platform != "linux" or os.geteuid() != 0:
        return "several hosts need root on Linux"
    if subprocess.run(["unshare", "--net", "--mount", "true"], capture_output=True).returncode:
        return "several hosts need the right to make network and mount namespaces"
    return None


class Host:
    """Has its own address and name. It sees `folder/etc` laid over `/etc`, and `folder/own` in
    place of the folder `own`. All other files are the machine's."""

    def __init__(
        self, name: str, address: str, folder: Path, own: Path, names: dict[str, str]
    ) -> None:
        self.name = name
        self.address = address
        etc = folder / "etc"
        etc.mkdir(exist_ok=True)
        (folder / "own").mkdir()
        known = names | {"localhost": "127.0.0.1", name: address}
        (etc / "hosts").write_text("".join(f"{at} {each}\n" for each, at in known.items()))
        (etc / "resolv.conf").write_text("nameserver 127.0.0.1\n")
        setup = (
            'echo "$1" > /proc/sys/kernel/hostname; mount -t overlay -o lowerdir=etc:/etc etc /etc;'
            ' mount --bind own "$2"; echo ready; exec cat'
        )
        self._keeper = subprocess.Popen(
            ["unshare", "--net", "--uts", "--mount", "sh", "-ec", setup, "sh", name, own],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._keeper.stdout.readline() == b"ready\n", f"The host {name} did not start"
        self._namespace = _namespace_of(self._keeper.pid)
        self._link = f"host{self._keeper.pid}"
        ip(
            f"link add name {self._link} type veth peer name eth0 netns {self._keeper.pid}",
            f"link set {self._link} master pods up",
        )
        ip(
            "link set lo up",
            f"address add {address}/32 dev eth0",
            "link set eth0 up",
            f"route add {_SUBNET} via {_ROUTER} dev eth0 onlink",
            inside=self.inside(),
        )

    def inside(self, *command: str | Path) -> list[str]:
        """The command that runs this one on the host."""
        spaces = ["--net", "--uts", "--mount", "env", f"--chdir={ROOT}"]
        return ["nsenter", "--target", str(self._keeper.pid), *spaces, *map(str, command)]

    def processes(self) -> list[psutil.Process]:
        found = []
        # Once the keeper has gone, the namespace's number may be another's.
        for pid in psutil.pids() if self._keeper.returncode is None else ():
            with suppress(psutil.Error, OSError):
                if pid != self._keeper.pid and _namespace_of(pid) == self._namespace:
                    found.append(psutil.Process(pid))
        return list(filter(is_alive, found))

    def close(self) -> None:
        while processes := self.processes():
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        if self._keeper.returncode is None:
            ip(f"link delete {self._link}")
            self._keeper.communicate()


class Network:
    """Enter it before starting any thread that will use it, and after installing any tool."""

    router = str(_ROUTER)

    def __init__(self) -> None:
        self.hosts: list[Host] = []
        self.names: dict[str, str] = {}
        """What each later host finds in its `/etc/hosts`."""
        self._addresses = map(str, _SUBNET.hosts())
        self._cuts: list[tuple[Host, Host]] = []
        next(self._addresses)  # The router's.

    def __enter__(self) -> Self:
        install_programs()
        with ExitStack() as stack:
            stack.enter_context(own_namespace())
            stack.enter_context(patch.dict(os.environ, no_proxy="*", NO_PROXY="*"))
            stack.callback(lambda: [host.close() for host in self.hosts])
            _set_up_router()
            self._undo = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def name(self, name: str) -> str:
        """Gives the name an address that no host has, for the `services` rules to redirect."""
        self.names[name] = next(self._addresses)
        return self.names[name]

    def add(self, name: str, folder: Path, own: Path) -> Host:
        self.hosts.append(host := Host(name, next(self._addresses), folder, own, self.names))
        nft(f"add element ip hosts present {{ {host.address} }}")
        return host

    def unplug(self, host: Host) -> None:
        """As in a power cut: nobody is told, and what is sent to it gets no answer."""
        if host in self.hosts:
            nft(f"delete element ip hosts present {{ {host.address} }}")
            self.hosts.remove(host)
            host.close()

    def set_rules(self, chain: str, rules: Iterable[str]) -> None:
        """Replaces the rules of a chain, such as `policies` or `services`, all at one moment."""
        nft(f"flush chain ip hosts {chain}", *(f"add rule ip hosts {chain} {r}" for r in rules))

    @contextmanager
    def cut(self, host: Host, *others: Host) -> Iterator[None]:
        """Drops every packet between the host and each of the others, both ways."""
        pairs = [pair for other in others for pair in ((host, other), (other, host))]
        try:
            self._set_cuts(self._cuts + pairs)
            yield
        finally:
            self._set_cuts([pair for pair in self._cuts if pair not in pairs])

    @contextmanager
    def opened(self, caller: Host, called: Host) -> Iterator[None]:
        """Lets connections be made whatever the policies say. They outlast the block."""
        self.set_rules(
            "exceptions", [f"ip saddr {caller.address} ip daddr {called.address} accept"]
        )
        try:
            yield
        finally:
            self.set_rules("exceptions", [])

    @contextmanager
    def slowed(self, delay_ms: float, loss: float) -> Iterator[None]:
        """Every packet between two hosts is held back, and that share of them is lost."""
        line = [sys.executable, "-I", Path(__file__).with_name("slow_line.py"), delay_ms, loss]
        with subprocess.Popen(list(map(str, line)), stdout=subprocess.PIPE) as process:
            try:
                assert process.stdout.readline() == b"ready\n"
                ip("link set slow up", "route add default dev slow table 100")
                yield
            finally:
                process.kill()  # The device and its route go with it.

    def _set_cuts(self, cuts: list[tuple[Host, Host]]) -> None:
        self._cuts = cuts
        self.set_rules("cuts", (f"ip saddr {a.address} ip daddr {b.address} drop" for a, b in cuts))


@contextmanager
def own_namespace() -> Iterator[None]:
    libc = ctypes.CDLL(None, use_errno=True)  # Python has these calls only from 3.12.
    with Path("/proc/thread-self/ns/net").open() as before:
        if libc.unshare(_CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), "No network namespace could be made")
        try:
            yield
        finally:
            if libc.setns(before.fileno(), _CLONE_NEWNET):
                raise OSError(ctypes.get_errno(), "The network namespace could not be left")


def _set_up_router() -> None:
    settings = {"ipv4/ip_forward": 1}
    for devices in ("all", "default"):
        settings |= {f"ipv4/conf/{devices}/{name}": 0 for name in ("send_redirects", "rp_filter")}
    for name, value in settings.items():
        Path("/proc/sys/net", name).write_text(str(value))
    with suppress(FileNotFoundError):  # With it, redirected packets would skip the router.
        Path("/proc/sys/net/bridge/bridge-nf-call-iptables").write_text("0")
    ip(
        "link set lo up",
        # A bridge with no address of its own borrows a port's, and changes it as hosts come and go.
        "link add name pods address 02:00:00:00:00:01 type bridge",
        f"address add {_ROUTER}/{_SUBNET.prefixlen} dev pods",
        "link set pods up",
        "rule add iif pods lookup 100",
    )
    nft(_FIREWALL)


def install_programs() -> None:
    for name, package in _PROGRAMS.items():
        system_program(name, dict.fromkeys(("apt-get", "apk", "pacman"), package))


def watch_for_addresses_outside(*ours: str) -> None:
    """Has the router note what is sent to any other. It would find no route in any case."""
    nft(_WATCH.replace("OURS", ", ".join(ours or [str(_SUBNET)])))


def addresses_tried_outside() -> list[str]:
    listed = subprocess.check_output(["nft", "--json", "list", "set", "ip", "watch", "outside"])
    return json.loads(listed)["nftables"][1]["set"].get("elem", [])


def _namespace_of(pid: int) -> int:
    return os.stat(f"/proc/{pid}/ns/net").st_ino  # noqa: PTH116


def ip(*lines: str, inside: Sequence[str] = ()) -> None:
    _feed([*inside, "ip", "-batch", "-"], lines)


def nft(*lines: str) -> None:
    _feed(["nft", "--file", "-"], lines)


def _feed(command: list[str], lines: Sequence[str]) -> None:
    text = "\n".join(lines) + "\n"
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
