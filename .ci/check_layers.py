#!/usr/bin/env python3
"""Checks that each folder of C source uses only the folders before it in deploy/libraries.txt.

That order is total, so it also rules out a cycle between folders. The linker alone would miss an
include, and a call to an object that it has already taken for another reason.

Usage: check_layers.py OBJECTS, from the top of the source tree.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ORDER = Path("deploy/libraries.txt")
TOPS = ("common", "proto", "server", "client", "local")

Use = tuple[Path, Path, str]  # the file that uses, the file that is used, and how
Symbol = tuple[Path, str, str]  # its file, its name, and nm's letter for its kind


def includes(sources: list[Path]) -> Iterator[Use]:
    for source in sources:
        for name in re.findall(r'^#include "(.+/.+\.h)"', source.read_text(), re.MULTILINE):
            if Path(name).exists():
                yield source, Path(name), "includes"


def read_symbols(sources: list[Path], objects: Path) -> list[Symbol]:
    source_of = {
        str(built): source
        for source in sources
        if source.suffix == ".c" and (built := objects / source.with_suffix(".o")).exists()
    }
    listing = subprocess.check_output(["nm", "-A", "-P", "--extern-only", *source_of], text=True)
    return [
        (source_of[file], name, kind)
        for file, name, kind in re.findall(r"^(.+): (\S+) (\w)", listing, re.MULTILINE)
        if name != "main"
    ]


def duplicates(symbols: list[Symbol]) -> Iterator[str]:
    """From static libraries, the linker takes the first definition and says nothing."""
    first: dict[str, Path] = {}
    for source, name, kind in symbols:
        if kind in "TDBR" and first.setdefault(name, source) != source:
            yield f"{name} is defined in both {first[name]} and {source}"


def calls(symbols: list[Symbol]) -> Iterator[Use]:
    defined_in = {name: source for source, name, kind in symbols if kind != "U"}
    for source, name, kind in symbols:
        # libc_interpose.c defines functions of the C library, which any folder may call.
        if kind == "U" and name in defined_in and defined_in[name].stem != "libc_interpose":
            yield source, defined_in[name], f"uses {name} of"


def faults(objects: Path) -> Iterator[str]:
    folders = re.sub("#.*", "", ORDER.read_text()).split()
    rank = {Path(folder): index for index, folder in enumerate(folders)}
    sources = sorted(file for top in TOPS for file in Path(top).rglob("*.[ch]"))
    present = {source.parent for source in sources}
    yield from (f"{folder} is missing from {ORDER}" for folder in sorted(present - set(rank)))
    yield from (f"{folder} in {ORDER} has no C source" for folder in sorted(set(rank) - present))
    symbols = read_symbols(sources, objects)
    yield from duplicates(symbols)
    for user, used, how in (*includes(sources), *calls(symbols)):
        if {user.parent, used.parent} <= set(rank) and rank[used.parent] > rank[user.parent]:
            yield f"{user} {how} {used}, but {used.parent} comes after {user.parent} in {ORDER}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or 0)
