"""A window of Chromium or of Firefox, behind the few calls that both drivers have.

Playwright needs its own build of Firefox, so Mozilla's Marionette drives the ordinary one.
"""

import re
import sys
import time
from contextlib import contextmanager

import pytest

from support.browser import (
    BROWSERS,
    PATIENCE,
    find_browser,
    launch_chromium,
    new_page,
    require_browser,
)

FIREFOXES = ("firefox-esr", "firefox")
FIREFOX_PREFERENCES = {
    # The tests name no host, so this ends all that Firefox would fetch in the background.
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    # Fewer processes to start.
    "browser.newtab.preload": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
}


class Window:
    """A subclass has `goto(url)`, `evaluate(function, argument)` and `press(key)`."""

    def wait(self, function, argument=None):
        """Until the JavaScript function returns something true."""
        deadline = time.monotonic() + PATIENCE
        while not self.evaluate(function, argument):
            assert time.monotonic() < deadline, f"never true for {argument!r}: {function}"
            time.sleep(0.15)

    def wait_for(self, selector, text=""):
        """Until such an element is visible, with that text in it."""
        self.wait(
            """([selector, text]) => [...document.querySelectorAll(selector)]
                .some((node) => node.checkVisibility() && node.textContent.includes(text))""",
            [selector, text],
        )

    def has(self, selector):
        return self.evaluate("selector => document.querySelector(selector) !== null", selector)


class ChromiumWindow(Window):
    name = "chromium"

    def __init__(self, page):
        self.goto, self.evaluate, self.press = page.goto, page.evaluate, page.keyboard.press


class FirefoxWindow(Window):
    name = "firefox"

    def __init__(self, marionette):
        self.marionette, self.goto = marionette, marionette.navigate

    def evaluate(self, function, argument=None):
        script = f"return ({function})(arguments[0])"
        return self.marionette.execute_script(script, [argument], sandbox=None)

    def press(self, key):
        """Keys have Playwright's names, such as `Shift+ArrowLeft`."""
        from marionette_driver.keys import Keys

        names = [re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name) for name in key.split("+")]
        # WebDriver's ENTER is the one on the number pad.
        names = ["Return" if name == "Enter" else name for name in names]
        keys = [name if len(name) == 1 else getattr(Keys, name.upper()) for name in names]
        actions = self.marionette.actions.sequence("key", "keyboard")
        for each in keys:
            actions.key_down(each)
        for each in reversed(keys):
            actions.key_up(each)
        actions.perform()


@contextmanager
def chromium_window(folder):
    require_browser(BROWSERS)
    with launch_chromium() as chromium, new_page(chromium) as page:
        yield ChromiumWindow(page)


@contextmanager
def firefox_window(folder):
    """Its profile and its log go in `folder`."""
    if sys.platform != "linux":
        pytest.skip("Firefox's driver is installed only on Linux")
    require_browser(FIREFOXES)
    from marionette_driver.marionette import Marionette

    marionette = Marionette(
        port=0,
        app="fxdesktop",
        bin=find_browser(FIREFOXES),
        headless=True,
        prefs=FIREFOX_PREFERENCES,
        workspace=str(folder),
        gecko_log=str(folder / "firefox.log"),
    )
    try:
        marionette.start_session()
        marionette.timeout.script = PATIENCE
        marionette.set_window_rect(width=1200, height=900)
        yield FirefoxWindow(marionette)
    finally:
        marionette.cleanup()
