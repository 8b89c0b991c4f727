"""Which episodes, and which of their actions, are fit for training."""

import ctypes
import operator
from collections.abc import Sequence
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simtrace._data_native import call
from simtrace._query import select
from simtrace._source import Episode, Source, StrPath, View
from simtrace.settings import SPLITS, Settings, whole_number

SPLIT_SEED = 20260731
TERMINAL_ENDS = ("goal", "fell")

_SPLIT_RULES = ("stable", "rank")
_DEFAULT_SIZE, _DEFAULT_EVERY = (320, 180), 3


def _index_of(name: str, value: str, choices: tuple[str, ...]) -> int:
    if value not in choices:
        raise ValueError(f"{name} is one of {', '.join(choices)}, not {value!r}")
    return choices.index(value)


class Selection:
    """`episodes` holds the columns of episodes.sql.

    Each row of `spans` is an episode's index, and the first and last frame of a run of actions
    that are all wanted.
    """

    def __init__(
        self,
        path: StrPath,
        where: str | None = None,
        split: str | None = None,
        split_rule: str = "stable",
        split_seed: int = SPLIT_SEED,
        include_filled: bool = False,
        include_copied: bool = False,
        include_input_replay: bool = False,
    ) -> None:
        self.source = Source(path)
        sql = resources.files("simtrace").joinpath("episodes.sql").read_text()
        self.episodes = select(self.source, sql.format(where=where or "1"), [include_input_replay])
        rule = _index_of("split_rule", split_rule, _SPLIT_RULES)
        if split is not None:
            chosen = self._splits(rule, split_seed) == _index_of("split", split, SPLITS)
            self.episodes = {name: column[chosen] for name, column in self.episodes.items()}
        if len(self.episodes["seed"]) == 0:
            raise ValueError(
                f"{path} has no complete episode"
                + ("" if include_input_replay else ", apart from any input replays,")
                + f" with where={where!r} and split={split!r}. See: simtrace list {path}"
            )
        self.spans = self._find_spans(include_filled, include_copied)

    def read(self, index: int) -> Episode:
        return Episode(self.source, self.episodes["episode_id"][index])

    def view(
        self, sensors: str | Sequence[str], size: tuple[int, int] | None, every: int | None
    ) -> View:
        """What is None becomes what the recorded images agree on, or else the usual."""
        names = ("image_width", "image_height", "capture_every")
        recorded = np.stack([self.episodes[name] for name in names], axis=1)
        pictured = recorded[recorded[:, 2] > 0]
        agreed = (pictured == pictured[:1]).all(axis=0) & (len(pictured) > 0)
        if size is None:
            size = tuple(pictured[0, :2]) if agreed[:2].all() else _DEFAULT_SIZE
        if every is None:
            every = pictured[0, 2] if agreed[2] else _DEFAULT_EVERY
        checked = Settings(sensors=sensors, size=size)
        view = View(tuple(checked.sensors), *checked.size, whole_number("every", every, 1, 1800))

        # Another engine's episodes have only the images that they came with. Say so now.
        (foreign,) = np.nonzero(self.episodes["sim_version"] == 0)
        for index in foreign[np.unique(recorded[foreign], axis=0, return_index=True)[1]]:
            self.read(index).observe([], view)
        return view

    def _splits(self, rule: int, split_seed: int) -> NDArray[np.int8]:
        seeds = np.ascontiguousarray(self.episodes["seed"], np.int64)
        courses = (ctypes.c_char_p * len(seeds))(*map(str.encode, self.episodes["course_hash"]))
        splits = np.empty(len(seeds), np.int8)
        places = (seeds.ctypes.data, courses, len(seeds), splits.ctypes.data)
        call("split", rule, operator.index(split_seed), *places)
        return splits

    def _find_spans(self, include_filled: bool, include_copied: bool) -> NDArray[Any]:
        frame_counts = self.episodes["frame_count"]
        firsts = self.episodes["branch_frame"] * (not include_copied)
        whole = np.stack([np.arange(len(firsts)), firsts, frame_counts - 1], axis=1)
        # A store's row tells all of most episodes, which is why a large one opens quickly.
        must_read = (self.episodes["filled_frames"] > 0) & (not include_filled)
        must_read |= not self.source.is_store
        pieces = [whole[~must_read & (firsts < frame_counts)]]
        for index in np.flatnonzero(must_read).tolist():
            frames = self.read(index).rows[1:]
            wanted = (~frames["filled"] | include_filled) & (~frames["copied"] | include_copied)
            edges = np.flatnonzero(np.diff(wanted, prepend=False, append=False)).reshape(-1, 2)
            pieces.append(np.insert(edges - [0, 1], 0, index, axis=1))
        spans = np.concatenate(pieces)
        return spans[np.argsort(spans[:, 0], kind="stable")]
