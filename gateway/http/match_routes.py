"""What anyone who has a room's code may read of its match, while it lives or is saved."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from fastapi import APIRouter, Response

from cluster.protocol.config import Unavailable
from cluster.store.interface import Located, Store
from engine import challenge
from engine.protocol.messages import MatchResult
from engine.records import Record, public_record
from engine.room import views
from engine.room.seating import BOT_NAMES
from engine.room.state import FinishedRound, Player
from engine.round import Round
from engine.saving import saved_match, snapshot
from gateway.context import Caller, Identified
from gateway.http.access import NOT_BLOCKED
from gateway.http.finding import expired, find_live_or_expired, saved_match_of
from gateway.http.problems import DOCUMENTED, HttpError

T = TypeVar("T")

router = APIRouter(prefix="/api/rooms", dependencies=[NOT_BLOCKED], responses=DOCUMENTED)

_CHALLENGERS = [Player(name) for name in ("Difícil", *BOT_NAMES[1:])]


@router.get("/{code}/record", response_model=Record)
async def get_record(caller: Identified, code: str) -> Response:
    def record(data: bytes, stored: Sequence[bytes]) -> str:
        totals, rounds = snapshot.rounds_on_sheet(data, stored)
        return public_record(rounds, totals, snapshot.options_of(data).target).model_dump_json()

    return Response(await _read(caller, code, record), media_type="application/json")


@router.get("/{code}/result")
async def get_result(caller: Identified, code: str) -> MatchResult:
    room = await _read(caller, code, lambda data, _: snapshot.inspect(data))
    if not room.match.winner:
        raise HttpError("not_found", "This room's match is not over.")
    view, played = views.room_view(room, 0), room.people.played  # Watchers are nobody's business.
    view["people"] = [person for person in view["people"] if person["id"] in played]
    view["events"] = [event for event in view["events"] if event.get("person") in played]
    view["signals"] = [signal for signal in view["signals"] if signal["person"] in played]
    return MatchResult(room=view, missed_rounds=room.people.missed_rounds)


@router.get("/{code}/challenge")
async def get_challenge(caller: Identified, code: str) -> dict[str, Any]:
    """A record of the hard bot's rounds, in seat 1, on the deals that this room has finished.

    `points` has its score in each. While `pending` is true, it is still playing: ask again.
    """
    room = await _read(caller, code, lambda data, _: snapshot.inspect(data))
    if not (day := room.options.challenge):
        raise HttpError("not_found", "This room's match is no challenge.")
    played = await caller.gateway.cluster.directory.challenge(day, caller.holder)
    logs, own = (played or [])[: len(room.match.sheet)], challenge.SEAT - 1
    rounds = [FinishedRound(1, n, log, [], players=_CHALLENGERS) for n, log in enumerate(logs, 1)]
    record = public_record(rounds).model_dump()
    for recorded, log in zip(record["rounds"], logs, strict=True):
        if cards := log.passes[own]:
            recorded["own_pass"] = {"seat": challenge.SEAT, "cards": cards}
    points = [Round.replay(log).score().points[own] for log in logs]
    return record | {"challenge": day, "points": points, "pending": played is None}


async def _read(caller: Caller, text: str, make: Callable[[bytes, Sequence[bytes]], T]) -> T:
    """`make` gets a snapshot and its rounds, in the store's thread, where it holds up no socket."""
    found, code = await find_live_or_expired(caller, text), text.upper()

    def read(store: Store) -> T:
        if isinstance(found, Located):
            if (data := store.snapshot(code)) is None:
                raise HttpError("no_room", "This room has just ended.")
            return make(data, store.rounds(code))
        if (data := saved_match_of(store, code, found)) is None:
            raise expired(store, code, found)
        saved = saved_match.load(data)
        return make(saved.snapshot, [finished for _, finished in saved.rounds])

    try:
        return await caller.gateway.cluster.store.run(read)
    except snapshot.Unreadable:
        raise Unavailable("This release cannot read that room.") from None
