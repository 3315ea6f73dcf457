"""The match of an expired room, kept so that its players can go on with it, or see how it ended.

It is the room's last snapshot, less those who only watched, and its finished rounds, as
MessagePack, compressed with zlib.
"""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from copy import copy, deepcopy

import msgspec
from msgspec import Struct

from engine import challenge
from engine.room.room import Room
from engine.room.room_state import RECENT_EVENTS
from engine.saving import snapshot
from engine.saving.snapshot import Unreadable

SAVED_IDS = 4
"""Of the commands of each person who neither hosts nor has a place, and so sends few."""
SAVED_EXPECTED = 8
"""Of those who never played, but were readmitted or lost a place by absence."""


class SavedMatch(Struct):
    snapshot: bytes
    rounds: list[tuple[int, bytes]]
    """By number."""


class _RoundHeader(Struct):
    match: int
    number: int


def is_worth_keeping(room: Room) -> bool:
    resumable = any(map(room.may_resume, room.people.by_id.values()))
    return room.ended == "expired" and (resumable or room.match.winner is not None)


def worth(room: Room) -> int:
    """The cards played. None count at the result of a day's challenge, where most people stop."""
    match = room.match
    if room.options.challenge and len(match.sheet) == challenge.ROUNDS and not match.in_round:
        return 0
    return 52 * len(match.sheet) + (len(match.current().plays) if match.in_round else 0)


def dump(room: Room, stored_rounds: Sequence[bytes]) -> bytes:
    rounds = {}
    for data in stored_rounds:
        with suppress(msgspec.DecodeError):  # A damaged round costs its review, not the match.
            header = msgspec.json.decode(data, type=_RoundHeader)
            if header.match == room.match_number:
                rounds[header.number] = data
    saved = SavedMatch(snapshot.dump(_without_onlookers(room)), sorted(rounds.items()))
    return zlib.compress(msgspec.msgpack.encode(saved))


def load(data: bytes) -> SavedMatch:
    try:
        return msgspec.msgpack.decode(zlib.decompress(data), type=SavedMatch)
    except (zlib.error, msgspec.DecodeError) as error:
        raise Unreadable(f"not a saved match ({type(error).__name__})") from None


def _without_onlookers(room: Room) -> Room:
    room = copy(room)
    people = room.people = deepcopy(room.people)
    others = [
        person
        for person in people.by_id.values()
        if not (people.has_a_role(person) or room.seating.has_place(person.id))
    ]
    took_part = {*people.played, *room.seating.claimants().values()}
    onlookers = [person for person in others if person.id not in took_part]
    expected = [p.id for p in onlookers if p.status == "invited" or p.id in people.lost_seats]
    for person in onlookers:
        if person.id not in expected[-SAVED_EXPECTED:]:
            people.forget(person)
    for person in others:
        del person.recent_ids[:-SAVED_IDS]
    room.events = room.events[-RECENT_EVENTS:]
    return room
