"""What the hard bot has learned. `python -m training` makes it."""

from functools import cache
from importlib.resources import files
from typing import BinaryIO, NamedTuple

import numpy as np

from engine.bots.hard import belief, policy
from engine.bots.hard.compiler import Floats, zero_rows


class Model(NamedTuple):
    policy: Floats
    belief: Floats

    def write(self, file: BinaryIO) -> None:
        np.savez_compressed(file, policy=self.policy.astype(np.float16), belief=self.belief)


@cache
def shipped() -> Model:
    with (files(__package__) / "model.npz").open("rb") as file, np.load(file) as saved:
        # Compiled code checks no bounds, so the arrays are made here and must fit.
        model = Model(zero_rows(policy.ROWS), np.zeros(belief.FACTORS, np.float32))
        model.policy[:], model.belief[:] = saved["policy"], saved["belief"]
    return model
