"""Divides the wanted actions into steps of several frames, for the datasets and the exports."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtrace._episode_cache import START, Episode, EpisodeCache
from simtrace._selection import Selection

# Any other end is the world's own verdict, after which no more reward could have come.
_TRUNCATING_ENDS = (
    "timeout",
    "manual_abort",
    "capture_error",
    "io_error",
    "replay_source_end",
    None,
)
_SCAN_FRAMES = 4096


class Steps(NamedTuple):
    """Runs of consecutive steps, in order of episode and frame. Each array has an item for each."""

    episodes: NDArray[Any]  # an index into the selection's
    earliest: NDArray[Any]  # the first frame that a stack may hold
    first_frames: NDArray[Any]  # the frame that the first step's actions follow
    counts: NDArray[Any]


def position(timeline: NDArray[Any], frame: NDArray[Any]) -> NDArray[np.int64]:
    """One number for a frame of an episode or a match, so that all of them sort on one axis."""
    return np.asarray((timeline.astype(np.int64) << 32) + frame, np.int64)


def find_steps(
    selection: Selection, every: int, from_start: bool, phases: NDArray[Any] | None = None
) -> Steps:
    """Only an episode's last step is short.

    Steps count from the first frame that their player saw, or else from each episode's frame in
    `phases`, which may be outside it.
    """
    spans = selection.spans
    episodes = {
        name: selection.episodes[name][spans["episode"]] for name in ("sim_version", "frame_count")
    }
    skips = spans["frame_skip"] > 1
    # Another engine's episode has no starting state.
    earliest = np.where((episodes["sim_version"] != 0) & (skips | from_start), START, 0)
    if phases is None:
        origins = np.where(skips, spans["origin"], np.maximum(spans["origin"], earliest))
    else:
        origins = phases[spans["episode"]]
    passed = np.maximum(spans["first"] - 1, earliest) - origins
    first_frames = origins + -(-passed // every) * every
    frames = spans["last"] - first_frames
    ends_episode = spans["last"] == episodes["frame_count"] - 1
    counts = np.where(ends_episode, -(-frames // every), frames // every)
    return Steps(*(each[counts > 0] for each in (spans["episode"], earliest, first_frames, counts)))


class Cuts(NamedTuple):
    """The frames in which pawns were teleported, in order of episode and frame."""

    episodes: NDArray[Any]
    frames: NDArray[Any]


def _cuts_of(episode: Episode) -> list[int]:
    found = []
    for first in range(0, episode.frame_count, _SCAN_FRAMES):
        frames = np.arange(first, min(first + _SCAN_FRAMES, episode.frame_count))
        found += frames[episode.rows(frames)["cut"]].tolist()
    return found


def find_cuts(cache: EpisodeCache, steps: Steps) -> Cuts:
    """It reads every frame of the episodes that have steps, on every core."""
    numbers = np.unique(steps.episodes)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        found = list(threads.map(_cuts_of, map(cache.episode, numbers)))
    frames = np.fromiter(itertools.chain.from_iterable(found), np.int64)
    return Cuts(numbers.repeat(np.fromiter(map(len, found), np.int64)), frames)


def remove_steps(
    starts: NDArray[Any], ends: NDArray[Any], every: int, reached: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Splits sorted runs of positions at each step that has one of the `reached` frames.

    A run's first step follows the frame at its start, and its last reaches the one at its end.
    """
    runs = starts.searchsorted(reached) - 1
    is_inside = (runs >= 0) & (reached <= np.append(ends, 0)[runs])
    reached, run_starts = reached[is_inside], starts[runs[is_inside]]
    removed = np.unique(run_starts + (reached - 1 - run_starts) // every * every)
    starts, ends = np.sort(np.append(starts, removed + every)), np.sort(np.append(ends, removed))
    return starts[starts < ends], ends[starts < ends]


def without_cuts(steps: Steps, every: int, cuts: Cuts) -> Steps:
    """Leaves out each step that has a cut, and keeps stacks from reaching back past one."""
    whole = position(steps.episodes, steps.first_frames)
    at_cuts = position(*cuts)
    starts, ends = remove_steps(whole, whole + steps.counts * every, every, at_cuts)
    runs = whole.searchsorted(starts, side="right") - 1
    first_frames = steps.first_frames[runs] + (starts - whole[runs])
    # A cut of an earlier episode, or none, is farther back than any frame of this one.
    latest_cuts = np.append(at_cuts, -(2**32))[at_cuts.searchsorted(starts, side="right") - 1]
    after_cut = first_frames - (starts - latest_cuts) // every * every
    earliest = np.maximum(steps.earliest[runs], after_cut)
    return Steps(steps.episodes[runs], earliest, first_frames, (ends - starts) // every)


def merge_actions(actions: NDArray[Any], mask: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Each row of actions as one, for an environment whose frame skip is the stride."""
    # Nearly every step is whole, and that is quicker to see than to count each.
    is_whole = np.count_nonzero(mask) == mask.size
    counts = mask.shape[1] if is_whole else mask.sum(axis=1, keepdims=True)
    # In double precision, so that the mean of a repeated action is exactly that action.
    held = actions[..., :4].sum(axis=1, dtype=np.float64) / counts
    return np.concatenate([held, actions[..., 4:].max(axis=1)], axis=1, dtype=np.float32)


def read_steps(
    episode: Episode, frames: NDArray[Any], every: int
) -> tuple[NDArray[np.void], NDArray[np.bool_]]:
    """For each of the rising frames, its row and those of the step that follows it.

    The last row repeats past the episode's end, where the mask of the step's frames is false.
    """
    numbers = frames[:, None] + np.arange(every + 1)
    last = episode.frame_count - 1
    return episode.rows(np.minimum(numbers, last)), numbers[:, 1:] <= last


def outcomes(
    step_rows: NDArray[np.void], mask: NDArray[np.bool_], done: NDArray[np.bool_], end_reason: str
) -> dict[str, NDArray[Any]]:
    """What was done and what came of it, from what read_steps gives."""
    rows = step_rows[:, 1:]
    next_state = rows["state"][:, -1].astype(np.float32)
    if not mask[-1, -1]:
        rows = rows.copy()
        rows[~mask] = 0
    actions = rows["action"].astype(np.float32)
    columns = rows["columns"]
    never = np.zeros(len(done), bool)
    is_terminal = end_reason not in _TRUNCATING_ENDS
    return {
        **{name: columns[name].copy() for name in columns.dtype.names or ()},
        "action": merge_actions(actions, mask),
        "actions": actions,
        "applied_actions": rows["applied_action"].astype(np.float32),
        "mask": mask,
        "rewards": rows["reward"].copy(),
        "filled": rows["filled"].copy(),
        "collisions": rows["collision"].copy(),
        "cuts": rows["cut"].copy(),
        "steered": rows["steered"].copy(),
        "next_state": next_state,
        "terminated": done if is_terminal else never,
        "truncated": never if is_terminal else done,
    }
