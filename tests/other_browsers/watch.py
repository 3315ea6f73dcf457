"""A server whose page keeps a list of its errors, because WebKit's driver tells of none."""

import json
import shutil
from pathlib import Path

from selenium.webdriver.remote.webdriver import WebDriver

from tests.servers.gateway import ROOT, Gateway


def watched_server(folder: Path, *flags: str) -> Gateway:
    """It runs from a copy of `gateway/`, whose page loads `watch.js` first."""
    static = shutil.copytree(ROOT / "gateway", folder / "code/gateway") / "static"
    for script in ("watch.js", "faults.js"):
        shutil.copy(Path(__file__).with_name(script), static)
    index = static / "index.html"
    index.write_text(
        index.read_text().replace("<script", '<script src="/watch.js"></script><script', 1)
    )
    return Gateway(folder / "data", *flags, env={"PYTHONPATH": str(folder / "code")}, cwd=folder)


def take_problems(driver: WebDriver) -> list[str]:
    """All that went wrong in this tab since the last call."""
    problems = driver.execute_script(
        """const { problems } = sessionStorage;
        if (problems) sessionStorage.problems = "[]";
        return problems;"""
    )
    return json.loads(problems) if problems else [f"Nothing watches {driver.current_url}"]
