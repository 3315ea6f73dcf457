"""Whom the table is waiting on, and for how long, which says who may be nudged."""

from engine.refusal import Refusal
from engine.room.room_state import RoomState, Task
from engine.room.state import Person


def note_who_is_awaited(room: RoomState) -> None:
    """A wait goes on for as long as the same thing is wanted of the same person."""
    room.waited = {wait: room.waited.get(wait, 0) for wait in _awaited(room)}
    room.until_nudge_ms = until_nudges(room)
    if room.ages.pause_reason != room.pause_reason:
        room.ages.pause_reason, room.ages.paused_ms = room.pause_reason, 0


def until_nudges(room: RoomState) -> dict[str, int]:
    """For each person on whom the table waits, the time left until they may be nudged."""
    grace_ms, host = room.options.grace_ms, room.people.host
    left = {person: grace_ms // 2 - waited for (person, _), waited in room.waited.items()}
    if left and host and host not in left and room.options.turn_ms is None:
        # No clock will move for an idle person here, so in the end the host must unseat them.
        left[host] = min(left.values()) + 2 * grace_ms
    return {person: max(0, ms) for person, ms in left.items()}


def nudge(room: RoomState, nudger: Person, target_id: str) -> None:
    people = room.people
    if not may_nudge(room, nudger.id):
        raise Refusal("not_seated", "Only someone at the table can nudge.")
    target = people.another(nudger, target_id)
    if until_nudges(room).get(target.id, 1) > 0:
        raise Refusal("too_soon", "The table has not waited on them for long enough.")
    people.space_out(f"{nudger.id} nudges {target.id}", room.options.grace_ms // 2)
    room.signal("nudged", target)["by"] = nudger.id
    if target.id == people.host and nudger.id not in people.nudgers:
        people.nudgers.append(nudger.id)


def may_nudge(room: RoomState, person_id: str) -> bool:
    """Also someone who waits for a seat, if whoever is seated has nobody else to nudge them."""
    seating = room.seating
    if seating.seat_of(person_id):
        return True
    if sum(seat.person in room.connected for seat in seating.seats) > 1:
        return False
    return seating.has_place(person_id) or all(s.person or s.reserved_by for s in seating.seats)


def _awaited(room: RoomState) -> list[tuple[str, Task]]:
    seats, host, match = room.seating.seats, room.people.host, room.match
    if room.pause_reason == "empty":
        return []
    if match.in_round and not room.host_paused:
        movers = (seats[number - 1] for number in match.current().awaited())
        return [(seat.person, "move") for seat in movers if seat.person and not seat.autoplay]
    if host and any((seat.person or seat.reserved_by) not in (None, host) for seat in seats):
        return [(host, "resume" if room.host_paused else "start")]
    return []
