"""Finds the browser that these tests drive, and installs one if the machine has none."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")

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

_PACKAGE_MANAGERS = {
    "apt-get": ("update -q", "install -qy --no-install-recommends chromium fonts-dejavu-core"),
    "dnf": ("install -y chromium",),
    "apk": ("add chromium font-dejavu",),
    "pacman": ("-S --needed --noconfirm chromium",),
}


def chromium_program(playwrights_own: Path) -> Path:
    """`playwrights_own` is where Playwright keeps the browser that it downloads."""
    failures = []
    installers = _installers()
    while not (program := _find(playwrights_own)):
        commands = next(installers, None)
        if commands is None:
            advice = f"These tests need one of {', '.join(NAMES)} on PATH, and could install none."
            raise RuntimeError("\n".join([advice, *failures]))
        try:
            for command in commands:
                _run(command)
        except subprocess.CalledProcessError as error:
            failures.append(f"{' '.join(error.cmd)}: {error.stdout.strip()[-500:]}")
    return program


def _find(playwrights_own: Path) -> Path | None:
    for program in filter(None, map(shutil.which, (*NAMES, playwrights_own))):
        # Ubuntu's package can be a stub that only asks for a snap.
        if subprocess.run([program, "--version"], capture_output=True).returncode == 0:
            return Path(program)
    return None


def _installers() -> Iterator[list[list[str]]]:
    as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    if not as_root or shutil.which("sudo"):
        for manager, steps in _PACKAGE_MANAGERS.items():
            if shutil.which(manager):
                yield [[*as_root, manager, *step.split()] for step in steps]
    yield [[sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]]


def _run(command: list[str]) -> None:
    subprocess.run(
        command,
        check=True,
        env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
