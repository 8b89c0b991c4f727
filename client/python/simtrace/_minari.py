"""Recordings as a Minari dataset, with the spaces of SimTrace-v0."""

import functools
import itertools
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simtrace._data_native import TrainingFilter
from simtrace._selection import SPLIT_SEED, Selection
from simtrace._source import Episode, StrPath, View
from simtrace._steps import find_steps, merge_actions, outcomes
from simtrace.settings import Settings

_LOOK_MAX = 72


def _infos(
    episode: Episode, frames: NDArray[Any], steps: dict[str, NDArray[Any]]
) -> dict[str, Any]:
    """An item for each observation, about the step that led to it. The first has had none."""
    of_steps = {
        "cut": steps["cuts"].any(axis=1),
        "steered": steps["steered"].any(axis=1),
        "applied_action": merge_actions(steps["applied_actions"], steps["mask"]),
    }
    events = [episode.events(seen + 1, reached) for seen, reached in itertools.pairwise(frames)]
    infos = {key: np.insert(values, 0, 0, axis=0) for key, values in of_steps.items()}
    return {"frame": frames, "events": ["[]", *events], **infos}


def _episodes(selection: Selection, view: View) -> Iterator[dict[str, Any]]:
    """One for each span of actions, with the observation before each step and after the last."""
    columns = selection.episodes
    read = functools.lru_cache(1)(selection.read)
    _, first_frames, counts = find_steps(selection, view.every, from_start=True)
    for index, first, count in zip(selection.spans["episode"], first_frames, counts, strict=True):
        if count == 0:
            continue
        episode = read(index)
        frames = np.minimum(
            first + np.arange(count + 1) * view.every, columns["frame_count"][index] - 1
        )
        steps = outcomes(episode, frames[:-1], view.every, columns["end_reason"][index])
        yield {
            "seed": int(columns["seed"][index]),
            "observations": episode.observe(frames, view),
            "actions": steps["action"],
            # In order, as an environment adds them up.
            "rewards": steps["rewards"].cumsum(axis=1)[:, -1],
            "terminations": steps["terminated"],
            "truncations": (frames[1:] == frames[-1]) & ~steps["terminated"],
            "infos": _infos(episode, frames, steps),
            "episode_id": columns["episode_id"][index],
        }


def export_minari(
    source: StrPath,
    dataset_id: str,
    where: str | None = None,
    split: str | None = None,
    *,
    sensors: str | Sequence[str] = ("rgb",),
    size: tuple[int, int] | None = None,
    every: int | None = None,
    split_rule: str = "stable",
    split_seed: int = SPLIT_SEED,
    include_filled: bool = False,
    include_copied: bool = False,
    include_input_replay: bool = False,
    include_uncounted: bool = False,
    include_script_errors: bool = False,
    **metadata: Any,
) -> Any:
    """Writes a new local Minari dataset, and returns it.

    A step is `every` frames: by default the recorded frame_skip, or else one.
    The arguments are those of `Dataset`. `metadata`, such as `author`, goes to Minari.
    """
    try:
        import minari
        from minari.data_collector import EpisodeBuffer
    except ImportError as error:
        raise ImportError("export_minari needs Minari: pip install 'minari[hdf5]'") from error

    wanted = TrainingFilter(
        include_filled,
        include_copied,
        include_input_replay,
        include_uncounted,
        include_script_errors,
    )
    selection = Selection(source, where, split, split_rule, split_seed, wanted)
    view = selection.view(sensors, size, selection.frame_skip() if every is None else every)
    settings = Settings(sensors=view.sensors, size=(view.width, view.height), look_limit=_LOOK_MAX)
    with warnings.catch_warnings():
        # It asks for each optional piece of metadata.
        warnings.filterwarnings("ignore", category=UserWarning, module="minari")
        dataset = minari.create_dataset_from_buffers(
            dataset_id,
            [],
            observation_space=settings.observation_space(),
            action_space=settings.action_space(selection.buttons),
            jpeg_encoding=False,
            **metadata,
        )
    try:
        for number, episode in enumerate(_episodes(selection, view)):
            origin = {"episode_id": episode.pop("episode_id")}
            dataset.storage.update_episodes([EpisodeBuffer(**episode)])
            dataset.storage.update_episode_metadata([origin], [number])
    except BaseException:
        minari.delete_dataset(dataset_id)
        raise
    return minari.load_dataset(dataset_id)
