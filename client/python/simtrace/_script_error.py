"""The exception for a failed Lua script."""

import re

from simtrace._native import SimTraceError

_BUILD_FAILURE = re.compile(r"([^:]+\.lua):(\d+): (.*?)(?: \(seed (\d+)\))?", re.DOTALL)


class ScriptError(SimTraceError):
    """A script of the scenario has failed.

    `line` is 0 if no one line is at fault, and `frame` is -1 before the episode's first frame.
    """

    file: str = ""
    line: int = 0
    message: str = ""
    seed: int = 0
    frame: int = -1

    def __init__(self, text: "str | ScriptError", **details: str | int) -> None:
        super().__init__(str(text))
        # Gymnasium's AsyncVectorEnv raises a worker's exception again as type(error)(error).
        vars(self).update(vars(text) if isinstance(text, ScriptError) else details)


class BuildError(ScriptError, ValueError):
    """A scenario's Build has failed, which is also how it refuses a wrong parameter."""


def script_error(file: str, line: int, message: str, seed: int, frame: int) -> ScriptError:
    place = f"{file}:{line}" if line else file
    moment = f"in frame {frame}" if frame >= 0 else "before the first frame"
    return ScriptError(
        f"{place}: {message} ({moment} of seed {seed}). Fix the script, or play without it by "
        'passing on_script_error="continue"',
        file=file,
        line=line,
        message=message,
        seed=seed,
        frame=frame,
    )


def as_build_error(error: Exception) -> Exception:
    """A refusal to build a world is a BuildError if it names a script's line."""
    found = _BUILD_FAILURE.fullmatch(str(error)) if isinstance(error, ValueError) else None
    if not found:
        return error
    file, line, message, seed = found.groups()
    return BuildError(str(error), file=file, line=int(line), message=message, seed=int(seed or 0))
