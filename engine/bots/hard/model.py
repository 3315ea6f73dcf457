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
    casual: Floats | None = None
    """A second network, which plays as the medium bot does."""

    @property
    def minds(self) -> tuple[Floats, Floats]:
        """The two ways in which another seat is imagined to play."""
        return self.policy, self.policy if self.casual is None else self.casual

    def write(self, file: BinaryIO) -> None:
        sharp, casual = (weights.astype(np.float16) for weights in self.minds)
        np.savez_compressed(file, policy=sharp, belief=self.belief, casual=casual)


@cache
def shipped() -> Model:
    # Compiled code checks no bounds, so the arrays are made here and must fit.
    sharp, casual = zero_rows(policy.ROWS), zero_rows(policy.ROWS)
    factors = np.zeros(belief.FACTORS, np.float32)
    with (files(__package__) / "model.npz").open("rb") as file, np.load(file) as saved:
        sharp[:], factors[:], casual[:] = saved["policy"], saved["belief"], saved["casual"]
    return Model(sharp, factors, casual)
