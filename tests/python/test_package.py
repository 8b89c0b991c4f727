import ctypes

import harness
from simtrace import _native, _programs


def test_the_library_and_the_programs_are_of_one_version():
    version = _native.function("simtrace_version", ctypes.c_char_p)().decode()
    assert version in harness.run(_programs.program("simtraced"), "--version").stdout.split()
