"""Starts a browser of either engine, with a home folder of its own and no call to other hosts."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from selenium import webdriver
from selenium.webdriver.remote.webdriver import WebDriver
from websockets.sync.client import connect

from tests.other_browsers import programs

Engine = Literal["webkit", "firefox"]

# Selenium Manager never runs, since each driver is named. If it did, it would stay at home.
os.environ |= {"SE_OFFLINE": "true", "SE_AVOID_STATS": "true"}

# Left alone, Firefox calls its maker's hosts at every start.
_FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.server": "",
    "toolkit.telemetry.unified": False,
}
_COARSE_POINTER = 1
_FIREFOX_TOUCH_SCREEN = {
    "dom.w3c_touch_events.enabled": 1,
    "ui.allPointerCapabilities": _COARSE_POINTER,
    "ui.primaryPointerCapabilities": _COARSE_POINTER,
}

# With its usual toolbar, WebKit's window cannot be as narrow as a phone.
_NARROW_TOOLBAR = "* { min-width: 0; margin: 0; border: 0; padding: 0 }"


def has_touch(engine: Engine) -> bool:
    """WebKitGTK's driver accepts a finger's actions, but gives the page those of a mouse."""
    return engine == "firefox"


@contextmanager
def start(engine: Engine, home: Path, *, touch: bool) -> Iterator[WebDriver]:
    """The driver's log is left in `home`."""
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}
    log = str(home / "driver.log")
    with ExitStack() as stack:
        if engine == "firefox":
            driver = _firefox(env, log, touch=touch)
        else:
            driver = _webkit(env | {"DISPLAY": stack.enter_context(_display())}, log)
        yield stack.enter_context(driver)


def resize(driver: WebDriver, width: int, height: int) -> None:
    """Asks for a viewport of this size. WebKit's follows a moment later."""
    if isinstance(driver, webdriver.Firefox):
        size = {"width": width, "height": height}
        params = {"context": driver.current_window_handle, "viewport": size}
        command = {"id": 1, "method": "browsingContext.setViewport", "params": params}
        # Not by Selenium's own BiDi socket, which can take ten seconds to close.
        with connect(driver.capabilities["webSocketUrl"], proxy=None) as bidi:
            bidi.send(json.dumps(command))
            answer = json.loads(bidi.recv())
        assert answer["type"] == "success", answer
    else:
        toolbar = driver.execute_script("return outerHeight - innerHeight")
        driver.set_window_size(width, height + toolbar)


def _firefox(env: dict[str, str], log: str, *, touch: bool) -> WebDriver:
    options = webdriver.FirefoxOptions()
    options.binary_location = str(programs.firefox())
    options.add_argument("-headless")
    options.enable_bidi = True
    for name, value in (_FIREFOX_PREFERENCES | (_FIREFOX_TOUCH_SCREEN if touch else {})).items():
        options.set_preference(name, value)
    # Without it, a release build ignores the preference that turns remote settings off.
    env = env | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    service = webdriver.FirefoxService(str(programs.geckodriver()), env=env, log_output=log)
    return webdriver.Firefox(options, service)


def _webkit(env: dict[str, str], log: str) -> WebDriver:
    style = Path(env["HOME"], ".config/gtk-3.0/gtk.css")
    style.parent.mkdir(parents=True)
    style.write_text(_NARROW_TOOLBAR)
    env = env | {
        "DBUS_SESSION_BUS_ADDRESS": "disabled:",  # Or GTK may start a bus of its own.
        "WEBKIT_SKIA_ENABLE_CPU_RENDERING": "1",  # Quicker than an emulated GPU.
    }
    service = webdriver.WebKitGTKService(str(programs.webkit_driver()), env=env, log_output=log)
    return webdriver.WebKitGTK(service=service)


@contextmanager
def _display() -> Iterator[str]:
    """One for each window, so that none covers another or takes its focus."""
    flags = ("-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1920x1200x24")
    with subprocess.Popen([programs.xvfb(), *flags], stdout=subprocess.PIPE, text=True) as xvfb:
        try:
            yield f":{int(xvfb.stdout.readline())}"
        finally:
            xvfb.terminate()
