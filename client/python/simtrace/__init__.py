"""SimTrace for Python. docs/python.md is the manual."""

from simtrace._dataset import Dataset
from simtrace._native import SimTraceError
from simtrace._query import query

__all__ = ["Dataset", "SimTraceError", "query"]
