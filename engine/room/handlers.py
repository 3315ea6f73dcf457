"""What each command does to a room, and who may give it."""

from typing import Literal, assert_never

from msgspec.structs import replace

from engine.refusal import Refusal
from engine.room import commands, places, play, waiting
from engine.room.people import PHRASE_MS
from engine.room.room_state import RoomState
from engine.room.state import Person

MOST_ROUNDS = 32
"""A total reaches 100 within 16 rounds. Only players who keep a tie on purpose get this far."""


def obey(room: RoomState, person: Person, command: commands.Command) -> None:
    if isinstance(command, (commands.Play, commands.Pass)):
        play.move(room, person, command)
        return
    _check_may_ask(room, person, command)
    match command:
        case commands.Autoplay(on=on):
            _set_autoplay(room, person, on)
        case commands.Sit(seat=number):
            _sit(room, person, number)
        case commands.Stand():
            _stand(room, person)
        case commands.Rename(name=name):
            _rename(room, person, name)
        case commands.Say(phrase=phrase):
            room.people.space_out(f"{person.id} speaks", PHRASE_MS)
            room.signal("said", person)["phrase"] = phrase
        case commands.Nudge(person=target):
            waiting.nudge(room, person, target)
        case commands.Leave():
            _see_off(room, person, "left")
        case commands.AddBot(seat=number, level=level):
            room.seating.add_bot(number, level)
        case commands.SetBot(seat=number, level=level):
            room.seating.set_bot(number, level)
            if level != "hard" and (thought := room.thoughts.pop(number, None)):
                thought.conclude(None, room.seating[number])
        case commands.AllowHints(allowed=allowed):
            room.options = replace(room.options, hints=allowed)
        case commands.RemoveBot(seat=number):
            room.seating.remove_bot(number, room.match.in_round)
        case commands.Unseat(person=target):
            _unseat(room, room.people.another(person, target))
        case commands.RemovePerson(person=target):
            _remove(room, room.people.another(person, target))
        case commands.Readmit(person=target):
            room.people.readmit(target)
        case commands.Lock(locked=locked):
            room.options = replace(room.options, locked=locked)
        case commands.Control():
            _control(room, person, command)
        case _:
            assert_never(command)


def expel(room: RoomState, person: Person) -> None:
    """An operator's removal, from which not even the creator is safe."""
    _see_off(room, person, "removed")
    room.people.remove(person, room.options.max_people, by_operator=True)
    room.events[-1]["by_operator"] = True


def _check_may_ask(room: RoomState, person: Person, command: commands.Command) -> None:
    for_host = isinstance(command, commands.ForHost)
    if for_host and person.id != room.people.host and not room.people.is_due_to_host(person.id):
        raise Refusal("not_host", "Only the host can do that.")
    ends_match = command.type == "new_match" and room.match.under_way
    drastic = ends_match or command.type in ("close", "remove_person", "readmit", "lock")
    if drastic and room.people.is_caretaker(person.id):
        raise Refusal("not_allowed", "You host only until the room's creator is back.")
    takes_part = (for_host or command.type == "sit") and command.type != "close"
    if room.options.bot_only and takes_part:
        raise Refusal("bot_only", "A bot-only room can only be watched or closed.")


def _sit(room: RoomState, person: Person, number: int) -> None:
    before = room.seating.seat_of(person.id)
    places.check_one_is_left(room, person)
    room.seating.sit(person, number, room.match.in_round)
    if room.match.round and room.seating.seat_of(person.id) != before:
        signal = room.signal("sat", person)
        signal["seat"] = number
        if before:
            signal["from_seat"] = before


def _stand(room: RoomState, person: Person) -> None:
    if not room.seating.has_place(person.id):
        raise Refusal("not_seated", "You have no seat or reservation.")
    if room.match.round and (number := room.seating.seat_of(person.id)):
        room.signal("stood", person)["seat"] = number
    room.seating.vacate(person, room.match.in_round)


def _unseat(room: RoomState, person: Person) -> None:
    number = room.seating.seat_of(person.id) or room.seating.reservation_of(person.id)
    if number is None:
        raise Refusal("not_seated", "That person has no seat or reservation.")
    room.signal("unseated", person)["seat"] = number
    room.seating.vacate(person, room.match.in_round)


def _remove(room: RoomState, person: Person) -> None:
    if room.people.is_due_to_host(person.id):
        raise Refusal("not_allowed", "The room's creator can be unseated, but not removed.")
    _see_off(room, person, "removed")
    room.people.remove(person, room.options.max_people)


def _rename(room: RoomState, person: Person, name: str) -> None:
    if room.match.in_round:
        raise Refusal("wrong_phase", "Names can be changed between rounds.")
    if name != (old_name := person.name):
        room.people.rename(person, name)
        room.signal("renamed", person)["old_name"] = old_name


def _control(room: RoomState, host: Person, command: commands.Control) -> None:
    match command.type:
        case "start":
            play.check_not_paused(room)
            room.match.check_may_deal()
            if room.match.round_number >= MOST_ROUNDS:
                raise Refusal("wrong_phase", "This match has gone on too long. Begin a new one.")
            if any(seat.free for seat in room.seating.seats):
                raise Refusal("table_not_full", "A round needs all four seats filled.")
            play.deal(room)
        case "pause" | "resume":
            room.host_paused = command.type == "pause"
        case "new_match":
            play.new_match(room)
            room.note("new_match", host)
        case "close":
            room.ended = "closed"


def _set_autoplay(room: RoomState, person: Person, on: bool) -> None:
    number = room.seating.own_seat(person.id)
    if on and not room.match.in_round:
        raise Refusal("wrong_phase", "No round is under way.")
    if on and room.match.current().points_remain:
        raise Refusal("points_remain", "There are still points to be taken.")
    room.seating[number].autoplay = on


def _see_off(room: RoomState, person: Person, how: Literal["left", "removed"]) -> None:
    room.seating.vacate(person, room.match.in_round)
    room.people.see_off(person)
    room.connected.discard(person.id)
    room.cut_off.discard(person.id)
    room.note(how, person)
