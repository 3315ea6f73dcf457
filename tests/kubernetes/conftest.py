from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.hosts.network import addresses_tried_outside
from tests.kubernetes import images
from tests.kubernetes.cluster import Cluster, cluster, why_not
from tests.kubernetes.operator import Operator


@pytest.fixture(scope="session")
def images_folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("images")


@pytest.fixture(scope="session")
def kubernetes(images_folder: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster]:
    """Until the run ends, no other test can reach the machine's own network."""
    if reason := why_not():
        pytest.skip(reason)
    archives = images.build(images_folder)
    with cluster(tmp_path_factory.mktemp("cluster"), archives) as made:
        for archive in archives:
            archive.unlink()
        yield made


@pytest.fixture
def operator(kubernetes: Cluster, tmp_path: Path) -> Iterator[Operator]:
    yield Operator(kubernetes, tmp_path)
    assert addresses_tried_outside() == []
