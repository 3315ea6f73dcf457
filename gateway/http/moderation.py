"""The operator routes for keeping order among visitors."""

import logging
from datetime import UTC, datetime
from typing import Annotated, cast

from fastapi import APIRouter
from pydantic import AfterValidator, Field

from cluster.protocol import calls
from engine.protocol.messages import Model, Notice
from engine.room.names import clean_name, person_name
from engine.room.view_types import RoomView
from gateway.context import Identified
from gateway.http.access import OPERATORS_ONLY
from gateway.http.finding import find_room
from gateway.http.operator_routes import Code
from gateway.http.problems import DOCUMENTED, HttpError
from gateway.moderation import read_network
from gateway.proxies import Network, Proxies, shortest

log = logging.getLogger(__name__)

router = APIRouter(prefix="/api/operator", dependencies=[OPERATORS_ONLY], responses=DOCUMENTED)
for_visitors = APIRouter(responses=DOCUMENTED)

_LONGEST_NOTICE = 200
_LONGEST_SECONDS = 366 * 86_400


class NewNotice(Model):
    text: Annotated[
        str,
        Field(max_length=_LONGEST_NOTICE),
        AfterValidator(lambda text: clean_name(text, _LONGEST_NOTICE)),
    ]
    """Empty takes the notice away."""
    seconds: Annotated[float, Field(gt=0, le=_LONGEST_SECONDS)] | None = None
    """For how long. By default, until it is taken away."""


class Switch(Model):
    on: bool


class NewName(Model):
    name: str
    person: Annotated[str, Field(max_length=16)] | None = None
    """Whose it is. Without this, it is the room's."""


class Visitor(Model):
    id: str
    name: str
    address: str | None
    """Where they last connected from. Unknown if that was before the room last changed actors."""
    blockable: bool
    """False if the address is unknown, or a proxy's own."""


class Visitors(Model):
    people: list[Visitor]


class Watched(Visitors):
    room: RoomView
    age_seconds: int
    wait_seconds: int
    waiting: str
    """What for, in words."""
    gone: dict[str, str]
    """The names of those who have been here, by their ids."""


class Removal(Model):
    person: Annotated[str, Field(max_length=16)]


class Address(Model):
    address: Annotated[str, Field(max_length=64)]
    """Or a network. One IPv6 address stands for its /64."""


class NewBlock(Address):
    seconds: Annotated[float, Field(gt=0, le=_LONGEST_SECONDS)]
    force: bool = False
    """Even if it covers an address that is not trusted, but has sent a proxy's headers."""


class Block(Address):
    until: datetime


class Blocks(Model):
    blocks: list[Block]


@for_visitors.get("/api/notice")
async def get_notice(caller: Identified) -> Notice:
    """For a page that has no socket."""
    return Notice(text=caller.gateway.moderation.notice)


@router.post("/notice")
async def set_notice(caller: Identified, request: NewNotice) -> Notice:
    await caller.gateway.moderation.set_notice(request.text, request.seconds)
    return Notice(text=request.text)


@router.post("/maintenance")
async def set_maintenance(caller: Identified, request: Switch) -> Switch:
    """While it is on, only an operator opens a new room. Games go on, and saved ones resume."""
    await caller.gateway.moderation.set_maintenance(request.on)
    log.warning("An operator turned maintenance %s", "on" if request.on else "off")
    return request


@router.post("/rooms/{code}/rename")
async def rename(caller: Identified, code: str, request: NewName) -> NewName:
    """Replaces a name wherever the room shows it. The person cannot change it again there."""
    person = request.person
    try:
        name = clean_name(request.name, 40) if person is None else person_name(request.name)
    except ValueError as error:
        raise HttpError("bad_request", f"That will not do: {error}.") from None
    room = await find_room(caller, code)
    if not await caller.gateway.cluster.actors.ask(
        room, calls.ReplaceName(room.code, person, name)
    ):
        raise HttpError("not_found", "Nobody in this room has that id.")
    whose = f"the name of {person} in" if person else "the name of"
    log.warning("An operator replaced %s room %s", whose, room.code, extra={"room": room.code})
    return NewName(name=name, person=person)


@router.post("/rooms/{code}/unlist")
async def unlist(caller: Identified, code: str) -> Code:
    """Makes the room private. Its game goes on."""
    room = await find_room(caller, code)
    await caller.gateway.cluster.actors.ask(room, calls.Unlist(room.code))
    log.warning("An operator unlisted room %s", room.code, extra={"room": room.code})
    return Code(code=room.code)


@router.get("/rooms/{code}/people")
async def list_people(caller: Identified, code: str) -> Visitors:
    return Visitors(people=(await watch(caller, code)).people)


@router.get("/rooms/{code}/watch")
async def watch(caller: Identified, code: str) -> Watched:
    """What a watcher would see, and more, without counting as one or keeping the room open."""
    room = await find_room(caller, code)
    found = await caller.gateway.cluster.actors.ask(room, calls.Inspect(room.code))
    visitors = []
    for each in found.view["people"]:
        address = found.addresses.get(each["id"]) or None
        blockable = _may_block(caller.gateway.moderation.proxies, address or "")
        visitors.append(
            Visitor(id=each["id"], name=each["name"], address=address, blockable=blockable)
        )
    view = cast(RoomView, found.view)
    return Watched(people=visitors, room=view, gone=found.gone, **found.overview)


@router.post("/rooms/{code}/remove")
async def remove(caller: Identified, code: str, request: Removal) -> Removal:
    """As a host's removal, but of anyone, and no host can undo it."""
    room = await find_room(caller, code)
    if not await caller.gateway.cluster.actors.ask(room, calls.Expel(room.code, request.person)):
        raise HttpError("not_found", "Nobody in this room has that id.")
    log.warning(
        "An operator removed %s from room %s", request.person, room.code, extra={"room": room.code}
    )
    return request


@router.get("/blocks")
async def list_blocks(caller: Identified) -> Blocks:
    moderation = caller.gateway.moderation
    await moderation.refresh()
    return Blocks(
        blocks=[
            Block(address=shortest(network), until=datetime.fromtimestamp(round(until), UTC))
            for network, until in sorted(moderation.blocks.items(), key=lambda block: block[1])
        ]
    )


@router.post("/blocks")
async def block(caller: Identified, request: NewBlock) -> Blocks:
    """Closes the address's sockets, and refuses its requests until the time is up."""
    network = _network_in(request)
    if objection := _objection(caller.gateway.moderation.proxies, network, request.force):
        raise HttpError("bad_request", objection)
    await caller.gateway.moderation.block(network, request.seconds)
    log.warning("An operator blocked %s for %g s", network, request.seconds)
    return await list_blocks(caller)


@router.post("/unblock")
async def unblock(caller: Identified, request: Address) -> Blocks:
    moderation, network = caller.gateway.moderation, _network_in(request)
    await moderation.refresh()
    if network not in moderation.blocks:
        raise HttpError("not_found", "No block has exactly that address or network.")
    await moderation.block(network, 0)
    return await list_blocks(caller)


def _network_in(request: Address) -> Network:
    try:
        return read_network(request.address)
    except ValueError:
        raise HttpError(
            "bad_request", "Give an address or a network, such as 203.0.113.7 or 203.0.113.0/24."
        ) from None


def _may_block(proxies: Proxies, address: str) -> bool:
    try:
        return not _objection(proxies, read_network(address))
    except ValueError:
        return False


def _objection(proxies: Proxies, network: Network, force: bool = False) -> str:
    if proxy := proxies.trusted_in(network):
        return (
            f"That would keep out everyone behind a proxy: {shortest(proxy)} is in"
            " --trusted-proxies. If visitors have such addresses, list only the proxies there."
        )
    if not force and (proxy := proxies.seen_in(network)):
        return (
            f"That would keep out everyone behind a proxy: {shortest(proxy)} has sent a proxy's"
            " headers. If it is a visitor who sent them, add --force."
        )
    return ""
