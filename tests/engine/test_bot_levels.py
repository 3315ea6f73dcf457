"""Each seat's level in a room, and the hard bot's thoughts, which the test answers or does not."""

import pytest

from engine.bots import quick
from engine.bots.knowledge import knowledge_of
from engine.room.thinking import Thought
from tests.engine.table import Table


def hard_to_play(**options) -> tuple[Table, Thought]:
    """Ana has just opened, and the hard bot in seat 2 has a choice of clubs."""
    table = Table.at("playing", people=1, **options)
    table.do("Ana", "set_bot", seat=2, level="hard")
    table.move("Ana")
    [thought] = table.room.to_think
    return table, thought


def not_mediums(thought: Thought) -> list[str]:
    return [next(card for card in thought.known.legal if [card] != quick.choose(thought.known))]


def played_by_two(table: Table) -> list[str]:
    return [card for seat, card in table.room.match.round.plays if seat == 2]


def test_the_host_changes_a_bots_level_at_any_time():
    table = Table.at("playing")
    table.do("Ana", "set_bot", seat=3, level="easy")
    assert table.seats("level") == [None, None, "easy", "medium"]
    table.refuse("not_host", "Bia", "set_bot", seat=3, level="hard")
    table.refuse("no_bot", "Ana", "set_bot", seat=2, level="hard")


def test_each_bot_plays_at_its_own_level():
    table, differences = Table.seated(1), 0
    table.do("Ana", "set_bot", seat=2, level="easy")
    table.play_until("playing")
    match = table.room.match
    while match.in_round:
        turn = match.round.turn
        known = turn and knowledge_of(match, turn)
        table.step()
        if turn in (2, 3):
            assert [match.round.plays[-1].card] == quick.choose(known, table.seat(turn)["level"])
            differences += quick.choose(known, "easy") != quick.choose(known, "medium")
    assert differences


def test_a_hard_bot_thinks_during_its_pause_and_then_plays_the_answer():
    table, thought = hard_to_play()
    assert thought.known == knowledge_of(table.room.match, 2)
    table.wait(60)
    table.room.conclude(thought, not_mediums(thought), table.now)
    table.wait(739)
    assert played_by_two(table) == []
    table.wait(1)
    assert played_by_two(table) == not_mediums(thought)
    assert table.room.counts == {"hard_moves": 1}


def test_without_an_answer_medium_moves_when_the_pause_ends():
    table, thought = hard_to_play(bot_ms=4000)
    table.wait(4000)
    assert played_by_two(table) == quick.choose(thought.known)
    assert table.room.counts == {"hard_fallbacks": 1}


def test_with_no_pause_a_hard_bot_moves_as_soon_as_it_has_an_answer():
    table, thought = hard_to_play(bot_ms=0)
    table.wait(2999)
    assert played_by_two(table) == []
    table.room.conclude(thought, not_mediums(thought), table.now)
    table.wait(0)
    assert played_by_two(table) == not_mediums(thought)


def test_with_no_pause_the_wait_for_an_answer_is_bounded():
    table, thought = hard_to_play(bot_ms=0)
    table.wait(3000)
    assert played_by_two(table) == quick.choose(thought.known)


@pytest.mark.parametrize("answer", [None, [], ["2C"], ["5C", "6C"]])
def test_word_that_there_is_no_usable_answer_ends_the_wait(answer):
    table, thought = hard_to_play(bot_ms=100)
    table.room.conclude(thought, answer, table.now)
    table.wait(99)
    assert played_by_two(table) == []
    table.wait(1)
    assert played_by_two(table) == quick.choose(thought.known)


def test_an_answer_for_a_decision_that_has_passed_is_ignored():
    table, late = hard_to_play(bot_ms=0)
    while table.room.to_think[-1] is late:
        table.step()
    current, deadline = table.room.to_think[-1], table.room.deadline()
    table.room.conclude(late, not_mediums(current), table.now)
    assert table.room.deadline() == deadline
    table.step()
    assert played_by_two(table)[-1:] == quick.choose(current.known)


def test_a_bot_that_is_no_longer_hard_does_not_use_the_answer():
    table, thought = hard_to_play()
    table.room.conclude(thought, not_mediums(thought), table.now)
    table.do("Ana", "set_bot", seat=2, level="medium")
    table.wait(800)
    assert (played_by_two(table), table.room.counts) == (quick.choose(thought.known), {})


def test_a_recovered_room_thinks_again():
    table, thought = hard_to_play()
    table.crash()
    assert [again.known for again in table.room.to_think] == [thought.known]


def test_every_pass_and_every_unforced_play_is_thought_about_once():
    table = Table.seated(1)
    for seat in (2, 3, 4):
        table.do("Ana", "set_bot", seat=seat, level="hard")
    table.play_until("round_over")
    positions = [thought.known for thought in table.room.to_think]
    assert [known.seat for known in positions if not known.legal] == [2, 3, 4]
    assert all(len(known.legal) != 1 for known in positions)
    assert len(set(positions)) == len(positions) == table.room.counts["hard_fallbacks"]


def test_the_table_says_until_the_next_deal_that_medium_has_stood_in():
    table, thought = hard_to_play()
    table.room.conclude(thought, not_mediums(thought), table.now)
    table.wait(table.room.options.bot_ms)
    while table.room.match.in_round:
        assert "hard_fallback" not in table.view, "it would show which card was not forced"
        table.step()
    assert table.view["hard_fallback"]
    table.do("Ana", "start")
    assert "hard_fallback" not in table.view
    table.play_until("playing")
    assert table.view["hard_fallback"]


def test_a_room_recovered_while_it_waits_for_an_answer_does_not_take_that_for_the_bots_pause():
    table, thought = hard_to_play()
    table.crash()
    table.enter("Ana")
    table.room.conclude(table.room.to_think[-1], not_mediums(thought), table.now)
    table.wait(table.room.options.bot_ms)
    assert played_by_two(table) == not_mediums(thought)


def test_a_question_that_failed_during_a_pause_is_asked_again():
    table, thought = hard_to_play()
    table.do("Ana", "pause")
    table.room.conclude(thought, None, table.now)
    table.do("Ana", "resume")
    assert [each.known for each in table.room.to_think] == [thought.known] * 2
