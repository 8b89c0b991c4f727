"""Divides the wanted actions into steps of several frames, for Dataset and export_minari."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtrace._episode_cache import START, Episode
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


class Steps(NamedTuple):
    """Each array has an item for each span of the selection."""

    earliest: NDArray[Any]  # the first frame of the episode that may be observed
    first_frames: NDArray[Any]  # the frame that the first step's actions follow
    counts: NDArray[Any]


def find_steps(selection: Selection, every: int, from_start: bool) -> Steps:
    """Steps count from the first frame that their player saw. Only an episode's last is short."""
    spans = selection.spans
    episodes = {
        name: selection.episodes[name][spans["episode"]] for name in ("sim_version", "frame_count")
    }
    skips = spans["frame_skip"] > 1
    # Another engine's episode has no starting state.
    earliest = np.where((episodes["sim_version"] != 0) & (skips | from_start), START, 0)
    origins = np.where(skips, spans["origin"], np.maximum(spans["origin"], earliest))
    passed = np.maximum(spans["first"] - 1, earliest) - origins
    first_frames = origins + -(-passed // every) * every
    frames = spans["last"] - first_frames
    ends_episode = spans["last"] == episodes["frame_count"] - 1
    counts = np.where(ends_episode, -(-frames // every), frames // every)
    return Steps(earliest, first_frames, np.maximum(counts, 0))


def merge_actions(actions: NDArray[Any], mask: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Each row of actions as one, for an environment whose frame skip is the stride."""
    # In double precision, so that the mean of a repeated action is exactly that action.
    held = actions[..., :4].sum(axis=1, dtype=np.float64) / mask.sum(axis=1, keepdims=True)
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
