"""What an operator is told of a room, and the names that they replace."""

import pytest

from engine.room.commands import Rename
from engine.room.names import folded
from engine.room.overview import is_found, overview
from engine.saving import snapshot
from tests.engine.table import SECOND, Table, refused


def waiting(table: Table) -> str:
    return overview(table.room, table.now)["waiting"]


def test_a_wait_is_counted_from_when_that_move_was_first_wanted():
    table = Table.at("passing")
    table.wait(100 * SECOND)
    assert waiting(table).startswith("Waiting for Ana's and Bia's passes for 1 minute; ")
    table.move("Ana")
    table.now += 25 * SECOND  # With no input meanwhile.
    assert waiting(table) == "Waiting for Bia's pass for 2 minutes; Ana hosts; no time limit"


@pytest.mark.parametrize(
    ("phase", "people", "words"),
    [
        ("lobby", 1, "Ana to deal"),
        ("playing", 2, "Ana's card"),
        ("round_over", 1, "Ana to deal"),
        ("match_over", 2, "Ana to begin a new match"),
    ],
)
def test_each_phase_says_what_it_waits_for(phase, people, words):
    table = Table.at(phase, people, turn_ms=30_000)
    table.wait(5 * SECOND)
    assert waiting(table) == f"Waiting for {words} for 5 seconds; Ana hosts; 30 s a move"


def test_so_do_a_pause_an_empty_room_and_a_room_of_bots():
    table = Table.at("playing")
    table.do("Ana", "pause")
    table.drop("Bia")
    assert waiting(table).startswith(
        "Waiting for Ana to end the pause for 0 seconds; Bia is offline"
    )
    assert waiting(Table()).startswith("Waiting for someone to connect for 0 seconds; the host has")
    assert waiting(Table(lifetime_ms=SECOND)).endswith("passes for 0 seconds; only bots play")


def test_a_pause_has_its_own_wait_and_an_outage_hides_none():
    table = Table.at("playing", 1)
    table.wait(1800 * SECOND)
    table.do("Ana", "pause")
    table.wait(3 * SECOND)
    assert "to end the pause for 3 seconds" in waiting(table)
    table.do("Ana", "resume")
    table.crash()
    table.wait(5 * SECOND)
    assert "someone to connect for 5 seconds" in waiting(table)
    table.enter("Ana")
    assert "Ana's card for 30 minutes" in waiting(table)


def test_a_room_keeps_its_age_through_a_crash():
    table = Table.seated()
    table.wait(90 * SECOND)
    table.crash()
    assert overview(table.room, table.now + SECOND)["age_seconds"] == 91


@pytest.mark.parametrize(
    ("text", "found"),
    [("JOAO", True), ("joão", True), ("sextá", True), ("cde", True), ("%", False)],
)
def test_a_search_minds_neither_case_nor_accents(text, found):
    table = Table(name="Sexta")
    table.enter("São João")
    assert is_found(folded(text), "ABCDEF", "Sexta", table.room.people) == found


def test_a_replaced_name_is_left_nowhere_and_cannot_be_taken_back():
    table = Table.at("round_over")
    rounds = [snapshot.dump_round(each) for each in table.room.take_effects().finished_rounds]
    table.do("Bia", "say", phrase="hello")
    table.do("Ana", "remove_person", person="p2")
    table.room.replace_name("p2", "Visitante", table.now)
    table.room.replace_name(None, "Mesa", table.now)
    table.crash()
    table.enter("Ana")
    assert "Bia" not in repr([table.view, table.you("Ana")])
    _, [first] = snapshot.rounds_on_sheet(snapshot.dump(table.room), rounds)
    assert (first.players[1].name, table.view["name"]) == ("Visitante", "Mesa")
    table.do("Ana", "readmit", person="p2")
    table.enter("Bia")
    assert table.people == ["Ana", "Visitante"]
    with refused("not_allowed"):
        table.room.apply("p2", Rename(id="again", name="Bia"), table.now)
