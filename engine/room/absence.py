"""What absence costs a person, and what a resumed match gives back.

Friends do not all stop in the same minute, so whoever stopped first may have lost a seat before
the room expired. A resumed match seats them again. If it then goes on without them, they are absent
as they were before.
"""

from engine.room.clocks import is_out
from engine.room.room_state import RoomState
from engine.room.state import Person


def replace_the_absent(room: RoomState) -> None:
    for person in room.people.here():
        if is_out(person.absence_ms):
            _replace(room, person)


def give_seats_back(room: RoomState) -> None:
    for claim in list(room.seating.claims):
        if claim.intact and (person := room.people.by_id.get(claim.person)):
            person.status = "here"
            room.seating.give_back(claim)
            room.thoughts.pop(claim.seat, None)
            if room.match.in_round:
                room.players[claim.seat - 1].finished_by_bot = False


def go_on_without_the_missing(room: RoomState) -> None:
    for person_id in list(room.seating.missing):
        _replace(room, room.people.by_id[person_id])


def _replace(room: RoomState, person: Person) -> None:
    person.status = "absent"
    room.cut_off.discard(person.id)
    if room.seating.has_place(person.id):
        room.people.note_lost_seat(person)
    dealt = room.match.phase != "lobby"
    room.seating.vacate(person, room.match.in_round, absent=True, leave_a_bot=dealt)
    room.note("absent", person)
