"""Hard bots, hints and reviews on a real server, with real thinkers to kill and freeze."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress

import msgspec
import psutil
import pytest

from copas.client import Client, CommandError, Player, State
from engine.bots import quick
from engine.bots.hard import player as hard
from engine.bots.knowledge import Knowledge, seed_of
from engine.bots.steps import Job, finish
from engine.coach import coaching
from engine.round import Round, RoundLog
from tests.servers.gateway import QUICK, Gateway, is_alive
from tests.servers.tables import code_of, eventually, move, play_round, seat_table
from tests.servers.thinkers import WARM_UP_SECONDS, hard_table, warm_thinker

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def thinking(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    flags = ("--rooms-per-actor", "50", "--spare-actors", "1", "--thinkers", "1")
    with Gateway(tmp_path_factory.mktemp("thinking"), *QUICK, *flags) as gateway:
        assert heavy_processes(gateway) == set(), "nothing has needed a thinker yet"
        yield gateway


@pytest.fixture
async def client(thinking: Gateway) -> AsyncIterator[Client]:
    async with thinking.client(operator=True) as client:
        yield client


@pytest.fixture
async def thinker(thinking: Gateway, client: Client) -> psutil.Process:
    await hard_table(client)
    return await warm_thinker(thinking, client)


def heavy_processes(server: Gateway) -> set[int]:
    found = set()
    for process in server.processes():
        with suppress(psutil.Error):
            if any("llvmlite" in part.path for part in process.memory_maps()):
                found.add(process.pid)
    return found


async def rises(server: Gateway, metric: str, above: float) -> None:
    async def check() -> bool:
        return await asyncio.to_thread(server.metric, metric) > above

    await eventually(check)


async def review_of(player: Player, number: int):
    async def attempt():
        try:
            return await player.review(number)
        except CommandError as error:
            if error.code != "busy":
                raise

    return await eventually(attempt, WARM_UP_SECONDS)


def answers(steps) -> list:
    """After each step."""
    job, found = Job(steps, None), []
    while not job.finished:
        job.step()
        found.append(job.answer)
    return found


async def as_seen(client: Client, code: str, turns: list[State]) -> list[Knowledge]:
    """A first round's positions, rebuilt from the person's own states and the public record."""
    [recorded] = (await client.record(code))["rounds"]
    log = RoundLog("none", recorded["hands"], [[]] * 4, recorded["plays"], False)
    plays, positions = Round.replay(log).plays, []
    for state in turns:
        you, room = state.you, state.room
        played = 4 * room["tricks_collected"] + len(room["trick"])
        positions.append(
            Knowledge(
                seat=you["seat"],
                hand=tuple(you["hand"]),
                legal=tuple(you["legal"]),
                pass_to=room["pass_to"],
                passed=tuple(you["passed"]),
                received=tuple(turns[1].you["received"] if you["legal"] else ()),
                plays=tuple(plays[:played]),
                points=tuple(seat["points"] for seat in room["seats"]),
                totals=(0, 0, 0, 0),
            )
        )
    return positions


async def test_a_hard_bot_plays_from_a_thinker_and_nothing_else_loads_it(thinking, client, thinker):
    before = thinking.metric("copas_hard_moves_total")
    assert (await play_round([await hard_table(client)])).room["phase"] == "round_over"
    await rises(thinking, "copas_hard_moves_total", before)
    assert heavy_processes(thinking) == {thinker.pid}


@pytest.mark.usefixtures("thinker")
async def test_hints_and_a_review_are_what_the_seats_own_states_give(client):
    """The same answers are worked out here, where no other hand or pass is known."""
    [ana] = await seat_table(client)
    await ana.start()
    turns, hints, chosen = [], [], []
    async for state in ana.turns(until=lambda state: not state.in_round):
        turns.append(state)
        hints.append(await ana.hint())
        assert await ana.hint() == hints[-1]
        chosen.append(state.you["legal"][:1] or state.you["hand"][:3])
        await move(ana, state)
    review = await review_of(ana, 1)

    positions = await as_seen(client, code_of(ana), turns)
    for known, hint in zip(positions, hints, strict=True):
        assert hint.level == "hard"
        # A busy machine may have stopped either part early.
        assert hint.cards in await asyncio.to_thread(answers, hard.search(known, seed_of(known)))
        outlooks = await asyncio.to_thread(answers, hard.foresee(known, hint.cards, seed_of(known)))
        advices = [coaching.Advice(known, hint.cards, "hard", each) for each in [None, *outlooks]]
        told = hint.reason, msgspec.to_builtins(hint.odds), hint.moon
        assert told in [(each.reason, each.odds, each.moon) for each in advices]
    choices = [
        coaching.Choice(known, cards)
        for known, cards in zip(positions, chosen, strict=True)
        if len(known.legal) != 1 and sum(known.points) < 26
    ]
    verdicts = await asyncio.to_thread(
        lambda: [finish(hard.weigh(c.known, c.cards, seed_of(c.known))) for c in choices]
    )
    assert (review.round, review.seat) == (1, 1)
    assert msgspec.to_builtins(review.decisions) == coaching.costliest(choices, verdicts)
    assert review.judged == len(choices)


@pytest.mark.usefixtures("thinker")
async def test_hints_come_from_the_hard_bot(client):
    [ana] = await seat_table(client)

    async def differs_from_mediums() -> bool:
        await ana.new_match()
        hand = tuple((await ana.start()).you["hand"])
        known = Knowledge(1, hand, (), "left", (), (), (), (0,) * 4, (0,) * 4)
        return (await ana.hint()).cards != quick.choose(known)

    await eventually(differs_from_mediums)


async def test_the_first_game_on_a_server_is_the_hard_bots_while_it_compiles(tmp_path):
    flags = (*QUICK, "--rooms-per-actor", "50", "--thinkers", "1")
    env = {"NUMBA_CACHE_DIR": str(tmp_path / "empty")}
    with Gateway(tmp_path / "data", *flags, env=env) as server:
        async with server.client(operator=True) as client:
            ana = await hard_table(client)
            await warm_thinker(server, client, warm=False)
            status = await client.request("GET", "/api/operator/status")
            assert [each["compiled"] for each in status["directory"]["thinkers"]] == [False]
            await ana.start()
            async for state in ana.turns(until=lambda state: not state.in_round):
                assert (await ana.hint()).level == "hard"
                await move(ana, state)
            assert "hard_fallback" not in ana.state.room
        await rises(server, "copas_rounds_total", 0)
        assert server.metric("copas_hard_moves_total") > 0
        assert server.metric("copas_hard_hurried_total") > 0
        assert server.metric("copas_hard_fallbacks_total") == 0


async def test_a_review_faults_no_hint_of_the_medium_bot(thinking, client, thinker):
    [ana] = await seat_table(client)
    await ana.start()
    thinker.suspend()  # A dead one would be replaced in time.
    levels = []
    async for state in ana.turns(until=lambda state: not state.in_round):
        levels.append((hint := await ana.hint()).level)
        await (ana.play(*hint.cards) if state.you["legal"] else ana.pass_cards(hint.cards))
    assert levels[0] == "medium"
    await warm_thinker(thinking, client, but=thinker.pid)
    review = await review_of(ana, 1)
    assert (review.decisions, review.judged > 0) == ([], True)


@pytest.mark.parametrize("harm", ["kill", "suspend"])
async def test_games_go_on_when_a_thinker_fails_and_it_is_replaced(thinking, client, thinker, harm):
    ana = await hard_table(client)
    # A dead one is missed at once, and the table waits for the next. A frozen one is only late.
    metric = "copas_hard_moves_total" if harm == "kill" else "copas_hard_fallbacks_total"
    before = thinking.metric(metric)
    getattr(thinker, harm)()
    await ana.start()
    assert len((await ana.hint()).cards) == 3
    async for state in ana.turns(until=lambda state: not state.in_round):
        await move(ana, state)
    await rises(thinking, metric, before)

    await warm_thinker(thinking, client, but=thinker.pid)
    await eventually(lambda: not is_alive(thinker))
    assert (await review_of(ana, 1)).seat == 1
    assert thinking.metric("copas_faults_total") == 0


async def test_questions_that_cannot_be_answered_are_refused(client):
    async def refusal(question) -> str:
        with pytest.raises(CommandError) as caught:
            await question
        return caught.value.code

    ana, bia = await seat_table(client, people=2)
    caio = await client.connect(code_of(ana), "Caio")
    assert await refusal(caio.hint()) == "not_seated"
    assert await refusal(bia.hint()) == "hints_off"
    await ana.allow_hints()
    assert await refusal(bia.hint()) == "wrong_phase"
    assert await refusal(bia.review(1)) == "wrong_phase"
    assert await refusal(bia.review(0)) == "bad_message"
    await play_round([ana, bia])
    await caio.sit(3)
    assert await refusal(caio.review(1)) == "not_seated"
    assert (await seat_table(client, people=2, hints=True))[0].state.room["hints"]
