"""libsimtrace-data through ctypes. client/dataset/binding/binding.h describes each function."""

import ctypes
import functools
import json
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int32, c_int64, c_size_t, c_void_p
from typing import Any

import numpy as np

from simtrace._native import SimTraceError
from simtrace._programs import built_file

_ERROR_INPUT = 2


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
        ("include_other_pawns", c_bool),
    )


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
    "has_run_out_of_memory": (c_bool,),
    "span_type": (None, _ARRAY),
    "cell_type": (None, _ARRAY),
    "episode_type": (None, _ARRAY),
    "row_type": (None, c_int32, _ARRAY),
    "feature_names": (None, _ARRAY),
    "source_open": (c_void_p, POINTER(c_char_p), c_size_t, _ERROR),
    "source_close": (None, c_void_p),
    "source_rest": (None, c_void_p),
    "source_is_store": (c_bool, c_void_p),
    "split": (
        *(c_bool, c_void_p, c_int, c_int, c_int64, POINTER(c_char_p)),
        *(c_size_t, c_void_p, POINTER(c_char_p), _ERROR),
    ),
    "fingerprint": (c_bool, c_void_p, c_char_p, POINTER(ctypes.c_uint64), _ERROR),
    "check_output_path": (c_bool, c_char_p, _ERROR),
    "training_spans": (
        *(c_bool, c_void_p, POINTER(TrainingFilter), POINTER(c_char_p)),
        *(c_size_t, POINTER(c_char_p), _ARRAY, _ERROR),
    ),
    "spans_free": (None, _ARRAY),
    "cache_create": (c_void_p, c_void_p, c_void_p, c_size_t, c_size_t),
    "cache_destroy": (None, c_void_p),
    "episode_rows": (c_bool, c_void_p, c_int32, c_int32, c_void_p, c_size_t, c_void_p, _ERROR),
    "episode_events": (c_bool, c_void_p, c_int32, c_int32, c_int32, _ARRAY, _ERROR),
    "episode_task": (
        *(c_bool, c_void_p, c_int32, c_void_p, c_size_t),
        *(c_void_p, c_int32, _ARRAY, _ERROR),
    ),
    "episode_label_names": (c_bool, c_void_p, c_int32, c_char_p, _ARRAY, _ERROR),
    "bytes_free": (None, _ARRAY),
    "episode_images": (
        *(c_bool, c_void_p, c_int32, POINTER(CaptureSettings), c_char_p),
        *(c_void_p, c_size_t, POINTER(c_void_p), _ARRAY, _ERROR),
    ),
    "query": (c_bool, c_void_p, c_char_p, c_char_p, _TABLE, _ERROR),
    "table_free": (None, _TABLE),
}


@functools.cache
def _function(name: str) -> Any:
    library = ctypes.CDLL(str(built_file("lib/libsimtrace-data.so")))
    return ctypes.CFUNCTYPE(*_SIGNATURES[name])((f"binding_{name}", library))


def _call_checking_memory(name: str, *arguments: Any) -> Any:
    result = _function(name)(*arguments)
    if _function("has_run_out_of_memory")():
        raise MemoryError("out of memory while reading a recording")
    return result


def call(name: str, *arguments: Any) -> Any:
    """Supplies the Error of a function that takes one, and raises if that function fails."""
    if _SIGNATURES[name][-1] is not _ERROR:
        return _call_checking_memory(name, *arguments)
    error = Error()
    if result := _call_checking_memory(name, *arguments, error):
        return result
    kind = ValueError if error.kind == _ERROR_INPUT else SimTraceError
    raise kind(error.message.decode(errors="replace"))


def call_for_text(name: str, *arguments: Any) -> str:
    """For a function whose last argument receives text."""
    text = Array()
    try:
        call(name, *arguments, text)
        return bytes(text.borrow(1)).decode()
    finally:
        call("bytes_free", text)


@functools.cache
def _parse_type(text: str) -> np.dtype[np.void]:
    parsed: np.dtype[np.void] = np.dtype(json.loads(text))
    return parsed


def array_type(name: str, *arguments: Any) -> np.dtype[np.void]:
    """Asks the library for the type of a "span", a "cell", an "episode" or a frame's "row"."""
    return _parse_type(call_for_text(f"{name}_type", *arguments))
