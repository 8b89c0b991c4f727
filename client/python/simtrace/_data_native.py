"""libsimtrace-data through ctypes. client/dataset/binding/binding.h describes each function."""

import ctypes
import functools
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int32, c_int64, c_size_t, c_void_p
from typing import Any

import numpy as np

from simtrace._native import SimTraceError
from simtrace._programs import built_file

_ERROR_INPUT = 2

FRAME = np.dtype(
    [
        ("state", np.float64, 12),
        ("action", np.float64, 6),
        ("applied_action", np.float64, 6),
        ("reward", np.float64),
        ("filled", np.bool_),
        ("collision", np.bool_),
        ("cut", np.bool_),
        ("steered", np.bool_),
    ],
    align=True,
)
SPAN = np.dtype([(name, np.int32) for name in ("episode", "first", "last", "origin", "frame_skip")])
CELL = np.dtype([("type", np.int32), ("size", np.int32), ("value", np.int64)])


class Error(ctypes.Structure):
    _fields_ = (("kind", c_int), ("message", ctypes.c_char * 512))


class CaptureSettings(ctypes.Structure):
    _fields_ = (("width", c_int32), ("height", c_int32), ("every", c_int32))


class TrainingFilter(ctypes.Structure):
    _fields_ = (
        ("include_filled", c_bool),
        ("include_copied", c_bool),
        ("include_input_replay", c_bool),
        ("include_uncounted", c_bool),
        ("include_script_errors", c_bool),
    )


class Images(ctypes.Structure):
    _fields_ = (("rgb", c_void_p), ("depth", c_void_p), ("segmentation", c_void_p))


class Array(ctypes.Structure):
    _fields_ = (("items", c_void_p), ("count", c_size_t), ("capacity", c_size_t))

    def borrow(self, item_size: int) -> memoryview:
        return memoryview((ctypes.c_char * (self.count * item_size)).from_address(self.items or 0))


class Table(ctypes.Structure):
    _fields_ = (
        ("column_count", c_size_t),
        ("cells", Array),
        ("heap", Array),
        ("is_cancelled", c_bool),
    )


_ERROR, _TABLE, _ARRAY = POINTER(Error), POINTER(Table), POINTER(Array)
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "source_open": (c_void_p, c_char_p, _ERROR),
    "source_close": (None, c_void_p),
    "source_rest": (None, c_void_p),
    "source_is_store": (c_bool, c_void_p),
    "split": (c_bool, c_void_p, c_int, c_int64, POINTER(c_char_p), c_size_t, c_void_p, _ERROR),
    "training_spans": (
        *(c_bool, c_void_p, POINTER(TrainingFilter), POINTER(c_char_p)),
        *(c_size_t, POINTER(c_char_p), _ARRAY, _ERROR),
    ),
    "spans_free": (None, _ARRAY),
    "episode_read": (c_void_p, c_void_p, c_char_p, _ERROR),
    "episode_free": (None, c_void_p),
    "episode_row_count": (c_size_t, c_void_p),
    "episode_rows": (None, c_void_p, c_void_p),
    "episode_events": (None, c_void_p, c_int32, c_int32, _ARRAY),
    "bytes_free": (None, _ARRAY),
    "episode_images": (
        *(c_bool, c_void_p, POINTER(CaptureSettings)),
        *(c_void_p, c_size_t, POINTER(Images), _ERROR),
    ),
    "query": (c_bool, c_void_p, c_char_p, c_char_p, _TABLE, _ERROR),
    "table_free": (None, _TABLE),
}


@functools.cache
def _function(name: str) -> Any:
    library = ctypes.CDLL(str(built_file("lib/libsimtrace-data.so")))
    return ctypes.CFUNCTYPE(*_SIGNATURES[name])((f"binding_{name}", library))


def call(name: str, *arguments: Any) -> Any:
    """Supplies the Error of a function that takes one, and raises if that function fails."""
    if _SIGNATURES[name][-1] is not _ERROR:
        return _function(name)(*arguments)
    error = Error()
    if result := _function(name)(*arguments, error):
        return result
    kind = ValueError if error.kind == _ERROR_INPUT else SimTraceError
    raise kind(error.message.decode(errors="replace"))
