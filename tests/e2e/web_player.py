"""Works the browser player's page with the browser's own key and mouse events."""

import base64
import io
import os
import time
from pathlib import Path

from PIL import Image

from harness import PATIENCE_S

KEYS = {"KeyW": "w", "KeyA": "a", "KeyD": "d", "KeyR": "r", "Space": " ", "Escape": "Escape"}


class Player:
    """The page in a session's present tab."""

    def __init__(self, session):
        self.session = session
        self._pointer = (20, 20)

    def open(self, link):
        self.session.get("about:blank")
        self.session.get(link)

    def run(self, script, *arguments):
        return self.session.execute_script(script, *arguments)

    def wait(self, expression):
        """Returns the first true value of some JavaScript, in which $ finds an element by id."""
        deadline = time.monotonic() + PATIENCE_S
        script = f"const $ = (id) => document.getElementById(id); return {expression}"
        while not (value := self.run(script)):
            assert time.monotonic() < deadline, (expression, self.session.title, self.text())
            time.sleep(0.05)
        return value

    def wait_for_phase(self, *phases):
        return self.wait(f"{list(phases)}.find((one) => one === document.body.dataset.phase)")

    def wait_for_title(self, ending):
        self.wait(f"document.title.endsWith({ending!r})")

    def text(self, name=None):
        """What can be read in the element with that id, or in the whole page."""
        return self.run(
            "return (document.getElementById(arguments[0]) ?? document.body).innerText", name
        )

    def choose(self, name, value):
        """Sets one of the menu's settings."""
        self.run(
            "const input = document.getElementById(arguments[0]); input.value = arguments[1];"
            "input.dispatchEvent(new Event('input', {bubbles: true}))",
            name,
            value,
        )

    def _mouse(self, kind, **more):
        x, y = self._pointer
        self.session.execute_cdp_cmd(
            "Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, **more}
        )

    def move_mouse(self, right, down):
        self._pointer = (self._pointer[0] + right, self._pointer[1] + down)
        self._mouse("mouseMoved")

    def click(self, button="left"):
        for kind in ("mousePressed", "mouseReleased"):
            self._mouse(kind, button=button, clickCount=1)

    def press(self, name):
        """Clicks the element with that id, once it can be seen."""
        box = self.wait(f"$('{name}').offsetWidth && $('{name}').getBoundingClientRect().toJSON()")
        self._pointer = (int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2))
        self._mouse("mouseMoved")
        self.click()

    def take_mouse(self):
        self.press("play")
        self.wait("document.pointerLockElement && $('menu').hidden")

    def is_interrupted(self):
        return self.run("return document.body.dataset.phase === 'interrupted'")

    def attempt_round(self, play):
        """Calls `play` with the mouse taken, and again whenever a busy machine interrupts it."""
        while True:
            self.wait_for_title("ready")
            self.take_mouse()
            play()
            if not self.is_interrupted():
                return
            self.press("yes")

    def walk_to_goal(self, key=None):
        self.key("KeyW", True, key)
        self.wait_for_phase("result", "finished", "interrupted")
        self.key("KeyW", False, key)

    def key(self, code, is_down, key=None):
        event = {
            "type": "keyDown" if is_down else "keyUp",
            "code": code,
            "key": key or KEYS.get(code, code[-1].lower()),
        }
        self.session.execute_cdp_cmd("Input.dispatchKeyEvent", event)

    def tap(self, code):
        self.key(code, True)
        self.key(code, False)

    def picture(self):
        address = self.run("return document.getElementById('view').toDataURL()")
        return Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("RGB")

    def screenshot(self, name):
        """Only if SIMTRACE_SCREENSHOTS names a folder."""
        if folder := os.environ.get("SIMTRACE_SCREENSHOTS"):
            self.session.save_screenshot(str(Path(folder) / f"{name}.png"))
