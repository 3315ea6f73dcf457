"""Duplicate play: one deal in several seatings, and the figures over many deals."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import product
from random import Random

from copas.arena.contestants import Contestant, legal_choice
from copas.intervals import student_t
from engine.bots.knowledge import knowledge_of, seed_of
from engine.cards import SEATS, Card
from engine.match import Match, shuffled_hands
from engine.round import Score

Seating = tuple[int, ...]
"""Which of the two bots plays each seat."""

_MIXED = [seating for seating in product((0, 1), repeat=4) if 0 < sum(seating) < 4]
_TWO_EACH = [seating for seating in _MIXED if sum(seating) == 2]


def seatings(count: int, deal: int) -> list[Seating]:
    """In each of these sets, each bot has each seat half of the time."""
    if count == 2:
        return [_TWO_EACH[deal % 3], _TWO_EACH[-1 - deal % 3]]
    return _TWO_EACH if count == 6 else _MIXED


@dataclass(slots=True)
class Side:
    """What one bot did in one deal, or one match."""

    points: list[int] = field(default_factory=list)
    """For each seat that it had in each seating."""
    moons: int = 0
    moves: int = 0
    cpu_seconds: float = 0
    wins: int = 0


def play_deal(
    bots: Sequence[Contestant],
    seed: int,
    deal: int,
    count: int,
    *,
    whole: bool = False,
    keep: Callable[[Seating, Match], None] | None = None,
) -> list[Side]:
    """With `whole`, a match in each seating, on one run of deals. `keep` is shown each round."""
    sides = [Side(cpu_seconds=-bot.cpu_seconds()) for bot in bots]
    for seating in seatings(count, deal):
        chance = Random(f"{seed} {deal}")
        hands, salt = shuffled_hands(chance), chance.getrandbits(32)
        match = Match(first_round=1 if whole else deal + 1)
        while not match.winner and (whole or not match.sheet):
            score = play_round(match, hands, [bots[side] for side in seating], salt)
            for seat, side in zip(SEATS, seating, strict=True):
                sides[side].points.append(score.points[seat - 1])
                sides[side].moons += score.moon == seat
                sides[side].moves += 13 + bool(match.current().passes)
                sides[side].wins += match.winner == seat
            if keep:
                keep(seating, match)
            hands = shuffled_hands(chance)
    for bot, played in zip(bots, sides, strict=True):
        played.cpu_seconds += bot.cpu_seconds()
    return sides


def play_round(match: Match, hands: list[list[Card]], bots: list[Contestant], salt: int) -> Score:
    round_ = match.deal(hands)
    while match.in_round:
        if round_.phase == "collecting":
            match.collect()
            continue
        seat = round_.awaited()[0]
        known = knowledge_of(match, seat)
        cards = legal_choice(bots[seat - 1], known, seed_of(known) ^ salt)
        if known.legal:
            round_.play(seat, cards[0])
        else:
            round_.pass_cards(seat, cards)
    return round_.score()


def figures(deals: Sequence[Sequence[Side]]) -> dict[str, float | None]:
    leads = [statistics.fmean(b.points) - statistics.fmean(a.points) for a, b in deals]
    rounds = sum(len(a.points) + len(b.points) for a, b in deals) // 4
    report: dict[str, float | None] = {"deals": len(deals), "rounds": rounds}
    for name, sides in zip("ab", zip(*deals, strict=True), strict=True):
        report[f"{name}_points"] = statistics.fmean(each for side in sides for each in side.points)
        report[f"{name}_moons"] = sum(side.moons for side in sides)
        spent, moves = sum(side.cpu_seconds for side in sides), sum(side.moves for side in sides)
        report[f"{name}_ms_per_move"] = 1000 * spent / moves
    return report | {"advantage": statistics.fmean(leads), "ci95": half_width(leads)}


def match_figures(matches: Sequence[Sequence[Side]]) -> dict[str, float | None]:
    report = figures(matches)
    wins = {"a_wins": sum(a.wins for a, _ in matches), "b_wins": sum(b.wins for _, b in matches)}
    return {"matches": report.pop("deals")} | report | wins


def half_width(samples: list[float]) -> float | None:
    """Of Student's 95% interval. One sample has none."""
    count = len(samples)
    return (
        student_t(count - 1) * statistics.stdev(samples) / math.sqrt(count) if count > 1 else None
    )
