import pytest

from tests.engine.table import SECOND, Table

HOUR = 3_600 * SECOND


def test_a_bot_only_room_has_four_bots_that_play_with_nobody_connected():
    table = Table(lifetime_ms=HOUR)
    table.wait(10 * SECOND)
    assert (table.seats("kind"), table.view["paused"]) == (["bot"] * 4, False)
    assert table.view["tricks_collected"] > 0


def test_it_starts_its_own_rounds_and_matches():
    table = Table(lifetime_ms=HOUR)
    table.play_until("match_over")
    assert table.view["round"] > 3
    table.wait(800)
    assert [table.view[field] for field in ("match", "round", "phase")] == [2, 1, "passing"]
    assert table.seats("total") == [0, 0, 0, 0]


def test_it_is_never_listed():
    table = Table(lifetime_ms=HOUR, public=True)
    table.enter("Eva")
    assert not table.room.listed


@pytest.mark.parametrize("watchers", [[], ["Eva"]])
def test_it_ends_at_the_end_of_its_lifetime_and_no_sooner(watchers):
    table = Table(lifetime_ms=200 * SECOND)
    for name in watchers:
        table.enter(name)
    table.wait(200 * SECOND - 1)
    assert table.room.ended is None
    table.wait(1)
    assert table.room.ended == "expired"


def test_no_move_is_made_as_it_ends():
    table = Table(lifetime_ms=800, bot_ms=800)
    table.wait(800)
    assert (table.room.ended, table.room.moves) == ("expired", 0)


def test_an_outage_does_not_lengthen_its_life():
    table = Table(lifetime_ms=10 * SECOND)
    table.now += 9 * SECOND
    table.cut_off()
    table.wait(SECOND)
    assert table.room.ended == "expired"


def test_it_goes_on_by_itself_after_a_crash_with_the_life_it_had_left():
    table = Table(lifetime_ms=20 * SECOND)
    table.wait(5 * SECOND)
    table.crash()
    table.wait(15 * SECOND - 1)
    assert (table.room.ended, table.room.moves > 0) == (None, True)
    table.wait(1)
    assert table.room.ended == "expired"


def test_visitors_only_watch_and_never_come_to_host():
    table = Table(lifetime_ms=HOUR)
    table.enter("Ana")
    table.enter("Eva")
    table.do("Ana", "leave")
    table.wait(60 * SECOND)
    assert table.seats("reserved_by") == [None] * 4
    table.refuse("bot_only", "Eva", "sit", seat=1)
    table.refuse("not_seated", "Eva", "play", card="2C")
    table.refuse("not_host", "Eva", "close")


def test_its_creator_may_only_close_it():
    table = Table(lifetime_ms=HOUR)
    table.enter("Ana")
    table.enter("Eva")
    for kind in ("start", "pause", "resume", "new_match"):
        table.refuse("bot_only", "Ana", kind)
    for kind in ("sit", "add_bot", "remove_bot"):
        table.refuse("bot_only", "Ana", kind, seat=1)
    table.refuse("bot_only", "Ana", "remove_person", person=table.ids["Eva"])
    table.do("Ana", "close")
    assert table.room.ended == "closed"
