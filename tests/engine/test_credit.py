"""Points belong to the seat, and credit to whoever was dealt its cards."""

import json
from pathlib import Path

import pytest

from engine import records
from engine.coach import coaching
from engine.room.commands import Rename
from engine.saving import snapshot
from tests.engine.table import SECOND, Table, refused

FORMAT_1 = Path(__file__).parent / "snapshots" / "format-1"


def rename(table: Table, who: str, name: str) -> None:
    table.room.apply(table.ids[who], Rename(id=f"{table.room.seq}", name=name), table.now)


def players(table: Table) -> list[tuple]:
    return [tuple(player.values()) for player in table.view["result"]["players"]]


def signals(table: Table) -> list[dict]:
    return [{k: v for k, v in each.items() if k != "seq"} for each in table.view["signals"]]


def test_the_result_names_who_was_dealt_the_cards_and_not_who_sits_there_now():
    table = Table.at("playing")
    table.do("Bia", "leave")
    table.enter("Caio")
    table.do("Caio", "sit", seat=2)
    table.crash()
    table.enter("Ana")
    table.enter("Caio")
    table.play_until("round_over")
    table.do("Ana", "sit", seat=4)
    rename(table, "Ana", "Aninha")
    assert table.seats("name") == [None, "Caio", "Sabiá", "Aninha"]
    assert players(table) == [
        ("Ana", "p1", False),
        ("Bia", "p2", True),
        ("Sabiá", None, False),
        ("Tatu", None, False),
    ]


def test_no_bot_finished_for_someone_who_timed_out_or_left_after_their_last_card():
    table = Table.at("playing", turn_ms=15 * SECOND)
    table.wait(15 * SECOND)
    while table.you("Bia")["hand"]:
        table.step()
    table.do("Bia", "leave")
    table.play_until("round_over")
    assert players(table)[:2] == [("Ana", "p1", False), ("Bia", "p2", False)]


def test_a_record_has_each_rounds_own_names():
    table = Table.at("round_over")
    rename(table, "Bia", "Beatriz")
    table.do("Ana", "start")
    table.play_until("round_over")
    stored = map(snapshot.dump_round, table.room.finished_rounds)
    record = records.public_record(list(map(snapshot.load_round, stored)))
    assert [round_.players[1] for round_ in record.rounds] == ["Bia", "Beatriz"]


@pytest.mark.parametrize("note", ["Ana e Bia", ["Ana"], [1, 2, 3, 4], {"1": "Ana"}, None])
def test_a_record_that_uses_the_field_for_something_else_still_opens(note):
    record = records.public_record(Table.at("round_over").room.finished_rounds).model_dump()
    record["rounds"][0] |= {"players": note, "own_pass": note}
    assert records.read_record(json.dumps(record).encode()).rounds[0].players is None


def test_a_review_is_for_whoever_was_dealt_in_even_if_they_made_no_move():
    table = Table.at("passing")
    table.do("Bia", "stand")
    table.enter("Caio")
    table.play_until("round_over")
    [finished] = table.room.finished_rounds
    assert coaching.own_choices(finished, table.ids["Bia"], [0] * 4) == (2, [])
    with refused("not_seated"):
        coaching.own_choices(finished, table.ids["Caio"], [0] * 4)


def released(name: str) -> Table:
    table = Table()
    table.room = snapshot.recover((FORMAT_1 / f"{name}.json").read_bytes(), table.deal, table.now)
    table.enter("Ana")
    table.enter("Bia")
    return table


def test_a_round_that_the_first_release_finished_credits_nobody():
    table = released("round_over")
    assert players(table) == [(None, None, False)] * 4
    assert table.may_resume("Bia")
    finished = snapshot.load_round((FORMAT_1 / "finished_round.json").read_bytes())
    assert records.public_record([finished]).rounds[0].players is None


def test_a_round_that_the_first_release_dealt_credits_those_who_hold_its_cards():
    table = released("playing")
    table.resume("Ana")
    table.enter("Bia")
    table.do("Ana", "resume")
    table.play_until("round_over")
    assert players(table)[:2] == [("Ana", "p1", False), ("Bia", "p2", False)]


def test_a_change_of_seats_is_announced_once_cards_have_been_dealt():
    table = Table.at("playing")
    table.enter("Caio")
    assert signals(table) == []
    table.play_until("round_over")
    table.do("Bia", "sit", seat=2)
    table.do("Bia", "sit", seat=4)
    table.do("Ana", "stand")
    assert signals(table) == [
        {"kind": "sat", "name": "Caio", "person": "p3", "seat": 3},
        {"kind": "sat", "name": "Bia", "person": "p2", "seat": 4, "from_seat": 2},
        {"kind": "stood", "name": "Ana", "person": "p1", "seat": 1},
    ]


def test_a_name_changes_between_rounds_and_once_a_minute():
    table = Table.at("playing")
    with refused("wrong_phase"):
        rename(table, "Bia", "Bê")
    table.play_until("round_over")
    rename(table, "Bia", "  Bê\u202e ")
    assert signals(table) == [{"kind": "renamed", "name": "Bê", "person": "p2", "old_name": "Bia"}]
    table.wait(60 * SECOND - 1)
    with refused("rate_limited"):
        rename(table, "Bia", "Beatriz")
    rename(table, "Ana", "Aninha")
    table.wait(1)
    rename(table, "Bia", "Beatriz")
    assert table.people == ["Aninha", "Beatriz"]


def test_a_person_is_told_in_which_rounds_most_of_their_moves_were_made_for_them():
    table = Table.at("passing", turn_ms=15 * SECOND)
    while table.room.match.in_round:
        if table.you("Ana")["must"] and len(table.you("Ana")["hand"]) > 6:
            table.move("Ana")
        elif table.you("Bia")["must"] and len(table.you("Bia")["hand"]) > 7:
            table.move("Bia")
        else:
            table.wait(table.room.deadline() - table.now)
    table.do("Ana", "start")
    assert [table.you(name).get("missed_rounds") for name in ("Ana", "Bia")] == [None, [1]]
    table.do("Ana", "new_match")
    assert "missed_rounds" not in table.you("Bia")
