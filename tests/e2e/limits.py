"""The limits' values, as the sources define them."""

import re
from functools import cache

from harness import ROOT


@cache
def definitions():
    """Each macro that has a value, by name and by file."""
    found = {}
    for folder in ("common", "proto", "server", "client"):
        for path in (ROOT / folder).rglob("*.[ch]"):
            for name, text in re.findall(r"^#define (\w+) +(.*)", path.read_text(), re.MULTILINE):
                found.setdefault(name, {})[path] = text.partition("//")[0]
    return found


def constant(name):
    """Where several files define the name, it comes after one's: `json_object.c:DEPTH_MAX`."""
    file, _, name = name.rpartition(":")
    (text,) = [text for path, text in definitions()[name].items() if file in ("", path.name)]
    text = re.sub(r"\((size_t|int64_t)\)|INT64_C|(?<=\d)L+\b", "", text)
    return eval(re.sub(r"\b[A-Z]\w+", lambda inner: str(constant(inner[0])), text), {})
