"""The index of a folder that simtrace.ray.collect fills with bundles.

It says which seeds and settings each bundle has, so that a repeat need not open them. The bundles
are the truth: readers never use the index, and a line counts only while its bundle is there.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from simtrace._resume import EpisodeGroup, UsedFile

INDEX_FILE = "collection.jsonl"


class IndexEntry(NamedTuple):
    bundle: str  # the file's name
    size_bytes: int
    groups: list[EpisodeGroup]


def _parse(line: bytes) -> IndexEntry:
    entry = json.loads(line)
    groups = [
        EpisodeGroup(**group | {"files": [UsedFile(**file) for file in group["files"]]})
        for group in entry["groups"]
    ]
    return IndexEntry(**entry | {"groups": groups})


def _format(entry: IndexEntry) -> bytes:
    groups = [
        group._asdict() | {"files": [file._asdict() for file in group.files]}
        for group in entry.groups
    ]
    return json.dumps(entry._asdict() | {"groups": groups}).encode() + b"\n"


def read_entries(folder: Path) -> Iterator[IndexEntry]:
    """Oldest first. It skips a line that a crash or a full disk has cut short."""
    with suppress(FileNotFoundError), (folder / INDEX_FILE).open("rb") as index:
        for line in index:
            with suppress(ValueError, KeyError, TypeError):
                yield _parse(line)


class BundleIndex:
    """Only the holder of the folder's lock may make one."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / INDEX_FILE
        sizes = {file.name: file.stat().st_size for file in folder.glob("[!.]*.bundle")}
        self.entries = {
            entry.bundle: entry
            for entry in read_entries(folder)
            if sizes.get(entry.bundle) == entry.size_bytes
        }
        self.unlisted = [folder / name for name in sorted(sizes.keys() - self.entries.keys())]
        draft = folder / f".{INDEX_FILE}"
        with draft.open("wb") as index:
            index.writelines(map(_format, self.entries.values()))
        draft.replace(self._path)

    def add(self, entry: IndexEntry) -> None:
        with self._path.open("ab") as index:
            index.write(_format(entry))
