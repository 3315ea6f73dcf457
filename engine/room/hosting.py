"""How the hosting moves from one person to another."""

from engine.room.people import CREATOR
from engine.room.room_state import RoomState
from engine.room.state import Person


def pass_on(room: RoomState) -> None:
    """From a host who has gone: to whoever entered first, the seated before watchers."""
    candidates = [person for person in room.people.here() if person.id in room.connected]
    if candidates and not room.options.bot_only:
        give(room, min(candidates, key=lambda person: room.seating.seat_of(person.id) is None))


def yield_to_nudger(room: RoomState) -> None:
    """From a host who has not answered, if someone who nudged them is still there."""
    people = room.people
    if nudger := heir(room):
        people.creator_idle |= people.host == CREATOR
        people.caretaker = nudger
        give(room, people.by_id[nudger])
    people.nudgers = []


def heir(room: RoomState) -> str | None:
    return next((person for person in room.people.nudgers if person in room.connected), None)


def heard_from(room: RoomState, person: Person) -> None:
    """Any command answers a nudge, and brings the creator back."""
    if person.id == room.people.host:
        room.people.nudgers = []
    elif room.people.is_due_to_host(person.id):
        give(room, person)


def give(room: RoomState, person: Person) -> None:
    people = room.people
    if person.id == CREATOR:
        people.caretaker, people.creator_idle = None, False
    elif people.caretaker:
        people.caretaker = person.id  # Nobody hands on more than they had.
    if people.host != person.id:
        people.host, people.nudgers = person.id, []
        room.note("host_changed", person)
