"""SimTrace for Python. docs/python.md is the manual."""

from simtrace._native import SimTraceError

__all__ = ["SimTraceError"]
