"""How a room's match goes on: deals, the moves of people and bots, and finished rounds."""

from msgspec.structs import replace

from engine import challenge
from engine.bots import quick
from engine.bots.knowledge import knowledge_of
from engine.cards import SEATS
from engine.match import Match
from engine.refusal import Refusal
from engine.room import commands
from engine.room.clocks import is_out
from engine.room.room_state import RoomState
from engine.room.seating import BOT_NAMES
from engine.room.state import THE_PASS, FinishedRound, OwnMoves, Person, Player
from engine.room.thinking import Thought, is_forced

_MOST_MOVES = 7
"""More than half of a hand."""


def deal(room: RoomState) -> None:
    day, number = room.options.challenge, room.match.round_number + 1
    room.match.deal(challenge.hands(day, number) if day and room.in_challenge else room.dealer())
    room.skipped_seqs, room.fell_back = [], set()
    if room.match.round_number == 1:
        room.seating.claims = []  # A seat that was given up in the lobby held nothing of theirs.
    credit_the_seated(room)
    _decision_changed(room, *SEATS)


def credit_the_seated(room: RoomState) -> None:
    room.players = []
    for seat, bot_name in zip(room.seating.seats, BOT_NAMES, strict=True):
        name = room.people.by_id[seat.person].name if seat.person else bot_name
        room.players.append(Player(name, seat.person))
        if seat.person and seat.person not in room.people.played:
            room.people.played.append(seat.person)


def new_match(room: RoomState) -> None:
    room.match = Match(target=room.options.target)
    room.options = replace(room.options, challenge=None)
    room.match_number += 1
    room.match_began = room.seq + 1
    room.players, room.people.played, room.people.lost_seats = [], [], []
    room.own_moves, room.people.missed_rounds = {}, {}
    room.host_paused, room.fell_back = False, set()
    room.seating.settle()
    room.seating.claims = []
    _decision_changed(room, *SEATS)


def check_not_paused(room: RoomState) -> None:
    if room.pause_reason:
        raise Refusal("paused", "The room is paused.")


def move(room: RoomState, person: Person, command: commands.Pass | commands.Play) -> None:
    number = room.seating.own_seat(person.id)
    if command.seq is not None and _is_stale(room, number, command.seq):
        raise Refusal("stale", "That decision is no longer pending.")
    check_not_paused(room)
    round_ = room.match.current()
    if isinstance(command, commands.Pass):
        round_.pass_cards(number, command.cards)
    else:
        round_.play(number, command.card)
    own = room.own_moves.setdefault(person.id, OwnMoves(number, []))
    own.plays.append(len(round_.plays) or THE_PASS)
    _moved(room, number)


def act_on_clocks(room: RoomState) -> None:
    """Moves for bots and for people who are out of time, collects a trick, and deals for bots."""
    for number, seat in enumerate(room.seating.seats, 1):
        on_turn = seat.autoplay and room.match.current().turn == number
        if is_out(seat.clock_ms) or (on_turn and is_out(room.clocks.autoplay_ms)):
            _choose_for(room, number)
    if is_out(room.clocks.collect_ms):
        _collect(room)
    if is_out(room.clocks.next_round_ms):
        if room.match.winner:
            new_match(room)
        deal(room)


def begin_thought(room: RoomState, number: int) -> None:
    if not is_forced(known := knowledge_of(room.match, number)):
        seat = room.seating[number]
        seat.clock_ms = min(seat.clock_ms or 0, room.options.bot_ms)  # Less an earlier stretch.
        room.thoughts[number] = Thought.begin(known, seat)
        room.to_think.append(room.thoughts[number])


def _is_stale(room: RoomState, number: int, seq: int) -> bool:
    if not room.seating[number].decision_seq <= seq <= room.seq:
        return True
    return any(start <= seq < end for start, end in room.skipped_seqs)


def _choose_for(room: RoomState, number: int) -> None:
    seat, known = room.seating[number], knowledge_of(room.match, number)
    thought = room.thoughts.get(number) if seat.bot == "hard" else None
    cards = (thought and thought.cards) or quick.choose(known, seat.bot)
    if known.legal:
        room.match.current().play(number, cards[0])
    else:
        room.match.current().pass_cards(number, cards)
    if thought:
        room.counts["hard_moves" if thought.cards else "hard_fallbacks"] += 1
        if not thought.cards:
            room.fell_back.add("play" if known.legal else "pass")
    if (player := room.players[number - 1]).person and not seat.autoplay:
        player.missed += 1
        player.finished_by_bot = seat.bot is not None
    if seat.person and not seat.autoplay:
        room.timeouts += 1
        room.note("timed_out", room.people.by_id[seat.person])
    _moved(room, number)


def _collect(room: RoomState) -> None:
    match = room.match
    match.collect()
    _decision_changed(room, match.current().turn)
    if not match.in_round:
        _finish_round(room)


def _finish_round(room: RoomState) -> None:
    match, seats = room.match, room.seating.seats
    room.finished_rounds.append(
        FinishedRound(
            room.match_number,
            match.round_number,
            match.current().log(),
            [seat.person for seat in seats],
            room.own_moves,
            room.players,
        )
    )
    room.own_moves = {}
    for player in room.players:
        if player.person and player.missed >= _MOST_MOVES:
            room.people.missed_rounds.setdefault(player.person, []).append(match.round_number)
    if match.phase == "match_over":
        room.counts["matches"] += 1
    for number, seat in enumerate(seats, 1):
        if seat.reserved_by:
            room.signal("sat", room.people.by_id[seat.reserved_by])["seat"] = number
    room.seating.settle()


def _moved(room: RoomState, number: int) -> None:
    room.moves += 1
    room.clocks.autoplay_ms = None
    _decision_changed(room, number, room.match.current().turn)


def _decision_changed(room: RoomState, *numbers: int | None) -> None:
    room.ages.idle_ms = 0
    for number in filter(None, numbers):
        seat = room.seating[number]
        seat.clock_ms, seat.decision_seq = None, room.seq + 1
        room.thoughts.pop(number, None)
        if seat.person:
            room.waited.pop((seat.person, "move"), None)
