"""Who may do what in a room, and how that moves from one person to another.

A room has one owner, who hosts it whenever they are there and answering. Whoever hosts in their
place, for any reason, is a caretaker, who keeps the game going and can destroy nothing.
"""

from engine.refusal import Refusal
from engine.room import commands
from engine.room.room_state import RoomState
from engine.room.state import Person


def check_may_ask(room: RoomState, person: Person, command: commands.Command) -> None:
    for_host = isinstance(command, commands.ForHost)
    if for_host and person.id != room.people.owner:
        if person.id != room.people.host:
            raise Refusal("not_host", "Only the host can do that.")
        ends_match = command.type == "new_match" and room.match.under_way
        if ends_match or command.type == "close" or isinstance(command, commands.ForOwner):
            raise Refusal("not_allowed", "Only the room's owner can do that.")
    takes_part = (for_host or command.type == "sit") and command.type != "close"
    if room.options.bot_only and takes_part:
        raise Refusal("bot_only", "A bot-only room can only be watched or closed.")
    if room.in_challenge and command.type in ("add_bot", "set_bot", "remove_bot", "allow_hints"):
        raise Refusal("not_allowed", "The day's challenge has its own bots, and no hints.")


def hand_over(room: RoomState, person: Person) -> None:
    if person.id not in room.connected:
        raise Refusal("no_person", "Only someone who is connected can be given the room.")
    _make_owner(room, person)


def fill_vacancies(room: RoomState) -> None:
    """A room goes to a player of its match, even one who is away, before anyone else."""
    people = room.people
    if people.ownerless and not room.options.bot_only:
        players = list(filter(people.is_a_player, people.by_id.values()))
        if heir := _first(room, players or _connected(room)):
            _make_owner(room, heir)
    if people.host is None:
        pass_on(room)


def pass_on(room: RoomState) -> None:
    """From a host who has gone."""
    connected = [] if room.options.bot_only else _connected(room)
    if heir := _first(room, connected):
        _make_host(room, heir)


def yield_to_nudger(room: RoomState) -> None:
    """From a host who has not answered, if someone who nudged them is still there."""
    people = room.people
    if person := nudger(room):
        people.owner_idle |= people.host == people.owner
        _make_host(room, people.by_id[person])
    people.nudgers = []


def nudger(room: RoomState) -> str | None:
    return next((person for person in room.people.nudgers if person in room.connected), None)


def welcome(room: RoomState, person: Person) -> None:
    if person.id == room.people.owner and not room.people.owner_idle:
        _make_host(room, person)


def heard_from(room: RoomState, person: Person) -> None:
    """Any command answers a nudge, and brings the owner back."""
    if person.id == room.people.host:
        room.people.nudgers = []
    elif person.id == room.people.owner and not room.people.ownerless:
        _make_host(room, person)


def _connected(room: RoomState) -> list[Person]:
    return [person for person in room.people.here() if person.id in room.connected]


def _first(room: RoomState, candidates: list[Person]) -> Person | None:
    """Whoever entered first: the connected before the rest, and the seated before watchers."""
    return min(
        candidates,
        key=lambda each: (each.id not in room.connected, not room.seating.seat_of(each.id)),
        default=None,
    )


def _make_owner(room: RoomState, person: Person) -> None:
    room.people.make_owner(person.id)
    room.signal("owner_changed", person)
    if person.id in room.connected:
        _make_host(room, person)


def _make_host(room: RoomState, person: Person) -> None:
    people = room.people
    if person.id == people.owner:
        people.owner_idle = False
    if people.host != person.id:
        people.host, people.nudgers = person.id, []
        room.note("host_changed", person)
