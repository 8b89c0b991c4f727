"""The arguments `sensors`, `camera`, `cameras` and `antialias`, and their arrays and spaces."""

import json
import string
from collections.abc import Iterable, Mapping, Sequence
from ctypes import Array, addressof, byref, c_char, c_void_p, string_at
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from simtrace import _abi
from simtrace._native import Error

Camera = str | Mapping[str, Any]
# The key, shape, type and place among the addresses of each array.
_Layout = list[tuple[str, tuple[int, ...], np.dtype[Any], int]]

# Until decode_texts, the array of a text sensor holds the addresses of C strings.
_ADDRESS = np.dtype(np.uintp)
_TEXT_LENGTH_MAX = 2**24  # more than the table of a world's every actor


class Sensor(NamedTuple):
    number: int
    dtype: np.dtype[Any]
    is_per_pixel: bool
    element_shape: tuple[int, ...]  # of one pixel, or else of the whole sample
    is_live: bool
    low: float
    high: float

    @property
    def is_text(self) -> bool:
        return self.dtype == _ADDRESS

    def shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """`shape` ends with the height and the width."""
        return (shape if self.is_per_pixel else shape[:-2]) + self.element_shape

    def space(self, shape: tuple[int, ...]) -> spaces.Space[Any]:
        if not self.is_text:
            return spaces.Box(self.low, self.high, self.shape(shape), self.dtype.type)
        if len(shape) > 2:
            return spaces.Tuple([self.space(shape[1:])] * shape[0])
        return spaces.Text(_TEXT_LENGTH_MAX, min_length=len("[]"), charset=string.printable)


def _sensor_from(number: int, entry: _abi.Sensor) -> Sensor:
    if entry.sample_type == b"text":
        return Sensor(number, _ADDRESS, False, (), entry.is_live, 0, 0)
    dtype = np.dtype(entry.sample_type.decode())
    if dtype.kind == "f":
        low, high = entry.min, entry.max
    else:
        low, high = 0, 1 if dtype.kind == "b" else np.iinfo(dtype).max
    shape = tuple(size for size in (entry.length, entry.channels) if size)
    return Sensor(number, dtype, entry.length == 0, shape, entry.is_live, low, high)


@cache
def sensor_table() -> Mapping[str, Sensor]:
    table: dict[str, Sensor] = {}
    entry = _abi.Sensor()
    while _abi.functions().sensor(len(table), entry):
        table[entry.name.decode()] = _sensor_from(len(table), entry)
    return table


def checked_sensors(sensors: Any) -> tuple[str, ...]:
    """Without repeats, and without "state", which is always given."""
    if not isinstance(sensors, Iterable):
        raise ValueError(f"sensors must be a list of names, not {sensors!r}")
    names = [sensors] if isinstance(sensors, str) else list(sensors)
    for name in names:
        if not isinstance(name, str) or name not in (*sensor_table(), "state"):
            choices = ", ".join(sensor_table())
            raise ValueError(f"there is no sensor {name!r}. Choose from: {choices}")
    return tuple(dict.fromkeys(name for name in names if name != "state"))


def class_number(name: str) -> int:
    """The value of that class in a `semantic` image, which is the same in every world."""
    if not isinstance(name, str) or "\0" in name:
        raise ValueError(f"a class's name is a text, not {name!r}")
    return int(_abi.functions().class_number(name.encode()))


def check_live(sensors: Iterable[str]) -> None:
    for name in sensors:
        if not sensor_table()[name].is_live:
            raise ValueError(
                f"{name} needs the next image, which a live environment does not have yet. "
                "Record with store=, and read it with simtrace.Dataset"
            )


class Rig(NamedTuple):
    """Cameras that the library has accepted. The default is the pawn's eye."""

    json: bytes | None = None  # for camera_rig_parse
    names: tuple[str, ...] = ("",)  # a lone `camera` has none
    fov_deg: float = 0.0  # that `camera` gives, or 0
    is_recorded_view: bool = True  # the eye, with any lens

    def keys(self, sensors: Sequence[str]) -> list[str]:
        """Camera by camera, such as "left.rgb"."""
        return [_key(camera, sensor) for camera in self.names for sensor in sensors]


EYE = Rig()


def _key(camera: str, sensor: str) -> str:
    return f"{camera}.{sensor}" if camera else sensor


def _plain(value: Any, name: str) -> Any:
    """In the types of JSON. `name` is its key, for errors."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item, str(key)) for key, item in value.items()}
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0):
        return [_plain(item, name) for item in value]
    if isinstance(value, np.floating):
        value = float(str(value))  # a float32's 0.1 is 0.1, and not 0.10000000149
    elif isinstance(value, np.generic | np.ndarray):
        value = value.item()
    # The library's JSON has no NaN, and no integer past 64 bits.
    if isinstance(value, str | None) or (isinstance(value, int | float) and abs(value) < 2**63):
        return value
    raise ValueError(f"{name} cannot be or hold {value!r}")


def checked_rig(camera: Any, cameras: Any, antialias: Any, size: tuple[int, int]) -> Rig:
    if camera is None and cameras is None and antialias is False:
        return EYE
    plain = _plain({"camera": camera, "cameras": cameras, "antialias": antialias}, "")
    text, error = json.dumps(plain).encode(), Error()
    if not _abi.functions().rig_check(text, *size, error):
        raise error.exception()
    fov_deg = plain["camera"].get("fov_deg", 0) if isinstance(camera, Mapping) else 0
    is_eye = camera is None or (isinstance(camera, Mapping) and camera.keys() <= {"fov_deg"})
    is_recorded_view = is_eye and cameras is None and not antialias
    return Rig(text, tuple(plain["cameras"] or EYE.names), float(fov_deg), is_recorded_view)


def sensor_spaces(
    sensors: Sequence[str], shape: tuple[int, ...], rig: Rig = EYE
) -> dict[str, spaces.Space[Any]]:
    """`shape` ends with the height and the width."""
    return {
        _key(camera, name): sensor_table()[name].space(shape)
        for camera in rig.names
        for name in sensors
    }


@lru_cache(maxsize=64)
def _image_layout(
    sensors: tuple[str, ...], shape: tuple[int, ...], cameras: tuple[str, ...]
) -> _Layout:
    table = sensor_table()
    return [
        (_key(camera, name), sensor.shape(shape), sensor.dtype, index * len(table) + sensor.number)
        for index, camera in enumerate(cameras)
        for name in sensors
        for sensor in [table[name]]
    ]


def _null_buffers(rig: Rig) -> Array[c_void_p]:
    return (c_void_p * (len(sensor_table()) * len(rig.names)))()


def _allocate(layout: _Layout, buffers: Array[c_void_p]) -> dict[str, NDArray[Any]]:
    images = {}
    for key, shape, dtype, place in layout:
        image = images[key] = np.empty(shape, dtype)
        # from_buffer is quicker than image.ctypes, but refuses an empty array.
        buffers[place] = (
            addressof(c_char.from_buffer(image.data)) if image.size else image.ctypes.data
        )
    return images


def empty_images(
    sensors: Sequence[str], shape: tuple[int, ...], rig: Rig = EYE
) -> tuple[dict[str, NDArray[Any]], Array[c_void_p]]:
    """An array for each key, and their addresses: for each camera, by the sensor's number."""
    buffers = _null_buffers(rig)
    return _allocate(_image_layout(tuple(sensors), shape, rig.names), buffers), buffers


class LiveImages:
    """The argument of simtrace_batch_draw for some sensors, made once for all steps."""

    def __init__(self, sensors: Sequence[str], shape: tuple[int, ...], rig: Rig) -> None:
        height, width = shape[-2:]
        self._layout = _image_layout(tuple(sensors), shape, rig.names)
        self._buffers = _null_buffers(rig)
        self.argument = byref(
            _abi.SensorImages(width, height, len(sensor_table()), self._buffers, rig.json)
        )
        self.has_texts = any(sensor_table()[name].is_text for name in sensors)

    def allocate(self) -> dict[str, NDArray[Any]]:
        """New arrays, at which `argument` then points."""
        return _allocate(self._layout, self._buffers)


def _decode_json(address: int) -> str:
    """In ASCII, as its space is."""
    text = string_at(address).decode()
    return text if text.isascii() else json.dumps(json.loads(text), separators=(",", ":"))


def decode_texts(images: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """An array of str for each text among arrays that the library has filled."""
    texts = {}
    for key, image in images.items():
        if image.dtype == _ADDRESS:
            decoded = [_decode_json(address) for address in image.ravel().tolist()]
            texts[key] = np.array(decoded, object).reshape(image.shape)
    return texts
