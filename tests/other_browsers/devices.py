"""The browsers of one test."""

import asyncio
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.browser.tab import PHONE
from tests.other_browsers.browsers import Engine, has_touch, start
from tests.other_browsers.tab import Tab
from tests.other_browsers.watch import take_problems


class Devices:
    def __init__(self, engine: Engine, url: str, folder: Path) -> None:
        self._engine = engine
        self._url = url
        self._folder = folder
        self._browsers = ExitStack()
        self._tabs: list[Tab] = []

    async def new(self, device: dict = PHONE, *, url: str | None = None) -> Tab:
        """A blank tab in a browser of its own."""
        touch = "has_touch" in device and has_touch(self._engine)
        browser = start(self._engine, Path(tempfile.mkdtemp(dir=self._folder)), touch=touch)
        driver = await asyncio.to_thread(self._browsers.enter_context, browser)
        self._tabs.append(tab := Tab(driver, url or self._url, touch=touch))
        await tab.resize(**device["viewport"])
        return tab

    def close(self) -> list[str]:
        """Gives all that went wrong in any tab."""
        with self._browsers:
            return [problem for tab in self._tabs for problem in take_problems(tab.driver)]
