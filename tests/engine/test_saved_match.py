"""An expired room's match is kept, and goes on as it stood."""

from random import Random

import pytest

from engine.room.people import REMEMBERED_AFTER_GOING, TRANSFER_MS
from engine.room.state import Ticket
from engine.saving import saved_match, snapshot
from tests.engine.table import NAMES, SECOND, Table, refused


@pytest.mark.parametrize(
    ("phase", "kept"),
    [
        ("lobby", False),
        ("passing", True),
        ("playing", True),
        ("collecting", True),
        ("round_over", True),
        ("match_over", True),
    ],
)
def test_a_match_is_kept_from_its_first_deal(phase, kept):
    table = Table.at(phase)
    table.expire()
    assert saved_match.is_worth_keeping(table.room) == kept


def test_no_match_is_kept_of_a_closed_room_a_bot_only_room_or_one_that_all_have_left():
    closed, left, bots = Table.at("playing"), Table.at("playing"), Table(lifetime_ms=5 * SECOND)
    closed.do("Ana", "close")
    left.do("Ana", "leave")
    left.do("Bia", "leave")
    left.expire()
    bots.enter("Ana")
    bots.expire()
    assert [saved_match.is_worth_keeping(t.room) for t in (closed, left, bots)] == [False] * 3


def test_those_who_were_dealt_cards_may_resume_unless_they_left_or_were_removed():
    table = Table.at("playing", 4)
    table.do("Ana", "stand")
    table.do("Bia", "leave")
    table.do("Ana", "remove_person", person=table.ids["Caio"])
    table.enter("Eva")
    table.drop("Davi")
    table.wait(121 * SECOND)
    assert table.you("Davi")["seat"] is None
    assert [name for name in table.ids if table.may_resume(name)] == ["Ana", "Davi"]


def test_playing_an_earlier_match_gives_no_right_to_this_one():
    table = Table.at("playing")
    table.do("Ana", "new_match")
    table.do("Bia", "stand")
    table.do("Ana", "add_bot", seat=2)
    table.do("Ana", "start")
    assert (table.may_resume("Ana"), table.may_resume("Bia")) == (True, False)


def test_a_lone_player_goes_on_at_once_with_at_least_five_seconds():
    table = Table.at("playing", 1, turn_ms=15 * SECOND)
    table.wait(14 * SECOND)
    you, match_id = table.you("Ana"), table.view["match_id"]
    table.resume("Ana")
    assert (table.you("Ana"), table.view["match_id"]) == (you, match_id)
    assert (table.view["paused"], table.seat(1)["deadline_ms"]) == (False, 5 * SECOND)


def test_a_pause_of_the_hosts_outlasts_the_expiry():
    table = Table.at("playing", 1)
    table.do("Ana", "pause")
    table.resume("Ana")
    assert table.view["pause_reason"] == "host"


def test_with_others_seated_it_waits_so_that_nobody_loses_a_seat():
    table = Table.at("playing", 3)
    table.resume("Caio")
    table.wait(3_600 * SECOND)
    assert (table.view["pause_reason"], table.host) == ("host", "Caio")
    assert table.seats("name")[:3] == ["Ana", "Bia", "Caio"]
    assert table.view["signals"][-1]["kind"] == "resumed"


def test_whoever_resumed_keeps_the_game_going_and_no_more_until_the_creator_is_there():
    table = Table.at("playing", 3)
    table.resume("Bia")
    table.enter("Caio")
    assert table.you("Bia")["caretaker"]
    table.refuse("not_allowed", "Bia", "close")
    table.refuse("not_allowed", "Bia", "new_match")
    table.refuse("not_allowed", "Bia", "remove_person", person=table.ids["Caio"])
    table.refuse("not_host", "Caio", "close")
    table.do("Bia", "set_bot", seat=4, level="easy")
    table.do("Bia", "resume")
    table.enter("Ana")
    assert (table.host, table.you("Bia")["caretaker"]) == ("Ana", False)
    table.do("Ana", "close")


def test_whoever_resumed_may_begin_the_next_match_once_this_one_is_over():
    table = Table.at("playing")
    table.resume("Bia")
    table.do("Bia", "resume")
    table.play_until("match_over")
    table.do("Bia", "new_match")
    assert table.view["phase"] == "lobby"


def test_whoever_resumed_is_a_full_host_if_the_room_had_passed_to_them():
    table = Table.at("playing")
    table.do("Ana", "leave")
    table.resume("Bia")
    table.do("Bia", "close")
    assert table.room.ended == "closed"


@pytest.mark.parametrize(("wall_ms", "works"), [(TRANSFER_MS - 1, True), (TRANSFER_MS, False)])
def test_a_transfer_lapses_by_the_wall_clock_while_the_match_is_saved(wall_ms, works):
    table = Table.at("playing")
    ticket = Ticket("salt", "new device", until_ms=TRANSFER_MS)
    table.room.offer_transfer(table.ids["Bia"], "secret", table.now, ticket)
    table.resume("Ana", wall_ms)
    person = table.room.enter(["new device", "spare"], "Outra", table.now)
    assert (person.id == table.ids["Bia"], person.name) == (works, "Bia" if works else "Outra")
    with refused("no_person"):
        table.room.enter(["a third"], "Eva", table.now, transfer="secret")


def test_a_player_who_lost_their_seat_is_remembered_however_many_watchers_come_and_go():
    table = Table.at("playing")
    table.drop("Bia")
    table.wait(121 * SECOND)
    for number in range(2 * REMEMBERED_AFTER_GOING):
        table.enter(f"W{number}", watch=True)
        table.do(f"W{number}", "leave")
    assert table.may_resume("Bia")


def test_a_removal_and_the_ids_in_use_outlast_a_reopening():
    table = Table.at("playing")
    table.do("Ana", "remove_person", person=table.ids["Bia"])
    match_id = table.view["match_id"]
    table.expire()
    expired = snapshot.load_expired(snapshot.dump_expired(table.room, 1))
    table.room = snapshot.reopen("ABCDEF", expired, table.deal, table.now)
    with refused("removed"):
        table.enter("Bia")
    table.enter("Caio")
    assert (table.ids["Caio"], table.view["match_id"] != match_id) == ("p3", True)


@pytest.mark.parametrize("data", [b"", b"{}", b"x\x9c\x03\x00\x00\x00\x00\x01"])
def test_a_damaged_saved_match_is_unreadable(data):
    with pytest.raises(snapshot.Unreadable):
        saved_match.load(data)


def course_of(table: Table, interruptions: Random | None) -> tuple[list, int]:
    """Every position of a whole match, as each person sees it."""
    positions, resumed, names = [], 0, list(table.ids)
    while not table.room.match.winner:
        table.step()
        if interruptions and table.room.match.under_way and interruptions.random() < 0.03:
            opener, *others = interruptions.sample(names, len(names))
            table.resume(opener)
            for name in others:
                table.enter(name)
            table.do(table.host, "resume")
            resumed += 1
        # Only the news may differ.
        view = {key: part for key, part in table.view.items() if key not in ("events", "signals")}
        positions.append((view, [table.you(name) for name in names]))
    return positions, resumed


@pytest.mark.parametrize("seed", range(8))
def test_a_match_resumed_at_random_moments_is_the_same_as_one_never_interrupted(seed):
    people = 1 + seed % len(NAMES)
    plain, _ = course_of(Table.seated(people), None)
    interrupted, resumed = course_of(Table.seated(people), Random(seed))
    assert resumed > 3
    assert interrupted == plain
