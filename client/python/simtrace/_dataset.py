"""Recordings as training samples. docs/python-data.md describes a sample."""

import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simtrace._selection import SPLIT_SEED, TERMINAL_ENDS, Selection
from simtrace._source import START, Episode, StrPath
from simtrace.settings import whole_number

_EPISODES_KEPT = 128  # in memory, in each process


def _merge(actions: NDArray[np.float32], mask: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Each row of actions as one, for an environment whose frame skip is the stride."""
    held = actions[..., :4].sum(axis=1) / mask.sum(axis=1, keepdims=True)
    return np.concatenate([held, actions[..., 4:].max(axis=1)], axis=1, dtype=np.float32)


class Dataset:
    """Each image of the chosen episodes, with the actions from the next frame to the next image.

    A PyTorch DataLoader takes it as it is, with any number of workers.

    Args:
        source: A store, a bundle, an episode folder or a folder of those.
        where: A SQL condition on episodes.
        split: "train", "validation" or "test"; None is all three.
        sensors: Any of "rgb", "depth" and "segmentation".
        size: The images' (width, height); as recorded by default.
        every: Frames from one image to the next; as recorded by default.
        from_start: Counts steps from the starting state, as an environment does, not from frame 0.
        stack: Gives each observation this many images, oldest first.
        sequence: Makes a sample of this many consecutive steps.
        split_rule: "stable" or "rank", as in the exports, and so is `split_seed`.
        include_filled: Keeps steps in which the server filled in a late action.
        include_copied: Keeps the frames that a branch copied from its parent.
        include_input_replay: Keeps replays, which repeat their parents' actions.
    """

    def __init__(
        self,
        source: StrPath,
        where: str | None = None,
        split: str | None = None,
        *,
        sensors: str | Sequence[str] = ("rgb",),
        size: tuple[int, int] | None = None,
        every: int | None = None,
        from_start: bool = False,
        stack: int | None = None,
        sequence: int | None = None,
        split_rule: str = "stable",
        split_seed: int = SPLIT_SEED,
        include_filled: bool = False,
        include_copied: bool = False,
        include_input_replay: bool = False,
    ) -> None:
        self.stack = None if stack is None else whole_number("stack", stack, 1, 1024)
        self.sequence = None if sequence is None else whole_number("sequence", sequence, 1, 2**20)
        self._selection = Selection(
            source,
            where=where,
            split=split,
            split_rule=split_rule,
            split_seed=split_seed,
            include_filled=include_filled,
            include_copied=include_copied,
            include_input_replay=include_input_replay,
        )
        self._view = self._selection.view(sensors, size, every)
        self.size = (self._view.width, self._view.height)
        self.every = self._view.every
        # Another engine's episode has no starting state.
        has_start = self._selection.episodes["sim_version"] != 0
        self._earliest = np.where(has_start & from_start, START, 0)
        # A branch's steps count from the frame before its first own action, so that none is lost.
        branch_frames = self._selection.episodes["branch_frame"] * (not include_copied)
        self._origins = np.maximum(branch_frames - 1, self._earliest)
        self._number_samples()

    def _number_samples(self) -> None:
        """Counts each span's samples. Only an episode's last step may be short."""
        episodes, firsts, lasts = self._selection.spans.T
        ends_episode = lasts == self._selection.episodes["frame_count"][episodes] - 1
        firsts, lasts = firsts - self._origins[episodes], lasts - self._origins[episodes]
        self._first_steps = -(-np.maximum(firsts - 1, 0) // self.every)
        steps = np.where(ends_episode, -(-lasts // self.every), lasts // self.every)
        counts = np.maximum(steps - self._first_steps - (self.sequence or 1) + 1, 0)
        self._first_samples = np.concatenate([[0], np.cumsum(counts)])

    @property
    def episode_ids(self) -> list[str]:
        """The chosen episodes, in the order of their samples."""
        return list(self._selection.episodes["episode_id"])

    def __len__(self) -> int:
        return int(self._first_samples[-1])

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> dict[str, Any]:
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"there is no sample {index}: the dataset has {len(self)}")
        index = operator.index(index) % len(self)
        span = np.searchsorted(self._first_samples, index, side="right") - 1
        step = self._first_steps[span] + index - self._first_samples[span]
        number = int(self._selection.spans[span, 0])
        episodes, episode = self._selection.episodes, self._read(number)

        frames = self._origins[number] + (step + np.arange(self.sequence or 1)) * self.every
        sample = self._observations(episode, frames, self._earliest[number])
        sample |= self._outcomes(episode, frames, episodes["end_reason"][number])
        if self.sequence is None:
            sample = {key: value[0] for key, value in sample.items()}
        identity = {"episode_id": episodes["episode_id"][number], "seed": episodes["seed"][number]}
        return sample | identity

    def _observations(
        self, episode: Episode, frames: NDArray[Any], earliest: int
    ) -> dict[str, NDArray[Any]]:
        if self.stack is None:
            return episode.observe(frames, self._view)
        # Before an episode's first image, a stack repeats it.
        stacks = np.maximum(frames[:, None] + np.arange(1 - self.stack, 1) * self.every, earliest)
        distinct, places = np.unique(stacks, return_inverse=True)
        seen = episode.observe(distinct, self._view)
        return {key: value[places.reshape(stacks.shape)] for key, value in seen.items()}

    def _outcomes(
        self, episode: Episode, frames: NDArray[Any], end_reason: str
    ) -> dict[str, NDArray[Any]]:
        recorded = episode.rows[1:]
        last = len(recorded) - 1
        following = frames[:, None] + np.arange(1, self.every + 1)
        mask = following <= last
        rows = recorded[np.minimum(following, last)]
        actions = np.where(mask[..., None], rows["action"], 0).astype(np.float32)
        done = following[:, -1] >= last
        return {
            "sim_frame": frames,
            "action": _merge(actions, mask),
            "actions": actions,
            "mask": mask,
            "rewards": np.where(mask, rows["reward"], 0).astype(np.float32),
            "filled": rows["filled"] & mask,
            "collisions": rows["collision"] & mask,
            "next_state": rows["state"][:, -1].astype(np.float32),
            "terminated": done & (end_reason in TERMINAL_ENDS),
            "truncated": done & (end_reason not in TERMINAL_ENDS),
        }

    @functools.cached_property
    def _read(self) -> Callable[[int], Episode]:
        return functools.lru_cache(_EPISODES_KEPT)(self._selection.read)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_read"}
