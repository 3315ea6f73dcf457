"""The medium bot against a seat that goes for the moon."""

import pytest

from benchmarks.shooters import SHOOTERS, moon_share
from engine.bots import medium
from engine.bots.moon import find_shooter
from tests.engine.bots.positions import OPENING, position

BOLD = OPENING, "4: AD 2D 3D 4D", "4: KD 5D 6D 7D", "4: AS 2S 3S 4S"


def test_bold_leads_give_a_shooter_away_before_it_has_a_point():
    assert find_shooter(position("6C 9D", *BOLD[:3], "4: 8D")) is None
    assert find_shooter(position("6C 9D", *BOLD, "4: 8D")) == 4


def test_nobody_is_shooting_once_another_seat_has_a_point():
    assert find_shooter(position("6C 9D", *BOLD, "4: 6C AC 2H 7C", "1: 8D")) is None


def test_it_stops_a_shooter_that_has_the_queen_and_three_hearts():
    earlier = OPENING, "4: AS QS 2S 3S", "4: AD 2D 3D 2H", "4: AC 6C 3H 4H"
    assert medium.choose_play(position("5H AH 9D", *earlier, "4: KH 6H 7H")) == "AH"


@pytest.mark.parametrize("shooter", SHOOTERS, ids=str)
def test_a_hand_of_high_cards_rarely_shoots_the_moon(shooter):
    assert moon_share(shooter, "medium", rounds=200, seed=1) < 0.15


def test_the_same_shooter_gets_past_players_that_do_not_watch_for_it():
    assert moon_share(SHOOTERS[0], "easy", rounds=200, seed=1) > 0.15
