"""What each person is shown. Views are built from what may be seen, never by deleting secrets."""

from collections.abc import Sequence

from engine.cards import DECK, SEATS, Played, by_suit
from engine.room import hosting, places, waiting
from engine.room.people import CREATOR
from engine.room.room import Room
from engine.room.seating import BOT_NAMES
from engine.room.state import Player
from engine.room.view_types import (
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
from engine.round import Round, Score, winning

_PLAYS = {Played(s, c): PlayView(seat=s, card=c) for s in SEATS for c in DECK}


def room_view(room: Room, now: int) -> RoomView:
    match, options, people = room.match, room.options, room.people
    round_, phase, pause_reason = match.round, match.phase, room.pause_reason
    view: RoomView = {
        "code": room.code,
        "name": options.name,
        "public": options.public,
        "locked": options.locked,
        "bot_only": options.bot_only,
        "challenge": options.challenge,
        "target_score": options.target,
        "turn_seconds": _turn_seconds(room),
        "bot_seconds": options.bot_ms / 1000,
        "collect_seconds": options.collect_ms / 1000,
        "hints_allowed": options.hints,
        "hints": room.hints,
        "phase": phase,
        "paused": pause_reason is not None,
        "pause_reason": pause_reason,
        "match": room.match_number,
        "match_id": f"{room.match_number}-{room.match_began}",
        "round": match.round_number,
        "pass_to": round_.pass_to if round_ else "none",
        "turn": round_.turn if round_ else None,
        "hearts_broken": round_.hearts_broken if round_ else False,
        "queen_taken_by": _queen_taken_by(round_) if round_ else None,
        "seats": _seats(room, now),
        "people": people_view(room),
        "awaited": [{"person": who, "nudge_ms": ms} for who, ms in room.until_nudge_ms.items()],
        "nudger": hosting.nudger(room),
        "due_to_host": None if people.host == people.owner or people.ownerless else people.owner,
        "trick": _plays(round_.trick) if round_ else [],
        "trick_winner": winning(round_.trick).seat if round_ and phase == "collecting" else None,
        "tricks_collected": round_.tricks_collected if round_ else 0,
        "last_trick": _last_trick(round_) if round_ and round_.last_trick else None,
        "result": _result(round_, room.players) if round_ and not match.in_round else None,
        "sheet": list(map(_score, match.sheet)),
        "winner": match.winner,
        "events": room.events,
        "signals": room.signals,
    }
    # A forced card needs no thinker, so to tell of a play at once would show that it had a choice.
    if "pass" in room.fell_back or (room.fell_back and not match.in_round):
        view["hard_fallback"] = True
    return view


def you_view(room: Room, person: str) -> YouView:
    seat, round_ = room.seating.seat_of(person), room.match.round
    people, who = room.people, room.people.by_id.get(person)
    view: YouView = {
        "person": person,
        "seat": seat,
        "host": people.host == person,
        "reserved": None if seat else room.seating.reservation_of(person),
        "must": None,
        "hand": [],
        "legal": [],
        "passed": [],
        "received": [],
        "may_autoplay": False,
        "autoplay": False,
        "creator": person == CREATOR,
        "owner": person == people.owner and not people.ownerless,
        "caretaker": person == people.host != people.owner,
        "may_nudge": waiting.may_nudge(room, person),
        "may_resume": who is not None and room.may_resume(who),
        "devices": 1 + len(who.devices) if who else 0,
    }
    if people.transfers and any(transfer.person == person for transfer in people.transfers):
        view["offering"] = True
    if missed := people.missed_rounds.get(person):
        view["missed_rounds"] = [*missed]
    if view["host"]:
        view["removed"] = [
            {"id": each.id, "name": each.name, "seat": each.seat}
            for each in people.removed_by_hosts()
        ]
    # Only during a round: whoever takes a seat at the result must not learn its pass.
    if seat and round_ and room.match.in_round:
        view["must"] = round_.duty(seat)
        view["hand"] = [*round_.hands[seat]]
        view["legal"] = round_.legal(seat)
        view["passed"] = [*round_.passes.get(seat, ())]
        view["received"] = [] if round_.tricks_collected else [*round_.received(seat)]
        view["may_autoplay"] = not round_.points_remain
        view["autoplay"] = room.seating[seat].autoplay
    return view


def summary(room: Room) -> Summary:
    free_seats = bot_seats = 0
    promised = places.promised_seats(room)
    for number, seat in enumerate(room.seating.seats, 1):
        if seat.person or seat.reserved_by or number in promised or room.in_challenge:
            continue
        if seat.free or seat.leaving:
            free_seats += 1
        elif not room.options.bot_only:
            bot_seats += 1
    view: Summary = {
        "code": room.code,
        "name": room.options.name,
        "phase": room.match.phase,
        "people": len(room.connected),
        "free_seats": free_seats,
        "bot_seats": bot_seats,
        "turn_seconds": _turn_seconds(room),
        "target_score": room.options.target,
        "locked": room.options.locked,
        "paused": room.host_paused,
        "places": places.on_offer(room),
    }
    if readmitted := room.people.readmitted():
        view["readmitted"] = readmitted
    return view


def _turn_seconds(room: Room) -> int | None:
    return room.options.turn_ms and room.options.turn_ms // 1000


def _queen_taken_by(round_: Round) -> int | None:
    return next((seat for seat, cards in round_.taken.items() if "QS" in cards), None)


def _seats(room: Room, now: int) -> list[SeatView]:
    round_, people, totals = room.match.round, room.people.by_id, room.match.totals
    views: list[SeatView] = []
    for number, seat in enumerate(room.seating.seats, 1):
        person, bot = seat.person, seat.bot
        views.append(
            {
                "seat": number,
                "kind": "human" if person else "bot" if bot else "free",
                "name": people[person].name if person else BOT_NAMES[number - 1] if bot else None,
                "person": person,
                "level": bot,
                "connected": bot is not None or person in room.connected,
                "reserved_by": people[seat.reserved_by].name if seat.reserved_by else None,
                "leaving": seat.leaving,
                "stand_in": seat.stand_in,
                "passed": round_ is not None and number in round_.passes,
                "cards": len(round_.hands[number]) if round_ else 0,
                "points": round_.points[number] if round_ else 0,
                "total": totals[number - 1],
                "deadline_ms": room.time_left(seat, now) if person else None,
            }
        )
    for number in places.promised_seats(room):
        views[number - 1]["promised"] = True
    return views


def people_view(room: Room) -> list[PersonView]:
    seated, reserved = {}, {}
    for number, seat in enumerate(room.seating.seats, 1):
        seated[seat.person] = reserved[seat.reserved_by] = number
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
    return list(map(_PLAYS.__getitem__, trick))


def _last_trick(round_: Round) -> TrickView:
    return {"cards": _plays(round_.last_trick), "winner": round_.last_winner}


def _score(score: Score) -> ScoreView:
    return {"points": list(score.points), "moon": score.moon}


def _result(round_: Round, players: Sequence[Player]) -> ResultView:
    return {
        **_score(round_.score()),
        "cards": [by_suit(round_.taken[seat]) for seat in SEATS],
        "players": [
            {"name": each.name, "person": each.person, "finished_by_bot": each.finished_by_bot}
            for each in players
        ],
    }
