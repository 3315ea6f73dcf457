"""What each command does to a room. `engine.room.hosting` says who may give it."""

from typing import Literal, assert_never

from msgspec.structs import replace

from engine.refusal import Refusal
from engine.room import absence, commands, hosting, places, play, waiting
from engine.room.people import PHRASE_MS
from engine.room.room_state import RoomState
from engine.room.state import Person

MOST_ROUNDS = 32
"""A total reaches 100 within 16 rounds. Only players who keep a tie on purpose get this far."""


def obey(room: RoomState, person: Person, command: commands.Command) -> None:
    if isinstance(command, (commands.Play, commands.Pass)):
        play.move(room, person, command)
        return
    hosting.check_may_ask(room, person, command)
    match command:
        case commands.Autoplay(on=on):
            _set_autoplay(room, person, on)
        case commands.Sit(seat=number):
            places.sit(room, person, number)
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
            remove(room, room.people.another(person, target))
        case commands.Readmit(person=target):
            room.signal("readmitted", room.people.readmit(target))
        case commands.HandOver(person=target):
            hosting.hand_over(room, room.people.another(person, target))
        case commands.Lock(locked=locked):
            _lock(room, person, locked)
        case commands.Control():
            _control(room, person, command)
        case _:
            assert_never(command)


def remove(room: RoomState, person: Person, *, by_operator: bool = False) -> None:
    _see_off(room, person, "removed")
    claim = room.seating.claim_of(person.id)
    room.people.remove(person, claim.seat if claim else None, room.options.max_people, by_operator)
    if by_operator:
        room.events[-1]["by_operator"] = True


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


def _lock(room: RoomState, owner: Person, locked: bool) -> None:
    if locked != room.options.locked:
        room.options = replace(room.options, locked=locked)
        room.people.promised_ms = {}
        room.signal("locked" if locked else "unlocked", owner)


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
        case "pause":
            room.host_paused = True
        case "resume":
            absence.go_on_without_the_missing(room)
            room.host_paused = False
        case "new_match":
            absence.go_on_without_the_missing(room)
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
