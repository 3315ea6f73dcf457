"""`deploy/upgrade.py`, from the last release and back, while people play."""

import json
from pathlib import Path

import pytest
import yaml

from tests.kubernetes.crowd import TABLES, playing
from tests.kubernetes.images import PRESENT, RELEASED
from tests.kubernetes.operator import Operator
from tests.servers.manual import from_manual

pytestmark = [pytest.mark.long, pytest.mark.timeout(2400)]

# Two clusters must fit on the nodes beside the gateways that their start may add.
SMALL = {"gateways": {"max": 2}}


async def upgrade(operator: Operator, tag: str, flags: str = "", **ending) -> str:
    command = from_manual("upgrades.md", "deploy/upgrade.py").strip().replace(PRESENT, tag)
    return await operator.shell(f"{command} --watch=5 {flags}", **ending)


async def ends_on(operator: Operator, name: str, tag: str) -> None:
    """The file, Helm and the cluster must agree."""
    listed = yaml.safe_load(operator.file.read_text())["clusters"]
    assert listed == [{"name": name, "tag": tag}]
    given = await operator.shell("helm -n copas get values copas --output=json")
    assert json.loads(given)["clusters"] == listed
    status = await operator.settled()
    assert (status["cluster"], status["active_cluster"], status["rooms"]) == (name, name, TABLES)
    assert ("commit" in status) == (tag != RELEASED)


async def test_to_this_release_and_back(operator: Operator, images_folder: Path) -> None:
    chart = images_folder / "released/deploy/chart"
    await operator.install(chart=chart, clusters=[{"name": "blue", "tag": RELEASED}], **SMALL)
    async with playing(operator) as crowd:
        async with crowd.through("The upgrade, until the new cluster has started"):
            await upgrade(operator, PRESENT, kill_at="Moving the games")
        async with crowd.through("The rest of the upgrade"):
            await upgrade(operator, PRESENT)
            await ends_on(operator, "green", PRESENT)
        async with crowd.through("Going back"):
            await upgrade(operator, RELEASED)
            await ends_on(operator, "blue", RELEASED)


async def test_it_goes_back_by_itself_from_a_version_that_fails(operator: Operator) -> None:
    await operator.install(**SMALL)
    async with playing(operator) as crowd:
        for tag, flags, complaint in (
            ("mistyped", "--start-timeout=30", "ImagePull"),
            ("forgetful", "--watch=120", "green (forgetful) failed: Its rooms had"),
            ("closed", "", "Playing a round"),
        ):
            async with crowd.through(f"An upgrade to the version {tag}"):
                assert complaint in await upgrade(operator, tag, flags, status=1)
                await ends_on(operator, "blue", PRESENT)
