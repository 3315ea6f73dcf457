import pytest

from engine.match import Match
from tests.engine.deals import one_suit_each, play_out
from tests.engine.table import refused


def moon_by(seat: int, match: Match) -> Match:
    """Adds 26 to every other seat."""
    match.deal(one_suit_each("DHS"[: seat - 1] + "C" + "DHS"[seat - 1 :]), already_passed=True)
    play_out(match)
    return match


def test_passes_go_left_right_across_none_and_repeat():
    directions = [Match(number).deal(one_suit_each()).pass_to for number in range(1, 10)]
    assert directions == ["left", "right", "across", "none"] * 2 + ["left"]


def test_points_enter_the_total_only_after_the_thirteenth_trick():
    match = Match(4, [1, 2, 3, 4])
    round_ = match.deal(one_suit_each())
    for _ in range(13):
        for _ in range(4):
            round_.play(round_.turn, round_.legal(round_.turn)[0])
        assert match.totals == [1, 2, 3, 4]
        match.collect()
    assert match.totals == [1, 28, 29, 30]


def test_ninety_nine_does_not_end_the_match():
    match = moon_by(1, Match(1, [0, 73, 0, 0]))
    assert (match.totals[1], match.phase, match.winner) == (99, "round_over", None)


@pytest.mark.parametrize("before", [74, 90])
def test_a_hundred_or_more_ends_the_match_and_the_lowest_total_wins(before):
    match = moon_by(3, Match(1, [10, before, 30, 20]))
    assert (match.phase, match.winner) == ("match_over", 3)


def test_no_round_is_dealt_after_the_match_or_during_a_round():
    over, going = moon_by(1, Match(1, [0, 90, 0, 0])), Match()
    going.deal(one_suit_each())
    for match in (over, going):
        with refused("wrong_phase"):
            match.deal(one_suit_each())


def test_a_tie_for_the_lowest_total_means_another_round_for_all_with_the_next_pass():
    match = moon_by(1, Match(2, [36, 10, 50, 80]))
    assert (match.totals, match.phase, match.winner) == ([36, 36, 76, 106], "round_over", None)
    round_ = match.deal(one_suit_each())
    assert round_.pass_to == "across"
    assert [round_.duty(seat) for seat in (1, 2, 3, 4)] == ["pass"] * 4


def test_extra_rounds_repeat_until_one_total_is_lowest():
    match = moon_by(4, Match(1, [36, 36, 76, 106]))
    assert match.winner is None
    assert moon_by(2, match).winner == 2


def test_a_seat_that_was_not_in_the_tie_can_win_the_extra_round():
    assert moon_by(3, Match(1, [40, 40, 50, 100])).winner == 3


def test_a_tie_for_any_other_place_changes_nothing():
    assert moon_by(1, Match(1, [0, 80, 80, 5])).winner == 1
    assert moon_by(1, Match(1, [0, 5, 5, 80])).winner == 1


def test_a_moon_takes_nothing_off_the_shooters_total():
    assert moon_by(2, Match(1, [0, 50, 0, 0])).totals == [26, 50, 26, 26]


def test_a_moon_can_end_the_match_and_the_shooter_still_lose():
    match = moon_by(1, Match(1, [90, 74, 20, 60]))
    assert (match.sheet[-1].moon, match.winner) == (1, 3)
