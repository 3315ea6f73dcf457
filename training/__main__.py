"""Trains the hard bot's model from nothing, on one core: first the policy, then the belief."""

import argparse
from pathlib import Path

import numpy as np

from engine.bots.hard.model import Model
from training import belief, policy

_BATCHES_A_REPORT = 2000


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("file", type=Path, help="such as engine/bots/hard/model.npz")
    parser.add_argument("--rounds", type=int, default=5_000_000, help="of the policy's self-play")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    chance = np.random.default_rng(args.seed)
    player, judge = policy.learners(chance)

    def save(belief_rounds: int) -> None:
        model = Model(player.weights, belief.train(player.weights, chance, belief_rounds))
        with args.file.open("wb") as file:
            model.write(file)

    batches = range(args.rounds // policy.BATCH)
    for start in batches[::_BATCHES_A_REPORT]:
        save(0)  # So that a long run can be tried on its way.
        policy.train(player, judge, chance, args.rounds, batches[start:][:_BATCHES_A_REPORT])
    save(args.rounds // 20)


if __name__ == "__main__":
    main()
