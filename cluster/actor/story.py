"""The log's three lines about a room. They name nobody, and a load test's rooms have none."""

import logging

from cluster.logs import ROOMS_LOGGER
from cluster.protocol.config import OPERATOR
from cluster.protocol.load_tests import NAME_PREFIX
from engine.room.room import Room

log = logging.getLogger(ROOMS_LOGGER)


def opened(room: Room, how: str) -> None:
    _tell(room, f"{how} ({'public' if room.options.public else 'private'})")


def won(room: Room) -> None:
    match = room.match
    _tell(room, f"ended a match: seat {match.winner} won in {match.round_number} rounds")


def ended(room: Room) -> None:
    _tell(room, f"ended: {room.ended}{' in mid-match' * room.match.under_way}")


def _tell(room: Room, what: str) -> None:
    options = room.options
    if not (
        options.bot_only or (options.holder == OPERATOR and options.name.startswith(NAME_PREFIX))
    ):
        log.info("Room %s %s", room.code, what, extra={"room": room.code})
