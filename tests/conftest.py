"""Servers that tests share, since each takes seconds to start. Their bots do not pause."""

import os
import signal
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

import pytest

from copas.client import Client
from tests.servers.disk import small_disk
from tests.servers.gateway import QUICK, Gateway

# Every test comes from one address, and most leave their rooms to expire.
SHARED = (*QUICK, "--rooms-per-address", "10000", "--guesses-per-minute", "100000")
# One of these that started last would keep the run going while the other processes stood idle.
LONGEST_FILES = (
    "deploy/test_image_running.py",
    "deploy/test_upgrade.py",
    "browser/test_screens.py",
    "recovery/test_cluster.py",
    "recovery/test_actors.py",
    "hosts/test_partitions.py",
    "recovery/test_one_server.py",
    "recovery/test_store_troubles.py",
    "training/test_training.py",
    "loadtest/test_runs.py",
)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--without-ray", action="store_true", help="skip tests that start a server")


def pytest_configure(config: pytest.Config) -> None:
    # A script's background job ignores SIGINT, and so would every program that a test starts and
    # then sends Ctrl-C to. A handler that does nothing is as good here, and is not inherited.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda *_: None)
    # Or each of Ray's workers would compile our source anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    Gateway.allowed = not config.getoption("--without-ray")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    longest = {Path(__file__).parent / name for name in LONGEST_FILES}
    items.sort(key=lambda item: item.path not in longest)


@pytest.fixture(scope="session")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    """The default shape: an actor a room."""
    with Gateway(tmp_path_factory.mktemp("single"), *SHARED) as gateway:
        yield gateway


@pytest.fixture(scope="session")
def packed_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    """Rooms share actors, so a new one costs no process."""
    with Gateway(tmp_path_factory.mktemp("packed"), *SHARED, "--rooms-per-actor", "50") as gateway:
        yield gateway


@pytest.fixture(params=["server", "packed_server"], ids=["single", "packed"])
def each_server(request: pytest.FixtureRequest) -> Gateway:
    """Runs the test once in each shape."""
    return request.getfixturevalue(request.param)


@pytest.fixture
async def client(packed_server: Gateway) -> AsyncIterator[Client]:
    async with packed_server.client() as client:
        yield client


@pytest.fixture
async def operator(packed_server: Gateway) -> AsyncIterator[Client]:
    async with packed_server.client(operator=True) as client:
        yield client


@pytest.fixture
def disk(tmp_path: Path) -> Iterator[Path]:
    """A file system of 20 MB."""
    with small_disk(tmp_path / "disk") as folder:
        yield folder
