"""libsimtrace-local through ctypes, which releases the GIL during each call."""

import ctypes
import functools
from typing import Any

from simtrace._programs import built_file


class SimTraceError(RuntimeError):
    """The server, the network or the disk has failed. A wrong argument raises ValueError."""


class Error(ctypes.Structure):
    """SimtraceError of simtrace.h."""

    _fields_ = (("wrong_call", ctypes.c_bool), ("message", ctypes.c_char * 512))

    def exception(self) -> Exception:
        kind = ValueError if self.wrong_call else SimTraceError
        return kind(self.message.decode(errors="replace"))


@functools.cache
def library() -> ctypes.CDLL:
    return ctypes.CDLL(str(built_file("lib/libsimtrace-local.so")))


@functools.cache
def function(name: str, result: Any, *parameters: Any) -> Any:
    """The library's function of that name, with these ctypes as its signature."""
    return ctypes.CFUNCTYPE(result, *parameters)((name, library()))


def unchecked_function(name: str, result: Any) -> Any:
    """Quicker to call, for every step. Pass only bytes, None, a c_void_p or a result of byref."""
    found = library()[name]
    found.restype = result
    return found
