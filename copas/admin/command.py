"""The arguments of `copas admin`, and running one of its commands."""

import argparse
import asyncio
import json
import math
import sys
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeAlias

from copas.admin import actions, output
from copas.admin.server import Answer, Failed, Server, find_server, is_url
from copas.client import ApiError, Client
from copas.printable import printable

Action: TypeAlias = Callable[[Server, argparse.Namespace], Awaitable[Answer]]

_REQUEST_SECONDS = 35
_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def _add_shared_flags(parser: argparse.ArgumentParser) -> None:
    """They have no defaults, with which an action would overwrite those given before it."""
    add = partial(parser.add_argument, default=argparse.SUPPRESS)
    add("--url", type=_url, help="default: COPAS_URL, or else this machine's server")
    add(
        "--operator-token",
        metavar="TOKEN",
        help="default: COPAS_OPERATOR_TOKEN, or else the one kept by this machine's server",
    )
    add("--data-dir", type=Path, metavar="DIR", help="find the server and its token in this folder")
    add("--ca-file", metavar="FILE", help="a private CA; default: SSL_CERT_FILE")
    add("--json", action="store_true", help="print the answer as JSON")
    add("--timeout", type=_seconds, metavar="SECONDS", help="default: 120")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _add_shared_flags(parser)
    parser.set_defaults(
        url=None, operator_token=None, data_dir=None, ca_file=None, json=False, timeout=120
    )
    commands = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def add(
        name: str, action: Action, show: Callable[[Answer], Iterable[str]], summary: str
    ) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        _add_shared_flags(added)
        added.set_defaults(action=action, show=show, wait=False)
        return added

    add(
        "status",
        actions.get_status,
        output.show_status,
        "show the cluster, its nodes and its capacity",
    )
    rooms = add(
        "rooms", actions.list_rooms, output.show_rooms, "list rooms, the longest wait first"
    )
    people = add("people", actions.list_people, output.show_people, "list who is connected")
    for listing in (rooms, people):
        listing.add_argument("text", nargs="?", default="", help="part of a code or of a name")
    add(
        "inspect", actions.inspect, output.show_room, "show a room, and what it waits for"
    ).add_argument("code")
    close = add("close", actions.close, output.show_closed, "end rooms for everyone in them")
    close.add_argument("codes", nargs="+", metavar="code")

    notice = add("notice", actions.notice, output.show_notice, "show a line on every open page")
    either = notice.add_mutually_exclusive_group()
    either.add_argument("text", nargs="?", help="default: print the present one")
    either.add_argument("--clear", action="store_true", help="take it away")
    notice.add_argument("--for", dest="seconds", type=_duration, metavar="TIME", help="such as 30m")
    add(
        "maintenance",
        actions.maintenance,
        output.show_maintenance,
        "open no new rooms, and let games go on",
    ).add_argument("switch", nargs="?", choices=("on", "off"))
    rename = add("rename", actions.rename, output.show_renamed, "replace an offensive name")
    rename.add_argument("code")
    rename.add_argument("name", help="the new one")
    rename.add_argument("--person", help="their name or id; default: it is the room's name")
    unlist = add("unlist", actions.unlist, output.show_unlisted, "make a public room private")
    unlist.add_argument("code")
    remove = add("remove", actions.remove, output.show_removed, "remove someone from a room")
    remove.add_argument("code")
    remove.add_argument("person", help="their name, or the id that `inspect` shows")
    block = add("block", actions.block, output.show_blocks, "keep an address out for a time")
    block.add_argument("address", help="or a network, such as 203.0.113.0/24")
    block.add_argument(
        "--for",
        dest="seconds",
        type=_duration,
        default="1d",
        metavar="TIME",
        help="such as 90s, 30m, 12h or 7d; default: 1d",
    )
    block.add_argument("--force", action="store_true", help="even if it has sent a proxy's headers")
    add("unblock", actions.unblock, output.show_blocks, "lift a block").add_argument("address")
    add("blocks", actions.list_blocks, output.show_blocks, "list the blocked addresses")

    add(
        "set-aside",
        actions.set_aside,
        output.show_set_aside,
        "list the rooms that were set aside after faults",
    )
    restore = add(
        "restore", actions.restore, output.show_restored, "put back rooms that were set aside"
    )
    restore.add_argument("codes", nargs="+", metavar="code")

    drain = add("drain", actions.drain, output.show_status, "move a node's rooms to other nodes")
    drain.add_argument("node", help="its id, address or hostname")
    drain.add_argument("--missing-ok", action="store_true", help="a node that is gone is drained")
    either = drain.add_mutually_exclusive_group()
    either.add_argument("--wait", action="store_true", help="until the node holds no rooms")
    either.add_argument("--undo", action="store_true", help="let the node take rooms again")

    activate = add(
        "activate",
        actions.activate,
        output.show_status,
        "move every room to this gateway's cluster",
    )
    activate.add_argument("cluster", nargs="?", help="default: that of the gateway at --url")
    activate.add_argument("--wait", action="store_true", help="until every room has moved")
    activate.add_argument("--force", action="store_true", help="even if it may not be able to host")


def run(args: argparse.Namespace) -> int:
    try:
        answer = asyncio.run(_perform(args))
        lines = (
            [json.dumps(answer, indent=2)] if args.json else [*map(printable, args.show(answer))]
        )
    except KeyError as error:
        older = "It runs an earlier release: use that one's `copas admin`"
        print(
            f"copas: the server did as asked, but its answer lacks {error}. {older}.",
            file=sys.stderr,
        )
        return 1
    except (Failed, ApiError, OSError) as error:
        print(f"copas: {printable(str(error))}", file=sys.stderr)
        return 1
    print(*lines, sep="\n")
    return 0


async def _perform(args: argparse.Namespace) -> Answer:
    (url, token), ca = find_server(args), args.ca_file
    async with Client(url, operator_token=token, timeout=_REQUEST_SECONDS, ca_file=ca) as client:
        server = Server(client, patient=args.wait)
        try:
            return dict(await asyncio.wait_for(args.action(server, args), args.timeout))
        except TimeoutError:
            raise Failed(f"waited {args.timeout:g} s for {server.waiting_for}") from None


def _url(text: str) -> str:
    if is_url(text):
        return text
    raise argparse.ArgumentTypeError(f"{text!r} is not a URL such as http://127.0.0.1:8000")


def _duration(text: str) -> float:
    with suppress(KeyError, argparse.ArgumentTypeError):
        return _seconds(text[:-1]) * _SECONDS_IN[text[-1:].lower()]
    raise argparse.ArgumentTypeError("must be a time such as 90s, 30m, 12h or 7d")


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(text)) < math.inf:
            return seconds
    raise argparse.ArgumentTypeError("must be a number above 0")
