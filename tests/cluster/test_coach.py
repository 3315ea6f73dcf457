"""Hints and reviews inside a room actor. The test is the thinkers, and moves the clock."""

import gc
import json
import weakref

import pytest
from msgspec.structs import replace

from cluster.protocol.wire import Answer, Attach, Detach, ErrorReply, Judging
from engine.bots import quick
from engine.bots.advice import Judgement, Outlook
from engine.coach.coaching import Advice
from engine.coach.memory import REVIEWS_A_MINUTE
from engine.coach.rules_of_thumb import explain
from engine.room.commands import AddBot, AskHint, AskReview, Control, Pass, Play, SetBot
from engine.room.state import Options
from tests.cluster.test_room_set import Bench
from tests.cluster.thinkers import think


class Coached(Bench):
    async def question(self, command, connection=1, **fields):
        return self.ask(connection, command, **fields) + await self.settle()

    async def answer(self, result):
        [question] = self.thinkers.open
        if isinstance(result, list):
            result = Advice(question.about, result, "hard")
        question.answer.set_result(result)
        return await self.settle()

    async def settle(self):
        await think(self.host)
        return self.tell()

    async def approve(self):
        return await self.answer(Judgement(self.thinkers.open[0].about.cards, 0, 0))

    async def judge_the_rest(self):
        told = []
        while self.thinkers.open:
            told += await self.approve()
        return [output for output in told if not isinstance(output, Judging)]

    def finish_rounds(self, count):
        """And pauses, so that time changes nothing."""
        room = self.host.rooms["A"].room
        while len(room.match.sheet) < count:
            room.match.totals = [0, 0, 0, 0]
            if not room.match.in_round:
                self.ask(1, Control, type="start")
            elif (duty := room.match.round.duty(1)) == "pass":
                self.ask(1, Pass, cards=room.match.round.hands[1][:3])
            elif duty:
                self.ask(1, Play, card=room.match.round.legal(1)[0])
            else:
                self.wait(Options().collect_ms)
        self.ask(1, Control, type="pause")


@pytest.fixture
async def bench(tmp_path):
    bench = Coached(tmp_path / "rooms.sqlite")
    bench.open("A", 1)
    bench.deal(1)
    yield bench
    bench.host.drop_all()
    bench.store.close()


def codes(told) -> list[str]:
    return [output.code for output in told if isinstance(output, ErrorReply)]


async def ask_for_a_hint(bench):
    assert await bench.question(AskHint) == []
    return bench.thinkers.open[0].about


async def test_thinkers_are_wanted_only_once_a_hard_bot_is_seated(bench):
    bench.ask(1, Control, type="new_match")
    await bench.question(SetBot, seat=2, level="easy")
    await bench.question(AddBot, seat=2, level="hard")  # Refused.
    assert bench.thinkers.woken == 0
    await bench.question(SetBot, seat=2, level="hard")
    assert bench.thinkers.woken == 1


async def test_a_room_that_has_had_a_hint_is_freed_with_no_collection(bench):
    await bench.answer(quick.choose(await ask_for_a_hint(bench)))
    room = weakref.ref(bench.host.rooms["A"].room)
    gc.disable()
    try:
        await bench.question(Control, type="close")
        assert room() is None
    finally:
        gc.enable()


async def test_a_decision_is_thought_about_once_however_often_its_hint_is_asked_for(bench):
    await ask_for_a_hint(bench)
    known = await ask_for_a_hint(bench)
    cards = quick.choose(known)
    told = await bench.answer(cards) + await bench.question(AskHint)
    fields = {"cards": cards, "reason": explain(known, cards), "level": "hard"}
    fields |= {"odds": None, "moon": None}
    assert told == [Answer(1, id_, "hint", fields) for id_ in "567"]
    assert bench.thinkers.open == []


@pytest.mark.parametrize("result", [None, ["ZZ"]])
async def test_without_a_thinker_the_hint_is_mediums_and_says_so(bench, result):
    known = await ask_for_a_hint(bench)
    [hint] = await bench.answer(result)
    assert (hint.fields["cards"], hint.fields["level"]) == (quick.choose(known), "medium")


ODDS = {"of": "less_moon", "suggested": 0.1, "other": 0.3, "other_cards": ["2C"]}


@pytest.mark.parametrize(
    ("own_moon", "told"), [(0, ("less_moon", ODDS, None)), (0.6, ("try_moon", None, 0.6))]
)
async def test_a_hint_has_the_figures_of_its_reason_and_no_others(bench, own_moon, told):
    known = await ask_for_a_hint(bench)
    advice = Advice(known, list(known.hand[:3]), "hard", Outlook(own_moon, 0.1, ODDS))
    [hint] = await bench.answer(advice)
    assert (hint.fields["reason"], hint.fields["odds"], hint.fields["moon"]) == told


async def test_thinking_is_charged_to_the_address_that_made_the_room(bench):
    room = bench.host.rooms["A"].room
    room.options = replace(room.options, holder="an address")
    await ask_for_a_hint(bench)
    assert bench.thinkers.open[0].holder == "an address"


async def test_a_hint_is_saved_before_it_is_told(bench):
    await ask_for_a_hint(bench)
    [hint] = await bench.answer(None)
    saved = json.loads(bench.store.snapshot("A"))
    assert saved["own_moves"]["p1"]["hints"] == {"0": [hint.fields["cards"]]}


async def test_a_hint_goes_to_the_socket_that_asked_and_only_if_it_is_still_there(bench):
    bench.tell(*(Attach(n, "A", ["creator of A"], "Ana", False, False) for n in (2, 3)))
    await bench.question(AskHint, 2)
    await bench.question(AskHint, 3)
    bench.tell(Detach(3, False))
    assert [output.connection for output in await bench.answer(None)] == [2]


async def test_a_hint_for_a_decision_that_has_passed_is_refused(bench):
    known = await ask_for_a_hint(bench)
    _, refused = bench.ask(1, Pass, cards=list(known.hand[:3]))
    assert (codes([refused]), await bench.answer(None)) == (["stale"], [])


async def test_a_room_that_has_ended_stops_thinking(bench):
    await ask_for_a_hint(bench)
    await bench.question(Control, type="close")
    assert (bench.thinkers.open, bench.host.rooms) == ([], {})


async def test_a_review_shows_progress_and_goes_on_from_where_the_thinkers_left_it(bench):
    bench.finish_rounds(1)
    await bench.question(AskReview, round=1)
    [progress] = await bench.approve()
    second = bench.thinkers.open[0].about
    assert (progress.round, progress.judged) == (1, 1)
    assert codes(await bench.answer(None)) == ["busy"]
    await bench.question(AskReview, round=1)
    assert bench.thinkers.open[0].about == second
    [review] = await bench.judge_the_rest()
    assert review.fields == {"round": 1, "seat": 1, "decisions": [], "judged": progress.total}


async def test_a_review_is_worked_out_once_a_match(bench):
    bench.finish_rounds(1)
    for _ in range(2):
        assert await bench.question(AskReview, round=1) == []
    told = await bench.judge_the_rest() + await bench.question(AskReview, round=1)
    assert [output.kind for output in told] == ["review"] * 3
    bench.ask(1, Control, type="new_match")
    assert codes(await bench.question(AskReview, round=1)) == ["wrong_phase"]
    bench.finish_rounds(1)
    assert await bench.question(AskReview, round=1) == []


async def test_a_person_has_one_review_at_a_time_and_a_few_a_minute(bench):
    last = REVIEWS_A_MINUTE + 1
    bench.finish_rounds(last)
    for number in range(1, last):
        await bench.question(AskReview, round=number)
        assert codes(await bench.answer(None)) == ["busy"]  # Which does not count as a review.
        await bench.question(AskReview, round=number)
        assert codes(await bench.question(AskReview, round=last)) == ["rate_limited"]
        await bench.judge_the_rest()
    bench.wait(59_999)
    assert codes(await bench.question(AskReview, round=last)) == ["rate_limited"]
    bench.wait(1)
    assert await bench.question(AskReview, round=last) == []


async def test_a_review_that_is_refused_counts_against_the_limit(bench):
    bench.finish_rounds(1)
    bench.tell(Attach(2, "A", ["watcher"], "Bia", True, False))
    told = [await bench.question(AskReview, 2, round=1) for _ in range(REVIEWS_A_MINUTE + 1)]
    assert list(map(codes, told)) == [["not_seated"]] * REVIEWS_A_MINUTE + [["rate_limited"]]


async def test_asking_busy_thinkers_without_a_pause_stops_making_work(bench):
    bench.finish_rounds(1)
    for _ in range(10):
        await bench.question(AskReview, round=1)
        assert codes(await bench.answer(None)) == ["busy"]
    bench.wait(19_999)
    assert codes(await bench.question(AskReview, round=1)) == ["busy"]
    assert bench.thinkers.open == []
    bench.wait(1)
    assert await bench.question(AskReview, round=1) == []


async def test_the_page_gets_its_review_after_asking_every_three_seconds_for_a_minute(bench):
    bench.finish_rounds(1)
    for _ in range(20):
        assert await bench.question(AskReview, round=1) == []
        assert codes(await bench.answer(None)) == ["busy"]
        bench.wait(3000)
    await bench.question(AskReview, round=1)
    assert [output.kind for output in await bench.judge_the_rest()] == ["review"]
