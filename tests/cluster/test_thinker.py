"""What one thinker answers, with and without time. The real hard bot, and no Ray."""

import asyncio

import pytest
from msgspec.structs import replace

from cluster.thinkers.thinker import MOST_REVIEWS, Thinker
from engine.bots.hard import player
from engine.bots.knowledge import seed_of
from engine.bots.steps import finish
from engine.coach.coaching import Choice
from tests.engine.bots.positions import OPENING, position

AMPLE = 600
# The network drops the queen, and the search sees that this would end the match badly.
KNOWN = replace(
    position("QS 2S 3S 4S 5S 6S 2H 3H 4H 6C 7C KC", OPENING, "4: AD 3D 4D", pass_to="none"),
    totals=(28, 60, 44, 87),
)
CHOICE = Choice(KNOWN, ["2S"])


@pytest.fixture
def starting(monkeypatch: pytest.MonkeyPatch) -> Thinker:
    monkeypatch.setattr("cluster.thinkers.thinker.configure_logs", lambda log_format: None)
    return Thinker("text")


@pytest.fixture
async def thinker(starting: Thinker) -> Thinker:
    await starting._compile()
    return starting


async def test_it_searches_if_there_is_time_and_otherwise_plays_the_network(thinker):
    whole, instinct = (player.choose(KNOWN, seed_of(KNOWN), effort) for effort in (50_000, 0))
    assert whole != instinct
    assert await thinker.choose(KNOWN, "a", AMPLE) == (whole, True)
    assert await thinker.choose(KNOWN, "a", 0) == (instinct, False)
    unhurried, hurried = [await thinker.advise(KNOWN, "a", seconds) for seconds in (AMPLE, 0)]
    assert (unhurried.cards, bool(unhurried.outlook)) == (whole, True)
    assert (hurried.cards, hurried.outlook, hurried.level) == (instinct, None, "hard")


async def test_until_it_has_compiled_it_plays_the_network_and_gives_no_review(starting):
    instinct = player.choose(KNOWN, 0, effort=0)
    assert await starting.choose(KNOWN, "a", AMPLE) == (instinct, False)
    assert (await starting.advise(KNOWN, "a", AMPLE)).cards == instinct
    assert await starting.judge(CHOICE, "a", AMPLE) is None


async def test_a_review_is_whole_or_nothing_and_one_address_cannot_fill_the_queue(thinker):
    whole = finish(player.weigh(KNOWN, CHOICE.cards, seed_of(KNOWN)))
    assert await thinker.judge(CHOICE, "a", 0) is None
    holders = [*"a" * (MOST_REVIEWS + 1), "b"]
    answers = await asyncio.gather(*(thinker.judge(CHOICE, each, AMPLE) for each in holders))
    assert answers == [*[whole] * MOST_REVIEWS, None, whole]


async def test_a_review_goes_ahead_of_the_same_address_s_bots(thinker):
    move = asyncio.create_task(thinker.choose(KNOWN, "a", AMPLE))
    assert await thinker.judge(CHOICE, "a", AMPLE)
    assert not move.done()
    await move


async def test_a_failure_of_the_hard_bot_is_logged_without_cards(thinker, caplog):
    assert await thinker.choose(replace(KNOWN, hand=("ZZ", *KNOWN.hand)), "a", AMPLE) is None
    assert "The hard bot failed" in caplog.text
    assert "ZZ" not in caplog.text


async def test_one_that_has_not_compiled_in_time_asks_to_be_replaced(starting, monkeypatch):
    monkeypatch.setattr("cluster.thinkers.thinker._COMPILE_SECONDS", -1)
    assert await Thinker("text").status() is None
