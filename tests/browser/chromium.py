"""Finds the browser that these tests drive, and installs one if the machine has none."""

import sys
from pathlib import Path

from tests.servers.installers import find_or_install, first_working, from_system

# The same engine with no window around it. Each tab of the full browser costs a second of CPU more.
SHELL = "chromium-headless-shell"
NAMES = (SHELL, "chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")

# Left alone, Chromium calls its maker's hosts at every start.
FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)

_PACKAGES = {
    "apt-get": "chromium fonts-dejavu-core",
    "dnf": "chromium",
    "apk": "chromium font-dejavu",
    "pacman": "chromium",
}


def chromium_program(playwrights_own: Path) -> Path:
    """`playwrights_own` is where Playwright keeps the browser that it downloads."""
    download = [sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]
    shell = from_system({"apt-get": f"{SHELL} fonts-dejavu-core"})
    return find_or_install(
        lambda: first_working(*NAMES, playwrights_own),
        [*shell, *from_system(_PACKAGES), [download]],
        f"one of {', '.join(NAMES)}",
    )
