"""A store, a bundle or episode folders, and the episodes in it."""

import os
import weakref
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simtrace._data_native import CaptureSettings, array_type, call, call_for_text
from simtrace._sensors import empty_images

StrPath = str | os.PathLike[str]

START = -1  # in place of a frame: the state before frame 0


class View(NamedTuple):
    """Which images are wanted."""

    sensors: tuple[str, ...]
    width: int
    height: int
    every: int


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


class Episode:
    """Row n + 1 of `rows` is frame n, because row 0 is the start."""

    def __init__(self, source: Source, episode_id: str, render_version: int) -> None:
        self._borrowed_source = source
        self._handle = call("episode_read", source.handle, episode_id.encode(), render_version)
        weakref.finalize(self, call, "episode_free", self._handle).atexit = False
        self.rows = np.empty(
            call("episode_row_count", self._handle), array_type("row", self._handle)
        )
        call("episode_rows", self._handle, self.rows.ctypes.data)

    def events(self, first_frame: int, last_frame: int) -> str:
        """The events of those frames, as a JSON list."""
        return call_for_text("episode_events", self._handle, first_frame, last_frame)

    def observe(self, frames: ArrayLike, view: View) -> dict[str, NDArray[Any]]:
        """The state and the images at each frame, with the axes of `frames` first."""
        numbers = np.array(frames, np.int32, order="C")
        shape = (*numbers.shape, view.height, view.width)
        images, buffers = empty_images(view.sensors, shape)
        if images:
            settings = CaptureSettings(view.width, view.height, view.every)
            call(
                "episode_images", self._handle, settings, numbers.ctypes.data, numbers.size, buffers
            )
        return {"state": self.rows["state"][numbers + 1].astype(np.float32), **images}


_open_sources: weakref.WeakSet[Source] = weakref.WeakSet()


def _close_connections() -> None:
    """A child would take its parent's SQLite locks for its own, without holding them."""
    for source in list(_open_sources):
        call("source_rest", source.handle)


os.register_at_fork(before=_close_connections)
