"""What each person is shown. Views are built from what may be seen, never by deleting secrets."""

from collections.abc import Sequence

from engine.cards import SEATS, Played, by_suit
from engine.room import Room
from engine.round import Score, winning
from engine.state import Seat
from engine.view_types import (
    PersonView,
    PlayView,
    ResultView,
    RoomView,
    ScoreView,
    SeatView,
    Summary,
    TrickView,
    YouView,
)

BOT_NAMES = ("Arara", "Capivara", "Sabiá", "Tatu")


def room_view(room: Room, now: int) -> RoomView:
    match, options = room.match, room.options
    round_, phase, pause_reason = match.round, match.phase, room.pause_reason
    return {
        "code": room.code,
        "name": options.name,
        "public": options.public,
        "bot_only": options.bot_only,
        "turn_seconds": _turn_seconds(room),
        "bot_seconds": options.bot_ms / 1000,
        "collect_seconds": options.collect_ms / 1000,
        "hints_allowed": options.hints,
        "hints": room.hints,
        "phase": phase,
        "paused": pause_reason is not None,
        "pause_reason": pause_reason,
        "match": room.match_number,
        "round": match.round_number,
        "pass_to": round_.pass_to if round_ else "none",
        "turn": round_.turn if round_ else None,
        "hearts_broken": round_.hearts_broken if round_ else False,
        "seats": [_seat(room, n, seat, now) for n, seat in enumerate(room.seating.seats, 1)],
        "people": _people(room),
        "trick": _plays(round_.trick) if round_ else [],
        "trick_winner": winning(round_.trick).seat if round_ and phase == "collecting" else None,
        "tricks_collected": round_.tricks_collected if round_ else 0,
        "last_trick": _trick(round_.last_trick) if round_ and round_.last_trick else None,
        "result": _result(room),
        "sheet": [_score(score) for score in match.sheet],
        "winner": match.winner,
        "events": room.events,
    }


def you_view(room: Room, person: str) -> YouView:
    seat = room.seating.seat_of(person)
    view: YouView = {
        "person": person,
        "seat": seat,
        "host": room.people.host == person,
        "reserved": None if seat else room.seating.reservation_of(person),
        "must": None,
        "hand": [],
        "legal": [],
        "passed": [],
        "received": [],
        "may_autoplay": False,
        "autoplay": False,
    }
    # Only during a round: whoever takes a seat at the result must not learn its pass.
    if seat and room.match.in_round:
        round_ = room.match.current()
        view["must"] = round_.duty(seat)
        view["hand"] = list(round_.hands[seat])
        view["legal"] = round_.legal(seat)
        view["passed"] = list(round_.passes.get(seat, ()))
        view["received"] = [] if round_.tricks_collected else list(round_.received(seat))
        view["may_autoplay"] = not round_.points_remain
        view["autoplay"] = room.seating[seat].autoplay
    return view


def summary(room: Room) -> Summary:
    seats = room.seating.seats
    return {
        "code": room.code,
        "name": room.options.name,
        "phase": room.match.phase,
        "people": len(room.connected),
        "free_seats": sum((seat.free or seat.leaving) and not seat.reserved_by for seat in seats),
        "turn_seconds": _turn_seconds(room),
    }


def _turn_seconds(room: Room) -> int | None:
    return room.options.turn_ms and room.options.turn_ms // 1000


def _seat(room: Room, number: int, seat: Seat, now: int) -> SeatView:
    round_, people = room.match.round, room.people.by_id
    bot_name = BOT_NAMES[number - 1] if seat.bot else None
    return {
        "seat": number,
        "kind": "human" if seat.person else "bot" if seat.bot else "free",
        "name": people[seat.person].name if seat.person else bot_name,
        "person": seat.person,
        "level": seat.bot,
        "connected": seat.bot is not None or seat.person in room.connected,
        "reserved_by": people[seat.reserved_by].name if seat.reserved_by else None,
        "leaving": seat.leaving,
        "stand_in": seat.stand_in,
        "passed": round_ is not None and number in round_.passes,
        "cards": len(round_.hands[number]) if round_ else 0,
        "points": round_.points[number] if round_ else 0,
        "total": room.match.totals[number - 1],
        "deadline_ms": room.time_left(seat, now) if seat.person else None,
    }


def _people(room: Room) -> list[PersonView]:
    seats = list(enumerate(room.seating.seats, 1))
    seated = {seat.person: number for number, seat in seats}
    reserved = {seat.reserved_by: number for number, seat in seats}
    return [
        {
            "id": person.id,
            "name": person.name,
            "seat": seated.get(person.id),
            "reserved": reserved.get(person.id),
            "connected": person.id in room.connected,
            "host": person.id == room.people.host,
        }
        for person in room.people.here()
    ]


def _plays(trick: Sequence[Played]) -> list[PlayView]:
    return [{"seat": seat, "card": card} for seat, card in trick]


def _trick(trick: Sequence[Played]) -> TrickView:
    return {"cards": _plays(trick), "winner": winning(trick).seat}


def _score(score: Score) -> ScoreView:
    return {"points": list(score.points), "moon": score.moon}


def _result(room: Room) -> ResultView | None:
    round_ = room.match.round
    if round_ is None or room.match.in_round:
        return None
    return {**_score(round_.score()), "cards": [by_suit(round_.taken[seat]) for seat in SEATS]}
