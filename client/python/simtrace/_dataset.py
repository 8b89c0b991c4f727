"""Recordings as training samples. docs/reference/datasets.md describes a sample."""

import functools
import operator
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simtrace._data_native import TrainingFilter
from simtrace._episode_cache import CACHE_BYTES, CAMERA_SENSORS, Episode, EpisodeCache
from simtrace._selection import SPLIT_SEED, Selection
from simtrace._sensors import Camera, sensor_table
from simtrace._source import SourcePaths
from simtrace._steps import find_cuts, find_steps, outcomes, read_steps, without_cuts
from simtrace.settings import whole_number


class Dataset:
    """Each image of the chosen episodes, with the actions from the next frame to the next image.

    A PyTorch DataLoader takes it as it is, with any number of workers.

    Args:
        source: A store, a bundle, a folder of bundles or episode folders, or a list of those.
        where: A SQL condition on episodes.
        split: "train", "validation" or "test"; None is all three.
        sensors: Any in docs/reference/images.md, such as "rgb" and "flow". Each sample with any
            also has "camera_to_world" and "intrinsics".
        camera: Another view than the recorded one, such as "chase" or {"fov_deg": 60}.
        cameras: Several, by name. The keys are then such as "left.rgb".
        antialias: Smooths the edges in RGB.
        size: The images' (width, height); as recorded by default.
        every: Frames from one image to the next; by default the recorded frame_skip, or else
            that of the recorded images.
        from_start: Counts steps from the starting state, as an environment does, not from frame 0.
            What was played with a frame_skip always counts so.
        stack: Gives each observation this many images, oldest first.
        sequence: Makes a sample of this many consecutive steps.
        cross_cuts: If false, no step, stack or sequence spans a teleport, such as a respawn.
        split_by: "seed" keeps each course in one split, and "participant" each person.
        split_rule: "stable" or "rank", as in the exports, and so is `split_seed`.
        include_filled: Keeps steps in which the server filled in a late action.
        include_copied: Keeps the frames that a branch copied from its parent.
        include_input_replay: Keeps replays, which repeat their parents' actions.
        include_uncounted: Keeps a study's practice, interrupted and retried attempts.
        include_script_errors: Keeps episodes in which a script failed.
        include_other_pawns: Keeps the episodes of the bots that filled an environment's match.
        cache_bytes: The most that each process keeps in memory of what it has read.
    """

    def __init__(
        self,
        source: SourcePaths,
        where: str | None = None,
        split: str | None = None,
        *,
        sensors: str | Sequence[str] = ("rgb",),
        camera: Camera | None = None,
        cameras: Mapping[str, Camera] | None = None,
        antialias: bool = False,
        size: tuple[int, int] | None = None,
        every: int | None = None,
        from_start: bool = False,
        stack: int | None = None,
        sequence: int | None = None,
        cross_cuts: bool = True,
        split_by: str = "seed",
        split_rule: str = "stable",
        split_seed: int = SPLIT_SEED,
        include_filled: bool = False,
        include_copied: bool = False,
        include_input_replay: bool = False,
        include_uncounted: bool = False,
        include_script_errors: bool = False,
        include_other_pawns: bool = False,
        cache_bytes: int = CACHE_BYTES,
    ) -> None:
        self.stack = None if stack is None else whole_number("stack", stack, 1, 1024)
        self.sequence = None if sequence is None else whole_number("sequence", sequence, 1, 2**20)
        self._cache_bytes = whole_number("cache_bytes", cache_bytes, 0, sys.maxsize)
        wanted = TrainingFilter(
            include_filled,
            include_copied,
            include_input_replay,
            include_uncounted,
            include_script_errors,
            include_other_pawns,
        )
        self._selection = Selection(source, where, split, split_by, split_rule, split_seed, wanted)
        view = self._selection.view(sensors, size, every, camera, cameras, antialias)
        with_poses = tuple(dict.fromkeys(view.sensors + CAMERA_SENSORS))
        self._view = view._replace(sensors=with_poses) if view.sensors else view
        self._text_keys = view.rig.keys([n for n in view.sensors if sensor_table()[n].is_text])
        self.size = (self._view.width, self._view.height)
        self.every = self._view.every
        self.buttons = self._selection.buttons
        self.observations = tuple(each.name for each in self._selection.observations)
        counts = np.maximum(self._find_runs(from_start, cross_cuts) - (self.sequence or 1) + 1, 0)
        self._first_samples = np.concatenate([[0], np.cumsum(counts)])

    def _find_runs(self, from_start: bool, cross_cuts: bool) -> NDArray[Any]:
        """Finds the runs of steps that samples come from, and returns their lengths."""
        self._steps = find_steps(self._selection, self.every, from_start)
        if not cross_cuts:
            cuts = find_cuts(self._cache, self._steps)
            self._steps = without_cuts(self._steps, self.every, cuts)
        return self._steps.counts

    @property
    def episode_ids(self) -> list[str]:
        """The chosen episodes, in the order of their samples."""
        return list(self._selection.episodes["episode_id"])

    @property
    def fov_deg(self) -> float:
        """The horizontal field of view of `camera`, or else the recorded one."""
        return self._view.rig.fov_deg or self._selection.fov_deg()

    @property
    def left_out(self) -> dict[str, str]:
        """The episodes that meet `where` but are not used, each with its reason."""
        return dict(self._selection.left_out)

    def segment_names(self, episode_id: str) -> dict[int, str | None]:
        """The actor's name for each segmentation value, or None if several actors have had it."""
        return self._episode(episode_id).label_names(self._view.rig, "segments")

    def class_names(self, episode_id: str) -> dict[int, str]:
        """The class for each value of `semantic`. Actors with no class have the empty name."""
        return self._episode(episode_id).label_names(self._view.rig, "classes")

    def _episode(self, episode_id: str) -> Episode:
        (numbers,) = np.nonzero(self._selection.episodes["episode_id"] == episode_id)
        if len(numbers) == 0:
            raise ValueError(f"{episode_id!r} is not among this dataset's episode_ids")
        return self._cache.episode(numbers[0])

    def __len__(self) -> int:
        return int(self._first_samples[-1])

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> dict[str, Any]:
        index, count = operator.index(index), len(self)
        if not -count <= index < count:
            raise IndexError(f"there is no sample {index}: the dataset has {count}")
        index %= count
        run = int(self._first_samples.searchsorted(index, side="right")) - 1
        return self._sample(run, index - int(self._first_samples[run]))

    def _sample(self, run: int, step: int) -> dict[str, Any]:
        sample = self._read_clip(run, step, self.sequence or 1)
        if self.sequence is None:
            per_step = (np.ndarray, list)
            sample = {k: v[0] if isinstance(v, per_step) else v for k, v in sample.items()}
        return sample

    def _read_clip(self, run: int, step: int, count: int) -> dict[str, Any]:
        """Steps of a run in `_steps`. Each array and list has an item for each."""
        number = int(self._steps.episodes[run])
        episodes, episode = self._selection.episodes, self._cache.episode(number)
        first = int(self._steps.first_frames[run]) + step * self.every
        end = first + count * self.every
        frames = np.arange(first, end, self.every)
        rows, mask = read_steps(episode, frames, self.every)
        if self.stack is None:
            state = rows["state"][:, 0].astype(np.float32)
            sample = {"state": state, **episode.images(frames, self._view)}
        else:
            sample = self._stacks(episode, frames, self.stack, self._steps.earliest[run])
        instructions = [""] * len(frames)
        if self.observations or np.count_nonzero(rows["may_have_task"][:, 0]):
            declared, instructions = episode.task(frames)
            sample = declared | sample  # a stack has its own
        sample["sim_frame"] = frames
        done = frames >= episode.frame_count - 1 - self.every
        sample |= outcomes(rows, mask, done, episodes["end_reason"][number])
        sample["is_success"] = done & bool(episodes["success"][number])
        sample["rewards"] = sample["rewards"].astype(np.float32)
        for key in self._text_keys:
            # As lists of str, which a DataLoader can batch.
            sample[key] = np.asarray(sample[key], object).tolist()
        has_events = np.count_nonzero(rows["has_events"][:, 1:])
        return sample | {
            "instruction": instructions,
            "events": episode.events(first + 1, end) if has_events else "[]",
            "episode_id": episodes["episode_id"][number],
            "seed": episodes["seed"][number],
        }

    def _stacks(
        self, episode: Episode, frames: NDArray[Any], depth: int, earliest: int
    ) -> dict[str, NDArray[Any]]:
        # Before an episode's first image, a stack repeats it.
        stacks = np.maximum(frames[:, None] + np.arange(1 - depth, 1) * self.every, earliest)
        distinct, places = np.unique(stacks, return_inverse=True)
        seen = episode.observe(distinct, self._view)
        return {key: value[places.reshape(stacks.shape)] for key, value in seen.items()}

    @functools.cached_property
    def _cache(self) -> EpisodeCache:
        return self._selection.open(self._cache_bytes)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_cache"}
