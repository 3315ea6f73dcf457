"""Work that comes in short steps, so that a busy server can stop it early."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar, cast

T = TypeVar("T")
Steps: TypeAlias = Generator[T, None, T]
"""It yields its best answer so far after each step, and returns its last."""


@dataclass(slots=True, eq=False)
class Job(Generic[T]):
    steps: Steps[T]
    answer: T
    """The best so far."""
    finished: bool = False

    def step(self) -> None:
        try:
            self.answer = next(self.steps)
        except StopIteration as end:
            self.answer, self.finished = end.value, True


def finish(steps: Steps[T]) -> T:
    job = Job(steps, cast(T, None))
    while not job.finished:
        job.step()
    return job.answer
