"""Recordings as a Minari dataset, with the spaces of SimTrace-v0."""

import dataclasses
import itertools
import json
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from simtrace._data_native import TrainingFilter
from simtrace._episode_cache import CAMERA_SENSORS, Episode, View
from simtrace._query import select
from simtrace._selection import SPLIT_SEED, Selection
from simtrace._sensors import Camera
from simtrace._source import SourcePaths
from simtrace._steps import find_cuts, find_steps, merge_actions, outcomes, read_steps, without_cuts
from simtrace.settings import FRAME_SKIP_MAX, Settings

_LOOK_MAX = 72
# An episode is written in parts of about this size.
_PART_BYTES = 16 * 2**20
_FRAME_BYTES = 1024  # of a frame's rows, with the arrays that are made of them
_TEXT_BYTES = 16384  # a guess, for a table of objects
_CACHE_BYTES = 32 * 2**20  # enough for a match's players to share its rows
_WORLDS_SQL = """SELECT DISTINCT scenario, params FROM episodes
                 WHERE episode_id IN (SELECT value FROM json_each(?))"""


def _infos(
    episode: Episode,
    frames: NDArray[Any],
    steps: dict[str, NDArray[Any]],
    is_first: bool,
    is_success: bool,
) -> dict[str, Any]:
    """An item for each observation, about the step that led to it. The first has had none."""
    infos: dict[str, Any] = {
        "cut": steps["cuts"].any(axis=1),
        "steered": steps["steered"].any(axis=1),
        "applied_action": merge_actions(steps["applied_actions"], steps["mask"]),
    }
    events = [episode.events(seen + 1, reached) for seen, reached in itertools.pairwise(frames)]
    seen = frames if is_first else frames[1:]
    told = {
        "frame": seen,
        "instruction": episode.task(seen)[1],
        "health": episode.rows(seen)["columns"]["health"].copy(),
        "is_success": (seen == episode.frame_count - 1) & is_success,
    }
    if not is_first:
        return {**told, "events": events, **infos}
    infos = {key: np.insert(values, 0, 0, axis=0) for key, values in infos.items()}
    return {**told, "events": ["[]", *events], **infos}


def _parts(
    episode: Episode,
    view: View,
    end_reason: str,
    is_success: bool,
    first_frame: int,
    count: int,
    part_steps: int,
) -> Iterator[dict[str, Any]]:
    """Those steps, with the observation after each, and before the first of all."""
    # Poses that were not asked for go in the infos, so that the spaces are an environment's.
    unasked = tuple(name for name in CAMERA_SENSORS if view.sensors and name not in view.sensors)
    with_poses = view._replace(sensors=view.sensors + unasked)
    for start in range(0, count, part_steps):
        numbers = np.arange(start, min(start + part_steps, count) + 1)
        frames = np.minimum(first_frame + numbers * view.every, episode.frame_count - 1)
        done = frames[1:] == episode.frame_count - 1
        steps = outcomes(*read_steps(episode, frames[:-1], view.every), done, end_reason)
        seen = episode.observe(frames if start == 0 else frames[1:], with_poses)
        poses = {key: seen.pop(key) for key in view.rig.keys(unasked)}
        yield {
            # Minari takes texts as a list.
            "observations": {
                key: values.tolist() if values.dtype == object else values
                for key, values in seen.items()
            },
            "actions": steps["action"],
            # In order, as an environment adds them up.
            "rewards": steps["rewards"].cumsum(axis=1)[:, -1],
            "terminations": steps["terminated"],
            "truncations": (numbers[1:] == count) & ~steps["terminated"],
            "infos": _infos(episode, frames, steps, start == 0, is_success) | poses,
        }


def _write_episodes(storage: Any, selection: Selection, view: View, cross_cuts: bool) -> None:
    """One for each run of steps."""
    from minari.data_collector import EpisodeBuffer

    spaces = storage.observation_space.values()
    step_bytes = view.every * _FRAME_BYTES + sum(
        math.prod(space.shape) * space.dtype.itemsize if space.shape else _TEXT_BYTES
        for space in spaces
    )
    # Minari's other formats cannot add to an episode.
    can_append = storage.metadata["data_format"] == "hdf5"
    columns, cache = selection.episodes, selection.open(_CACHE_BYTES)
    steps = find_steps(selection, view.every, from_start=True)
    if not cross_cuts:
        steps = without_cuts(steps, view.every, find_cuts(cache, steps))
    for number, index in enumerate(steps.episodes):
        first_frame, count = steps.first_frames[number], int(steps.counts[number])
        part_steps = max(_PART_BYTES // step_bytes, 1) if can_append else count
        episode, end_reason = cache.episode(index), columns["end_reason"][index]
        is_success = bool(columns["success"][index])
        seed: int | None = int(columns["seed"][index])
        for part in _parts(episode, view, end_reason, is_success, first_frame, count, part_steps):
            storage.update_episodes([EpisodeBuffer(id=number, seed=seed, **part)])
            seed = None
        metadata = {"episode_id": columns["episode_id"][index], "total_steps": count}
        storage.update_episode_metadata([metadata], [number])


def _environment_spec(selection: Selection, view: View) -> EnvSpec | None:
    """For recover_environment. None if no one environment gives these episodes."""
    columns = selection.episodes
    rows = select(selection.source, _WORLDS_SQL, [json.dumps(columns["episode_id"].tolist())])
    worlds = {
        (scenario, json.dumps(json.loads(params), sort_keys=True))
        for scenario, params in zip(rows["scenario"], rows["params"], strict=True)
    }
    if len(worlds) > 1 or not columns["sim_version"].all() or view.every > FRAME_SKIP_MAX:
        return None
    ((scenario, params),) = worlds
    arguments = {
        "scenario": scenario,
        "params": json.loads(params),
        "sensors": view.sensors,
        "size": (view.width, view.height),
        "frame_skip": view.every,
        "look_limit": _LOOK_MAX,
    }
    if view.sensors:
        arguments |= _camera_arguments(selection, view)
    return dataclasses.replace(gymnasium.spec("SimTrace-v0"), kwargs=arguments)


def _camera_arguments(selection: Selection, view: View) -> dict[str, Any]:
    """A camera with no lens of its own gets the recordings'."""

    def with_lens(camera: Camera | None) -> dict[str, Any]:
        mount = {"follow": camera} if isinstance(camera, str) else dict(camera or {})
        return mount if "fov_deg" in mount else {**mount, "fov_deg": selection.fov_deg()}

    rig = json.loads(view.rig.json or "{}")
    if cameras := rig.get("cameras"):
        return {**rig, "cameras": {name: with_lens(each) for name, each in cameras.items()}}
    return {**rig, "camera": with_lens(rig.get("camera"))}


def export_minari(
    source: SourcePaths,
    dataset_id: str,
    where: str | None = None,
    split: str | None = None,
    *,
    sensors: str | Sequence[str] = ("rgb",),
    camera: Camera | None = None,
    cameras: Mapping[str, Camera] | None = None,
    antialias: bool = False,
    size: tuple[int, int] | None = None,
    every: int | None = None,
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
    **metadata: Any,
) -> Any:
    """Writes a new local Minari dataset, and returns it.

    A step is `every` frames: by default the recorded frame_skip, or else one.
    The arguments are those of `Dataset`. `metadata`, such as `author`, goes to Minari.
    """
    try:
        import minari
    except ImportError as error:
        raise ImportError("export_minari needs Minari: pip install 'minari[hdf5]'") from error

    wanted = TrainingFilter(
        include_filled,
        include_copied,
        include_input_replay,
        include_uncounted,
        include_script_errors,
        include_other_pawns,
    )
    selection = Selection(source, where, split, split_by, split_rule, split_seed, wanted)
    every = selection.frame_skip() if every is None else every
    view = selection.view(sensors, size, every, camera, cameras, antialias)
    settings = Settings(
        sensors=view.sensors,
        size=(view.width, view.height),
        cameras=cameras,
        look_limit=_LOOK_MAX,
    )
    if "env" not in metadata:
        # Given only a spec, Minari would make the environment, whose scenario may not be here.
        metadata["env"] = unmade = gymnasium.Env[Any, Any]()
        unmade.spec = _environment_spec(selection, view)
    with warnings.catch_warnings():
        # It asks for each optional piece of metadata.
        warnings.filterwarnings("ignore", category=UserWarning, module="minari")
        dataset = minari.create_dataset_from_buffers(
            dataset_id,
            [],
            observation_space=settings.observation_space(declared=selection.observations),
            action_space=settings.action_space(selection.buttons),
            jpeg_encoding=False,
            **metadata,
        )
    try:
        _write_episodes(dataset.storage, selection, view, cross_cuts)
    except BaseException:
        minari.delete_dataset(dataset_id)
        raise
    return minari.load_dataset(dataset_id)
