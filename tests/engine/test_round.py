from random import Random

import pytest

from engine.cards import DECK, SEATS, points
from engine.match import shuffled_hands
from engine.round import Round, Score
from tests.engine.deals import after, cards, one_suit_each, stacked
from tests.engine.table import refused

ONLY_POINTS = "QS 3H 4H 5H 6H 7H 8H 9H TH JH QH KH AH"


def passed_highest(pass_to, seats=SEATS):
    round_ = Round(one_suit_each(), pass_to)
    for seat in seats:
        round_.pass_cards(seat, round_.hands[seat][-3:])
    return round_


def test_a_deal_gives_thirteen_of_the_fifty_two_cards_to_each_of_four_seats():
    hands = shuffled_hands(Random(1))
    assert [len(hand) for hand in hands] == [13, 13, 13, 13]
    dealt = {card for hand in hands for card in hand}
    assert dealt == {rank + suit for rank in "23456789TJQKA" for suit in "CDHS"}
    assert hands != shuffled_hands(Random(2))


def test_a_heart_is_one_point_the_queen_of_spades_thirteen_and_the_rest_none():
    worth = {card: points(card) for card in DECK if points(card)}
    assert worth == {"QS": 13} | {rank + "H": 1 for rank in "23456789TJQKA"}


@pytest.mark.parametrize(
    ("pass_to", "suits_received"), [("left", "SCDH"), ("right", "DHSC"), ("across", "HSCD")]
)
def test_left_is_the_next_seat_in_turn_order_and_right_the_one_before(pass_to, suits_received):
    round_ = passed_highest(pass_to)
    for seat, own, given in zip(SEATS, "CDHS", suits_received, strict=True):
        received = [rank + given for rank in "QKA"]
        assert round_.received(seat) == received
        assert set(round_.hands[seat]) == {*received, *(rank + own for rank in "23456789TJ")}


@pytest.mark.parametrize(
    "selection", ["", "2C 3C", "2C 3C 4C 5C", "2C 2C 3C", "2C 3C 4C 4C", "2C 3C 2D", "2C 3C ZZ"]
)
def test_a_pass_is_exactly_three_different_cards_from_ones_own_hand(selection):
    round_ = Round(one_suit_each(), "left")
    with refused("illegal_pass"):
        round_.pass_cards(1, cards(selection))
    assert round_.duty(1) == "pass"


def test_a_confirmed_pass_cannot_be_changed():
    round_ = passed_highest("left", [1])
    with refused("illegal_pass"):
        round_.pass_cards(1, cards("2C 3C 4C"))
    assert round_.passes[1] == cards("QC KC AC")


def test_cards_on_their_way_to_a_seat_cannot_be_passed_on():
    with refused("illegal_pass"):
        passed_highest("left", [1]).pass_cards(2, cards("QC KC AC"))


def test_no_card_is_delivered_until_all_four_have_confirmed():
    round_ = passed_highest("left", [1, 2, 3])
    assert list(round_.hands.values()) == one_suit_each()
    assert [round_.received(seat) for seat in SEATS] == [[], [], [], []]
    with refused("wrong_phase"):
        round_.play(1, "2C")


def test_a_round_without_a_pass_starts_with_the_play():
    round_ = Round(one_suit_each(), "none")
    assert (round_.phase, round_.received(1)) == ("playing", [])
    with refused("wrong_phase"):
        round_.pass_cards(1, cards("2C 3C 4C"))


def test_whoever_holds_the_two_of_clubs_after_the_pass_opens():
    round_ = Round(one_suit_each(), "left")
    for seat in SEATS:
        round_.pass_cards(seat, round_.hands[seat][:3])
    assert (round_.turn, round_.legal(2)) == (2, ["2C"])


def test_a_round_without_a_pass_also_opens_with_the_two_of_clubs():
    round_ = Round(one_suit_each("DHCS"), "none")
    assert (round_.turn, round_.legal(3)) == (3, ["2C"])
    with refused("illegal_play"):
        round_.play(3, "3C")


def test_turns_go_up_the_seats_and_from_four_back_to_one():
    round_ = after(one_suit_each("DHCS"), "2C 2S 2D 2H")
    assert [play.seat for play in round_.plays] == [3, 4, 1, 2]


def test_nobody_plays_out_of_turn():
    round_ = after(one_suit_each(), "2C")
    assert round_.legal(3) == []
    with refused("not_your_turn"):
        round_.play(3, "2H")


@pytest.mark.parametrize("card", ["2C", "2S", "ZZ"])
def test_only_a_card_in_ones_hand_can_be_played(card):
    with refused("illegal_play"):
        after(one_suit_each(), "2C").play(2, card)


def test_the_led_suit_must_be_followed():
    round_ = after(stacked("2C", "5C KC 2D -C"), "2C")
    assert round_.legal(2) == ["5C", "KC"]
    with refused("illegal_play"):
        round_.play(2, "2D")


def test_without_the_led_suit_any_card_may_be_played_after_the_first_trick():
    round_ = after(stacked("2C 3C", "2D 2H QS -C", "3D -C", "4S -C"), "2C 2D 3D 4S 3C")
    assert round_.legal(2) == round_.hands[2]
    assert {"2H", "QS"} <= set(round_.legal(2))


def test_the_highest_card_of_the_led_suit_wins_with_the_ace_high_and_leads_next():
    assert after(stacked("2C", "KC", "AC", "TC"), "2C KC AC TC").turn == 3


def test_there_are_no_trumps():
    assert after(one_suit_each(), "2C AD AH AS").turn == 1


def test_no_card_is_played_while_a_full_trick_is_on_the_table():
    round_ = after(one_suit_each(), "2C 2D 2H")
    round_.play(4, "2S")
    assert (round_.phase, round_.turn) == ("collecting", None)
    with refused("wrong_phase"):
        round_.play(1, "3C")


@pytest.mark.parametrize("card", ["AH", "QS"])
def test_points_cannot_be_discarded_on_the_first_trick_while_holding_anything_else(card):
    round_ = after(stacked("2C", ONLY_POINTS.replace("3H", "2D")), "2C")
    assert round_.legal(2) == ["2D"]
    with refused("illegal_play"):
        round_.play(2, card)


def test_with_only_point_cards_any_is_legal_on_the_first_trick_the_queen_included():
    assert set(after(stacked("2C", ONLY_POINTS), "2C").legal(2)) == set(cards(ONLY_POINTS))


def test_hearts_cannot_be_led_until_one_has_been_discarded():
    round_ = after(stacked("2C", "AC 2H", "3C", "4C"), "2C AC 3C 4C")
    assert not round_.hearts_broken
    with refused("illegal_play"):
        round_.play(2, "2H")


def test_a_discarded_heart_lets_hearts_be_led():
    hands = stacked("2C 5C", "AC KC 2H", "3C 3H -C", "4C 6C")
    round_ = after(hands, "2C AC 3C 4C KC 3H 6C 5C")
    assert round_.hearts_broken
    assert "2H" in round_.legal(2)


def test_a_hand_of_only_hearts_may_lead_one_and_that_breaks_them():
    round_ = after(stacked("2C", ONLY_POINTS.replace("QS", "AC"), "3C", "4C"), "2C AC 3C 4C")
    assert (round_.legal(2), round_.hearts_broken) == (cards(ONLY_POINTS)[1:], False)
    round_.play(2, "3H")
    assert round_.hearts_broken


def test_the_queen_of_spades_does_not_break_hearts():
    hands = stacked("2C 5C", "AC KC 2H", "3C QS -C", "4C 6C")
    round_ = after(hands, "2C AC 3C 4C KC QS 6C 5C")
    assert not round_.hearts_broken
    assert (round_.turn, "2H" in round_.legal(2)) == (2, False)


def test_with_hearts_unbroken_a_hand_of_hearts_and_the_queen_must_lead_the_queen():
    round_ = after(stacked("2C", ONLY_POINTS.replace("3H", "AC"), "3C", "4C"), "2C AC 3C 4C")
    assert round_.legal(2) == ["QS"]


def test_a_heart_legally_played_on_the_first_trick_breaks_hearts():
    round_ = after(stacked("2C", ONLY_POINTS, "AC 2H", "4C"), "2C 3H AC 4C")
    assert "2H" in round_.legal(3)


def test_collected_point_cards_stay_with_the_winner_of_the_trick():
    round_ = after(one_suit_each(), "2C 2D 2H 2S 3C 3D AH QS")
    assert round_.taken == {1: ["2H", "AH", "QS"], 2: [], 3: [], 4: []}
    assert round_.points == {1: 15, 2: 0, 3: 0, 4: 0}


def test_all_the_hearts_and_the_queen_score_nothing_and_twenty_six_for_each_other_seat():
    plays = " ".join(rank + suit for rank in "23456789TJQKA" for suit in "CDHS")
    round_ = after(one_suit_each("SCDH"), plays)
    assert (round_.phase, round_.score()) == ("round_over", Score((26, 0, 26, 26), moon=2))


def test_twenty_five_points_are_no_moon():
    hands = one_suit_each()
    rest = " ".join(rank + suit for rank in "456789TJQKA" for suit in "CDHS")
    # Seat 2 takes the first trick and its heart. Seat 1 wins the second with the ace of diamonds.
    hands[0][1], hands[1][-1] = "AD", "3C"
    round_ = after(hands, "2C 3C 2H 2S 3D 3H 3S AD " + rest.replace("AD", "2D"))
    assert round_.score() == Score((25, 1, 0, 0), moon=None)
