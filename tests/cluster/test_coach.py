"""Hints and reviews inside a room actor. The test answers the errands, on a clock that it moves."""

import json
from itertools import combinations

import pytest

from cluster.actor.errands import Cold, Compare, Findings, Progress, Wake
from cluster.actor.hints_and_reviews import REVIEWS_A_MINUTE
from cluster.protocol.wire import Attach, Detach, ErrorReply, Hinted, Judging, Reviewed
from engine.bots import quick
from engine.coach.coaching import Judgement
from engine.coach.reasons import explain
from engine.refusal import Refusal
from engine.room.commands import AddBot, AskHint, AskReview, Control, Pass, SetBot
from engine.round import Score
from tests.cluster.test_room_set import Bench


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path / "rooms.sqlite")
    bench.open("A", 1)
    bench.deal(1)
    yield bench
    bench.store.close()


def answer(bench: Bench, result):
    hosted, errand = bench.host.errands.pop()
    assert not bench.host.errands
    bench.host.conclude(hosted, errand.done, result)
    return bench.tell()


def with_finished_rounds(bench: Bench, count: int) -> None:
    bench.host.rooms["A"].room.match.sheet += [Score((0, 0, 0, 26), None)] * count


def codes(told) -> list[str]:
    return [output.code for output in told if isinstance(output, ErrorReply)]


def test_thinkers_are_wanted_only_once_a_hard_bot_is_seated(bench):
    bench.ask(1, Control, type="new_match")
    bench.ask(1, SetBot, seat=2, level="easy")
    bench.ask(1, AddBot, seat=2, level="hard")  # Refused.
    assert bench.host.errands == []
    bench.ask(1, SetBot, seat=2, level="hard")
    assert [errand for _, errand in bench.host.errands] == [Wake()]


def test_a_decision_is_thought_about_once_however_often_its_hint_is_asked_for(bench):
    assert bench.ask(1, AskHint) == bench.ask(1, AskHint) == []
    known = bench.host.errands[0][1].known
    cards = quick.choose(known)
    told = answer(bench, cards) + bench.ask(1, AskHint)
    assert told == [Hinted(1, id_, cards, explain(known, cards)) for id_ in "567"]
    assert bench.host.errands == []


@pytest.mark.parametrize("result", [None, Cold(), ["ZZ"]])
def test_without_a_thinker_the_hint_is_mediums_and_says_so(bench, result):
    bench.ask(1, AskHint)
    known = bench.host.errands[0][1].known
    [hint] = answer(bench, result)
    assert (hint.cards, hint.level) == (quick.choose(known), "medium")


def test_at_a_table_with_a_hard_bot_a_hint_waits_for_the_warm_up(bench):
    bench.host.rooms["A"].room.seating[2].bot = "hard"
    bench.ask(1, AskHint)
    known = bench.host.errands[0][1].known
    assert answer(bench, Cold()) == []
    assert [(errand.patient, errand.seconds) for _, errand in bench.host.errands] == [(True, 19)]
    assert answer(bench, quick.choose(known))[0].level == "hard"


def test_a_hint_with_no_plain_reason_gets_one_from_the_playouts(bench):
    bench.ask(1, AskHint)
    known = bench.host.errands[0][1].known
    cards = next(
        c for c in map(list, combinations(known.hand, 3)) if explain(known, c) == "best_odds"
    )
    assert answer(bench, cards) == []
    assert isinstance(bench.host.errands[0][1], Compare)
    odds = {"of": "less_queen", "suggested": 0.1, "other": 0.3, "other_cards": ["2C"]}
    assert answer(bench, odds) == [Hinted(1, "5", cards, "less_queen", "hard", odds)]


def test_a_hint_is_saved_before_it_is_told(bench):
    bench.ask(1, AskHint)
    [hint] = answer(bench, None)
    saved = json.loads(bench.host.rooms["A"].saved)
    assert saved["own_moves"]["p1"]["hints"] == {"0": [hint.cards]}


def test_a_review_shows_progress_and_goes_on_from_where_the_thinkers_left_it(bench):
    with_finished_rounds(bench, 1)
    bench.ask(1, AskReview, round=1)
    so_far = Progress(1, [None] * 5, 2, [Judgement(["2C"], 0, 0)])
    assert answer(bench, so_far) == [Judging(1, 1, 3, 7)]
    assert bench.host.errands[0][1].so_far is so_far
    assert codes(answer(bench, None)) == ["busy"]
    bench.ask(1, AskReview, round=1)
    assert bench.host.errands[0][1].so_far is so_far
    assert answer(bench, Findings(1, [], 7)) == [Reviewed(1, "6", 1, 1, [], 7)]


def test_a_hint_goes_to_the_socket_that_asked_and_only_if_it_is_still_there(bench):
    bench.tell(*(Attach(n, "A", ["creator of A"], "Ana", False, False) for n in (2, 3)))
    bench.ask(2, AskHint)
    bench.ask(3, AskHint)
    bench.tell(Detach(3, False))
    assert [output.connection for output in answer(bench, None)] == [2]


def test_a_hint_for_a_decision_that_has_passed_is_refused(bench):
    bench.ask(1, AskHint)
    [shown] = bench.ask(1, Pass, cards=list(bench.host.errands[0][1].known.hand[:3]))
    assert json.loads(shown.you)["passed"]
    assert codes(answer(bench, None)) == ["stale"]


def test_an_answer_for_a_room_that_has_ended_is_dropped(bench):
    bench.ask(1, AskHint)
    bench.ask(1, Control, type="close")
    assert (answer(bench, None), bench.host.rooms) == ([], {})


def test_a_review_is_worked_out_once_a_match(bench):
    with_finished_rounds(bench, 1)
    assert bench.ask(1, AskReview, round=1) == bench.ask(1, AskReview, round=1) == []
    told = answer(bench, Findings(1, [])) + bench.ask(1, AskReview, round=1)
    assert told == [Reviewed(1, id_, 1, 1, []) for id_ in "567"]
    bench.ask(1, Control, type="new_match")
    assert codes(bench.ask(1, AskReview, round=1)) == ["wrong_phase"]
    with_finished_rounds(bench, 1)
    assert bench.ask(1, AskReview, round=1) == []


def test_a_person_has_one_review_at_a_time_and_a_few_a_minute(bench):
    with_finished_rounds(bench, 20)
    bench.ask(1, Control, type="pause")
    for number in range(1, REVIEWS_A_MINUTE + 1):
        bench.ask(1, AskReview, round=number)
        assert codes(answer(bench, None)) == ["busy"]  # Which does not count as a review.
        bench.ask(1, AskReview, round=number)
        assert codes(bench.ask(1, AskReview, round=20)) == ["rate_limited"]
        answer(bench, Findings(1, []))
    bench.wait(59_999)
    assert codes(bench.ask(1, AskReview, round=20)) == ["rate_limited"]
    bench.wait(1)
    assert bench.ask(1, AskReview, round=20) == []


def test_a_review_that_is_refused_counts_against_the_limit(bench):
    with_finished_rounds(bench, 1)
    for _ in range(REVIEWS_A_MINUTE):
        bench.ask(1, AskReview, round=1)
        assert codes(answer(bench, Refusal("not_seated", "No seat."))) == ["not_seated"]
    assert codes(bench.ask(1, AskReview, round=1)) == ["rate_limited"]
    assert bench.host.errands == []


def test_asking_busy_thinkers_without_a_pause_stops_making_work(bench):
    with_finished_rounds(bench, 1)
    bench.ask(1, Control, type="pause")
    for _ in range(10):
        bench.ask(1, AskReview, round=1)
        assert codes(answer(bench, None)) == ["busy"]
    bench.wait(19_999)
    assert codes(bench.ask(1, AskReview, round=1)) == ["busy"]
    assert bench.host.errands == []
    bench.wait(1)
    bench.ask(1, AskReview, round=1)
    assert isinstance(answer(bench, Findings(1, []))[0], Reviewed)


def test_the_page_gets_its_review_after_asking_every_three_seconds_for_a_minute(bench):
    with_finished_rounds(bench, 1)
    bench.ask(1, Control, type="pause")
    for _ in range(20):
        assert bench.ask(1, AskReview, round=1) == []
        assert codes(answer(bench, None)) == ["busy"]
        bench.wait(3000)
    bench.ask(1, AskReview, round=1)
    assert isinstance(answer(bench, Findings(1, []))[0], Reviewed)
