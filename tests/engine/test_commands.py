"""What holds for any command: repeats, stale moves and the order of errors."""

from engine.saving import snapshot
from tests.engine.table import SECOND, Table


def test_a_repeated_id_is_acknowledged_and_not_applied_twice():
    table = Table.seated()
    table.do("Ana", "pause", id="same")
    table.do("Ana", "resume")
    before = snapshot.dump(table.room)
    table.do("Ana", "pause", id="same")
    assert snapshot.dump(table.room) == before


def test_a_repeated_move_is_acknowledged_rather_than_stale():
    table = Table.at("playing")
    seq = table.room.seq
    for _ in range(2):
        table.do("Ana", "play", card="2C", seq=seq, id="same")
    assert table.room.seq == seq + 1


def test_an_id_is_remembered_across_a_reconnection():
    table = Table.seated()
    table.do("Ana", "new_match", id="same")
    table.drop("Ana")
    table.enter("Ana")
    table.do("Ana", "new_match", id="same")
    assert table.view["match"] == 2


def test_the_id_of_a_refused_command_can_be_used_again():
    table = Table.at("playing")
    table.refuse("illegal_play", "Ana", "play", card="3C", id="same")
    table.do("Ana", "play", card="2C", id="same")
    assert table.view["turn"] == 2


def test_two_people_may_use_the_same_id():
    table = Table.at("passing")
    table.move("Ana", id="same")
    table.move("Bia", id="same")
    assert table.seats("passed")[:2] == [True, True]


def test_a_pass_is_not_made_stale_by_what_others_do_meanwhile():
    table = Table.at("passing")
    seq = table.room.seq
    table.move("Bia")
    table.wait(SECOND)
    table.enter("Eva")
    table.do("Ana", "pause")
    table.do("Ana", "resume")
    table.move("Ana", seq=seq)
    assert table.view["phase"] == "playing"


def test_a_play_chosen_for_an_earlier_turn_is_stale_even_if_it_is_legal_now():
    table = Table.at("playing", turn_ms=15 * SECOND)
    seq = table.room.seq
    table.wait(15 * SECOND)
    table.play_until_turn_of("Ana")
    table.refuse("stale", "Ana", "play", card=table.you("Ana")["legal"][0], seq=seq)


def test_a_play_chosen_before_the_turn_came_is_stale():
    table = Table.at("playing")
    seq = table.room.seq
    table.move("Ana")
    table.refuse("stale", "Bia", "play", card=table.you("Bia")["legal"][0], seq=seq)


def test_a_lead_chosen_before_the_trick_was_collected_is_stale():
    table = Table.at("collecting", 4)
    seq = table.room.seq
    table.step()
    table.refuse("stale", "Davi", "play", card=table.you("Davi")["legal"][0], seq=seq)


def test_a_play_from_a_finished_round_is_stale_in_a_new_seat_too():
    table = Table.at("playing")
    seq = table.room.seq
    table.play_until("round_over")
    table.do("Ana", "sit", seat=3)
    table.refuse("stale", "Ana", "play", card="2C", seq=seq)


def test_a_pass_chosen_for_another_deal_is_stale():
    table = Table.at("passing")
    seq = table.room.seq
    table.do("Ana", "new_match")
    table.do("Ana", "start")
    table.refuse("stale", "Ana", "pass", cards=table.you("Ana")["hand"][:3], seq=seq)


def test_a_move_from_a_state_that_never_was_is_stale():
    table = Table.at("playing")
    table.refuse("stale", "Ana", "play", card="2C", seq=table.room.seq + 1)


def test_a_move_gets_the_first_error_that_applies():
    table = Table.at("passing")
    table.enter("Eva")
    table.do("Ana", "pause")
    table.refuse("not_seated", "Eva", "play", card="AS", seq=0)
    table.refuse("stale", "Bia", "play", card="AS", seq=0)
    table.refuse("paused", "Bia", "play", card="AS")
    table.do("Ana", "resume")
    table.refuse("wrong_phase", "Bia", "play", card="AS")
    table.refuse("illegal_pass", "Bia", "pass", cards=[])
    table.play_until("playing")
    table.refuse("wrong_phase", "Bia", "pass", cards=[])
    table.refuse("not_your_turn", "Bia", "play", card="AS")
    table.refuse("illegal_play", "Ana", "play", card="AS")


def test_a_move_in_the_lobby_is_in_the_wrong_phase():
    table = Table.seated()
    table.refuse("wrong_phase", "Ana", "play", card="2C")
    table.refuse("wrong_phase", "Ana", "pass", cards=["2C", "3C", "4C"])


def test_a_start_gets_the_first_error_that_applies():
    table = Table.at("match_over")
    table.do("Ana", "remove_bot", seat=4)
    table.do("Ana", "pause")
    table.refuse("not_host", "Bia", "start")
    table.refuse("paused", "Ana", "start")
    table.do("Ana", "resume")
    table.refuse("wrong_phase", "Ana", "start")
    table.do("Ana", "new_match")
    table.refuse("table_not_full", "Ana", "start")


def test_every_pass_and_play_is_counted_and_a_finished_round_is_handed_over_once():
    table = Table.at("round_over")
    table.wait(60 * SECOND)
    [finished] = table.room.finished_rounds
    assert (finished.match, finished.number, finished.seated_at_end) == (
        1,
        1,
        ["p1", "p2", None, None],
    )
    assert (len(finished.log.plays), table.room.moves) == (52, 56)
