"""A match to 50, and how rooms that a reader of format 1 would misread are kept from it."""

import json

import pytest

from engine import records
from engine.bots.knowledge import knowledge_of
from engine.saving import snapshot
from tests.engine.table import Table


def highest_totals(table):
    rows = [score["points"] for score in table.view["sheet"]]
    return [max(map(sum, zip(*rows[:n], strict=True))) for n in range(1, len(rows) + 1)]


def test_a_short_match_ends_at_fifty_after_a_crash_and_in_the_next_match_too():
    table = Table.at("playing", 1, target=50)
    table.crash()
    table.enter("Ana")
    for _ in range(2):
        table.play_until("playing")
        assert knowledge_of(table.room.match, 2).target == 50
        table.play_until("match_over")
        *_, before, last = highest_totals(table)
        assert before < 50 <= last
        table.do("Ana", "new_match")


@pytest.fixture(scope="module")
def record():
    table = Table.at("match_over", 1, target=50)
    return records.public_record(table.room.finished_rounds, target=50).model_dump()


def replayed(record, **changes):
    return records.read_and_replay(json.dumps(record | changes).encode())[0]


@pytest.mark.parametrize(("target", "won"), [(50, True), (50.0, True), (100, False)])
def test_a_record_is_scored_to_its_target(record, target, won):
    assert bool(replayed(record, target=target).winner) == won


@pytest.mark.parametrize("other_use", [None, "my coach", {"points": 3}, True])
def test_an_older_file_may_use_the_field_for_something_else(record, other_use):
    assert replayed(record, target=other_use).target == 100


@pytest.mark.parametrize(("target", "cause"), [(75, "50 or 100"), ("50", "without quotes")])
def test_another_target_is_refused_with_the_cause(record, target, cause):
    with pytest.raises(records.RecordError, match=f'"target".*{cause}'):
        replayed(record, target=target)


@pytest.mark.parametrize(
    ("options", "format_"), [({}, 1), ({"target": 50}, 2), ({"locked": True}, 2)]
)
def test_only_a_room_that_needs_it_is_written_in_the_newer_format(options, format_):
    table = Table.at("playing", 1, **options)
    assert json.loads(snapshot.dump(table.room))["format"] == format_
    table.expire()
    expired = snapshot.dump_expired(table.room, 1)
    # A reader of format 1 needs these at the top, and answers that it cannot read one without.
    assert ({"options", "creator"} <= json.loads(expired).keys()) == (format_ == 1)
    assert snapshot.load_expired(expired).options == table.room.options
