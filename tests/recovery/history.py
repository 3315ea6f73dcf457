"""What each person was shown and had acknowledged, and the check of that against the record."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from engine.cards import SEATS, seat_after
from engine.records import Record, replay
from engine.room.view_types import RoomView, YouView
from engine.round import PASS_STEPS

_CARD = re.compile(r'"([2-9TJQKA][CDHS])"')


class Discrepancy(AssertionError):
    pass


@dataclass(frozen=True)
class Seen:
    seq: int
    room: RoomView
    you: YouView

    @property
    def cards_played(self) -> int:
        return 4 * self.room["tricks_collected"] + len(self.room["trick"])


@dataclass(frozen=True)
class Move:
    """An acknowledged pass or play, with the state in which it was chosen."""

    chosen_in: Seen
    cards: list[str]
    saved_as: int = 0
    """The seq of the state that acknowledged it."""


@dataclass
class History:
    """One person's part in one match."""

    seat: int
    states: list[Seen] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)

    def forget(self, lost: range) -> int:
        """Drops what the store has lost, by seq. Says how many moves that was."""
        before = len(self.moves)
        self.states = [state for state in self.states if state.seq not in lost]
        self.moves = [move for move in self.moves if move.saved_as not in lost]
        return before - len(self.moves)


def check_match(histories: list[History], record: dict[str, Any]) -> None:
    """Raises `Discrepancy` unless all saw one and the same match: the one that was recorded.

    Every round that they played must be finished, and nobody may have been moved for.
    """
    totals = replay(Record.model_validate(record)).totals
    rounds = dict(enumerate(record["rounds"], 1))
    _check_one_timeline([state for history in histories for state in history.states])
    for history in histories:
        seqs = [state.seq for state in history.states]
        _expect(seqs == sorted(seqs), f"seq went back for seat {history.seat}")
        last = history.states[-1].room
        _expect(last["round"] == len(rounds), f"{last['round']} rounds shown, {len(rounds)} kept")
        _expect([seat["total"] for seat in last["seats"]] == totals, "the totals differ")
        for number, recorded in rounds.items():
            states = [state for state in history.states if state.room["round"] == number]
            moves = [move for move in history.moves if move.chosen_in.room["round"] == number]
            passed = _check_moves(history.seat, moves, recorded)
            for state in states:
                _check_table(state, recorded)
                _check_secrets(history.seat, state, recorded, passed)


def _check_one_timeline(states: list[Seen]) -> None:
    """A seq means one state for everybody, and a later one has undone nothing."""
    told: dict[int, object] = {}
    for state in states:
        room = {**state.room, "seats": [{**s, "deadline_ms": 0} for s in state.room["seats"]]}
        _expect(told.setdefault(state.seq, room) == room, f"two states have seq {state.seq}")
    progress = [
        (s.room["round"], sum(seat["passed"] for seat in s.room["seats"]), s.cards_played)
        for s in sorted(states, key=lambda state: state.seq)
    ]
    _expect(progress == sorted(progress), "a move that had been shown was undone")


def _check_moves(seat: int, moves: list[Move], recorded: dict[str, Any]) -> list[str]:
    """The seat's recorded moves are the acknowledged ones, each once. Gives its pass."""
    held = recorded["hands"][seat - 1]
    plays = [(m.chosen_in.cards_played, *m.cards) for m in moves if len(m.cards) == 1]
    kept = [(place, card) for place, card in enumerate(recorded["plays"]) if card in held]
    _expect(plays == kept, f"seat {seat} had {plays} acknowledged, and the record has {kept}")
    passes = [move.cards for move in moves if len(move.cards) == 3]
    steps = PASS_STEPS[moves[0].chosen_in.room["pass_to"]]
    _expect(len(passes) == bool(steps), f"seat {seat} had {len(passes)} passes acknowledged")
    passed = passes[0] if passes else []
    receiver = recorded["hands"][seat_after(seat, steps) - 1]
    _expect(set(passed) <= set(receiver), f"the pass of seat {seat} did not arrive")
    return passed


def _check_table(state: Seen, recorded: dict[str, Any]) -> None:
    room = state.room
    shown = (room["last_trick"]["cards"] if room["last_trick"] else []) + room["trick"]
    holder = {card: seat for seat in SEATS for card in recorded["hands"][seat - 1]}
    kept = recorded["plays"][state.cards_played - len(shown) : state.cards_played]
    expected = [{"seat": holder[card], "card": card} for card in kept]
    _expect(shown == expected, f"state {state.seq} showed {shown}, and the record has {expected}")


def _check_secrets(seat: int, state: Seen, recorded: dict[str, Any], passed: list[str]) -> None:
    """Looks for cards in every field, so that a field added later is covered too."""
    public = set(recorded["plays"][: state.cards_played])
    own = {*recorded["hands"][seat - 1], *passed}
    in_private = set(_CARD.findall(json.dumps(state.you)))
    if state.room["phase"] == "passing":  # The cards to be received are still another's.
        own &= set(state.you["hand"][:13])
    leaked = (set(_CARD.findall(json.dumps(state.room))) - public) | (in_private - own - public)
    _expect(not leaked, f"state {state.seq} showed seat {seat} the hidden {sorted(leaked)}")


def _expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise Discrepancy(otherwise)
