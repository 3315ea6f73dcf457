"""Each test runs in WebKit and in Firefox, and an error in the page fails it."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import get_args

import pytest
import pytest_asyncio

from tests.browser.conftest import client, link  # noqa: F401
from tests.browser.link import Link
from tests.conftest import SHARED
from tests.other_browsers.browsers import Engine
from tests.other_browsers.devices import Devices
from tests.other_browsers.watch import watched_server
from tests.servers.gateway import Gateway


@pytest.fixture(scope="module")
def server_flags() -> tuple[str, ...]:
    return ()


@pytest.fixture(scope="module")
def packed_server(
    tmp_path_factory: pytest.TempPathFactory, server_flags: tuple[str, ...]
) -> Iterator[Gateway]:
    flags = (*SHARED, "--rooms-per-actor", "50", *server_flags)
    with watched_server(tmp_path_factory.mktemp("watched"), *flags) as server:
        yield server


@pytest_asyncio.fixture(loop_scope="session", params=get_args(Engine))
async def devices(
    request: pytest.FixtureRequest,
    packed_server: Gateway,
    link: Link,  # noqa: F811
    tmp_path: Path,
) -> AsyncIterator[Devices]:
    """It asks for the link so as to close first: a link that went away would be an error."""
    devices = Devices(request.param, packed_server.url, tmp_path)
    yield devices
    if problems := await asyncio.to_thread(devices.close):
        pytest.fail("\n".join(problems), pytrace=False)
