"""Which episodes, and which of their actions, are fit for training."""

import ctypes
import json
import operator
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib import resources

import numpy as np
from numpy.typing import NDArray

from simtrace._data_native import Array, TrainingFilter, array_type, call
from simtrace._episode_cache import EpisodeCache, View
from simtrace._observations import DeclaredObservation, parse_observations
from simtrace._query import select
from simtrace._sensors import Camera
from simtrace._source import Source, SourcePaths
from simtrace.settings import SPLITS, Settings, whole_number

SPLIT_SEED = 20260731

_SPLIT_UNITS, _SPLIT_RULES = ("seed", "participant"), ("stable", "rank")
_DEFAULT_SIZE, _DEFAULT_EVERY = (320, 180), 3
_NAMES_IN_A_WARNING = 5
_WARNINGS = {
    "script_error": "left out because a script failed: {}. include_script_errors=True keeps them",
    "shared_course": "left out because a lower seed builds the same layout in another split: {}",
    "mixed_participants": "left out because they have people of different splits: {}. "
    'split_rule="rank" keeps those who played together in one',
    "unknown_participant": "left out because they repeat episodes that the source lacks, whose "
    "players are unknown: {}",
}


def _index_of(name: str, value: str, choices: tuple[str, ...]) -> int:
    if value not in choices:
        raise ValueError(f"{name} is one of {', '.join(choices)}, not {value!r}")
    return choices.index(value)


class Selection:
    """`episodes` holds the columns of episodes.sql.

    `spans` has the runs of actions that are wanted, as BindingSpan in binding.h describes them.
    `left_out` maps the id of each chosen episode that is not used to the reason.
    """

    def __init__(
        self,
        path: SourcePaths,
        where: str | None,
        split: str | None,
        split_by: str,
        split_rule: str,
        split_seed: int,
        training_filter: TrainingFilter,
    ) -> None:
        self.source = Source(path)
        sql = resources.files("simtrace").joinpath("episodes.sql").read_text()
        self.episodes = select(self.source, sql.format(where=where or "1"))
        self.episodes["match"] = np.unique(self.episodes["match_id"], return_inverse=True)[1]
        self.left_out: dict[str, str] = {}
        self._filter(training_filter)
        unit = _index_of("split_by", split_by, _SPLIT_UNITS)
        rule = _index_of("split_rule", split_rule, _SPLIT_RULES)
        if split is not None:
            self._keep_split(_index_of("split", split, SPLITS), unit, rule, split_seed)
        if len(self.episodes["seed"]) == 0:
            counts = ", ".join(f"{n} {why}" for why, n in Counter(self.left_out.values()).items())
            raise ValueError(
                f"{self.source} has no complete episode that is fit for training with "
                f"where={where!r} and split={split!r}{f' (left out: {counts})' if counts else ''}. "
                f"See: simtrace list {self.source.paths[0]}"
            )
        self.source.close_connections()  # which frees the catalog of many sources
        self.buttons = self._common_buttons()
        self.observations = self._common_observations()
        self._warn_of_left_out()

    def open(self, cache_bytes: int) -> EpisodeCache:
        """It names each episode by its index in `episodes`."""
        return EpisodeCache(
            self.source, self.episodes, len(self.buttons), self.observations, cache_bytes
        )

    def frame_skip(self) -> int:
        """The one with which all the actions were played."""
        skips = np.unique(self.spans["frame_skip"]).tolist()
        if len(skips) > 1:
            raise ValueError(
                f"the episodes were played with different frame_skip values, {skips}, so no "
                "stride suits them all. Give every, or choose some with "
                f"where=\"settings ->> 'frame_skip' = {skips[-1]}\""
            )
        return int(skips[0])

    def fov_deg(self) -> float:
        """The one with which all the episodes were recorded."""
        angles = np.unique(self.episodes["fov_deg"]).tolist()
        if len(angles) > 1:
            raise ValueError(
                f"the episodes have different fields of view, {angles} degrees, so their images "
                f"cannot be mixed. Choose some with where=\"spec ->> 'fov_deg' = {angles[0]}\", or "
                f'draw them all alike with camera={{"fov_deg": {angles[0]}}}'
            )
        return float(angles[0])

    def view(
        self,
        sensors: str | Sequence[str],
        size: tuple[int, int] | None,
        every: int | None,
        camera: Camera | None,
        cameras: Mapping[str, Camera] | None,
        antialias: bool,
    ) -> View:
        """What is None becomes what the recordings agree on, or else the usual."""
        names = ("image_width", "image_height", "capture_every")
        recorded = np.stack([self.episodes[name] for name in names], axis=1)
        with_images = recorded[recorded[:, 2] > 0]
        agreed = (with_images == with_images[:1]).all(axis=0) & (len(with_images) > 0)
        if size is None:
            size = tuple(with_images[0, :2]) if agreed[:2].all() else _DEFAULT_SIZE
        if every is None and (skip := self.frame_skip()) > 1:
            every = skip
        if every is None:
            every = with_images[0, 2] if agreed[2] else _DEFAULT_EVERY
        checked = Settings(
            sensors=sensors, size=size, camera=camera, cameras=cameras, antialias=antialias
        )
        mounts = cameras.values() if cameras else [camera]
        has_lenses = all(isinstance(each, Mapping) and "fov_deg" in each for each in mounts)
        if checked.sensors and not has_lenses:
            self.fov_deg()
        every = whole_number("every", every, 1, 1800)
        view = View(tuple(checked.sensors), *checked.size, every, checked.rig)

        # Another engine's episodes have only the images that they came with. Say so now.
        (foreign,) = np.nonzero(self.episodes["sim_version"] == 0)
        for index in foreign[np.unique(recorded[foreign], axis=0, return_index=True)[1]]:
            self.open(0).episode(index).images([], view)
        return view

    def _common_buttons(self) -> tuple[str, ...]:
        sets = sorted(set(self.episodes["buttons"]))
        if len(sets) > 1:
            where = f"spec -> 'buttons' = '{sets[0]}'"
            raise ValueError(
                f"the episodes have different buttons, {' and '.join(sets)}, so their actions do "
                f"not mean the same. Choose some by scenario, or with where={where!r}"
            )
        return tuple(json.loads(sets[0]))

    def _common_observations(self) -> tuple[DeclaredObservation, ...]:
        sets = [parse_observations(text) for text in sorted(set(self.episodes["observations"]))]
        if len(sets) > 1:
            raise ValueError(
                f"the episodes have different observations, {list(sets[0])} and {list(sets[1])}, "
                "so their samples would not be alike. Choose some with where, by scenario or params"
            )
        return sets[0]

    def _keep_split(self, split: int, unit: int, rule: int, split_seed: int) -> None:
        ids = self.episodes["episode_id"]
        texts = ctypes.c_char_p * len(ids)
        splits, reasons = np.empty(len(ids), np.uint8), texts()
        args = (texts(*map(str.encode, ids)), len(ids), splits.ctypes.data, reasons)
        call("split", self.source.handle, unit, rule, operator.index(split_seed), *args)
        kept = splits == 1 << split
        conflicts = zip(ids, reasons, (splits & 1 << split).tolist(), strict=True)
        self.left_out |= {id: why.decode() for id, why, is_here in conflicts if why and is_here}
        self._keep(kept)

    def _filter(self, training_filter: TrainingFilter) -> None:
        ids = self.episodes["episode_id"]
        texts = ctypes.c_char_p * len(ids)
        reasons, spans = texts(), Array()
        try:
            args = (texts(*map(str.encode, ids)), len(ids), reasons, spans)
            call("training_spans", self.source.handle, training_filter, *args)
            span = array_type("span")
            self.spans = np.frombuffer(spans.borrow(span.itemsize), span).copy()
        finally:
            call("spans_free", spans)
        self.left_out |= {id: why.decode() for id, why in zip(ids, reasons, strict=True) if why}
        self._keep(np.array([why is None for why in reasons], bool))

    def _keep(self, kept: NDArray[np.bool_]) -> None:
        self.episodes = {name: column[kept] for name, column in self.episodes.items()}
        self.spans = self.spans[kept[self.spans["episode"]]]
        self.spans["episode"] = (np.cumsum(kept) - 1)[self.spans["episode"]]

    def _warn_of_left_out(self) -> None:
        for reason, message in _WARNINGS.items():
            if ids := [id for id, why in self.left_out.items() if why == reason]:
                more = len(ids) - _NAMES_IN_A_WARNING
                names = ", ".join(ids[:_NAMES_IN_A_WARNING]) + f" and {more} more" * (more > 0)
                warnings.warn(message.format(names), stacklevel=4)
