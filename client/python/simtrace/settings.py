"""What every environment can be told, and the spaces that follow from it."""

import json
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from gymnasium import spaces

from simtrace._abi import functions
from simtrace._observations import DeclaredObservation
from simtrace._sensors import Camera, checked_rig, checked_sensors, sensor_spaces
from simtrace._state_vector import state_space

SEED_MAX = 2**63 - 1
FRAME_SKIP_MAX = 64
# An action has these numbers, and then one for each button that its scenario declares.
STANDARD_ACTION = ("move right", "move forward", "look yaw", "look pitch", "jump", "fire")
SPLITS = ("train", "validation", "test")


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    try:
        if low <= (number := operator.index(value)) <= high:
            return number
    except TypeError:
        pass
    raise ValueError(f"{name} must be a whole number from {low} to {high}, not {value!r}")


def checked_seed(seed: Any) -> int:
    return whole_number("a seed", seed, 0, SEED_MAX)


def split_of_seed(seed: int) -> str:
    """Which of train, validation and test the course belongs to, as the exports divide them."""
    return str(functions().split_of_seed(checked_seed(seed)).decode())


def check_on_script_error(choice: Any) -> None:
    if choice not in ("raise", "continue"):
        raise ValueError(f'on_script_error must be "raise" or "continue", not {choice!r}')


def _checked_size(name: str, size: Any) -> tuple[int, int]:
    if not isinstance(size, Sequence) or len(size) != 2:
        raise ValueError(f"{name} must be (width, height), not {size!r}")
    width, height = (whole_number(f"each side of {name}", side, 8, 4096) for side in size)
    return width, height


def _plain_param(value: object) -> str | float:
    if isinstance(value, np.floating):
        return float(str(value))  # a float32's 0.1 is 0.1, and not 0.10000000149
    plain = value.item() if isinstance(value, np.generic) else value
    if not isinstance(plain, str | int | float):
        raise TypeError(plain)
    return plain


@dataclass(kw_only=True)
class Settings:
    """The keyword arguments of the environments. docs/reference/python.md explains each."""

    scenario: str | os.PathLike[str] | None = None
    params: Mapping[str, str | float | bool] | None = None
    seeds: Iterable[int] | None = None
    split: str | None = None

    sensors: Sequence[str] = ("rgb",)
    size: tuple[int, int] = (320, 180)
    camera: Camera | None = None
    cameras: Mapping[str, Camera] | None = None
    antialias: bool = False
    normalize_state: bool = False
    numeric_info: bool = False
    frame_skip: int = 1
    look_limit: float = 4
    threads: int | None = None
    on_script_error: str = "raise"
    bots: bool | None = None

    store: str | os.PathLike[str] | None = None
    server: str | None = None
    invite: str | os.PathLike[str] | None = None
    timeout_s: int = 3600

    name: str = "python"
    tag: str | None = None
    metadata: Mapping[str, Any] | None = None
    capture: bool = True
    capture_size: tuple[int, int] | None = None
    capture_every: int | None = None

    def __post_init__(self) -> None:
        self._check_kinds()
        self.sensors = checked_sensors(self.sensors)
        self.size = _checked_size("size", self.size)
        self.rig = checked_rig(self.camera, self.cameras, self.antialias, self.size)
        if self.capture_size is not None:
            self.capture_size = _checked_size("capture_size", self.capture_size)
        limits = {
            "frame_skip": FRAME_SKIP_MAX,
            "threads": 64,
            "timeout_s": 3600,
            "capture_every": 1800,
        }
        for name, high in limits.items():
            if (value := getattr(self, name)) is not None or name in ("frame_skip", "timeout_s"):
                setattr(self, name, whole_number(name, value, 1, high))
        if not 0 < self.look_limit <= 72:
            raise ValueError(f"look_limit must be above 0 and at most 72, not {self.look_limit}")
        check_on_script_error(self.on_script_error)
        if self.store is not None and self.is_remote:
            raise ValueError("give either store, or server and invite. A server has its own store")
        self.candidate_seeds = self._list_seeds()

    def _check_kinds(self) -> None:
        path, text = str | os.PathLike | None, str | None
        for names, kind, wanted in (
            (("scenario", "store", "invite"), path, "a name or a path"),
            (("server", "name", "tag"), text, "a text"),
            (("seeds",), Iterable | None, "a list or a range"),
            (("bots",), bool | None, "True or False"),
            (("normalize_state", "numeric_info"), bool, "True or False"),
            (("look_limit",), Real, "a number"),
        ):
            for name in names:
                if not isinstance(value := getattr(self, name), kind):
                    raise ValueError(f"{name} must be {wanted}, not {value!r}")
        # As a path it would mean the current folder.
        if self.store == "":
            raise ValueError("store is empty. Name a folder, or pass None to record nothing")

    @property
    def is_remote(self) -> bool:
        return self.server is not None or self.invite is not None

    @property
    def records(self) -> bool:
        return self.is_remote or self.store is not None

    @property
    def wants_bots(self) -> bool:
        """On a server, the other pawns are by default those of other clients."""
        return not self.is_remote if self.bots is None else self.bots

    def recorded_text(self) -> str | None:
        """An episode's `settings`."""
        skip = {"frame_skip": self.frame_skip} if self.frame_skip > 1 else {}
        try:
            recorded = {**(self.metadata or {}), **skip}
            text = json.dumps(recorded, allow_nan=False, default=np.generic.item)
        except (TypeError, ValueError):
            raise ValueError(f"metadata must be a dict for JSON, not {self.metadata!r}") from None
        return text if recorded else None

    def params_text(self) -> str:
        try:
            plain = {key: _plain_param(value) for key, value in dict(self.params or {}).items()}
            return json.dumps(plain, allow_nan=False)
        except (TypeError, ValueError):
            raise ValueError(
                f"params must map names to finite numbers, flags or texts, not {self.params!r}"
            ) from None

    def _list_seeds(self) -> Sequence[int]:
        if self.split is not None and self.split not in SPLITS:
            raise ValueError(f"there is no split {self.split!r}. Choose from: {', '.join(SPLITS)}")
        if self.seeds is None:
            return range(2**31)
        seeds: Sequence[int]
        if isinstance(self.seeds, range):
            # It may be too long to list, or even for len().
            for seed in [*self.seeds[:1], *self.seeds[-1:]]:
                checked_seed(seed)
            seeds = self.seeds[:SEED_MAX]
        else:
            seeds = [checked_seed(seed) for seed in self.seeds]
        if not any(map(self.is_in_split, seeds)):
            raise ValueError("seeds has no seed" + (f" of {self.split}" if self.split else ""))
        return seeds

    def is_in_split(self, seed: int) -> bool:
        """Going by the seed alone, and not by its layout."""
        return self.split is None or split_of_seed(seed) == self.split

    def action_space(self, buttons: Sequence[str] = ()) -> spaces.Box:
        """`buttons` are those that the scenario declares."""
        look, count = self.look_limit, 2 + len(buttons)
        low, high = [-1, -1, -look, -look] + [0] * count, [1, 1, look, look] + [1] * count
        return spaces.Box(np.array(low, np.float32), np.array(high, np.float32))

    def observation_space(
        self, *axes: int, declared: Sequence[DeclaredObservation] = ()
    ) -> spaces.Space[Any]:
        """`axes` come first in every shape."""
        state = state_space(axes, is_normalized=self.normalize_state)
        parts: dict[str, spaces.Space[Any]] = {"state": state}
        parts |= sensor_spaces(self.sensors, (*axes, *self.size[::-1]), self.rig)
        return spaces.Dict(parts | {each.name: each.space(axes) for each in declared})
