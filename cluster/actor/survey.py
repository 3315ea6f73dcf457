"""Chooses, from an actor's rooms, those that an operator has asked to see."""

import heapq
from collections.abc import Iterable

from cluster.protocol.calls import Survey
from engine.room.overview import Overview, is_found, overview, wait_ms
from engine.room.room import Room


def survey(rooms: Iterable[Room], asked: Survey, now: int) -> dict[str, Overview]:
    rooms = (room for room in rooms if room.code > asked.after)
    if asked.text:
        rooms = (r for r in rooms if is_found(asked.text, r.code, r.options.name, r.people))
    if asked.by_wait:
        chosen = heapq.nlargest(asked.most, rooms, key=lambda room: wait_ms(room, now))
    else:
        chosen = heapq.nsmallest(asked.most, rooms, key=lambda room: room.code)
    return {room.code: overview(room, now) for room in chosen}
