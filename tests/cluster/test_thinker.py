"""The order in which one thinker works. The real hard bot, and no Ray."""

import asyncio
from random import Random

import pytest

from cluster.thinkers.thinker import MOST_REVIEWS, Thinker
from engine.bots.knowledge import Knowledge, knowledge_of
from engine.coach.coaching import Choice
from engine.match import Match, shuffled_hands

AMPLE = 600


def a_pass() -> Knowledge:
    match = Match()
    match.deal(shuffled_hands(Random(1)))
    return knowledge_of(match, 1)


KNOWN = a_pass()
CHOICE = Choice(KNOWN, list(KNOWN.hand[:3]))


@pytest.fixture
def thinker(monkeypatch: pytest.MonkeyPatch) -> Thinker:
    monkeypatch.setattr("cluster.thinkers.thinker.configure_logs", lambda log_format: None)
    return Thinker("text")


async def started(work) -> asyncio.Task:
    task = asyncio.create_task(work)
    await asyncio.sleep(0)
    return task


async def test_games_overtake_a_review_after_the_piece_in_hand(thinker):
    _, review = [await started(thinker.judge(CHOICE, AMPLE)) for _ in range(2)]
    assert await thinker.choose(KNOWN, AMPLE, insist=False) is None
    moves = await asyncio.gather(*(thinker.choose(KNOWN, AMPLE, insist=True) for _ in range(2)))
    assert ([len(cards) for cards in moves], review.done()) == ([3, 3], False)
    assert len((await review).best) == 3


async def test_a_hint_overtakes_the_bots_moves_that_are_waiting(thinker):
    answered = []

    async def ask(name: str) -> None:
        assert await thinker.choose(KNOWN, AMPLE, insist=True, hint=name == "hint")
        answered.append(name)

    await asyncio.gather(*map(ask, ("first", "second", "third", "hint")))
    assert answered == ["first", "hint", "second", "third"]


async def test_a_comparison_that_cannot_start_in_time_is_dropped(thinker, monkeypatch):
    monkeypatch.setattr(thinker._player, "compare", lambda *_: "compared")
    asked = [thinker.compare(KNOWN, CHOICE.cards, seconds) for seconds in (AMPLE, 0)]
    assert await asyncio.gather(*asked) == ["compared", None]


async def test_a_move_that_cannot_start_in_time_is_turned_down(thinker):
    first = await started(thinker.choose(KNOWN, AMPLE, insist=True))
    assert await thinker.choose(KNOWN, 0, insist=True) is None
    assert len(await first) == 3


async def test_reviews_are_turned_down_when_too_many_wait_or_their_time_is_up(thinker):
    first = await started(thinker.judge(CHOICE, AMPLE))
    late = [await started(thinker.judge(CHOICE, 0)) for _ in range(MOST_REVIEWS - 1)]
    assert await thinker.judge(CHOICE, AMPLE) is None
    assert await asyncio.gather(*late) == [None] * len(late)
    assert len((await first).best) == 3


async def test_a_failure_of_the_hard_bot_is_logged_without_cards(thinker, caplog):
    broken = Knowledge(1, ("ZZ", *KNOWN.hand[1:]), (), "left", (), (), (), (0,) * 4, (0,) * 4)
    assert await thinker.choose(broken, AMPLE, insist=True) is None
    assert "The hard bot failed" in caplog.text
    assert "ZZ" not in caplog.text
    assert await thinker.is_sound()
