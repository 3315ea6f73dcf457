"""Runs one node of a Ray cluster without Kubernetes, until it is stopped.

Start a head, copy the file cluster-token from its data folder to each other machine's, and join
them. Then run `copas serve --ray-address` on any of them. Rooms log to their node's output.
"""

import argparse
import errno
import ipaddress
import itertools
import socket
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NoReturn

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from cluster.logs import configure_logs
from cluster.ray_internals import ray_files
from cluster.ray_internals.boot import RayDidNotStart
from cluster.ray_internals.own_node import OwnNode, WrongToken
from copas import cluster_token, data_folder
from copas.signals import Stopper, exit_now
from gateway.open_files import allow_many_files
from gateway.operator_tokens import BadTokenFile
from gateway.variables import QuotedValue, read_variable, refuse_quotes

_PORT = 6390
_POLL_SECONDS = 0.5


class Failed(Exception):
    """Its text tells the user what to do."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    role = parser.add_mutually_exclusive_group(required=True).add_argument
    role("--head", action="store_true", help="be the cluster's one head")
    role("--join", type=_host_and_port, metavar="HOST:PORT", help="join the head that is there")
    add = parser.add_argument
    add(
        "--host",
        type=_own_address,
        metavar="ADDRESS",
        help="this machine's IPv4 address, by which the others reach it;"
        " default: 127.0.0.1 for a head, and otherwise the one that leads to the head",
    )
    add("--port", type=_port, help=f"the head's; default: {_PORT}")
    add("--cpus", type=_count, metavar="N", help="for rooms and bots, or 0 for none; default: all")
    add("--data-dir", metavar="DIR", help="default: that of `copas serve`")


def run(args: argparse.Namespace) -> NoReturn:
    stack = ExitStack()
    Stopper(stack.close)
    data_folder.make_new_files_private()
    configure_logs("text")
    allow_many_files()
    try:
        with stack:
            node = _start(args, stack)
            while not (fault := node.fault()):
                time.sleep(_POLL_SECONDS)
        raise Failed(f"{fault}, so this node stops. Start it again.")
    except RayDidNotStart as error:
        print(f"copas: Ray did not start: {error}", file=sys.stderr)
    except (Failed, BadTokenFile, QuotedValue, ray_files.DiskFull) as error:
        print(f"copas: {error}", file=sys.stderr)
    exit_now(1)


def _start(args: argparse.Namespace, stack: ExitStack) -> OwnNode:
    given = refuse_quotes("--data-dir", args.data_dir or read_variable("COPAS_DATA_DIR"))
    data_dir = Path(given or user_data_path("copas")).expanduser().absolute()
    try:
        data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
        data_folder.make_old_files_private(data_dir)
        ray_files.require_space(data_dir)
        return (_lead if args.head else _join)(args, data_dir, stack)
    except OSError as error:
        raise Failed(f"cannot use {data_dir} as the data folder: {error.strerror}") from None


def _lead(args: argparse.Namespace, data_dir: Path, stack: ExitStack) -> OwnNode:
    host, port = args.host or "127.0.0.1", args.port or _PORT
    if not (folder := _claim(data_dir / "head", stack)):
        raise Failed(f"a head is using {data_dir}. Stop it, or choose another with --data-dir.")
    _check_free(host, port)
    if not cluster_token.use(data_dir):
        cluster_token.draw(data_dir)
        cluster_token.use(data_dir)
    node = OwnNode(folder, stack, host, args.cpus)
    node.start_head(port, folder / "control-store")
    print(f"The head is at {host}:{port}.")
    if ipaddress.ip_address(host).is_loopback:
        print("Only this machine can reach it. For others, give its address as --host.")
    elif (file := data_dir / cluster_token.FILE).exists():
        print(f"Copy {file} to the data folder of each other machine.")
    print(f"Add a node with: copas node --join {host}:{port}")
    print(f"Add a gateway with: copas serve --ray-address {host}:{port} --store URL", flush=True)
    return node


def _join(args: argparse.Namespace, data_dir: Path, stack: ExitStack) -> OwnNode:
    if args.port:
        raise Failed("--port is for a head. Give its port in --join.")
    head = "{}:{}".format(*args.join)
    nearest = _wait_for(args.join, head)  # First, since a head on this machine draws the token.
    copy = f"Copy {cluster_token.FILE} from the head's data folder to {data_dir}."
    if not cluster_token.use(data_dir):
        raise Failed(f"this machine does not have the cluster's token. {copy}")
    _check_free(host := args.host or nearest, 0)
    folders = (_claim(data_dir / f"node{number}", stack) for number in itertools.count(1))
    node = OwnNode(next(filter(None, folders)), stack, host, args.cpus)
    try:
        node.join(head)
    except WrongToken:
        raise Failed(f"the head at {head} has another token. {copy}") from None
    print(f"Joined {head} as {host}.", flush=True)
    return node


def _claim(folder: Path, stack: ExitStack) -> Path | None:
    """Several nodes may share a data folder, and each has a folder in it."""
    folder.mkdir(exist_ok=True)
    with suppress(Timeout):
        stack.enter_context(FileLock(folder / data_folder.LOCK, blocking=False))
        return folder
    return None


def _check_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Failed(f"port {port} is already in use. Choose another with --port.") from None
        raise Failed(
            f"cannot listen on {host}. --host must be an address of this machine."
        ) from None


def _wait_for(head: tuple[str, int], name: str) -> str:
    """Gives the address from which this machine reaches it."""
    said = ""
    while True:
        try:
            with socket.socket() as line:
                line.settimeout(5)
                line.connect(head)
                return str(line.getsockname()[0])
        except OSError as error:
            if said != (said := error.strerror or "no answer"):
                print(f"Waiting for the head at {name}: {said}.", flush=True)
        time.sleep(_POLL_SECONDS)


def _host_and_port(text: str) -> tuple[str, int]:
    host, _, port = text.strip().partition(":")
    if not (host.isascii() and port.isdecimal() and all(0 < len(p) < 64 for p in host.split("."))):
        raise argparse.ArgumentTypeError(f"give it as HOST:PORT, such as 10.0.0.1:{_PORT}")
    return host, _port(port)


def _own_address(text: str) -> str:
    with suppress(ValueError):
        if not (address := ipaddress.IPv4Address(text.strip())).is_unspecified:
            return str(address)
    raise argparse.ArgumentTypeError("give one IPv4 address of this machine, such as 10.0.0.1")


def _port(text: str) -> int:
    if not (text.isdecimal() and 1024 <= int(text) < 2**16):
        raise argparse.ArgumentTypeError("a port is a number from 1024 to 65535")
    return int(text)


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 1024):
        raise argparse.ArgumentTypeError("give a whole number from 0 to 1024")
    return int(text)
