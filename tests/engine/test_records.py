import json
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from engine import records
from engine.cards import DECK, by_suit
from engine.match import Match
from engine.records import Record, RecordError, public_record, read_and_replay, read_record, replay
from tests.engine.damage import damaged
from tests.engine.deals import any_hands, one_suit_each, play_out
from tests.engine.table import Table

FIRST_THREE = [hand[:3] for hand in one_suit_each()]
MOON_PLAYS = [rank + suit for rank in "23456789TJQKA" for suit in "CDHS"]


def recorded(plays=(), passes=None):
    return {"hands": one_suit_each(), "passes": passes, "plays": list(plays)}


def encoded(*rounds, **fields) -> bytes:
    return json.dumps({"format": 1, "rounds": rounds, **fields}).encode()


def replayed(*rounds, **fields) -> Match:
    return replay(read_record(encoded(*rounds, **fields)))


def refusal_of(*rounds, **fields):
    with pytest.raises(RecordError) as caught:
        replayed(*rounds, **fields)
    return caught.value.code, caught.value.round, caught.value.play


def test_a_published_match_replays_to_the_rooms_own_scores():
    table = Table.at("match_over")
    match = replay(
        read_record(public_record(table.room.finished_rounds).model_dump_json().encode())
    )
    assert (match.sheet, match.winner) == (table.room.match.sheet, table.view["winner"])
    assert match.totals == table.seats("total")


def test_a_published_round_has_no_passes_and_its_hands_are_those_after_the_pass_sorted():
    table = Table.at("playing")
    held = [by_suit(hand) for hand in table.room.match.round.hands.values()]
    table.play_until("round_over")
    [published] = public_record(table.room.finished_rounds).model_dump()["rounds"]
    players = ["Ana", "Bia", "Sabiá", "Tatu"]
    assert published == {
        "hands": held,
        "passes": None,
        "plays": published["plays"],
        "players": players,
    }
    assert held != table.room.match.round.dealt


def test_a_match_with_no_finished_round_is_published_as_an_empty_record():
    record = public_record([])
    empty = {"format": 1, "first_round": 1, "start_totals": [0, 0, 0, 0], "rounds": []}
    assert (record.model_dump(), replay(record).phase) == (empty, "lobby")


def test_unknown_fields_are_ignored():
    assert replayed(recorded(["2C"]) | {"note": 1}, players=["Ana"]).round.turn == 2


@pytest.mark.parametrize(("first_round", "opener"), [(1, 2), (2, 4), (3, 3), (5, 2)])
def test_the_rounds_number_sets_the_direction_of_its_pass(first_round, opener):
    assert replayed(recorded(passes=FIRST_THREE), first_round=first_round).round.turn == opener


def test_where_passes_is_null_the_hands_are_as_held_when_play_began():
    assert replayed(recorded(), first_round=1).round.turn == 1


def test_an_unfinished_round_that_ends_on_a_full_trick_awaits_its_winner():
    match = replayed(recorded(MOON_PLAYS[:4]))
    assert (match.round.turn, match.sheet, match.totals) == (1, [], [0, 0, 0, 0])


@pytest.mark.parametrize("selection", [[], ["2C"], ["2C", "2C", "3C"], ["2C", "3C", "4D"]])
def test_a_wrong_pass_is_an_illegal_pass(selection):
    wrong = recorded(passes=[selection, *FIRST_THREE[1:]])
    assert refusal_of(recorded(MOON_PLAYS), wrong) == ("illegal_pass", 2, None)


def test_a_round_without_a_pass_takes_only_null_or_empty_passes():
    assert refusal_of(recorded(passes=FIRST_THREE), first_round=4) == ("illegal_pass", 4, None)
    assert replayed(recorded(passes=[[]] * 4), first_round=4).round.turn == 1


def test_a_fifty_third_play_is_illegal():
    assert refusal_of(recorded([*MOON_PLAYS, "2C"])) == ("illegal_play", 1, 53)


def test_only_the_last_round_may_be_unfinished():
    assert refusal_of(recorded(MOON_PLAYS[:51]), recorded()) == ("bad_record", 1, None)


def test_no_round_comes_after_the_match_is_won():
    rounds = [recorded(MOON_PLAYS)] * 5
    assert refusal_of(*rounds) == ("match_over", 5, None)
    assert refusal_of(*rounds, first_round=7, start_totals=[0, 1, 1, 100]) == (
        "match_over",
        7,
        None,
    )


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.integers(), st.integers(1, 8), st.integers(0, 51), st.sampled_from(DECK))
def test_a_record_with_one_play_changed_is_refused_unless_the_card_is_legal(seed, number, at, card):
    match = Match(number)
    round_ = match.deal(any_hands(Random(seed)))
    play_out(match, Random(seed))
    log = round_.log()
    whole = {"hands": log.hands, "passes": log.passes, "plays": log.plays}
    assert replayed(whole, first_round=number).totals == match.totals

    before = replayed(whole | {"plays": log.plays[:at]}, first_round=number).round
    altered = whole | {"plays": [*log.plays[:at], card]}
    if card in before.legal(before.turn):
        assert replayed(altered, first_round=number).round.plays[-1].card == card
    else:
        assert refusal_of(altered, first_round=number) == ("illegal_play", number, at + 1)


SOUND = [
    encoded(recorded(["2C"], FIRST_THREE), first_round=2, start_totals=[1, 2, 3, 4]),
    encoded(recorded(MOON_PLAYS), recorded(MOON_PLAYS[:6])),
]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(damaged(SOUND) | st.binary())
def test_any_file_is_either_scored_or_refused_with_a_short_printable_message(data):
    try:
        outcome = replay(read_record(data))
    except RecordError as error:
        outcome = str(error)
    if isinstance(outcome, Match):
        assert all(sum(score.points) in (26, 78) for score in outcome.sheet)
    else:
        assert outcome.isprintable()
        assert 0 < len(outcome) < 300


def outcome_of(check, data):
    try:
        match = check(data)
    except RecordError as error:
        return error
    return match.sheet, match.totals, match.round and match.round.plays


def round_by_round(data):
    return read_and_replay(data)[0]


def in_two_steps(data):
    return replay(read_record(data))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(damaged(SOUND) | st.binary())
def test_checking_round_by_round_takes_the_same_files_and_finds_no_later_fault(data):
    found, expected = outcome_of(round_by_round, data), outcome_of(in_two_steps, data)
    assert found == expected or found.round < expected.round


WHOLE = recorded(MOON_PLAYS)
MANY = 500
LARGE_AND_WRONG = {
    "a bad card": ([WHOLE, recorded(["2C", "XX"]), *[WHOLE] * MANY], "bad_record", 2, 2),
    "an illegal play": ([WHOLE, recorded(["3C"]), *[WHOLE] * MANY], "illegal_play", 2, 1),
    "rounds after the end": ([WHOLE] * MANY, "match_over", 5, None),
    "unfinished rounds": ([recorded()] * MANY, "bad_record", 1, None),
    "endless plays": ([recorded(MOON_PLAYS * MANY)], "illegal_play", 1, 53),
    "endless bad cards": ([recorded(["XX"] * 52 * MANY)], "bad_record", 1, 1),
    "an endless pass": ([recorded(passes=[MOON_PLAYS * MANY] * 4)], "illegal_pass", 1, None),
    "rounds without plays": ([{"hands": one_suit_each()}] * MANY, "bad_record", 1, None),
}


@pytest.mark.parametrize("fault", LARGE_AND_WRONG)
def test_a_large_record_is_checked_only_up_to_its_first_fault(fault, monkeypatch):
    rounds, *expected = LARGE_AND_WRONG[fault]
    data, looked_up = encoded(*rounds), []
    in_full = outcome_of(in_two_steps, data)

    class WatchedDeck(tuple):
        def __contains__(self, card):
            looked_up.append(card)
            return super().__contains__(card)

    monkeypatch.setattr(records, "DECK", WatchedDeck(DECK))
    error = outcome_of(round_by_round, data)
    assert [error.code, error.round, error.play] == expected
    assert error == in_full
    assert 52 <= len(looked_up) <= 5 * 2 * 52


@pytest.mark.parametrize(
    "rounds",
    [[7] * MANY, [recorded(["XX"] * MANY)], [recorded(passes=[["XX"] * MANY, [], [], []])]],
    ids=["rounds", "plays", "passes"],
)
def test_a_long_list_of_wrong_things_makes_one_error(rounds):
    with pytest.raises(ValidationError) as caught:
        Record.model_validate({"format": 1, "rounds": rounds})
    assert caught.value.error_count() == 1


def test_a_room_does_not_pay_for_importing_pydantic():
    code = (
        "import sys, engine.saving.snapshot, engine.room.views; sys.exit('pydantic' in sys.modules)"
    )
    root = Path(__file__).parents[2]
    assert subprocess.run([sys.executable, "-c", code], cwd=root, check=False).returncode == 0
