"""Whether `scenario` is a name or a path, by the rules of the command's --scenario."""

import os
from pathlib import Path

_FOLDER_MAIN = "scenario.lua"


def name_and_file(scenario: str | os.PathLike[str] | None) -> tuple[str, str]:
    """Either may be empty. The file is absolute, and is used if no scenario has the name."""
    text = os.fspath(scenario or "")
    if "\0" in text:
        raise ValueError(f"{text!r} has a NUL character")
    if isinstance(scenario, os.PathLike) or "/" in text or "." in text:
        path = Path(text, _FOLDER_MAIN) if os.path.isdir(text) else Path(text)
        return "", os.path.realpath(path)
    main = Path(text, _FOLDER_MAIN)
    return text, os.path.realpath(main) if text and os.path.exists(main) else ""
