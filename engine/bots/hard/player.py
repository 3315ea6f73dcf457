"""Chooses a play: the policy proposes, and playouts decide. A pass is the policy's alone.

Every candidate is played out in the same deals, so their differences are measured far better than
their costs. Work is counted in cards played and not in time, so a seed gives one choice. It comes
in steps of a few milliseconds, so that a busy server can stop early.
"""

from collections.abc import Iterator, Sequence
from random import Random

import numpy as np

from engine.bots import medium
from engine.bots.advice import Judgement, Outlook
from engine.bots.hard import policy
from engine.bots.hard.belief import ME
from engine.bots.hard.compiler import Doubles, Ints, interpreted, zero_rows
from engine.bots.hard.contrast import outlook
from engine.bots.hard.model import shipped
from engine.bots.hard.playouts import Outcomes, Playouts
from engine.bots.hard.position import Position, bits_of, cards_of
from engine.bots.hard.reading import DRAWS_A_DEAL
from engine.bots.hard.table import decided, move
from engine.bots.knowledge import Knowledge, knowledge_of
from engine.bots.steps import Job, Steps, finish
from engine.cards import ALL_POINTS, Card
from engine.match import Match, shuffled_hands

EFFORT = 50_000
"""Cards replayed and played out for one play."""
_TRUST = 0.025
"""The points by which playouts must favour a card that the policy finds e times less likely."""
_STAGES = 8
_MOST_DEALS_A_STAGE = 150
_MOST_CANDIDATES = 8
_HOPELESS = 2.5
"""A candidate this many standard errors behind the best is dropped."""
_MATCH_POINTS = 60
"""What winning the match is worth, in a round that can end it."""
_DEALS_A_VERDICT = 600
_DEALS_A_REASON = 400
_CHOICES_A_STEP = 200
"""Deals times choices, which are then played out."""
_MOST_RIVALS = 3


def warm_up() -> None:
    """Compiles the search, or loads it from Numba's cache."""
    match = Match()
    match.deal(shuffled_hands(Random(0)))
    known = knowledge_of(match, 1)
    next(foresee(known, choose(known, 0), 0))


def choose(known: Knowledge, seed: int, effort: int = EFFORT, reads: bool = True) -> list[Card]:
    """Three cards for a pass, or one for a play. With no effort, it is the policy's favourite."""
    return finish(search(known, seed, effort, reads))


def choose_uncompiled(known: Knowledge) -> list[Card]:
    """The policy's favourite, one card after another. It needs no `warm_up`."""
    table, chosen = Position(known, interpreted(move)).table.tolist(), 0
    if interpreted(decided)(table):
        return [medium.choose_play(known)]
    space = np.zeros(policy.FEATURES_SHAPE, np.int64), zero_rows(policy.LAYERS)
    for _ in range(1 if known.legal else 3):
        card = interpreted(policy.favourite)(shipped().policy, table, *space)
        interpreted(move)(table, card)
        chosen |= 1 << card
    return cards_of(chosen)


def search(
    known: Knowledge, seed: int, effort: int = EFFORT, reads: bool = True
) -> Steps[list[Card]]:
    """Its first step is the policy alone, and takes a tenth as long as the others."""
    model, position = shipped(), Position(known)
    if len(known.legal) == 1 or decided(position.table):
        return [medium.choose_play(known)]
    instincts = position.instincts(model.policy)[:_MOST_CANDIDATES]
    candidates = np.array([cards for cards, _ in instincts])
    # Playouts are too noisy to improve a pass.
    if position.passing or len(candidates) == 1 or not effort:
        return cards_of(int(candidates[0]))
    yield cards_of(int(candidates[0]))
    doubts = -_TRUST * np.log([chance for _, chance in instincts])
    playouts = Playouts(model, position.table, position.opener, position.history, seed, reads)
    costs, played = np.zeros((0, len(candidates))), len(known.plays)
    for stage in range(1, _STAGES + 1):
        deals = effort // _STAGES // (len(candidates) * (52 - played) + DRAWS_A_DEAL * played)
        scores = playouts.scores(list(candidates), min(max(deals, 2), _MOST_DEALS_A_STAGE))
        costs = np.vstack([costs, _costs(scores, position.totals, known.target) + doubts])
        order = np.argsort(costs.mean(axis=0), kind="stable")
        behind, error = _mean_and_error(costs[:, order] - costs[:, order[:1]])
        # The margin covers what a few deals, all alike, may have missed.
        kept = order[behind <= _HOPELESS * error + 20 / len(costs)]
        candidates, doubts, costs = candidates[kept], doubts[kept], costs[:, kept]
        if len(candidates) == 1 or stage == _STAGES:
            break
        # The fewer the playouts, the more they must show to overrule the policy.
        best = np.argmin(costs.mean(axis=0) + doubts * (_STAGES / stage - 1))
        yield cards_of(int(candidates[best]))
    return cards_of(int(candidates[0]))


def weigh(known: Knowledge, chosen: Sequence[Card], seed: int) -> Steps[Judgement | None]:
    """It has no answer before its last step."""
    searching = Job(search(known, seed), [])
    while not searching.finished:
        searching.step()
        yield None
    best = searching.answer
    if set(best) == set(chosen):
        return Judgement(best, 0.0, 0.0)
    for so_far in _play_out(known, [best, chosen], seed, _DEALS_A_VERDICT):
        outcomes = so_far
        yield None
    costs = _points(outcomes.scores)
    points, error = _mean_and_error(costs[:, 1] - costs[:, 0])
    return Judgement(best, float(points), 1.96 * float(error), outlook(outcomes, [chosen]))


def foresee(known: Knowledge, cards: Sequence[Card], seed: int) -> Steps[Outlook]:
    """Where these cards lead, and how they fare better than the most tempting other choices."""
    liked = [cards_of(bits) for bits, _ in Position(known).instincts(shipped().policy)]
    tempting = liked if known.legal else [medium.choose_pass(known), *liked]
    others = [other for other in tempting if set(other) != set(cards)][:_MOST_RIVALS]
    for outcomes in _play_out(known, [cards, *others], seed, _DEALS_A_REASON):
        yield (found := outlook(outcomes, others))
    return found


def _play_out(
    known: Knowledge, choices: Sequence[Sequence[Card]], seed: int, deals: int
) -> Iterator[Outcomes]:
    """All the outcomes so far, after each step.

    In other deals than `search` has for this seed: those that picked the best flatter it.
    """
    position, candidates = Position(known), [bits_of(cards) for cards in choices]
    playouts = Playouts(shipped(), position.table, position.opener, position.history, seed + 1)
    step, parts = _CHOICES_A_STEP // len(choices), []
    for _ in range(0, deals, step):
        parts.append(playouts.outcomes(candidates, step))
        yield Outcomes(*map(np.concatenate, zip(*parts, strict=True)))


def _points(scores: Ints) -> Doubles:
    """Our score less the table's mean, which makes a moon count for what it does to a match."""
    points: Doubles = scores[..., ME] - scores.mean(axis=-1)
    return points


def _costs(scores: Ints, totals: Ints, target: int) -> Doubles:
    if totals.max() + ALL_POINTS < target:
        return _points(scores)
    totals = totals + scores
    # A lead is safer the fewer rounds are left, and certain when there are none.
    to_go = target - totals.max(axis=-1, keepdims=True)
    spread = np.where(to_go > 0, 6.5 * np.sqrt(1 + np.maximum(to_go, 0) / 9), 0.05)
    odds = np.exp((totals.min(axis=-1, keepdims=True) - totals) / spread)
    costs: Doubles = _points(scores) - _MATCH_POINTS * odds[..., ME] / odds.sum(axis=-1)
    return costs


def _mean_and_error(samples: Doubles) -> tuple[Doubles, Doubles]:
    return samples.mean(axis=0), samples.std(axis=0, ddof=1) / np.sqrt(len(samples))
