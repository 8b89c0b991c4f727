"""The library's table of sensors, and the arrays and spaces that follow from it."""

from collections.abc import Iterable, Mapping
from ctypes import Array, addressof, c_char, c_void_p
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from simtrace import _abi


class Sensor(NamedTuple):
    number: int
    dtype: np.dtype[Any]
    pixel_shape: tuple[int, ...]

    def space(self, shape: tuple[int, ...]) -> spaces.Box:
        """`shape` ends with the height and the width."""
        high: float
        if self.dtype.kind == "f":
            high = float(np.finfo(self.dtype).max)
        else:
            high = 1 if self.dtype.kind == "b" else np.iinfo(self.dtype).max
        low = -high if self.dtype.kind == "f" else 0
        return spaces.Box(low, high, shape + self.pixel_shape, self.dtype.type)


@cache
def sensor_table() -> Mapping[str, Sensor]:
    table: dict[str, Sensor] = {}
    entry = _abi.Sensor()
    while _abi.functions().sensor(len(table), entry):
        pixel_shape = (entry.channels,) if entry.channels else ()
        dtype = np.dtype(entry.sample_type.decode())
        table[entry.name.decode()] = Sensor(len(table), dtype, pixel_shape)
    return table


def empty_images(
    names: Iterable[str], shape: tuple[int, ...]
) -> tuple[dict[str, NDArray[Any]], Array[c_void_p]]:
    """An array for each of those sensors, and their addresses by the sensor's number."""
    table = sensor_table()
    images, buffers = {}, (c_void_p * len(table))()
    for name in names:
        number, dtype, pixel_shape = table[name]
        image = images[name] = np.empty(shape + pixel_shape, dtype)
        # from_buffer is quicker than image.ctypes, but refuses an empty array.
        buffers[number] = (
            addressof(c_char.from_buffer(image.data)) if image.size else image.ctypes.data
        )
    return images, buffers
