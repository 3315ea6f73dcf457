"""What each command asks of the server."""

import argparse
from urllib.parse import quote

from copas.admin.server import Answer, Failed, Server
from copas.client import ApiError


async def get_status(server: Server, args: argparse.Namespace) -> Answer:
    return await server.ask("status")


async def list_rooms(server: Server, args: argparse.Namespace) -> Answer:
    rooms, cursor = [], ""
    while cursor is not None:
        page = await server.ask(f"rooms?cursor={cursor}")
        rooms += page["rooms"]
        cursor = page["next"]
    return {"rooms": rooms}


async def inspect(server: Server, args: argparse.Namespace) -> Answer:
    path = _path_of(args.code)
    room = await server.ask(f"{path}/state")
    answer: Answer = {"room": room, "placement": await server.ask(path)}
    return answer | await server.ask(f"{path}/people")


async def notice(server: Server, args: argparse.Namespace) -> Answer:
    if args.text is None and not args.clear:
        return {"text": (await server.ask("status"))["notice"]}
    return await server.ask("notice", {"text": args.text or ""})


async def unlist(server: Server, args: argparse.Namespace) -> Answer:
    return await server.ask(f"{_path_of(args.code)}/unlist", {})


async def remove(server: Server, args: argparse.Namespace) -> Answer:
    path = _path_of(args.code)
    people = (await server.ask(f"{path}/people"))["people"]
    # An id wins, or someone could shield themselves by taking another's id as their name.
    meant: list[Answer] = [each for each in people if each["id"] == args.person]
    meant = meant or [each for each in people if each["name"] == args.person]
    if len(meant) != 1:
        everyone = ", ".join(f"{each['id']} ({each['name']})" for each in people) or "nobody"
        raise Failed(f"{len(meant)} people there are {args.person}. Give an id: {everyone}")
    await server.ask(f"{path}/remove", {"person": meant[0]["id"]})
    return meant[0]


async def block(server: Server, args: argparse.Namespace) -> Answer:
    order = {"address": args.address, "seconds": args.seconds}
    return await server.ask("blocks", order | ({"force": True} if args.force else {}))


async def unblock(server: Server, args: argparse.Namespace) -> Answer:
    return await server.ask("unblock", {"address": args.address})


async def list_blocks(server: Server, args: argparse.Namespace) -> Answer:
    return await server.ask("blocks")


async def close(server: Server, args: argparse.Namespace) -> Answer:
    closed = await server.ask("rooms/close", {"codes": args.codes})
    if left := [code for code in args.codes if code.upper() not in closed["codes"]]:
        done = f" Closed: {' '.join(closed['codes'])}" if closed["codes"] else ""
        raise Failed(f"no such room, or its actor did not answer: {' '.join(left)}.{done}")
    return closed


async def set_aside(server: Server, args: argparse.Namespace) -> Answer:
    return await server.ask("set-aside")


async def restore(server: Server, args: argparse.Namespace) -> Answer:
    """One that cannot be restored does not hold back the others."""
    restored, refusals = [], []
    for code in dict.fromkeys(code.strip().upper() for code in args.codes):
        try:
            restored.append((await server.ask("restore", {"code": code}))["code"])
        except ApiError as error:
            refusals.append(error.message)
    if refusals:
        done = [f"Restored: {' '.join(restored)}"] if restored else []
        raise Failed(" ".join(dict.fromkeys(refusals + done)))
    return {"codes": restored}


async def drain(server: Server, args: argparse.Namespace) -> Answer:
    def left(status: Answer) -> int:
        return sum(
            node["rooms"]
            for node in status["nodes"]
            if args.node in (node["id"], node["address"], node["hostname"])
        )

    try:
        status = await server.ask("drain", {"node": args.node, "draining": not args.undo})
    except ApiError as error:
        if not (args.missing_ok and error.status == 404):
            raise
        return await server.ask("status")
    return await server.wait_until_none(left) if args.wait else status


async def activate(server: Server, args: argparse.Namespace) -> Answer:
    status = await server.ask("status")
    cluster = args.cluster or status["cluster"]
    own = cluster == status["cluster"]
    # A mistyped name, or a cluster that is still starting, would stop every game.
    if not (own or args.force):
        raise Failed(
            f"this gateway is in {status['cluster']}, and cannot tell whether {cluster} is up."
            f" Ask a gateway of {cluster}, or add --force."
        )
    if not (args.force or any(not node["draining"] for node in status["nodes"])):
        raise Failed(f"{cluster} has no node for rooms yet. Wait for one, or add --force.")
    if args.wait and not own:
        raise Failed(f"only a gateway of {cluster} can tell when its rooms have arrived")
    status = await server.ask("activate", {"cluster": cluster})
    return await server.wait_until_none(_rooms_elsewhere) if args.wait else status


def _path_of(code: str) -> str:
    if not code.isalnum():
        raise Failed(f"{code} is not a room's code")
    return f"rooms/{quote(code)}"


def _rooms_elsewhere(status: Answer) -> int:
    nodes = {node["id"] for node in status["nodes"]}
    here = sum(actor["rooms"] for actor in status["actors"] if actor["node_id"] in nodes)
    return int(max(0, status["rooms"] - here))
