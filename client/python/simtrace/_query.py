"""Read-only SQL, as `simtrace sql` runs it."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from simtrace._data_native import Table, array_type, call
from simtrace._source import Source, StrPath

if TYPE_CHECKING:
    import pandas

_INTEGER, _REAL, _TEXT, _BLOB, _NULL = range(1, 6)  # SQLite's types
_EXACT_IN_A_FLOAT = 2**53


def _values(cells: NDArray[Any], heap: bytes) -> NDArray[Any]:
    """Integers, or floats with NaN for NULL, or else Python's objects."""
    types, integers = cells["type"], cells["value"].copy()
    reals = integers.view(np.float64)
    is_integer = types == _INTEGER
    if is_integer.all():
        return integers
    fits = is_integer & (integers >= -_EXACT_IN_A_FLOAT) & (integers <= _EXACT_IN_A_FLOAT)
    if (fits | (types == _REAL) | (types == _NULL)).all() and (types != _NULL).any():
        return np.select([is_integer, types == _REAL], [integers, reals], np.nan)

    values = np.full(len(cells), None, object)
    values[is_integer] = integers[is_integer]
    values[types == _REAL] = reals[types == _REAL]
    (rows,) = np.nonzero((types == _TEXT) | (types == _BLOB))
    for row, (kind, size, start) in zip(rows.tolist(), cells[rows].tolist(), strict=True):
        data = heap[start : start + size]
        values[row] = data.decode(errors="replace") if kind == _TEXT else data
    return values


def _plain(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    raise ValueError(f"a parameter must be text, a number or None, not {type(value).__name__}")


def select(source: Source, sql: str, parameters: Sequence[Any] = ()) -> dict[str, NDArray[Any]]:
    """The result's columns. Those that share a name become "x", "x:1" and so on."""
    if "\0" in sql:
        raise ValueError("the query holds a zero byte")
    values = json.dumps(parameters, default=_plain).encode()
    table = Table()
    try:
        # On another thread, so that this one can take a Ctrl-C.
        with ThreadPoolExecutor(1) as thread:
            try:
                arguments = (source.handle, sql.encode(), values, table)
                thread.submit(call, "query", *arguments).result()
            finally:
                table.is_cancelled = True
        heap = bytes(table.heap.borrow(1))
        cell = array_type("cell")
        cells = np.frombuffer(table.cells.borrow(cell.itemsize), cell)
        columns: dict[str, NDArray[Any]] = {}
        for index, name in enumerate(_values(cells[: table.column_count], heap)):
            unique, copy = name, 0
            while unique in columns:
                unique = f"{name}:{(copy := copy + 1)}"
            columns[unique] = _values(cells[table.column_count + index :: table.column_count], heap)
        return columns
    finally:
        call("table_free", table)


def query(store: StrPath, sql: str, parameters: Sequence[Any] = ()) -> "pandas.DataFrame":
    """Runs one SQL statement that only reads, also while the store is recording.

    `parameters` fill its question marks. docs/reference/store.md describes the tables.
    """
    try:
        import pandas
    except ImportError as error:
        raise ImportError("simtrace.query needs pandas: pip install pandas") from error
    source = Source(store)
    if not source.is_store:
        raise ValueError(f"{store} is not a store. Make one of it: simtrace import STORE {store}")
    return pandas.DataFrame(select(source, sql, parameters), copy=False)
