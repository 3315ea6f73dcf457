"""The choices that a room makes by itself, in microseconds. The hard bot thinks elsewhere."""

from random import Random

from engine.bots import easy, medium
from engine.bots.knowledge import Knowledge, seed_of
from engine.cards import Card, Level


def choose(known: Knowledge, level: Level | None = None, seed: int | None = None) -> list[Card]:
    """Three cards for a pass, and one for a play. `medium` chooses for all but `easy`."""
    if level == "easy":
        chance = Random(seed_of(known) if seed is None else seed)
        return [easy.choose_play(known, chance)] if known.legal else easy.choose_pass(known, chance)
    return [medium.choose_play(known)] if known.legal else medium.choose_pass(known)
