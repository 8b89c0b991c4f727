"""Writes the files of a LeRobot v3.0 dataset. docs/reference/exports.md describes them.

The episodes are dealt into groups. Each group has one file of rows, one of episodes and one for
each video. Threads draw and encode the groups' videos while the caller writes the rows in order.
"""

import contextlib
import copy
import json
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from fractions import Fraction
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simtrace import _ffmpeg
from simtrace._dataset import Dataset
from simtrace._feature_stats import FeatureStats, merge_into
from simtrace._lerobot_tables import (
    Columns,
    TableWriter,
    columns_of,
    features_of,
    write_rows,
    write_tasks,
)
from simtrace._lerobot_videos import VIDEO_SENSORS, Video

_FRAMES_PER_SECOND = 30
# A float32 timestamp is within LeRobot's tolerance of 1e-4 s only up to 2,048 s.
_EPISODE_MAX_S = 1800

_FILES_IN_A_CHUNK = 1000
_DATA_FILE_MB, _VIDEO_FILE_MB = 100, 200
_GROUP_PIXELS = 2**27  # even at 12 bits each, they fit in a video file
_GROUP_STEPS, _GROUP_EPISODES = 2**15, 500
_PART_BYTES = 4 * 2**20  # of what is read at once
_FRAME_BYTES = 1024  # of a frame's row, with the arrays that are made of it

_FILE = "chunk-{chunk_index:03d}/file-{file_index:03d}"
_DATA_PATH = f"data/{_FILE}.parquet"
_EPISODES_PATH = f"meta/episodes/{_FILE}.parquet"
_VIDEO_PATH = f"videos/{{video_key}}/{_FILE}.mp4"
_IMAGE_STATS_SHAPE = (-1, 1, 1)
_ALL_SPLITS = "every split, so none of its episodes is held out for validation or testing"


class _Episode(NamedTuple):
    """Consecutive steps of one of the Dataset's runs."""

    number: int
    run: int
    first_step: int
    length: int

    def parts(self, part_steps: int) -> Iterator[tuple[int, int]]:
        """Each one's first frame_index, and its length."""
        for first in range(0, self.length, part_steps):
            yield first, min(part_steps, self.length - first)


class Group(NamedTuple):
    number: int
    episodes: list[_Episode]

    def place(self, prefix: str = "") -> dict[str, int]:
        chunk, file = divmod(self.number, _FILES_IN_A_CHUNK)
        return {f"{prefix}chunk_index": chunk, f"{prefix}file_index": file}


class _VideoStats(NamedTuple):
    episodes: list[dict[str, Any]]  # the summaries, by key
    totals: dict[str, FeatureStats]


class Totals(NamedTuple):
    """What the metadata needs of some groups that another Writer wrote."""

    episode_count: int
    frame_count: int
    features: dict[str, dict[str, Any]]
    tasks: dict[str, int]
    stats: dict[str, FeatureStats]


def _groups(counts: Sequence[int], episode_steps: int, group_steps: int) -> Iterator[Group]:
    group, steps, number = Group(0, []), 0, 0
    for run, count in enumerate(counts):
        for first in range(0, count, episode_steps):
            length = min(episode_steps, count - first)
            if steps and (steps + length > group_steps or len(group.episodes) == _GROUP_EPISODES):
                yield group
                group, steps = Group(group.number + 1, []), 0
            group.episodes.append(_Episode(number, run, first, length))
            steps, number = steps + length, number + 1
    yield group


class Writer:
    def __init__(self, root: Path, data: Dataset, videos: Sequence[Video]) -> None:
        self._root, self._videos = root, videos
        self._rate = Fraction(_FRAMES_PER_SECOND, data.every)
        view, self._cache = data._view, data._cache
        in_videos = tuple(name for name in view.sensors if name in VIDEO_SENSORS)
        in_rows = tuple(name for name in view.sensors if name not in VIDEO_SENSORS)
        self._video_view = view._replace(sensors=in_videos)
        self._data = copy.copy(data)
        self._data._view, self._data._cache = view._replace(sensors=in_rows), self._cache

        first = columns_of(self._data._read_clip(0, 0, 1), self._data)
        self._row_bytes = sum(values.nbytes for values in first.values())
        self._features: dict[str, dict[str, Any]] = {}
        self._tasks: dict[str, int] = {}
        self._stats: dict[str, FeatureStats] = {}
        self._episode_count = self._frame_count = 0
        self._is_stopping = threading.Event()

    def groups(self, steps_max: int = _GROUP_STEPS) -> Iterator[Group]:
        data = self._data
        group_steps = min(steps_max, _GROUP_STEPS, _DATA_FILE_MB * 10**6 // self._row_bytes)
        if self._videos:
            group_steps = min(group_steps, _GROUP_PIXELS // (data.size[0] * data.size[1]))
        episode_steps = int(_EPISODE_MAX_S * self._rate)
        return _groups(data._steps.counts.tolist(), episode_steps, group_steps)

    def instructions(self, groups: Iterable[Group]) -> list[str]:
        """Each once, in the order in which write_frames would number them."""
        steps, every, found = self._data._steps, self._data.every, dict[str, None]()
        for episode in (episode for group in groups for episode in group.episodes):
            recorded = self._cache.episode(steps.episodes[episode.run])
            numbers = episode.first_step + np.arange(episode.length)
            found |= dict.fromkeys(
                recorded.task(steps.first_frames[episode.run] + numbers * every)[1]
            )
        return list(found)

    def write_part(self, groups: Iterable[Group], first_index: int, tasks: Sequence[str]) -> Totals:
        """Writes consecutive groups on one thread. `tasks` has the instructions of all parts."""
        self._frame_count = first_index
        self._tasks = {text: number for number, text in enumerate(tasks)}
        self.write_frames(groups, cores=1)
        frames = self._frame_count - first_index
        return Totals(self._episode_count, frames, self._features, self._tasks, self._stats)

    def add_part(self, totals: Totals) -> None:
        self._episode_count += totals.episode_count
        self._frame_count += totals.frame_count
        self._features, self._tasks = totals.features, totals.tasks
        merge_into(self._stats, totals.stats)

    def write_frames(self, groups: Iterable[Group], cores: int) -> None:
        pending: deque[tuple[Group, Future[_VideoStats]]] = deque()
        with ThreadPoolExecutor(cores) as threads:
            try:
                for group in groups:
                    pending.append((group, threads.submit(self._write_videos, group)))
                    if len(pending) > 2 * cores:
                        self._write_tables(*pending.popleft())
                while pending:
                    self._write_tables(*pending.popleft())
            finally:
                self._is_stopping.set()

    def _write_videos(self, group: Group) -> _VideoStats:
        result = _VideoStats([{} for _ in group.episodes], {})
        if not self._videos or self._is_stopping.is_set():
            return result
        view, steps = self._video_view, self._data._steps
        part_steps = max(_PART_BYTES // (view.width * view.height * 4 * len(self._videos)), 1)
        random = np.random.default_rng([0, group.number])
        with contextlib.ExitStack() as stack:
            encoders = [stack.enter_context(self._encoder(each, group)) for each in self._videos]
            for episode, summaries in zip(group.episodes, result.episodes, strict=True):
                recorded = self._cache.episode(steps.episodes[episode.run])
                stats: dict[str, FeatureStats] = {}
                for first, length in episode.parts(part_steps):
                    if self._is_stopping.is_set():
                        raise InterruptedError
                    numbers = episode.first_step + first + np.arange(length)
                    frames = steps.first_frames[episode.run] + numbers * view.every
                    images = recorded.images(frames, view)
                    for video, append in zip(self._videos, encoders, strict=True):
                        own = images[video.sample_key]
                        append(video.frames(own))
                        merge_into(stats, {video.key: video.stats(own, random)})
                summaries |= {key: each.summary(_IMAGE_STATS_SHAPE) for key, each in stats.items()}
                merge_into(result.totals, stats)
        return result

    def _encoder(self, video: Video, group: Group) -> Any:
        path = self._root / _VIDEO_PATH.format(video_key=video.key, **group.place())
        return _ffmpeg.encoder(path, video.size, str(self._rate), video.input_format, video.flags())

    def _write_tables(self, group: Group, videos: Future[_VideoStats]) -> None:
        path, group_start = self._root / _DATA_PATH.format(**group.place()), self._frame_count
        with contextlib.closing(TableWriter(path)) as table:
            rows = [self._write_episode(table, episode) for episode in group.episodes]
        video_stats = videos.result()
        merge_into(self._stats, video_stats.totals)
        for row, summaries in zip(rows, video_stats.episodes, strict=True):
            row |= group.place("data/") | group.place("meta/episodes/")
            for video in self._videos:
                row |= group.place(f"videos/{video.key}/")
                for end in ("from", "to"):
                    seconds = (row[f"dataset_{end}_index"] - group_start) / self._rate
                    row[f"videos/{video.key}/{end}_timestamp"] = float(seconds)
            for key, summary in (row.pop("stats") | summaries).items():
                row |= {f"stats/{key}/{name}": values for name, values in summary.items()}
        write_rows(self._root / _EPISODES_PATH.format(**group.place()), rows)
        if sys.stderr is not None and sys.stderr.isatty():
            total = len(self._data)
            ending = "\n" if self._frame_count == total else ""
            print(f"\r{self._frame_count} of {total} frames", end=ending, file=sys.stderr)

    def _write_episode(self, table: TableWriter, episode: _Episode) -> dict[str, Any]:
        """Appends its rows, and returns what the table of episodes says of it so far."""
        data, start = self._data, self._frame_count
        part_steps = max(_PART_BYTES // (self._row_bytes + data.every * _FRAME_BYTES), 1)
        random = np.random.default_rng([1, episode.number])
        tasks: dict[str, None] = {}
        stats: dict[str, FeatureStats] = {}
        for first, length in episode.parts(part_steps):
            clip = data._read_clip(episode.run, episode.first_step + first, length)
            tasks |= dict.fromkeys(clip["instruction"])
            columns = columns_of(clip, data)
            columns |= self._index_columns(episode, first, clip["instruction"])
            self._features = self._features or features_of(columns, data.buttons)
            table.append(columns)
            for key, values in columns.items():
                if key.startswith(("observation.", "action", "next.")):
                    own = FeatureStats(values.reshape(length, -1), length, random)
                    merge_into(stats, {key: own})
        self._frame_count += episode.length
        self._episode_count += 1

        recorded = data._selection.episodes
        number = data._steps.episodes[episode.run]
        row = {
            "episode_index": episode.number,
            "tasks": list(tasks),
            "length": episode.length,
            "dataset_from_index": start,
            "dataset_to_index": self._frame_count,
            **{name: recorded[name][number] for name in ("episode_id", "match_id")},
            **{name: int(recorded[name][number]) for name in ("seed", "pawn", "first_world_frame")},
            "stats": {key: each.summary() for key, each in stats.items()},
        }
        merge_into(self._stats, stats)
        return row

    def _index_columns(self, episode: _Episode, first: int, instructions: list[str]) -> Columns:
        frames = first + np.arange(len(instructions), dtype=np.int64)
        tasks = [self._tasks.setdefault(text, len(self._tasks)) for text in instructions]
        return {
            "timestamp": (frames / float(self._rate)).astype(np.float32),
            "frame_index": frames,
            "episode_index": np.full_like(frames, episode.number),
            "index": self._frame_count + frames,
            "task_index": np.array(tasks, np.int64),
        }

    def write_metadata(self, repo_id: str, split: str | None) -> None:
        """info.json comes last, so that LeRobot cannot load what a killed export left."""
        fps = int(self._rate) if self._rate.denominator == 1 else float(self._rate)
        videos = {video.key: video.feature(fps) for video in self._videos}
        write_tasks(self._root / "meta/tasks.parquet", list(self._tasks))
        stats = {
            key: each.summary(_IMAGE_STATS_SHAPE) if key in videos else each.summary()
            for key, each in self._stats.items()
        }
        (self._root / "meta/stats.json").write_text(json.dumps(stats, indent=2) + "\n")
        card = resources.files("simtrace").joinpath("lerobot_card.md").read_text()
        counts = {"episodes": self._episode_count, "frames": self._frame_count}
        held = f"the `{split}` split" if split else _ALL_SPLITS
        card = card.format(quoted_id=json.dumps(repo_id), fps=fps, held=held, **counts)
        (self._root / "README.md").write_text(card, encoding="utf-8")
        info = {
            "codebase_version": "v3.0",
            "robot_type": "simtrace",
            "fps": fps,
            "total_episodes": self._episode_count,
            "total_frames": self._frame_count,
            "total_tasks": len(self._tasks),
            "chunks_size": _FILES_IN_A_CHUNK,
            "data_files_size_in_mb": _DATA_FILE_MB,
            "video_files_size_in_mb": _VIDEO_FILE_MB,
            "splits": {split or "all": f"0:{self._episode_count}"},
            "data_path": _DATA_PATH,
            "video_path": _VIDEO_PATH if videos else None,
            "features": videos | self._features,
        }
        (self._root / "meta/info.json").write_text(json.dumps(info, indent=2) + "\n")
