"""What each command asks of the server."""

import argparse
import math
from urllib.parse import quote

from copas.admin.server import Answer, Failed, Server
from copas.client import ApiError
from engine.room.names import folded


async def get_status(server: Server, args: argparse.Namespace) -> Answer:
    return await server.ask("status")


async def list_rooms(server: Server, args: argparse.Namespace) -> Answer:
    rooms, cursor = [], ""
    while cursor is not None:
        page = await server.ask(f"rooms?cursor={cursor}&q={quote(args.text, errors='replace')}")
        rooms += page["rooms"]
        cursor = page["next"]
    rooms.sort(
        key=lambda room: -math.inf if room["wait_seconds"] is None else -room["wait_seconds"]
    )
    return {"rooms": rooms}


async def list_people(server: Server, args: argparse.Namespace) -> Answer:
    text = folded(" ".join(args.text.split()))
    people = [
        {**person, "room": room["code"], "room_name": room["name"]}
        for room in (await list_rooms(server, args))["rooms"]
        for person in room["persons"]
        if person["connected"]
        and any(text in folded(each) for each in (person["name"], room["code"], room["name"]))
    ]
    return {"people": sorted(people, key=lambda person: folded(person["name"]))}


async def inspect(server: Server, args: argparse.Namespace) -> Answer:
    path = _path_of(args.code)
    return await server.ask(f"{path}/watch") | {"placement": await server.ask(path)}


async def notice(server: Server, args: argparse.Namespace) -> Answer:
    if args.text is not None or args.clear:
        await server.ask("notice", {"text": args.text or "", "seconds": args.seconds})
    elif args.seconds:
        raise Failed("--for goes with the text of a notice")
    status = await server.ask("status")
    until = {"until": status["notice_until"]} if status["notice_until"] else {}
    return {"text": status["notice"], **until}


async def maintenance(server: Server, args: argparse.Namespace) -> Answer:
    if args.switch is None:
        return {"on": (await server.ask("status"))["maintenance"]}
    return await server.ask("maintenance", {"on": args.switch == "on"})


async def rename(server: Server, args: argparse.Namespace) -> Answer:
    path, person = _path_of(args.code), None
    if args.person is not None:
        room = await server.ask(f"{path}/watch")
        gone = [{"id": id_, "name": name} for id_, name in room["gone"].items()]
        person = _one_of(room["people"] + gone, args.person)["id"]
    return await server.ask(f"{path}/rename", {"name": args.name, "person": person})


async def unlist(server: Server, args: argparse.Namespace) -> Answer:
    return await server.ask(f"{_path_of(args.code)}/unlist", {})


async def remove(server: Server, args: argparse.Namespace) -> Answer:
    path = _path_of(args.code)
    person = _one_of((await server.ask(f"{path}/people"))["people"], args.person)
    await server.ask(f"{path}/remove", {"person": person["id"]})
    return person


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


def _one_of(people: list[Answer], given: str) -> Answer:
    # An id wins, or someone could shield themselves by taking another's id as their name.
    meant = [each for each in people if each["id"] == given]
    meant = meant or [each for each in people if each["name"] == given]
    if len(meant) != 1:
        everyone = ", ".join(f"{each['id']} ({each['name']})" for each in people) or "nobody"
        raise Failed(f"{len(meant)} people there are {given}. Give an id: {everyone}")
    return meant[0]


def _path_of(code: str) -> str:
    if not code.isalnum():
        raise Failed(f"{code} is not a room's code")
    return f"rooms/{quote(code)}"


def _rooms_elsewhere(status: Answer) -> int:
    nodes = {node["id"] for node in status["nodes"]}
    here = sum(actor["rooms"] for actor in status["actors"] if actor["node_id"] in nodes)
    return int(max(0, status["rooms"] - here))
