"""The client's `Knowledge` is the one that the server's own bots are given."""

from collections.abc import Iterator

import pytest

from copas.client.memory import Memory
from engine.bots.knowledge import knowledge_of
from engine.room.views import room_view, you_view
from tests.engine.table import SECOND, Table


def views(table: Table) -> tuple:
    return room_view(table.room, table.now), you_view(table.room, table.ids["Ana"])


def turns(table: Table) -> Iterator[None]:
    """Ana's, to the end of a new round."""
    table.do("Ana", "start")
    while table.room.match.in_round:
        if table.you("Ana")["must"]:
            yield
            table.move("Ana")
        else:
            table.wait(SECOND)


@pytest.mark.parametrize("target", [50, 100])
def test_a_seats_own_turns_are_enough_for_a_whole_match(target):
    table, memory, asked = Table.seated(1, target=target), Memory(), 0
    while not table.room.match.winner:
        for _ in turns(table):
            assert memory.knowledge(*views(table)) == knowledge_of(table.room.match, 1)
            asked += 1
        assert memory.knowledge(*views(table)) is None
    assert asked > 13 * table.room.match.round_number


@pytest.mark.parametrize("missed", [0, 5])
def test_after_a_missed_trick_there_is_none_until_the_next_round(missed):
    table, memory = Table.seated(1), Memory()
    for _ in turns(table):
        round_ = table.room.match.round
        if round_.tricks_collected != missed:
            known = memory.knowledge(*views(table))
            assert (known is None) == (round_.tricks_collected > missed)
    next(turns(table))
    assert memory.knowledge(*views(table)) == knowledge_of(table.room.match, 1)


def test_it_follows_a_room_that_goes_back():
    table, memory = Table.seated(1), Memory()
    earlier = [(views(table), memory.knowledge(*views(table))) for _ in turns(table)]
    for seen, known in reversed(earlier):
        assert known
        assert memory.knowledge(*seen) == known
