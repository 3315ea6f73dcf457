from random import Random

import pytest

from engine.bots import medium
from engine.bots.counting import Count
from engine.bots.knowledge import knowledge_of
from engine.cards import SEATS
from engine.match import Match, shuffled_hands
from tests.engine.bots.positions import MOON_UNDER_WAY, OPENING, position
from tests.engine.deals import any_hands, cards


def plays(hand: str, *tricks: str, **more) -> str:
    return medium.choose_play(position(hand, *tricks, **more))


def passes(hand: str) -> set[str]:
    return set(medium.choose_pass(position(hand)))


def test_it_counts_the_cards_still_out_and_who_is_void():
    count = Count(position("6C AC 2D", OPENING, "4: 7C 8C 3D KC", "3:"))
    assert (count.out["C"], count.below["6C"], count.below["AC"]) == (4, 0, 4)
    assert (count.holders("C"), count.holders("D")) == ([1, 4], [1, 2, 4])


def test_it_remembers_who_was_passed_the_queen():
    assert Count(position("2D", OPENING, "4:", passed="QS KS AS")).queen_suspects == [1]


def test_it_passes_poorly_guarded_high_spades():
    assert passes("2C 5C 7C 9C 3D 6D 8D 2H 4H 6H QS KS AS") == {"QS", "KS", "AS"}


def test_it_keeps_a_well_guarded_queen_and_her_guards():
    assert passes("2C 3C AC 3D 4D KD AH 2S 4S 6S 8S TS QS") == {"AC", "KD", "AH"}


def test_it_keeps_low_spades_and_passes_high_cards():
    assert passes("2C 3C 4C 2D 3D 4D 5D QH KH AH 9S TS JS") == {"QH", "KH", "AH"}


def test_it_passes_to_make_a_void():
    assert passes("2C 3C 4C 5C 7D 8D 9D 2H 3H 4H TH 2S 3S") == {"7D", "8D", "9D"}


def test_it_sheds_its_highest_club_on_the_first_trick():
    assert plays("3C 9C AC 4D", "1: 2C") == "AC"


def test_it_ducks_the_queen_when_last():
    assert plays("4S JS AS 2D", OPENING, "4: 5S QS 2S") == "JS"


@pytest.mark.parametrize("trick", ["4: AS", "4: 5S AS", "4: 5S AS 2S"])
def test_holding_the_king_and_queen_it_drops_the_queen_under_the_ace(trick):
    assert plays("3S QS KS 2D", OPENING, trick) == "QS"


def test_it_wins_with_the_king_rather_than_take_its_own_queen():
    assert plays("QS KS 2D", OPENING, "4: 5S 9S 2S") == "KS"


def test_it_does_not_play_the_ace_of_spades_ahead_of_the_queen():
    assert plays("9S AS 2D", OPENING, "4: 5S") == "9S"


def test_it_sheds_the_ace_of_spades_when_last_to_a_clean_trick():
    assert plays("3S AS 2D", OPENING, "4: 5S 9S 2S") == "AS"


def test_it_sheds_the_ace_of_spades_once_the_seat_it_gave_the_queen_has_played():
    same = "3S AS 2D", OPENING, "4: 5S 9S"
    assert plays(*same) == "3S"
    assert plays(*same, passed="QS KH AH", pass_to="right") == "AS"


def test_it_ducks_a_trick_with_points_as_high_as_it_can():
    assert plays("2D 9D KD", OPENING, "4: TD 5H 3D") == "9D"


def test_forced_to_win_it_sheds_its_highest_card():
    assert plays("JD KD 2S", OPENING, "4: TD 5H 3D") == "KD"


def test_it_ducks_when_a_seat_behind_it_is_known_to_be_void():
    earlier = OPENING, "4: KD 4D 5D 4S"
    assert plays("2D AD 3S", *earlier, "4: 7D 8D") == "2D"


def test_it_discards_the_queen_then_her_catchers_then_high_hearts():
    hand = cards("QS AS AH 2S 3H 7C")
    for card in hand[:3]:
        assert plays(" ".join(hand[hand.index(card) :]), OPENING, "4: 7D") == card


def test_it_leads_spades_to_drive_out_the_queen():
    assert plays("4S 9S JS 8D 9D 9C", OPENING, "4:")[1] == "S"


@pytest.mark.parametrize("high", ["QS", "KS", "AS"])
def test_it_does_not_lead_away_the_guards_of_a_high_spade(high):
    assert plays(f"2S 4S {high} 8D 9D 9C", OPENING, "4:")[1] != "S"


def test_it_does_not_lead_a_suit_in_which_all_others_are_void():
    earlier = OPENING, "4: AC KC QC JC", "4: TC 2D 3D 4D"
    assert plays("6C 7C 8C 9C KD", *earlier, "4:") == "KD"
    # Even the queen is a better try: she may lose the lead, which a club never will.
    assert plays("6C 7C 8C 9C QS", *earlier, "4:") == "QS"


def test_it_takes_a_heart_to_stop_a_moon():
    assert plays("6H AH 2D", *MOON_UNDER_WAY, "2: KH 7H 8H") == "AH"
    assert plays("2D AD 6H", *MOON_UNDER_WAY, "2: KD 7H 3D") == "AD"


def test_it_ducks_the_same_trick_when_the_points_are_already_split():
    split = *MOON_UNDER_WAY, "2: 6C AC 9H 9C", "3: 4D 5D 6D QD"
    assert plays("6H AH 2D", *split, "2: KH 7H 8H") == "6H"


def test_it_keeps_its_high_heart_while_the_shooter_is_winning():
    assert plays("6H KH 2D", *MOON_UNDER_WAY, "2: AH") == "6H"
    assert plays("AH 9S", *MOON_UNDER_WAY, "2: AD") == "9S"


def test_it_gives_a_heart_to_a_trick_that_the_shooter_has_lost():
    assert plays("6H KS", *MOON_UNDER_WAY, "2: 3D AD 4D") == "6H"


def test_it_leads_the_master_heart_to_stop_a_moon():
    assert plays("AH 2D", *MOON_UNDER_WAY, "2: 3D AD 4D 5D", "3:") == "AH"


def play_round(hands, number, chance, random_seats) -> list[int]:
    match = Match(number)
    round_ = match.deal(hands)
    for seat in SEATS if round_.phase == "passing" else ():
        known = knowledge_of(match, seat)
        at_random = seat in random_seats
        round_.pass_cards(
            seat, chance.sample(known.hand, 3) if at_random else medium.choose_pass(known)
        )
    while match.in_round:
        known = knowledge_of(match, round_.turn)
        at_random = known.seat in random_seats
        round_.play(
            known.seat, chance.choice(known.legal) if at_random else medium.choose_play(known)
        )
        if round_.phase == "collecting":
            match.collect()
    return match.totals


def test_every_choice_is_legal_even_with_lopsided_hands_and_wild_opponents():
    chance = Random(1)
    for number in range(1, 401):
        wild = chance.sample(SEATS, chance.randint(0, 3))
        assert sum(play_round(any_hands(chance), number, chance, wild)) in (26, 78)


def test_it_takes_under_a_third_of_the_points_of_random_players_on_the_same_deals():
    chance, own, theirs = Random(1), 0, 0
    for number in range(1, 151):
        hands = shuffled_hands(chance)
        for wild in ((1, 3), (2, 4)):
            totals = play_round(hands, number, chance, wild)
            theirs += sum(totals[seat - 1] for seat in wild)
            own += sum(totals[seat - 1] for seat in SEATS if seat not in wild)
    assert own < theirs / 3
