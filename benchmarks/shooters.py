"""How often a hand of high cards, played crudely for the moon, gets it past three of our bots."""

import argparse
import math
from random import Random
from typing import NamedTuple

from copas.arena.contestants import BUILT_IN, Contestant, Function
from copas.arena.duel import play_round
from engine.bots.knowledge import Knowledge
from engine.cards import DECK, HEARTS, Card, points, rank, suit
from engine.match import Match
from engine.round import winning


class Shooter(NamedTuple):
    """It passes its lowest three, leads its highest card, and wins every trick that it can."""

    best_of: int = 25
    """It is dealt the highest of so many hands."""
    frugal: bool = False
    """It wins with its lowest card that can, and not its highest."""
    hearts_last: bool = False
    """It leads hearts only when it has nothing else."""

    def choose(self, known: Knowledge) -> list[Card]:
        cards = sorted(known.legal or known.hand, key=rank)
        if not known.legal:
            return cards[:3]
        if not known.trick:
            return [max(cards, key=lambda c: (self.hearts_last and suit(c) != HEARTS, rank(c)))]
        best = winning(known.trick).card
        winners = [card for card in cards if suit(card) == suit(best) and rank(card) > rank(best)]
        return [winners[0 if self.frugal else -1] if winners else min(cards, key=points)]


SHOOTERS = (
    Shooter(),
    Shooter(frugal=True),
    Shooter(hearts_last=True),
    Shooter(100, hearts_last=True),
)


def moon_share(shooter: Shooter, level: str, rounds: int, seed: int) -> float:
    chance, moons = Random(seed), 0
    bots: list[Contestant] = [Function("shooter", lambda known, _: shooter.choose(known))]
    bots += [Function(level, BUILT_IN[level])] * 3
    for number in range(1, rounds + 1):
        decks = (chance.sample(DECK, 52) for _ in range(shooter.best_of))
        deck = max(decks, key=lambda deck: sum(map(rank, deck[:13])))
        hands = [deck[start : start + 13] for start in range(0, 52, 13)]
        moons += play_round(Match(number), hands, bots, salt=0).moon == 1
    return moons / rounds


def with_interval(share: float, count: int) -> str:
    return f"{share:.1%} ± {1.96 * math.sqrt(share * (1 - share) / count):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.shooters", description=__doc__)
    parser.add_argument("level", choices=BUILT_IN)
    parser.add_argument("--rounds", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for shooter in SHOOTERS:
        share = moon_share(shooter, args.level, args.rounds, args.seed)
        print(f"{shooter}: {with_interval(share, args.rounds)}", flush=True)


if __name__ == "__main__":
    main()
