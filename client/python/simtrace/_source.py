"""A store, a bundle or episode folders."""

import os
import weakref

from simtrace._data_native import call

StrPath = str | os.PathLike[str]


class Source:
    """It may be shared among threads, forked and pickled."""

    def __init__(self, path: StrPath) -> None:
        self.path = os.path.abspath(path)
        self._borrowed_path = os.fsencode(self.path)
        self.handle = call("source_open", self._borrowed_path)
        weakref.finalize(self, call, "source_close", self.handle).atexit = False
        self.is_store: bool = call("source_is_store", self.handle)
        _open_sources.add(self)

    def __reduce__(self) -> tuple[type["Source"], tuple[str]]:
        return Source, (self.path,)


_open_sources: weakref.WeakSet[Source] = weakref.WeakSet()


def _close_connections() -> None:
    """A child would take its parent's SQLite locks for its own, without holding them."""
    for source in list(_open_sources):
        call("source_rest", source.handle)


os.register_at_fork(before=_close_connections)
