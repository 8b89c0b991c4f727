"""Reads shuffled clips of RGB, and prints the clips a second. Both sides read the same clips.

Usage: clips_job.py SECONDS dataset|pyav STORE VIDEOS
"""

import itertools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from part import calls_a_second

import simtrace

SIDE, CLIP_FRAMES = 128, 16

Reader = Callable[[int], NDArray[Any]]


def video_reader(data: simtrace.Dataset, folder: Path) -> Reader:
    """It keeps every file open and converts only the wanted frames, as a careful loader would."""
    files = [av.open(next(folder.glob(f"*/{episode}.mp4"))) for episode in data.episode_ids]
    clips = [
        (file, first)
        for file in files
        for first in range(file.streams.video[0].frames - CLIP_FRAMES + 1)
    ]
    if len(clips) != len(data):
        sys.exit(f"the videos have {len(clips)} clips, and the dataset has {len(data)}")
    converter = VideoReformatter()

    def read(index: int) -> NDArray[Any]:
        file, first = clips[index]
        stream: Any = file.streams.video[0]
        start = first * stream.duration // stream.frames
        file.seek(start, stream=stream)
        frames: Any = file.decode(stream)
        wanted = itertools.islice((frame for frame in frames if frame.pts >= start), CLIP_FRAMES)
        return np.stack([converter.reformat(each, format="rgb24").to_ndarray() for each in wanted])

    return read


def main(seconds: float, side: str, store: str, videos: str) -> None:
    data = simtrace.Dataset(store, size=(SIDE, SIDE), sequence=CLIP_FRAMES)
    read = video_reader(data, Path(videos)) if side == "pyav" else lambda i: data[i]["rgb"]
    order = itertools.cycle(np.random.default_rng(0).permutation(len(data)).tolist())
    print(calls_a_second(lambda: read(next(order)), seconds))


if __name__ == "__main__":
    main(float(sys.argv[1]), *sys.argv[2:])
