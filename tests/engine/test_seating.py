"""Taking, reserving and giving up seats."""

import pytest

from tests.engine.table import SECOND, Table


def test_a_room_starts_with_four_free_seats():
    assert Table().seats("kind") == ["free"] * 4


def test_the_creator_hosts_and_chooses_a_seat_like_anyone_else():
    table = Table()
    table.enter("Bia")
    table.enter("Ana")
    assert (table.host, table.you("Ana")["seat"]) == ("Ana", None)
    table.do("Ana", "sit", seat=3)
    assert table.seats("name") == [None, None, "Ana", None]


def test_a_persons_seat_cannot_be_taken():
    Table.seated().refuse("seat_taken", "Bia", "sit", seat=1)


def test_up_to_three_bots_can_be_added():
    table = Table.seated(1)
    table.do("Ana", "stand")
    assert table.seats("kind") == ["free", "bot", "bot", "bot"]
    table.refuse("too_many_bots", "Ana", "add_bot", seat=1)


@pytest.mark.parametrize("seat", [1, 2])
def test_a_bot_is_added_only_to_a_free_seat(seat):
    Table.seated(1).refuse("seat_taken", "Ana", "add_bot", seat=seat)


def test_a_bot_has_the_level_asked_for_or_else_medium():
    table = Table.seated()
    table.do("Bia", "stand")
    table.do("Ana", "add_bot", seat=2, level="easy")
    assert table.seats("level") == [None, "easy", "medium", "medium"]


def test_a_round_starts_only_with_all_four_seats_filled():
    table = Table.seated()
    table.do("Ana", "remove_bot", seat=4)
    table.refuse("table_not_full", "Ana", "start")


def test_a_host_who_only_watches_can_start_a_round_for_others():
    table = Table.seated()
    table.do("Ana", "stand")
    table.do("Ana", "add_bot", seat=1)
    table.do("Ana", "start")
    assert table.you("Bia")["must"] == "pass"


@pytest.mark.parametrize("phase", ["lobby", "round_over"])
def test_between_rounds_a_person_may_move_to_a_free_seat(phase):
    table = Table.at(phase)
    table.do("Ana", "remove_bot", seat=4)
    table.do("Bia", "sit", seat=4)
    assert table.seats("kind") == ["human", "free", "bot", "human"]


@pytest.mark.parametrize("phase", ["lobby", "round_over"])
def test_between_rounds_a_person_may_take_a_bots_seat(phase):
    table = Table.at(phase)
    table.do("Bia", "sit", seat=3)
    assert table.seats("kind") == ["human", "free", "human", "bot"]


def test_a_player_cannot_change_seats_during_a_round():
    Table.at("playing").refuse("wrong_phase", "Bia", "sit", seat=3)


def test_standing_needs_a_seat_or_a_reservation():
    table = Table.seated()
    table.enter("Eva")
    table.refuse("not_seated", "Eva", "stand")


# Entering during a round


@pytest.mark.parametrize("phase", ["passing", "playing", "collecting"])
def test_entering_during_a_round_reserves_the_lowest_seat_that_a_bot_plays(phase):
    table = Table.at(phase)
    table.enter("Eva")
    assert (table.you("Eva")["seat"], table.you("Eva")["reserved"]) == (None, 3)
    assert table.seats("reserved_by") == [None, None, "Eva", None]


def test_entering_between_rounds_reserves_nothing():
    table = Table.at("round_over")
    table.enter("Eva")
    assert (table.you("Eva")["seat"], table.you("Eva")["reserved"]) == (None, None)


def test_a_seat_about_to_be_free_is_reserved_before_the_lowest():
    table = Table.at("playing")
    table.do("Ana", "remove_bot", seat=4)
    table.enter("Eva")
    assert table.you("Eva")["reserved"] == 4


def test_ones_own_former_seat_is_reserved_before_any_other():
    table = Table.at("playing", 4)
    table.do("Bia", "leave")
    table.do("Davi", "leave")
    table.do("Ana", "add_bot", seat=4)
    table.enter("Davi")
    assert table.you("Davi")["reserved"] == 4


def test_a_reserved_seat_is_not_reserved_again_and_with_none_left_a_person_watches():
    table = Table.at("playing")
    for name in ("Eva", "Flor", "Gil"):
        table.enter(name)
    assert [table.you(name)["reserved"] for name in ("Eva", "Flor", "Gil")] == [3, 4, None]
    table.refuse("seat_taken", "Gil", "sit", seat=3)
    table.refuse("seat_taken", "Gil", "sit", seat=1)


def test_entering_to_watch_reserves_nothing():
    table = Table.at("playing")
    table.enter("Eva", watch=True)
    assert table.seats("reserved_by") == [None] * 4


def test_a_reservation_can_be_moved():
    table = Table.at("playing")
    table.enter("Eva")
    table.do("Eva", "sit", seat=4)
    assert table.seats("reserved_by") == [None, None, None, "Eva"]


@pytest.mark.parametrize("how", ["stand", "leave"])
def test_a_reservation_ends_when_it_is_cancelled_or_its_holder_leaves(how):
    table = Table.at("playing")
    table.enter("Eva")
    table.do("Eva", how)
    assert table.seats("reserved_by") == [None] * 4
    table.play_until("round_over")
    assert table.seat(3)["kind"] == "bot"


def test_a_reservation_lapses_after_two_minutes_of_absence():
    table = Table.at("playing")
    table.enter("Eva")
    table.drop("Eva")
    table.wait(120 * SECOND - 1)
    assert table.seat(3)["reserved_by"] == "Eva"
    table.wait(1)
    assert table.seat(3)["reserved_by"] is None


def test_the_holder_of_a_reservation_cannot_play_the_seat():
    table = Table.at("passing")
    table.enter("Eva")
    table.refuse("not_seated", "Eva", "pass", cards=table.room.match.round.hands[3][:3])


def test_a_reservation_becomes_the_seat_at_the_result():
    table = Table.at("playing")
    table.enter("Eva")
    table.play_until("round_over")
    assert (table.you("Eva")["seat"], table.you("Eva")["reserved"]) == (3, None)
    assert (table.seat(3)["kind"], table.seat(3)["reserved_by"]) == ("human", None)


def test_a_mere_reconnection_changes_no_seat():
    table = Table.at("playing")
    table.enter("Eva", watch=True)
    table.drop("Bia", "Eva")
    table.enter("Bia", watch=True)
    table.enter("Eva")
    assert table.you("Bia")["seat"] == 2
    assert table.seats("reserved_by") == [None] * 4


# Leaving


@pytest.mark.parametrize("how", ["stand", "leave"])
def test_a_bot_plays_for_someone_who_goes_until_the_result_and_then_the_seat_is_free(how):
    table = Table.at("playing")
    table.do("Bia", how)
    assert (table.seat(2)["kind"], table.seat(2)["stand_in"]) == ("bot", True)
    assert table.people == (["Ana", "Bia"] if how == "stand" else ["Ana"])
    table.play_until("round_over")
    assert table.seat(2)["kind"] == "free"


def test_the_seat_of_someone_who_left_goes_to_whoever_reserved_it():
    table = Table.at("playing")
    table.do("Bia", "leave")
    table.enter("Eva")
    table.do("Eva", "sit", seat=2)
    table.play_until("round_over")
    assert table.seat(2)["name"] == "Eva"


def test_a_stand_in_does_not_count_toward_the_three_bots():
    table = Table.at("playing", 1)
    table.do("Ana", "stand")
    assert table.seats("kind") == ["bot"] * 4
    table.play_until("round_over")
    assert table.seats("kind") == ["free", "bot", "bot", "bot"]


def test_a_stand_in_can_be_kept_as_the_third_bot_but_not_as_the_fourth():
    table = Table.at("playing")
    table.do("Ana", "stand")
    table.do("Bia", "stand")
    table.do("Ana", "add_bot", seat=2)
    table.refuse("too_many_bots", "Ana", "add_bot", seat=1)
    table.play_until("round_over")
    assert table.seats("kind") == ["free", "bot", "bot", "bot"]


def test_a_stand_in_keeps_a_pass_that_was_already_confirmed():
    table = Table.at("passing")
    table.do("Ana", "pass", cards=["2D", "2H", "2S"])
    table.do("Ana", "leave")
    table.play_until("playing")
    assert table.you("Bia")["received"] == ["2D", "2H", "2S"]


@pytest.mark.parametrize("phase", ["lobby", "round_over"])
def test_leaving_between_rounds_frees_the_seat_at_once(phase):
    table = Table.at(phase)
    table.do("Bia", "leave")
    assert table.seat(2)["kind"] == "free"


# Removing bots


def test_a_bot_removed_between_rounds_goes_at_once():
    table = Table.at("round_over")
    table.do("Ana", "remove_bot", seat=3)
    assert table.seat(3)["kind"] == "free"


def test_a_bot_removed_during_a_round_plays_to_the_result():
    table = Table.at("passing")
    table.do("Ana", "remove_bot", seat=3)
    assert (table.seat(3)["kind"], table.seat(3)["leaving"]) == ("bot", True)
    table.play_until("round_over")
    assert table.seats("kind") == ["human", "human", "free", "bot"]


def test_adding_a_leaving_bot_again_cancels_its_exit():
    table = Table.at("playing", 1)
    table.do("Ana", "remove_bot", seat=3)
    table.do("Ana", "add_bot", seat=3)
    table.play_until("round_over")
    assert table.seat(3)["kind"] == "bot"


def test_a_leaving_bot_counts_toward_the_three_until_it_goes():
    table = Table.at("playing", 1)
    table.do("Ana", "remove_bot", seat=3)
    table.do("Ana", "stand")
    table.refuse("too_many_bots", "Ana", "add_bot", seat=1)
    table.play_until("round_over")
    table.do("Ana", "add_bot", seat=1)
    assert table.seats("kind") == ["bot", "bot", "free", "bot"]


def test_only_a_bot_can_be_removed_as_one():
    table = Table.seated()
    table.refuse("no_bot", "Ana", "remove_bot", seat=2)
    table.do("Bia", "stand")
    table.refuse("no_bot", "Ana", "remove_bot", seat=2)


def test_points_belong_to_the_seat_and_whoever_takes_it_inherits_them():
    table = Table.at("round_over")
    totals = table.seats("total")
    assert totals[1] != totals[3]
    table.do("Bia", "sit", seat=4)
    table.enter("Eva")
    table.do("Eva", "sit", seat=2)
    assert table.seats("total") == totals
