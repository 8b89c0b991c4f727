"""Recordings as a Minari dataset, with the spaces of SimTrace-v0."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from simtrace._selection import SPLIT_SEED, TERMINAL_ENDS, Selection
from simtrace._source import START, StrPath, View
from simtrace.settings import Settings

_LOOK_MAX = 72


def _episodes(selection: Selection, view: View) -> Iterator[dict[str, Any]]:
    """One for each span of actions, with the observation before each and after the last."""
    columns = selection.episodes
    for index, first, last in selection.spans:
        episode = selection.read(index)
        if columns["sim_version"][index] == 0:
            first = max(first, 1)  # another engine's episode has no start
        if first > last:
            continue
        frames = np.arange(first - 1, last + 1)
        steps = episode.rows[frames[1:] - START]
        is_last = frames[1:] == last
        is_terminal = (
            last == columns["frame_count"][index] - 1
            and columns["end_reason"][index] in TERMINAL_ENDS
        )
        yield {
            "seed": int(columns["seed"][index]),
            "observations": episode.observe(frames, view),
            "actions": steps["action"].astype(np.float32),
            "rewards": steps["reward"],
            "terminations": is_last & is_terminal,
            "truncations": is_last & (not is_terminal),
            "infos": {"frame": frames},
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
    split_rule: str = "stable",
    split_seed: int = SPLIT_SEED,
    include_filled: bool = False,
    include_copied: bool = False,
    include_input_replay: bool = False,
    **metadata: Any,
) -> Any:
    """Writes a new local Minari dataset, with a step for every frame, and returns it.

    The arguments are those of `Dataset`. `metadata`, such as `author`, goes to Minari.
    """
    try:
        import minari
        from minari.data_collector import EpisodeBuffer
    except ImportError as error:
        raise ImportError("export_minari needs Minari: pip install 'minari[hdf5]'") from error

    selection = Selection(
        source,
        where=where,
        split=split,
        split_rule=split_rule,
        split_seed=split_seed,
        include_filled=include_filled,
        include_copied=include_copied,
        include_input_replay=include_input_replay,
    )
    view = selection.view(sensors, size, every=1)
    settings = Settings(sensors=view.sensors, size=(view.width, view.height), look_limit=_LOOK_MAX)
    with warnings.catch_warnings():
        # It asks for each optional piece of metadata.
        warnings.filterwarnings("ignore", category=UserWarning, module="minari")
        dataset = minari.create_dataset_from_buffers(
            dataset_id,
            [],
            observation_space=settings.observation_space(),
            action_space=settings.action_space(),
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
