"""A room as versioned JSON. It holds no connections, and its clocks are the time left."""

from dataclasses import dataclass

import msgspec

from engine.match import Dealer, Match
from engine.people import CREATOR, People
from engine.refusal import Refusal
from engine.room import FinishedRound, Room
from engine.round import Round, RoundLog, Score
from engine.seating import Seating
from engine.state import Clocks, Options
from engine.view_types import EventView

FORMAT = 1


class Unreadable(Exception):
    """The message never quotes the data, which holds hidden cards."""


@dataclass(slots=True)
class _Snapshot:
    format: int
    code: str
    seq: int
    options: Options
    people: People
    seating: Seating
    clocks: Clocks
    host_paused: bool
    events: list[EventView]
    match_number: int
    round_number: int
    totals: list[int]
    sheet: list[Score]
    round: RoundLog | None


def dump(room: Room) -> bytes:
    match = room.match
    return msgspec.json.encode(
        _Snapshot(
            FORMAT,
            room.code,
            room.seq,
            room.options,
            room.people,
            room.seating,
            room.clocks,
            room.host_paused,
            room.events,
            room.match_number,
            match.round_number,
            match.totals,
            match.sheet,
            match.round.log() if match.round else None,
        )
    )


def recover(data: bytes, dealer: Dealer, now: int) -> Room:
    """The room as it was saved, with nobody connected, after an outage."""
    try:
        return _rebuild(msgspec.json.decode(data, type=_Snapshot), dealer, now)
    except (ValueError, LookupError, StopIteration, Refusal, msgspec.DecodeError) as error:
        raise Unreadable(f"not a format {FORMAT} snapshot ({type(error).__name__})") from None


def _rebuild(saved: _Snapshot, dealer: Dealer, now: int) -> Room:
    if saved.format != FORMAT or len(saved.seating.seats) != 4 or len(saved.totals) != 4:
        raise ValueError
    room = Room(saved.code, saved.options, saved.people.by_id[CREATOR].credential, dealer, now)
    room.seq = saved.seq
    room.people = saved.people
    room.seating = saved.seating
    room.clocks = saved.clocks
    room.host_paused = saved.host_paused
    room.events = saved.events
    room.match_number = saved.match_number
    room.match = Match(saved.round_number + 1, saved.totals)
    room.match.sheet = saved.sheet
    room.match.round = Round.replay(saved.round) if saved.round else None
    awaited = [p.id for p in room.people.by_id.values() if p.status in ("here", "invited")]
    room.outage(awaited or [CREATOR], now)
    return room


def dump_round(finished: FinishedRound) -> bytes:
    return msgspec.json.encode(finished)


def load_round(data: bytes) -> FinishedRound:
    return msgspec.json.decode(data, type=FinishedRound)
