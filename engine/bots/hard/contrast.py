"""Says where a choice led, and how it differed from others, in playouts of the same deals."""

from collections.abc import Sequence

import numpy as np

from engine.bots.advice import Difference, Odds, Outlook
from engine.bots.hard.belief import ME
from engine.bots.hard.compiler import Doubles
from engine.bots.hard.playouts import Outcomes
from engine.cards import ALL_POINTS, Card

_CERTAINTY = 3.5
"""Standard errors. Several differences are tried, and none may be luck."""
_WORTH: dict[Difference, tuple[float, float]] = {
    "less_queen": (-13, 0.02),
    "less_moon": (-13, 0.02),
    "more_moon": (26, 0.02),
    "fewer_hearts": (-1, 0.1),
    "less_lead": (-0.8, 0.1),
    "more_lead": (0.1, 0.2),
}
"""Roughly what one more of each is worth in points, and the least difference worth a mention."""
_MOONS: tuple[Difference, ...] = ("more_moon", "less_moon")
_REAL_CHANCE = 0.17
"""A moon that is less likely is no reason for a choice."""


def measures(outcomes: Outcomes) -> dict[Difference, Doubles]:
    """By deal and candidate."""
    moon = outcomes.scores.sum(axis=-1) > ALL_POINTS
    own_moon = moon & (outcomes.scores[..., ME] == 0)
    found: dict[Difference, np.ndarray] = {
        "less_queen": outcomes.queen,
        "less_moon": moon & ~own_moon,
        "more_moon": own_moon,
        "fewer_hearts": outcomes.hearts,
        "less_lead": outcomes.lead,
        "more_lead": outcomes.lead,
    }
    return {name: each.astype(float) for name, each in found.items()}


def outlook(outcomes: Outcomes, others: Sequence[Sequence[Card]]) -> Outlook:
    """For the first candidate."""
    measured = measures(outcomes)
    own, anothers = (round(float(measured[of][:, 0].mean()), 2) for of in _MOONS)
    if own < _REAL_CHANCE:
        measured["more_moon"][:] = 0
    return Outlook(own, anothers, _contrast(measured, others))


def _contrast(measured: dict[Difference, Doubles], others: Sequence[Sequence[Card]]) -> Odds | None:
    """What speaks most for the first candidate, against the first of the others that it can."""
    for place, other in enumerate(others, 1):
        gains: dict[Difference, float] = {}
        for name, (worth, least) in _WORTH.items():
            better = np.sign(worth) * (measured[name][:, 0] - measured[name][:, place])
            if better.mean() >= max(least, _CERTAINTY * better.std() / np.sqrt(len(better))):
                gains[name] = abs(worth) * better.mean()
        if gains:
            name = max(gains, key=gains.__getitem__)
            ours, theirs = measured[name].mean(axis=0)[[0, place]].round(2).tolist()
            return Odds(of=name, suggested=ours, other=theirs, other_cards=list(other))
    return None
