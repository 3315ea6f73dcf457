"""Saved rooms.

The files in `snapshots/format-1` stand for the games in people's stores. Every later version must
open them as they are: never regenerate them.
"""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from engine.room import views
from engine.round import Round, Score
from engine.saving import snapshot
from tests.engine.damage import ODD_VALUES, REMOVED, changed, damaged, paths
from tests.engine.deals import cards
from tests.engine.table import SECOND, Table, refused

FORMAT_1 = Path(__file__).parent / "snapshots" / "format-1"
PHASES = ["lobby", "passing", "playing", "collecting", "round_over", "match_over"]
SAVED = {name: (FORMAT_1 / f"{name}.json").read_bytes() for name in [*PHASES, "bot_only"]}
FINISHED_ROUND = (FORMAT_1 / "finished_round.json").read_bytes()


def recovered(data: bytes) -> Table:
    table = Table()
    table.room = snapshot.recover(data, table.deal, table.now)
    return table


def reopened(name: str) -> Table:
    table = recovered(SAVED[name])
    table.enter("Ana")
    table.enter("Bia")
    return table


@pytest.mark.parametrize("phase", PHASES)
def test_a_saved_room_opens_with_its_options_and_people_and_plays_to_a_winner(phase):
    table = reopened(phase)
    view = table.view
    assert (view["phase"], view["code"], view["name"]) == (phase, "ABCDEF", "Sexta à noite")
    assert (view["public"], view["turn_seconds"], table.host) == (True, 30, "Ana")
    assert (table.you("Ana")["seat"], table.you("Bia")["seat"]) == (1, 2)
    assert table.room.seq > json.loads(SAVED[phase])["seq"]

    table.do("Ana", "resume")
    while table.room.match.in_round:
        table.step()
    for seat in table.view["seats"]:
        if seat["kind"] == "free":
            table.do("Ana", "add_bot", seat=seat["seat"])
    table.play_until("match_over")
    assert max(table.seats("total")) >= 100


def test_the_saved_lobby_keeps_its_bots_level_and_who_was_removed():
    table = reopened("lobby")
    assert table.seats("kind") == ["human", "human", "bot", "free"]
    assert table.seat(3)["level"] == "hard"
    with refused("removed"):
        table.enter("Eva")


def test_the_saved_pass_keeps_the_selection_its_id_and_the_time_left():
    table = reopened("passing")
    assert table.seats("passed") == [True, False, True, True]
    assert table.seats("deadline_ms") == [None, 20 * SECOND, None, None]
    assert table.you("Bia")["hand"] == cards("5C 6C 7C 5D 6D 7D 5H 6H 7H 6S 7S 8S 9S")
    table.do("Ana", "pass", cards=cards("2C 3C 4C"), id="my-pass")
    table.move("Bia")
    assert table.you("Bia")["received"] == cards("3S 4S 5S")


def test_the_saved_play_resumes_in_mid_trick_with_its_pending_seat_changes():
    table = reopened("playing")
    assert table.view["trick"] == [{"seat": 4, "card": "TS"}, {"seat": 1, "card": "2S"}]
    assert (table.view["tricks_collected"], table.view["last_trick"]["winner"]) == (6, 4)
    assert (table.view["turn"], table.seat(2)["deadline_ms"]) == (2, 18 * SECOND)
    assert table.you("Bia")["hand"] == cards("5H 6H 7H 3S 4S 5S 6S")
    assert table.you("Bia")["legal"] == cards("3S 4S 5S 6S")
    table.play_until("round_over")
    assert table.seats("name") == ["Ana", "Bia", "Eva", None]


def test_the_saved_collection_is_still_paused_with_the_time_it_had_left():
    table = reopened("collecting")
    assert [play["card"] for play in table.view["trick"]] == cards("2C 5C 8C AC")
    assert (table.view["pause_reason"], table.you("Ana")["received"]) == ("host", cards("AH KS AS"))
    table.do("Ana", "resume")
    assert table.room.deadline() == table.now + 700
    table.wait(700)
    assert table.view["turn"] == 4


def test_the_saved_result_keeps_its_moon_and_the_pass_cycle_goes_on():
    table = reopened("round_over")
    assert (table.view["result"]["moon"], table.seats("total")) == (4, [26, 26, 26, 0])
    table.do("Ana", "start")
    assert (table.view["round"], table.view["pass_to"]) == (2, "right")


def test_the_saved_end_of_a_match_keeps_its_sheet_and_winner():
    table = reopened("match_over")
    assert (table.view["winner"], table.seats("total")) == (4, [108, 74, 43, 9])
    assert [score["points"][0] for score in table.view["sheet"]] == [26, 18, 2, 18, 22, 5, 17]
    table.do("Ana", "new_match")
    assert (table.view["match"], table.view["phase"]) == (2, "lobby")


def test_the_saved_bot_only_room_deals_again_and_ends_on_time():
    table = recovered(SAVED["bot_only"])
    table.wait(42 * SECOND - 1)
    assert (table.view["round"], table.room.ended) == (2, None)
    table.wait(1)
    assert table.room.ended == "expired"


def test_the_stored_round_keeps_its_players_passes_and_plays():
    finished = snapshot.load_round(FINISHED_ROUND)
    assert (finished.match, finished.number, finished.seated_at_end) == (
        1,
        1,
        ["p1", "p2", None, None],
    )
    assert finished.log.passes[2] == cards("9C TC QS")
    assert Round.replay(finished.log).score() == Score((26, 26, 26, 0), moon=4)


def test_a_finished_round_is_stored_and_loaded_unchanged():
    [finished] = Table.at("round_over").room.finished_rounds
    assert snapshot.load_round(snapshot.dump_round(finished)) == finished


def test_a_snapshot_from_a_newer_version_is_told_apart_from_a_damaged_one():
    with pytest.raises(snapshot.FromNewerVersion):
        recovered(b'{"format": 4, "of another shape": true}')
    with pytest.raises(snapshot.Unreadable) as caught:
        recovered(SAVED["playing"][:-20])
    assert not isinstance(caught.value, snapshot.FromNewerVersion)


@pytest.mark.parametrize(
    "data", [b"", b"\xff", b"[]", b'{"format": 1}', b'{"a":' * 100_000], ids=len
)
def test_what_is_no_snapshot_is_unreadable(data):
    with pytest.raises(snapshot.Unreadable):
        recovered(data)


def test_a_deal_that_is_no_deck_is_unreadable_and_the_error_quotes_no_card():
    with pytest.raises(snapshot.Unreadable, match=r"^not a readable snapshot \(\w+\)$"):
        recovered(SAVED["passing"].replace(b'"6H"', b'"7H"'))


def check_unreadable_or_sound(data: bytes) -> None:
    """A room that loads can be entered, shown, ticked and saved again."""
    try:
        table = recovered(data)
    except snapshot.Unreadable:
        return
    room = table.room
    room.options = replace(room.options, max_people=99)
    table.enter("Zeca")
    for _ in range(12):
        json.dumps([table.view, views.summary(room)])
        json.dumps([views.you_view(room, person) for person in room.people.by_id])
        if (deadline := room.deadline()) is not None:
            assert deadline >= table.now
            table.now = deadline
            room.tick(deadline)
    table.drop("Zeca")
    assert room.ended or room.deadline() is not None
    table.crash()


@pytest.mark.parametrize("name", ["playing", "bot_only"])
def test_any_one_wrong_value_leaves_a_snapshot_unreadable_or_sound(name):
    document = json.loads(SAVED[name])
    for path in paths(document):
        # One entry of a long list of cards or ids is much like the next.
        if not (isinstance(path[-1], int) and path[-1] > 3):
            for value in (REMOVED, *ODD_VALUES):
                check_unreadable_or_sound(json.dumps(changed(document, path, value)).encode())


@settings(max_examples=400, derandomize=True, deadline=None)
@given(damaged(list(SAVED.values())))
def test_any_damage_leaves_a_snapshot_unreadable_or_sound(data):
    check_unreadable_or_sound(data)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(damaged([FINISHED_ROUND]) | st.binary())
def test_any_damage_leaves_a_stored_round_unreadable_or_whole(data):
    try:
        finished = snapshot.load_round(data)
    except snapshot.Unreadable:
        return
    assert sum(Round.replay(finished.log).points.values()) == 26
