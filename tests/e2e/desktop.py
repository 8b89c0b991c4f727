"""An X display of a test's own, whose keyboard and mouse are scripted through xdotool."""

import json
import os
import subprocess

import numpy as np
from PIL import ImageGrab

from harness import PATIENCE_S, ROOT, SIMTRACE, run, wait_for

WIDTH, HEIGHT = 640, 360
# Without them SDL would emulate a graphics card, which is slow to start.
PLAIN_SDL = {"SDL_RENDER_DRIVER": "software", "SDL_FRAMEBUFFER_ACCELERATION": "0"}


def without_display():
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
    kept = {name: value for name, value in os.environ.items() if name not in hidden}
    leaks = ROOT / "tests/e2e/desktop_leaks.txt"
    return {**kept, "LSAN_OPTIONS": f"suppressions={leaks}:print_suppressions=0"}


class Desktop:
    """It is as large as a window, so the two have the same coordinates."""

    def __init__(self, spawn):
        self._spawn = spawn
        screen = f"{WIDTH}x{HEIGHT}x24"
        server = spawn(
            "Xvfb", "-displayfd", 1, "-screen", 0, screen, "-noreset", "-nolisten", "tcp"
        )
        self.display = ":" + server.stdout.readline().strip()
        self.env = {**without_display(), **PLAIN_SDL, "DISPLAY": self.display}

    def xdotool(self, words):
        return run("xdotool", *words.split(), env=self.env).stdout

    def screenshot(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.display).convert("RGB"))

    def open(self, *arguments, **env):
        # Tests that run in the background would hand down an ignored SIGINT.
        command = ["env", "--default-signal", SIMTRACE, *arguments]
        command += ["--window", f"{WIDTH}x{HEIGHT}", "--json"]
        return Window(self, self._spawn(*command, stderr=subprocess.PIPE, env={**self.env, **env}))


class Window:
    """A running `simtrace play` or `simtrace watch`, once its window has appeared."""

    def __init__(self, desktop, process):
        self.desktop = desktop
        self.process = process
        search = ["search", "--all", "--onlyvisible", "--pid", str(process.pid), "--name", ": "]
        self.id = wait_for(lambda: self._ask(*search))

    def _ask(self, *words):
        assert self.process.poll() is None, self.process.communicate()
        command = ["xdotool", *words]
        answer = subprocess.run(command, capture_output=True, text=True, env=self.desktop.env)
        return answer.stdout.strip()

    def title(self):
        return self._ask("getwindowname", self.id)

    def wait_for_title(self, ending):
        wait_for(lambda: self.title().endswith(ending))

    def result(self, status=0):
        """Waits for the program to end, and returns its JSON."""
        output, errors = self.process.communicate(timeout=PATIENCE_S)
        assert self.process.returncode == status, output + errors
        return json.loads(output)

    def quit(self):
        self.desktop.xdotool("key Escape")
        return self.result()
