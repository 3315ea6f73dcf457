import subprocess
import sys
from collections import Counter
from random import Random

import numpy as np
import pytest

from engine.bots import quick
from engine.bots.hard import policy, table
from engine.bots.hard.model import shipped
from engine.bots.hard.position import NUMBERS, Position
from engine.match import shuffled_hands
from tests.engine.bots.test_hard import decisions
from training import imitation
from training.gradients import back_rate
from training.policy import learners
from training.self_play import deal_tables

pytestmark = pytest.mark.slow


def test_the_policys_gradient_is_the_slope_of_its_ratings():
    chance = np.random.default_rng(0)
    (weights, gradient, _, features, layers), _ = learners(chance)
    weights += chance.normal(0, 0.05, weights.shape)
    (dealt,) = deal_tables(chance, 1)
    dealt[table.PASS_STEP] = 1
    table.begin(dealt)
    slopes = chance.normal(size=13)

    def loss(at):
        policy.rate(at, dealt, table.legal(dealt), features[0], layers[0])
        return layers[0, policy.RATINGS, :13] @ slopes

    loss(weights)
    back_rate(weights, gradient, features[0], layers[0], slopes)
    starts = [policy.POSITION, policy.CARD, policy.CONTEXT, policy.HIDDEN, policy.HIDDEN_BIAS]
    for part in np.split(np.arange(policy.ROWS), [*starts[1:], policy.RATING]):
        step = np.zeros_like(weights)
        step[part] = 1e-4 * np.sign(gradient[part])
        predicted = (step * gradient).sum()
        assert predicted > 0
        assert (loss(weights + step) - loss(weights - step)) / 2 == pytest.approx(predicted, 0.05)


def test_a_short_course_writes_a_model_of_the_shipped_shape(tmp_path):
    file = tmp_path / "model.npz"
    subprocess.run([sys.executable, "-m", "training", file, "--rounds", "2000"], check=True)
    with np.load(file) as saved:
        for name, array in shipped()._asdict().items():
            assert saved[name].shape == array.shape
            assert np.isfinite(saved[name]).all()
        assert saved["policy"][policy.CARD : policy.CONTEXT].any()  # These start at zero.
        assert saved["belief"].any()
        assert (saved["casual"] != saved["policy"]).any()


def test_the_imitation_learns_to_play_as_medium_does():
    taught = imitation.train(shipped().policy, np.random.default_rng(0), 3000)
    agreed = Counter()
    for number in range(1, 31):
        for _, known in decisions(shuffled_hands(Random(number)), number, quick.choose):
            seen = Position(known)
            same = table.alike(seen.table, NUMBERS[quick.choose(known)[0]])
            for name, weights in (("before", shipped().policy), ("after", taught)):
                agreed[name] += bool(seen.instincts(weights)[0][0] & same)
            agreed["of"] += 1
    assert agreed["after"] > 0.9 * agreed["of"] > agreed["before"]
