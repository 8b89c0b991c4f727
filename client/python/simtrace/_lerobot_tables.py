"""How a Dataset's clips become the columns of a LeRobot dataset. It needs pyarrow."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
import pyarrow.parquet
from numpy.typing import NDArray

from simtrace._data_native import call_for_text
from simtrace._dataset import Dataset
from simtrace._sensors import sensor_table

Columns = dict[str, NDArray[Any]]


def _events_by_step(text: str, frames: NDArray[Any]) -> list[str]:
    steps: list[list[Any]] = [[] for _ in frames]
    for event in json.loads(text):
        steps[frames.searchsorted(event["sim_frame"]) - 1].append(event)
    return [json.dumps(events, separators=(",", ":")) if events else "[]" for events in steps]


def columns_of(clip: dict[str, Any], data: Dataset) -> Columns:
    """LeRobot gives a policy each key that begins with "observation" or "action"."""
    clip = {key: values for key, values in clip.items() if key not in ("episode_id", "seed")}
    del clip["instruction"], clip["next_state"]
    clip["events"] = _events_by_step(clip["events"], clip["sim_frame"])
    observed = ("state", *data.observations)
    columns = {f"observation.{name}": clip.pop(name) for name in observed}
    view = data._view
    rays = view.rig.keys(["rays"])
    for key in view.rig.keys(view.sensors):
        columns[f"observation.{key}" if key in rays else f"labels.{key}"] = clip.pop(key)
    truncated = clip.pop("truncated")
    columns |= {
        "action": clip.pop("action"),
        "next.reward": clip["rewards"].sum(axis=1),
        "next.done": clip.pop("terminated") | truncated,
        "next.truncated": truncated,
        "next.success": clip.pop("is_success"),
        "sim_frame": clip.pop("sim_frame"),
        **{f"step.{key}": values for key, values in clip.items()},
    }
    per_pixel = view.rig.keys([name for name in view.sensors if sensor_table()[name].is_per_pixel])
    for key, values in columns.items():
        array = np.asarray(values, object if isinstance(values, list) else None)
        # LeRobot's tools for editing a dataset fail on a feature of several axes.
        if key.removeprefix("labels.") not in per_pixel:
            array = array.reshape(len(array), -1)
        # To LeRobot a shape of (1,) means a plain number.
        columns[key] = array[:, 0] if array.shape[1:] == (1,) else array
    return columns


def features_of(columns: Columns, buttons: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Their entries in info.json."""
    known = json.loads(call_for_text("feature_names"))
    names = {
        "observation.state": known["state_features"],
        "action": [*known["action_features"], *buttons],
    }
    return {
        key: {
            "dtype": "string" if values.dtype == object else values.dtype.name,
            "shape": list(values.shape[1:]) or [1],
            "names": names.get(key),
        }
        for key, values in columns.items()
    }


def _arrow_array(values: NDArray[Any]) -> Any:
    array = pyarrow.array(values.ravel(), pyarrow.string() if values.dtype == object else None)
    if values.ndim == 2:
        return pyarrow.FixedSizeListArray.from_arrays(array, values.shape[1])
    # Hugging Face's arrays of more axes are lists of any length.
    for size in reversed(values.shape[1:]):
        offsets = np.arange(0, len(array) + 1, size, dtype=np.int32)
        array = pyarrow.ListArray.from_arrays(offsets, array)
    return array


class TableWriter:
    """Appends row groups to one Parquet file."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._writer: Any = None

    def append(self, columns: Columns) -> None:
        table = pyarrow.table({key: _arrow_array(values) for key, values in columns.items()})
        if self._writer is None:
            self._writer = pyarrow.parquet.ParquetWriter(
                self._path, table.schema, compression="zstd"
            )
        self._writer.write_table(table)

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()


def write_rows(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path, compression="zstd")


def write_tasks(path: Path, tasks: Sequence[str]) -> None:
    """LeRobot reads it with pandas, and takes the text from the index."""
    table = pyarrow.table({"task_index": range(len(tasks)), "task": tasks})
    types = {"task_index": ("int64", "int64"), "task": ("unicode", "object")}
    described = [
        {"name": name, "field_name": name, "pandas_type": pandas, "numpy_type": numpy}
        | {"metadata": None}
        for name, (pandas, numpy) in types.items()
    ]
    metadata = {"index_columns": ["task"], "column_indexes": [], "columns": described}
    table = table.replace_schema_metadata({"pandas": json.dumps(metadata)})
    pyarrow.parquet.write_table(table, path)
