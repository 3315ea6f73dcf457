"""How often a hint or a review has no better reason than that its cards tend to cost less.

It counts them in rounds that `easy` plays against `medium`, and leaves out forced cards.
"""

import argparse
from collections.abc import Iterator
from random import Random

from benchmarks.shooters import with_interval
from copas.arena.contestants import Function, enter
from copas.arena.duel import play_round
from engine.bots import quick
from engine.bots.advice import AnyReason
from engine.bots.hard import player
from engine.bots.knowledge import Knowledge, seed_of
from engine.cards import ALL_POINTS, Card
from engine.coach.coaching import Advice, Choice, Judgement, costliest
from engine.match import Match, shuffled_hands
from engine.room.thinking import is_forced

_EMPTY: AnyReason = "best_odds"


def _learners_rounds(rounds: int, seed: int) -> Iterator[list[Choice]]:
    """What `easy` chose in each round against three of `medium`. Forced cards are left out."""
    chance, choices = Random(seed), list[Choice]()

    def learner(known: Knowledge, seed: int) -> list[Card]:
        choices.append(Choice(known, quick.choose(known, "easy", seed)))
        return choices[-1].cards

    bots = [Function("easy", learner), *[enter("medium", 0)] * 3]
    for number in range(1, rounds + 1):
        choices.clear()
        play_round(Match(number), shuffled_hands(chance), bots, salt=0)
        yield [choice for choice in choices if not is_forced(choice.known)]


def _hard_hint(known: Knowledge) -> AnyReason:
    cards = player.choose(known, seed_of(known))
    by_rule = Advice(known, cards, "hard").reason
    odds = player.compare(known, cards, seed_of(known)) if by_rule == _EMPTY else None
    return Advice(known, cards, "hard", odds).reason


def _review(choices: list[Choice]) -> list[AnyReason]:
    mattered = [choice for choice in choices if sum(choice.known.points) < ALL_POINTS]
    verdicts = (player.weigh(each.known, each.cards, seed_of(each.known)) for each in mattered)
    judgements = [Judgement(each.best, each.points, each.noise, each.odds) for each in verdicts]
    return [decision["reason"] for decision in costliest(mattered, judgements)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reasons", description=__doc__)
    parser.add_argument("--rounds", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rounds = list(_learners_rounds(args.rounds, args.seed))
    positions = [choice.known for choices in rounds for choice in choices]
    for where, reasons in {
        "hard hints": [_hard_hint(known) for known in positions],
        "reviews": [reason for choices in rounds for reason in _review(choices)],
        "medium hints": [Advice(each, quick.choose(each), "medium").reason for each in positions],
    }.items():
        share = reasons.count(_EMPTY) / len(reasons)
        print(f"{where}: {with_interval(share, len(reasons))} of {len(reasons)} say nothing")


if __name__ == "__main__":
    main()
