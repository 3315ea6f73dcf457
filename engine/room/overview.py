"""A room as an operator sees it in a list: who is there, and what it waits for. It has no card."""

from collections.abc import Iterable

from typing_extensions import TypedDict

from engine.room import views
from engine.room.names import folded
from engine.room.people import People
from engine.room.room import Room
from engine.room.seating import BOT_NAMES
from engine.room.view_types import PersonView

_UNITS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}


class Overview(TypedDict):
    age_seconds: int
    wait_seconds: int
    waiting: str
    """What for, in words."""
    persons: list[PersonView]


def overview(room: Room, now: int) -> Overview:
    seconds = wait_ms(room, now) // 1000
    return {
        "age_seconds": (room.ages.open_ms + room.since_last_input(now)) // 1000,
        "wait_seconds": seconds,
        "waiting": "; ".join([f"Waiting for {_awaited(room)} for {span(seconds)}", *_terms(room)]),
        "persons": views.people_view(room),
    }


def wait_ms(room: Room, now: int) -> int:
    waits = [*room.waited.values()]
    if room.match.in_round or not waits:  # An outage starts people's waits again, but not this.
        waits.append(room.ages.idle_ms)
    return (room.ages.paused_ms if room.pause_reason else max(waits)) + room.since_last_input(now)


def is_found(text: str, code: str, name: str, people: People) -> bool:
    """`text` is already folded. Someone who has gone counts too, as a complaint may come late."""
    names = (code, name, *(person.name for person in people.by_id.values()))
    return any(text in folded(each) for each in names)


def span(seconds: float) -> str:
    """In its largest whole unit."""
    unit = next((unit for unit, size in _UNITS.items() if seconds >= size), "second")
    count = int(seconds // _UNITS[unit])
    return f"{count} {unit}{'s' * (count != 1)}"


def _awaited(room: Room) -> str:
    match, host = room.match, _name(room, room.people.host)
    if room.pause_reason:
        return f"{host} to end the pause" if room.host_paused else "someone to connect"
    if match.phase == "collecting":
        return "the trick to be collected"
    if match.in_round:
        seats = match.current().awaited()
        names = (_name(room, room.seating[n].person, BOT_NAMES[n - 1]) + "'s" for n in seats)
        move = "card" if match.phase == "playing" else "passes" if len(seats) > 1 else "pass"
        return f"{_listed(names)} {move}"
    if room.options.bot_only:
        return "the next deal"
    if match.winner:
        return f"{host} to begin a new match"
    free = sum(seat.free for seat in room.seating.seats)
    return f"{free} more to sit down" if free else f"{host} to deal"


def _terms(room: Room) -> list[str]:
    if room.options.bot_only:
        return ["only bots play"]
    seated = (seat.person for seat in room.seating.seats if seat.person)
    away = [_name(room, person) for person in seated if person not in room.connected]
    limit, host = room.options.turn_ms, room.people.by_id.get(room.people.host or "")
    return [
        *([f"{_listed(away)} {'is' if len(away) == 1 else 'are'} offline"] if away else []),
        f"{host.name} hosts" if host and host.name else "the host has yet to enter",
        f"{limit // 1000} s a move" if limit else "no time limit",
    ]


def _name(room: Room, person: str | None, otherwise: str = "the host") -> str:
    return (person and room.people.by_id[person].name) or otherwise


def _listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
