"""Servers to break. A shared one is left whole again by each test that uses it."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.recovery.deployment import PATIENT, Deployment, clustered, embedded

SHAPES = [pytest.param("1", id="single"), pytest.param("50", id="packed", marks=pytest.mark.long)]


@pytest.fixture(scope="module", params=SHAPES)
def shape(request: pytest.FixtureRequest) -> tuple[str, str]:
    """A test in which it matters that rooms share an actor asks for that shape itself."""
    return "--rooms-per-actor", request.param


@pytest.fixture(scope="module")
def cluster(
    tmp_path_factory: pytest.TempPathFactory, shape: tuple[str, str]
) -> Iterator[Deployment]:
    with clustered(tmp_path_factory.mktemp("cluster"), *shape, *PATIENT) as server:
        yield server


@pytest.fixture
def alone(tmp_path: Path) -> Iterator[Deployment]:
    with embedded(tmp_path, *PATIENT) as server:
        yield server
