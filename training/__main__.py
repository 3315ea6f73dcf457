"""Trains the hard bot's model on one core: the policy, then the imitation, then the belief."""

import argparse
from pathlib import Path

import numpy as np

from engine.bots.hard.compiler import Floats
from engine.bots.hard.model import Model, shipped
from training import belief, imitation, policy

_BATCHES_A_REPORT = 2000


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("file", type=Path, help="such as engine/bots/hard/model.npz")
    parser.add_argument("--rounds", type=int, default=5_000_000, help="of the policy's self-play")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--keep-policy", action="store_true", help="take the shipped policy, and train the rest"
    )
    args = parser.parse_args()
    chance = np.random.default_rng(args.seed)
    sharp = shipped().policy if args.keep_policy else _self_play(args.file, chance, args.rounds)
    casual = imitation.train(sharp, chance, max(1, args.rounds // 60))
    _save(args.file, Model(sharp, belief.train(sharp, chance, args.rounds // 10, casual), casual))


def _self_play(file: Path, chance: np.random.Generator, rounds: int) -> Floats:
    player, judge = policy.learners(chance)
    batches = range(rounds // policy.BATCH)
    for start in batches[::_BATCHES_A_REPORT]:
        # So that a long run can be tried on its way.
        _save(file, Model(player.weights, belief.train(player.weights, chance, 0)))
        policy.train(player, judge, chance, rounds, batches[start:][:_BATCHES_A_REPORT])
    return player.weights


def _save(file: Path, model: Model) -> None:
    with file.open("wb") as opened:
        model.write(opened)


if __name__ == "__main__":
    main()
