from tests.engine.deals import one_suit_each
from tests.engine.table import SECOND, Table


def all_points_taken(**options) -> Table:
    """Ana is to play, with at least one more card to come."""
    table = Table.seated(2, **options)
    while not ((you := table.you("Ana"))["may_autoplay"] and you["legal"] and len(you["hand"]) > 1):
        if table.room.match.winner:
            table.do("Ana", "new_match")
        table.step()
    return table


def test_autoplay_needs_a_seat_a_round_and_all_26_points_collected():
    table = Table.seated(4)
    table.enter("Eva")
    table.refuse("not_seated", "Eva", "autoplay", on=True)
    table.refuse("wrong_phase", "Ana", "autoplay", on=True)
    table.deals, table.room.match.round_number = [one_suit_each()], 3
    table.do("Ana", "start")
    while table.room.match.in_round:  # The last heart falls in the last trick.
        assert not table.you("Ana")["may_autoplay"]
        table.refuse("points_remain", "Ana", "autoplay", on=True)
        table.step()


def test_the_remaining_cards_are_played_at_a_bots_pace_and_are_no_timeouts():
    table = all_points_taken()
    held = len(table.you("Ana")["hand"])
    table.do("Ana", "autoplay", on=True)
    assert (table.you("Ana")["autoplay"], table.you("Bia")["autoplay"]) == (True, False)
    table.do("Bia", "autoplay", on=True)
    table.wait(799)
    assert len(table.you("Ana")["hand"]) == held
    table.wait(1)
    assert len(table.you("Ana")["hand"]) == held - 1
    table.crash()
    table.enter("Ana")
    table.enter("Bia")
    table.wait(60 * SECOND)
    assert (table.view["tricks_collected"], table.room.timeouts) == (13, 0)
    assert "timed_out" not in [event["kind"] for event in table.view["events"]]


def test_autoplay_ends_with_the_round():
    table = all_points_taken()
    table.do("Ana", "autoplay", on=True)
    table.do("Ana", "new_match")
    table.do("Ana", "start")
    table.wait(60 * SECOND)
    assert (table.you("Ana")["autoplay"], table.you("Ana")["must"]) == (False, "pass")


def test_a_pause_freezes_autoplay():
    table = all_points_taken()
    table.do("Ana", "autoplay", on=True)
    table.do("Ana", "pause")
    table.wait(60 * SECOND)
    assert table.you("Ana")["must"] == "play"


def test_switching_it_on_and_off_neither_plays_nor_renews_a_time_limit():
    table = all_points_taken(turn_ms=15 * SECOND)
    table.wait(10 * SECOND)
    table.do("Ana", "autoplay", on=True)
    table.wait(500)
    table.do("Ana", "autoplay", on=False)
    table.wait(SECOND)
    assert (table.you("Ana")["must"], table.seat(1)["deadline_ms"]) == ("play", 3_500)
