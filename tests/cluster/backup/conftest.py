"""Empty stores, and the two commands."""

import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from copas import cli
from tests.cluster.backup.places import Place, filled


@pytest.fixture
def place(redis_server, tmp_path: Path) -> Iterator[Callable[[str], Place]]:
    """Makes empty stores."""
    redis_server.client.flushall()
    made: list[Place] = []

    def make(kind: str) -> Place:
        if kind == "redis":
            url = redis_server.url.removesuffix("0") + str(len(made))
            made.append(Place(url, ("--store", url)))
        else:
            (folder := tmp_path / f"dados ?#% {len(made)}").mkdir()
            made.append(Place(str(folder / "rooms.sqlite"), ("--data-dir", str(folder))))
        return made[-1]

    yield make
    for each in made:
        each.store.close()


@pytest.fixture(params=["sqlite", "redis"])
def source(request, place) -> Place:
    return filled(place(request.param))


@pytest.fixture(params=["sqlite", "redis"])
def target(request, place) -> Place:
    return place(request.param)


@pytest.fixture
def copas(monkeypatch, capsys) -> Iterator[Callable[..., str]]:
    """Runs the command in this process, and gives what it printed."""
    for name in ("COPAS_STORE", "COPAS_DATA_DIR"):
        monkeypatch.delenv(name, raising=False)

    def run(*words: object, status: int = 0) -> str:
        monkeypatch.setattr(sys, "argv", ["copas", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        said = "".join(capsys.readouterr())
        assert (stop.value.code, "s3cret" in said) == (status, False), said
        return said

    handler = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, handler)
