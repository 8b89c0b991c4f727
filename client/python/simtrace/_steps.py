"""Divides the wanted actions into steps of several frames, for Dataset and export_minari."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtrace._episode_cache import START, Episode
from simtrace._selection import TERMINAL_ENDS, Selection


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


def outcomes(
    episode: Episode, frames: NDArray[Any], every: int, end_reason: str
) -> dict[str, NDArray[Any]]:
    """What was done and what came of it, in the step that follows each of the frames."""
    last = episode.frame_count - 1
    following = frames[:, None] + np.arange(1, every + 1)
    mask = following <= last
    rows = episode.rows(np.minimum(following, last))
    actions = np.where(mask[..., None], rows["action"], 0).astype(np.float32)
    done = following[:, -1] >= last
    columns = rows["columns"]
    columns[~mask] = 0
    return {
        **{name: columns[name].copy() for name in columns.dtype.names},
        "sim_frame": frames,
        "action": merge_actions(actions, mask),
        "actions": actions,
        "applied_actions": np.where(mask[..., None], rows["applied_action"], 0).astype(np.float32),
        "mask": mask,
        "rewards": np.where(mask, rows["reward"], 0),
        "filled": rows["filled"] & mask,
        "collisions": rows["collision"] & mask,
        "cuts": rows["cut"] & mask,
        "steered": rows["steered"] & mask,
        "next_state": rows["state"][:, -1].astype(np.float32),
        "terminated": done & (end_reason in TERMINAL_ENDS),
        "truncated": done & (end_reason not in TERMINAL_ENDS),
    }
