"""The check behind the recovery tests passes a true history and catches each kind of false one."""

import copy
import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pytest

from engine.cards import SEATS
from engine.match import shuffled_hands
from engine.records import public_record
from engine.room import commands, views
from engine.room.room import Room
from engine.room.state import Options
from tests.recovery.history import Discrepancy, History, Move, Seen, check_match


def one_round() -> tuple[list[History], dict]:
    room = Room("ABCDEF", Options(collect_ms=0), "1", partial(shuffled_hands, random.Random(1)), 0)
    people = [room.enter([str(seat)], f"P{seat}", 0).id for seat in SEATS]
    histories = [History(seat) for seat in SEATS]
    for seat, person in zip(SEATS, people, strict=True):
        room.apply(person, commands.Sit(type="sit", id="sit", seat=seat), 0)
    room.apply(people[0], commands.Control(type="start", id="start"), 0)
    while True:
        for history, person in zip(histories, people, strict=True):
            seen = Seen(room.seq, views.room_view(room, 0), views.you_view(room, person))
            history.states.append(copy.deepcopy(seen))
        if not room.match.in_round:
            return histories, public_record(room.finished_rounds).model_dump()
        due = next((h for h in histories if h.states[-1].you["must"]), None)
        if due is None:
            room.tick(0)
            continue
        seen, id_ = due.states[-1], str(room.seq)
        if seen.you["must"] == "pass":
            cards = seen.you["hand"][:3]
            command = commands.Pass(type="pass", id=id_, cards=cards)
        else:
            cards = seen.you["legal"][:1]
            command = commands.Play(type="play", id=id_, card=cards[0])
        room.apply(seen.you["person"], command, 0)
        due.moves.append(Move(seen, cards))


def lose_a_play(ana: History, _: History) -> None:
    ana.moves[3] = replace(ana.moves[3], cards=ana.moves[4].cards)


def double_a_play(ana: History, _: History) -> None:
    ana.moves.insert(3, ana.moves[3])


def lose_a_pass(ana: History, _: History) -> None:
    ana.moves[0] = replace(ana.moves[0], cards=ana.moves[0].chosen_in.you["hand"][-3:])


def go_back(ana: History, _: History) -> None:
    ana.states.insert(20, ana.states[10])


def fork(ana: History, _: History) -> None:
    ana.states[10].room["paused"] = True


def undo(ana: History, bia: History) -> None:
    for history in (ana, bia):
        history.states.append(replace(history.states[10], seq=999))


def show_a_card_early(ana: History, bia: History) -> None:
    ana.states.insert(0, copy.deepcopy(replace(ana.states[0], seq=0)))
    ana.states[0].room["events"] = [{"name": bia.states[0].you["hand"][0]}]


def show_anothers_hand(ana: History, bia: History) -> None:
    ana.states[10].you["legal"] = bia.states[10].you["hand"][-4:]


def show_a_pass_before_it_arrives(ana: History, _: History) -> None:
    ana.states[2].you["received"] = ana.states[5].you["received"]


def test_a_true_history_passes() -> None:
    check_match(*one_round())


@pytest.mark.parametrize(
    ("falsify", "complaint"),
    [
        (lose_a_play, "acknowledged, and the record has"),
        (double_a_play, "acknowledged, and the record has"),
        (lose_a_pass, "did not arrive"),
        (go_back, "seq went back"),
        (fork, "two states have seq"),
        (undo, "was undone"),
        (show_a_card_early, "the hidden"),
        (show_anothers_hand, "the hidden"),
        (show_a_pass_before_it_arrives, "the hidden"),
    ],
)
def test_a_false_history_is_caught(
    falsify: Callable[[History, History], None], complaint: str
) -> None:
    histories, record = one_round()
    falsify(*histories[:2])
    with pytest.raises(Discrepancy, match=complaint):
        check_match(histories, record)
