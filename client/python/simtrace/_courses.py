"""Chooses the seeds that an environment plays, within its `seeds` and `split`."""

import itertools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from simtrace.settings import SEED_MAX, Settings, split_of_seed

# How many seeds of the split are tried in a row before giving up, at random or in order.
_DRAWS_MAX = 256


def checked_reset_seed(seed: Any) -> int:
    """Gymnasium's seeds have no upper limit."""
    try:
        if (number := operator.index(seed)) >= 0:
            return number
    except TypeError:
        pass
    raise ValueError(f"a seed must be a whole number, 0 or more, not {seed!r}")


class Courses:
    """`find_layout` gives the lowest seed with a seed's layout, and whether any layouts repeat."""

    def __init__(self, settings: Settings, find_layout: Callable[[int], tuple[int, bool]]) -> None:
        self._settings = settings
        self._find_layout = find_layout
        self._may_repeat = True
        listed = settings.candidate_seeds
        self._members = listed if isinstance(listed, range) else frozenset(listed)

    def objection(self, seed: int, lowest: int | None = None) -> str | None:
        """Why the seed may not be played, if it may not. `lowest` is its layout's, if known."""
        split = self._settings.split
        if self._settings.seeds is not None and seed not in self._members:
            return f"seed {seed} is not in seeds"
        if split is None:
            return None
        if split_of_seed(seed) != split:
            return f"seed {seed} is not of {split}"
        if lowest is None:
            if not self._may_repeat:
                return None
            lowest, self._may_repeat = self._find_layout(seed)
        if (layout_split := split_of_seed(lowest)) != split:
            return (
                f"seed {seed} builds the same layout as seed {lowest}, which is of {layout_split}"
            )
        return None

    def choose(self, seed: int | None, random: np.random.Generator) -> int:
        """The seed itself if it is allowed, or else one drawn from it. None draws from `random`."""
        if seed is None:
            return self.draw(random)
        if seed <= SEED_MAX and not self.objection(seed):
            return seed
        # Not the stream of `random`, which has the same seed: the next reset would repeat this one.
        return self.draw(np.random.default_rng(np.random.SeedSequence(seed).spawn(1)[0]))

    def first(self, count: int) -> list[int]:
        """The first `count` of the candidates that are allowed."""
        found: list[int] = []
        misses = 0
        for seed in filter(self._settings.is_in_split, self._settings.candidate_seeds):
            misses = misses + 1 if self.objection(seed) else 0
            if not misses:
                found.append(seed)
            if len(found) == count:
                return found
            if misses == _DRAWS_MAX:
                break
        raise ValueError(
            f"found only {len(found)} of {count} seeds whose layout is of {self._settings.split}"
        )

    def draw(self, random: np.random.Generator) -> int:
        settings, candidates = self._settings, self._settings.candidate_seeds
        draws = (candidates[int(random.integers(len(candidates)))] for _ in itertools.count())
        # The search in order finds the layouts that only a few seeds build.
        searched = _DRAWS_MAX if isinstance(candidates, range) else None
        objections: dict[int, str] = {}
        for seed in itertools.chain(
            itertools.islice(filter(settings.is_in_split, draws), _DRAWS_MAX),
            itertools.islice(filter(settings.is_in_split, candidates), searched),
        ):
            if not (objection := objections.get(seed) or self.objection(seed)):
                return seed
            objections[seed] = objection
        raise ValueError(
            f"found no course of {settings.split} among {len(objections)} seeds: "
            f"{objections[min(objections)]}. A layout has one split, whatever its look. "
            "Let the seed change the layout, or leave split out"
        )
