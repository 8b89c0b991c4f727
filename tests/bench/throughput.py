"""Frames a second on one core, by wall time, with start-up and the last commit included."""

import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from part import Bench, Table, run_pinned

# Does one run in an empty folder, and returns the frames that it recorded.
Job = Callable[[Path], int]
HEADER = ["Job", "SimTrace", "Against", "Ratio (range of the pairs)"]


@dataclass
class Comparison:
    ours: float
    theirs: float
    ratio: float
    lowest_ratio: float
    highest_ratio: float

    def row(self, job: str, against: str, ratio: str = "{:.1f}x") -> list[str]:
        """`against` and `ratio` are formats, for the other side's rate and for a ratio."""
        lowest, highest = ratio.format(self.lowest_ratio), ratio.format(self.highest_ratio)
        return [
            job,
            f"{self.ours:,.0f} frames/s",
            against.format(self.theirs),
            f"**{ratio.format(self.ratio)}** ({lowest} to {highest})",
        ]


def collect_job(build: Path, episodes: int, *flags: str, cores: int = 1) -> Job:
    def job(folder: Path) -> int:
        command = [build / "bin/simtrace", "collect", "runs", "--episodes", episodes, "--json"]
        summary = json.loads(run_pinned(folder, *command, *flags, cores=cores))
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


def dataset(bench: Bench) -> Table:
    on_range = collect_job(bench.build, bench.scaled(300))
    on_two_cores = collect_job(bench.build, bench.scaled(300), cores=2)
    vizdoom = vizdoom_job(bench.scaled(6000))
    contests = [
        ("`collect` on `range`", on_range, "ViZDoom", vizdoom),
        ("`collect` on `range`, two cores", on_two_cores, "one core", on_range),
    ]
    return Table(
        HEADER,
        [
            compare(ours, theirs, bench.runs, bench.scratch).row(job, rival + ": {:,.0f} frames/s")
            for job, ours, rival, theirs in contests
        ],
    )


def rows(bench: Bench) -> Table:
    ours = collect_job(bench.build, bench.scaled(3000), "--no-capture")
    theirs = bare_insert_job(bench.build, bench.scaled(10**6))
    result = compare(ours, theirs, bench.runs, bench.scratch)
    against = "bare SQLite inserts: {:,.0f} rows/s"
    return Table(HEADER, [result.row("`collect --no-capture`", against, "{:.0%}")])
