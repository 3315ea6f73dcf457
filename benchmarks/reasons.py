"""Whether hints name the hard bot's real plan, and how often a hint or a review names nothing.

The positions come from rounds that a learner plays against `medium`, without forced cards. Each
hint's chance of a moon is measured again, in many more deals than the hint itself saw.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from random import Random

from benchmarks.shooters import with_interval
from copas.arena.contestants import BUILT_IN, Function, enter
from copas.arena.duel import play_round
from engine.bots.advice import AnyReason
from engine.bots.hard import player
from engine.bots.hard.contrast import measures
from engine.bots.hard.model import shipped
from engine.bots.hard.playouts import Playouts
from engine.bots.hard.position import Position, bits_of
from engine.bots.knowledge import Knowledge, seed_of
from engine.bots.steps import finish
from engine.cards import ALL_POINTS, Card
from engine.coach.coaching import Advice, Choice, costliest
from engine.match import Match, shuffled_hands
from engine.room.thinking import is_forced

_EMPTY: AnyReason = "best_odds"
_MOON = ("try_moon", "more_moon")
_A_PLAN, _HOPELESS = 0.4, 0.1
_DEALS = 1000


def _learners_rounds(rounds: int, seed: int, level: str) -> Iterator[list[Choice]]:
    chance, choices = Random(seed), list[Choice]()

    def learner(known: Knowledge, seed: int) -> list[Card]:
        choices.append(Choice(known, BUILT_IN[level](known, seed)))
        return choices[-1].cards

    bots = [Function(level, learner), *[enter("medium", 0)] * 3]
    for number in range(1, rounds + 1):
        choices.clear()
        play_round(Match(number), shuffled_hands(chance), bots, salt=0)
        yield [choice for choice in choices if not is_forced(choice.known)]


def _as_a_hint(choice: Choice) -> AnyReason:
    steps = player.foresee(choice.known, choice.cards, seed_of(choice.known))
    return Advice(choice.known, choice.cards, "hard", finish(steps)).reason


def _chance_of_a_moon(choice: Choice) -> float:
    seen = Position(choice.known)
    playouts = Playouts(shipped(), seen.table, seen.opener, seen.history, seed=7)
    return float(measures(playouts.outcomes([bits_of(choice.cards)], _DEALS))["more_moon"].mean())


def _review(choices: list[Choice]) -> list[AnyReason]:
    mattered = [choice for choice in choices if sum(choice.known.points) < ALL_POINTS]
    steps = (player.weigh(each.known, each.cards, seed_of(each.known)) for each in mattered)
    judgements = list(filter(None, map(finish, steps)))
    return [decision["reason"] for decision in costliest(mattered, judgements)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reasons", description=__doc__)
    parser.add_argument("--rounds", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    followed = [each for one in _learners_rounds(args.rounds, args.seed, "hard") for each in one]
    hints = list(map(_as_a_hint, followed))
    moons = list(zip(map(_chance_of_a_moon, followed), hints, strict=True))
    plans = [reason in _MOON for chance, reason in moons if chance >= _A_PLAN]
    named = [chance for chance, reason in moons if reason in _MOON]
    print(f"moon plans: {plans.count(False)} of {len(plans)} go unnamed")
    print(f"named moons: {sum(c < _HOPELESS for c in named)} of {len(named)} have under 10%")
    careless = _learners_rounds(args.rounds, args.seed, "easy")
    reviews = [reason for choices in careless for reason in _review(choices)]
    for where, reasons in {"hints": hints, "reviews": reviews}.items():
        share = reasons.count(_EMPTY) / len(reasons)
        print(f"{where}: {with_interval(share, len(reasons))} of {len(reasons)} say nothing")
    print("hints by reason:", ", ".join(f"{r} {n}" for r, n in Counter(hints).most_common()))


if __name__ == "__main__":
    main()
