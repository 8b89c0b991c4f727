"""Where libsimtrace and the programs are: inside the package, or in a checkout's build folder."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

_PACKAGE = Path(__file__).resolve().parent


def built_file(relative: str) -> Path:
    """In a checkout, SIMTRACE_BUILD names the build folder, as it does for the tests."""
    folder = _PACKAGE / "_bundled"
    if not folder.is_dir():
        folder = _PACKAGE.parents[2] / os.environ.get("SIMTRACE_BUILD", "build")
    path = folder / relative
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing. Run make, or: pip install ./client/python")
    return path


def program(name: str) -> Path:
    """The path of `simtrace`, `simtraced` or `simtrace-capture`."""
    return built_file(f"bin/{name}")


def _exec(name: str) -> NoReturn:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program(name), [name, *sys.argv[1:]])


def run_simtrace() -> NoReturn:
    _exec("simtrace")


def run_simtraced() -> NoReturn:
    _exec("simtraced")
