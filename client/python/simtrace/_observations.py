"""The observations that a scenario declares with World:AddObservation."""

import json
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from gymnasium import spaces
from numpy.typing import NDArray


class DeclaredObservation(NamedTuple):
    name: str
    size: int
    low: float  # these two are infinite where there is no bound
    high: float

    def space(self, axes: tuple[int, ...]) -> spaces.Box:
        return spaces.Box(self.low, self.high, (*axes, self.size))

    def __repr__(self) -> str:
        return f"{self.name} ({self.size} from {self.low:g} to {self.high:g})"


def parse_observations(text: str) -> tuple[DeclaredObservation, ...]:
    """From the list in `episodes.spec`."""
    return tuple(
        DeclaredObservation(
            each["name"],
            each["size"],
            -math.inf if each["min"] is None else each["min"],
            math.inf if each["max"] is None else each["max"],
        )
        for each in json.loads(text)
    )


def count_numbers(declared: Sequence[DeclaredObservation]) -> int:
    return sum(each.size for each in declared)


def view_numbers(
    declared: Sequence[DeclaredObservation], numbers: NDArray[Any]
) -> dict[str, NDArray[Any]]:
    """A view for each observation, whose numbers lie in turn along the last axis."""
    parts, first = {}, 0
    for each in declared:
        parts[each.name] = numbers[..., first : first + each.size]
        first += each.size
    return parts


def split_numbers(
    declared: Sequence[DeclaredObservation], numbers: NDArray[Any]
) -> dict[str, NDArray[Any]]:
    """As view_numbers, in new arrays."""
    return {name: view.copy() for name, view in view_numbers(declared, numbers).items()}
