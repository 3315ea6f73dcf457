"""Places for strangers: how many a public room offers, and keeping one until its taker comes.

A promise is of a place and not of a certain seat. The room only sees to it that enough seats are
left without a person, so bots may come and go, and a round may start, meanwhile.
"""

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
    # A creator often sends the invite before sitting down.
    yet_to_sit = CREATOR in room.connected and not (match.round or room.seating.seat_of(CREATOR))
    return max(0, unpromised(room) - yet_to_sit)


def check_one_is_left(room: RoomState, person: Person) -> None:
    if room.people.promised_ms and not (unpromised(room) or room.seating.has_place(person.id)):
        raise Refusal("seat_taken", "That seat is kept for someone who is on their way.")


def give_promised(room: RoomState, person: Person) -> None:
    """A free seat before a bot's. During a round, a reservation."""
    seating = room.seating
    if room.match.in_round:
        seating.reserve_for(person)
        return
    number = min(SEATS, key=lambda n: (seating[n].person is not None, not seating[n].free))
    seating.sit(person, number, in_round=False)
    if room.match.round:
        room.signal("sat", person)["seat"] = number
