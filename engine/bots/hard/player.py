"""Chooses a play: the policy proposes, and playouts decide. A pass is the policy's alone.

Every candidate is played out in the same deals, so their differences are measured far better than
their costs. Work is counted in cards played and not in time, so a seed gives the same choice on
an idle machine and on a busy one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from engine.bots import medium
from engine.bots.advice import Odds
from engine.bots.hard.belief import ME
from engine.bots.hard.compiler import Doubles, Ints
from engine.bots.hard.contrast import contrast
from engine.bots.hard.model import shipped
from engine.bots.hard.playouts import Outcomes, Playouts
from engine.bots.hard.position import Position, bits_of, cards_of
from engine.bots.hard.reading import DRAWS_A_DEAL
from engine.bots.hard.table import decided
from engine.bots.knowledge import Knowledge, knowledge_of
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
_MOST_RIVALS = 3


@dataclass(frozen=True, slots=True)
class Verdict:
    best: list[Card]
    points: float
    """How many more the chosen cards are expected to cost."""
    noise: float
    """The half-width of that estimate's 95% interval."""
    odds: Odds | None = None


def warm_up() -> None:
    """Compiles the search, or loads it from Numba's cache."""
    match = Match()
    match.deal(shuffled_hands(Random(0)))
    known = knowledge_of(match, 1)
    _play_out(known, [choose(known, 0)], 0, 1)


def choose(known: Knowledge, seed: int, effort: int = EFFORT, reads: bool = True) -> list[Card]:
    """Three cards for a pass, or one for a play. With no effort, it is the policy's favourite."""
    model, position = shipped(), Position(known)
    if len(known.legal) == 1 or decided(position.table):
        return [medium.choose_play(known)]
    instincts = position.instincts(model.policy)[:_MOST_CANDIDATES]
    candidates = np.array([cards for cards, _ in instincts])
    # Playouts are too noisy to improve a pass.
    if position.passing or len(candidates) == 1 or not effort:
        return cards_of(int(candidates[0]))
    doubts = -_TRUST * np.log([chance for _, chance in instincts])
    playouts = Playouts(model, position.table, position.opener, position.history, seed, reads)
    costs = np.zeros((0, len(candidates)))
    for _ in range(_STAGES):
        if len(candidates) == 1:
            break
        played = len(known.plays)
        deals = effort // _STAGES // (len(candidates) * (52 - played) + DRAWS_A_DEAL * played)
        scores = playouts.scores(list(candidates), min(max(deals, 2), _MOST_DEALS_A_STAGE))
        costs = np.vstack([costs, _costs(scores, position.totals, known.target) + doubts])
        order = np.argsort(costs.mean(axis=0), kind="stable")
        behind, error = _mean_and_error(costs[:, order] - costs[:, order[:1]])
        # The margin covers what a few deals, all alike, may have missed.
        kept = order[behind <= _HOPELESS * error + 20 / len(costs)]
        candidates, doubts, costs = candidates[kept], doubts[kept], costs[:, kept]
    return cards_of(int(candidates[0]))


def weigh(known: Knowledge, chosen: Sequence[Card], seed: int) -> Verdict:
    best = choose(known, seed)
    if set(best) == set(chosen):
        return Verdict(best, 0.0, 0.0)
    outcomes = _play_out(known, [best, chosen], seed, _DEALS_A_VERDICT)
    costs = _points(outcomes.scores)
    points, error = _mean_and_error(costs[:, 1] - costs[:, 0])
    return Verdict(best, float(points), 1.96 * float(error), contrast(outcomes, [chosen]))


def compare(known: Knowledge, cards: Sequence[Card], seed: int) -> Odds | None:
    """How these cards fare better than another choice, trying the most tempting first."""
    liked = [cards_of(bits) for bits, _ in Position(known).instincts(shipped().policy)]
    tempting = liked if known.legal else [medium.choose_pass(known), *liked]
    others = [other for other in tempting if set(other) != set(cards)][:_MOST_RIVALS]
    return contrast(_play_out(known, [cards, *others], seed, _DEALS_A_REASON), others)


def _play_out(
    known: Knowledge, choices: Sequence[Sequence[Card]], seed: int, deals: int
) -> Outcomes:
    """In other deals than `choose` has for this seed: those that picked the best flatter it."""
    position = Position(known)
    playouts = Playouts(shipped(), position.table, position.opener, position.history, seed + 1)
    return playouts.outcomes([bits_of(cards) for cards in choices], deals)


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
