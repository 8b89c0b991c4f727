"""Runs a page's sh and python blocks in order, in the current folder. Usage: run_page.py PAGE

docs/development.md describes the `run:` comments that may come before a block.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import PATIENCE_S, wait_for

BLOCK = re.compile(r"^(?:<!-- run: ([^\n]*) -->\n+)?```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


class Background:
    """A command that runs until Ctrl-C. It has started once it prints or opens a window."""

    def __init__(self, command):
        self.output = tempfile.TemporaryFile()  # noqa: SIM115
        earlier_windows = windows()
        self.process = subprocess.Popen(
            ["env", "--default-signal", "bash", "-ec", command],
            stdout=self.output,
            stderr=self.output,
            start_new_session=True,
        )
        wait_for(
            lambda: (
                self.output.tell() or windows() - earlier_windows or self.process.poll() is not None
            )
        )

    def stop(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGINT)
        status = self.process.wait(PATIENCE_S)
        self.output.seek(0)
        print(f"--- {self.process.args[-1]}{self.output.read().decode()}", flush=True)
        return status


def windows():
    search = ["xdotool", "search", "--onlyvisible", "--name", ": "]
    return set(subprocess.run(search, capture_output=True).stdout.split())


def run_page(page):
    names, started = {"__name__": "__main__"}, []
    try:
        for comment, language, text in BLOCK.findall(page.read_text()):
            action, _, argument = comment.partition(" ")
            assert action in ("", "background", "save", "skip,"), f"unknown comment: {comment}"
            print(f"--- {comment or language}\n{text}", flush=True)
            if action == "save":
                Path(argument).parent.mkdir(parents=True, exist_ok=True)
                Path(argument).write_text(text)
            elif action == "background":
                started.append(Background(text))
            elif not action and language == "sh":
                subprocess.run(["bash", "-e", "-o", "pipefail", "-c", text], check=True)
            elif not action and language == "python":
                exec(compile(text, page.name, "exec"), names)
    finally:
        statuses = [command.stop() for command in reversed(started)]
    assert not any(statuses), "a background command failed"


if __name__ == "__main__":
    run_page(Path(sys.argv[1]))
