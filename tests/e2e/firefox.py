"""Headless Firefox, worked through its Marionette protocol, since Debian has no geckodriver."""

import base64
import itertools
import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from harness import PATIENCE_S, wait_for
from web_player import KEYS, Player

# It resolves no name, and starts none of the services that would go out by themselves.
PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.update.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.startup.page": 0,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
}
# The first makes it stop rather than connect beyond this machine, and allows that settings server.
ENVIRONMENT = {"MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1", "MOZ_CRASHREPORTER_DISABLE": "1"}
ESCAPE = "\ue00c"  # in WebDriver's table of keys


class Marionette:
    """Has those methods of a Selenium session that Player needs."""

    def __init__(self, stream):
        self._stream = stream
        self._numbers = itertools.count()
        self._receive()
        self.call("NewSession")

    def _receive(self):
        length = b"".join(
            itertools.takewhile(bytes.isdigit, iter(lambda: self._stream.read(1), b""))
        )
        return json.loads(self._stream.read(int(length)))

    def call(self, command, **parameters):
        request = json.dumps([0, next(self._numbers), f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(request), request))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result.get("value")

    def get(self, url):
        self.call("Navigate", url=url)

    def refresh(self):
        self.call("Refresh")

    def execute_script(self, script, *arguments):
        return self.call("ExecuteScript", script=script, args=arguments)

    def save_screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("TakeScreenshot", full=False)))

    @property
    def title(self):
        return self.call("GetTitle")


class FirefoxPlayer(Player):
    def _act(self, device, **action):
        self.session.call(
            "PerformActions", actions=[{"type": device, "id": device, "actions": [action]}]
        )

    def _mouse(self, kind, button="left", **_):
        if kind == "mouseMoved":
            self._act("pointer", type="pointerMove", x=self._pointer[0], y=self._pointer[1])
        else:
            kind = "pointerDown" if kind == "mousePressed" else "pointerUp"
            self._act("pointer", type=kind, button=["left", "middle", "right"].index(button))

    def key(self, code, is_down, key=None):
        value = ESCAPE if code == "Escape" else KEYS[code]
        self._act("key", type="keyDown" if is_down else "keyUp", value=value)


@contextmanager
def firefox_player(profile):
    """`profile` is an empty folder."""
    (profile / "user.js").write_text(
        "".join(
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()
        )
    )
    command = [shutil.which("firefox-esr"), "--headless", "--marionette", "--profile", profile]
    process = subprocess.Popen(
        [*command, "--width=720", "--height=760"],
        env={**os.environ, **ENVIRONMENT, "HOME": str(profile)},
        stdout=subprocess.DEVNULL,
    )
    try:
        port_file = profile / "MarionetteActivePort"
        wait_for(lambda: port_file.exists() and port_file.read_text())
        address = ("127.0.0.1", int(port_file.read_text()))
        with socket.create_connection(address, PATIENCE_S) as link, link.makefile("rwb") as stream:
            yield FirefoxPlayer(Marionette(stream))
    finally:
        process.terminate()
        process.wait(PATIENCE_S)
