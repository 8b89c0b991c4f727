"""Reads frames of a source's episodes, through the library's cache of chunks."""

import ctypes
import json
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simtrace._data_native import Array, CaptureSettings, array_type, call, call_for_text
from simtrace._observations import DeclaredObservation, count_numbers, split_numbers
from simtrace._sensors import Rig, decode_texts, empty_images
from simtrace._source import Source

START = -1  # in place of a frame: the state before frame 0
CACHE_BYTES = 96 * 2**20
CAMERA_SENSORS = ("camera_to_world", "intrinsics")


class View(NamedTuple):
    """Which images are wanted."""

    sensors: tuple[str, ...]
    width: int
    height: int
    every: int
    rig: Rig


class EpisodeCache:
    """It may be shared among threads and forked. `columns` are a Selection's `episodes`."""

    def __init__(
        self,
        source: Source,
        columns: Mapping[str, NDArray[Any]],
        button_count: int,
        observations: Sequence[DeclaredObservation],
        max_bytes: int,
    ) -> None:
        ids = np.array([name.encode() + b"\0" for name in columns["episode_id"]])
        episodes = np.empty(len(ids), array_type("episode"))
        episodes["episode_id"] = (
            ids.ctypes.data + np.arange(len(ids), dtype=np.uintp) * ids.itemsize
        )
        episodes["render_version"] = columns["render_version"]
        episodes["match"] = columns["match"]
        self.handle = call("cache_create", source.handle, episodes.ctypes.data, len(ids), max_bytes)
        weakref.finalize(self, _destroy, self.handle, source, episodes, ids).atexit = False
        self.button_count = button_count
        self.observations = observations
        self.row_type = array_type("row", button_count)
        self._frame_counts = columns["frame_count"]

    def episode(self, index: int) -> "Episode":
        return Episode(self, int(index), int(self._frame_counts[index]))


def _destroy(handle: int, *_borrowed: object) -> None:
    call("cache_destroy", handle)


class Episode(NamedTuple):
    """Each array that it gives has the axes of `frames` first."""

    cache: EpisodeCache
    number: int
    frame_count: int

    def rows(self, frames: ArrayLike) -> NDArray[np.void]:
        numbers = np.asarray(frames, np.int32)
        cache = self.cache
        data = bytearray(numbers.size * cache.row_type.itemsize)
        # These two are quicker to pass than NumPy's arrays.
        arguments = (numbers.tobytes(), numbers.size, ctypes.byref(ctypes.c_char.from_buffer(data)))
        call("episode_rows", cache.handle, self.number, cache.button_count, *arguments)
        return np.ndarray(numbers.shape, cache.row_type, data)

    def events(self, first_frame: int, last_frame: int) -> str:
        """The events of those frames, as a JSON list."""
        arguments = (self.cache.handle, self.number, first_frame, last_frame)
        return f"[{call_for_text('episode_events', *arguments)}]"

    def task(self, frames: ArrayLike) -> tuple[dict[str, NDArray[Any]], list[str]]:
        """The declared observations after each frame, and a flat list of the instructions."""
        numbers, declared = np.asarray(frames, np.int32), self.cache.observations
        values = np.empty((*numbers.shape, count_numbers(declared)), np.float32)
        arguments = (numbers.tobytes(), numbers.size, values.ctypes.data, values.shape[-1])
        texts = call_for_text("episode_task", self.cache.handle, self.number, *arguments)
        return split_numbers(declared, values), texts.split("\0")[:-1]

    def label_names(self, rig: Rig, kind: str) -> dict[int, Any]:
        """The names of the values of "segments" or of "classes"."""
        text = call_for_text("episode_label_names", self.cache.handle, self.number, rig.json)
        return {int(value): name for value, name in json.loads(text)[kind].items()}

    def images(self, frames: ArrayLike, view: View) -> dict[str, NDArray[Any]]:
        if not view.sensors:
            return {}
        numbers = np.asarray(frames, np.int32)
        shape = (*numbers.shape, view.height, view.width)
        images, buffers = empty_images(view.sensors, shape, view.rig)
        settings, texts = CaptureSettings(view.width, view.height, view.every), Array()
        arguments = (settings, view.rig.json, numbers.tobytes(), numbers.size, buffers, texts)
        try:
            call("episode_images", self.cache.handle, self.number, *arguments)
            return images | decode_texts(images) if texts.count else images
        finally:
            if texts.items:
                call("bytes_free", texts)

    def observe(self, frames: ArrayLike, view: View) -> dict[str, NDArray[Any]]:
        """The state, the images and the declared observations at each frame."""
        seen = {"state": self.rows(frames)["state"].astype(np.float32), **self.images(frames, view)}
        return seen | self.task(frames)[0] if self.cache.observations else seen
