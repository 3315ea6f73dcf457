"""Places at the table: giving someone one, and keeping one for a stranger who is on the way.

A promise is of a place and not of a certain seat. The room only sees to it that enough seats are
left without a person, so bots may come and go, and a round may start, meanwhile.
"""

from engine import challenge
from engine.cards import ALL_POINTS, SEATS
from engine.refusal import Refusal
from engine.room.people import CREATOR
from engine.room.room_state import RoomState
from engine.room.state import Person

PROMISE_MS = 10_000


def unpromised(room: RoomState) -> int:
    without_person = sum(not (seat.person or seat.reserved_by) for seat in room.seating.seats)
    return without_person - len(room.people.promised_ms)


def on_offer(room: RoomState) -> int:
    """None where a stranger could be left waiting, or might never be dealt in."""
    options, match = room.options, room.match
    if not options.public or options.bot_only or options.locked or options.turn_ms is None:
        return 0
    deserted = not room.connected and (match.round or any(s.person for s in room.seating.seats))
    could_end = max(match.totals) + ALL_POINTS >= match.target
    if room.ended or room.host_paused or deserted or could_end:
        return 0
    # A promised stranger enters however full the room is, and may then only watch.
    if len(list(room.people.here())) >= options.max_people + len(SEATS):
        return 0
    # An owner often sends the invite before sitting down.
    owner = room.people.owner
    yet_to_sit = owner in room.connected and not (match.round or room.seating.seat_of(owner))
    return max(0, unpromised(room) - yet_to_sit)


def promised_seats(room: RoomState) -> list[int]:
    """Those that the strangers would get if they came now."""
    promises = len(room.people.promised_ms)
    return room.seating.ranked(None)[:promises] if promises else []


def sit(room: RoomState, person: Person, number: int | None = None) -> None:
    """In that seat, or with none in the one that the room chooses. During a round, reserves it."""
    seating = room.seating
    placed = seating.has_place(person.id)
    if room.in_challenge:
        if person.id != CREATOR or number not in (None, challenge.SEAT):
            raise Refusal("not_allowed", "In the day's challenge, one person plays, in seat 1.")
        number = challenge.SEAT
    if room.people.promised_ms and not (placed or unpromised(room)):
        raise Refusal("seat_taken", "That seat is kept for someone who is on their way.")
    if number is None:
        if placed:
            return
        if not (ranked := seating.ranked(person.id)):
            raise Refusal("seat_taken", "Every seat is taken.")
        number = ranked[0]
    before = seating.seat_of(person.id)
    seating.sit(person, number, room.match.in_round)
    if room.match.round and seating.seat_of(person.id) != before:
        signal = room.signal("sat", person)
        signal["seat"] = number
        if before:
            signal["from_seat"] = before
