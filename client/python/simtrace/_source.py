"""A store, a bundle, a folder of bundles or episode folders, or several of those as one."""

import ctypes
import os
import weakref
from collections.abc import Iterable

from simtrace._data_native import call

StrPath = str | os.PathLike[str]
SourcePaths = StrPath | Iterable[StrPath]


def absolute_paths(source: SourcePaths) -> list[str]:
    given = [source] if isinstance(source, str | bytes | os.PathLike) else source
    if not (paths := [os.path.abspath(os.fsdecode(path)) for path in given]):
        raise ValueError("the list of sources is empty")
    return list(dict.fromkeys(paths))


class Source:
    """It may be shared among threads, forked and pickled."""

    def __init__(self, source: SourcePaths) -> None:
        self.paths = absolute_paths(source)
        self._borrowed_paths = (ctypes.c_char_p * len(self.paths))(*map(os.fsencode, self.paths))
        self.handle = call("source_open", self._borrowed_paths, len(self.paths))
        weakref.finalize(self, call, "source_close", self.handle).atexit = False
        self.is_store: bool = call("source_is_store", self.handle)
        _open_sources.add(self)

    def __str__(self) -> str:
        first, *others = self.paths
        return f"[{first} and {len(others)} more]" if others else first

    def __reduce__(self) -> tuple[type["Source"], tuple[list[str]]]:
        return Source, (self.paths,)

    def fingerprint(self, episode_id: str) -> int:
        """A hash of the episode's rows and images, for which it reads all the rows."""
        found = ctypes.c_uint64()
        call("fingerprint", self.handle, episode_id.encode(), found)
        return found.value

    def close_connections(self) -> None:
        """The next read opens what it needs."""
        call("source_rest", self.handle)


_open_sources: weakref.WeakSet[Source] = weakref.WeakSet()


def _close_connections() -> None:
    """A child would take its parent's SQLite locks for its own, without holding them."""
    for source in list(_open_sources):
        source.close_connections()


os.register_at_fork(before=_close_connections)
