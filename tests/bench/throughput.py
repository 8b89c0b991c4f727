"""Frames a second on one core, by wall time, with start-up and the last commit included."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# Does one run in an empty folder, and returns the frames that it recorded.
Job = Callable[[Path], int]


@dataclass
class Comparison:
    ours: float
    theirs: float
    ratio: float
    lowest_ratio: float
    highest_ratio: float


def run_pinned(folder: Path, *command: object) -> str:
    core = str(max(os.sched_getaffinity(0)))
    words = ["taskset", "--cpu-list", core, *map(str, command)]
    return subprocess.run(words, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def collect_job(build: Path, episodes: int, *flags: str) -> Job:
    def job(folder: Path) -> int:
        command = [build / "bin/simtrace", "collect", "runs", "--episodes", episodes, "--json"]
        summary = json.loads(run_pinned(folder, *command, *flags))
        if summary["episodes"] != episodes or summary["capture_dropped"]:
            raise RuntimeError(f"collect lost something: {summary}")
        return int(summary["frames"])

    return job


def vizdoom_job(frames: int) -> Job:
    def job(folder: Path) -> int:
        run_pinned(folder, sys.executable, Path(__file__).with_name("vizdoom_job.py"), ".", frames)
        return frames

    return job


def bare_insert_job(build: Path, rows: int) -> Job:
    def job(folder: Path) -> int:
        run_pinned(folder, build / "tests/bench/bare_insert", "rows.db", rows)
        return rows

    return job


def rate_of(job: Job, folder: Path) -> float:
    folder.mkdir()
    # So that no run pays for writing out what the previous one left in the page cache.
    os.sync()
    started = time.perf_counter()
    return job(folder) / (time.perf_counter() - started)


def compare(ours: Job, theirs: Job, runs: int, scratch: Path) -> Comparison:
    """Alternates the two sides, and takes medians."""
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        pairs = [
            (rate_of(ours, Path(name, f"ours{run}")), rate_of(theirs, Path(name, f"theirs{run}")))
            for run in range(runs)
        ]
    our_rate, their_rate = (statistics.median(side) for side in zip(*pairs, strict=True))
    ratios = [mine / other for mine, other in pairs]
    return Comparison(our_rate, their_rate, our_rate / their_rate, min(ratios), max(ratios))
