"""Finds the browsers and drivers that these tests use, and installs those that are missing."""

from pathlib import Path

from tests.servers.installers import (
    conda_program,
    find_or_install,
    first_working,
    from_system,
    system_program,
)


def firefox() -> Path:
    ways = from_system({"apt-get": "firefox-esr fonts-dejavu-core"})
    names = ("firefox-esr", "firefox")
    return find_or_install(lambda: first_working(*names), ways, " or ".join(names))


def geckodriver() -> Path:
    return conda_program("geckodriver", "geckodriver")


def webkit_driver() -> Path:
    """Its package brings the browser, which the driver finds by itself."""
    return system_program("WebKitWebDriver", {"apt-get": "webkit2gtk-driver fonts-dejavu-core"})


def xvfb() -> Path:
    return system_program("Xvfb", {"apt-get": "xvfb"})
