"""Textured pixels on one core beside ViZDoom and PyAV, with each figure's target."""

import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from part import Bench, Table, output_of, run_python_job
from throughput import Job, collect_job, rate_of, vizdoom_job

RUN_S = 2
STEP_TARGET_US, RESTORE_TARGET_STEPS = 18, 10

# A rate for each round.
Rates = list[float]


@dataclass(frozen=True)
class Contest:
    title: str
    ours: str
    theirs: str
    least_ratio: float
    unit: str = "steps/s"


CONTESTS = [
    Contest("RGB step at 160 x 120, one environment", "single", "ViZDoom", 1.5),
    Contest("The same, 64 environments", "vector", "ViZDoom", 2),
    Contest("RGB step at 64 x 64, 64 environments", "small", "ViZDoom", 5),
    Contest("RGB step of `house` at 160 x 120, 64 environments", "house", "ViZDoom", 1),
    Contest("`collect` with images", "collect", "ViZDoom's dataset job", 8, "frames/s"),
    Contest("Shuffled clips from `Dataset`", "clips", "PyAV", 3, "clips/s"),
]


def jobs(bench: Bench) -> dict[str, Callable[[], float]]:
    """In the order of a round, in which each is near the one that it is compared with."""

    def timed(script: str, *words: object) -> Callable[[], float]:
        return lambda: float(run_python_job(bench, script, RUN_S * bench.scale, *words))

    def whole(job: Job) -> Callable[[], float]:
        def run() -> float:
            with tempfile.TemporaryDirectory(dir=bench.scratch) as folder:
                return rate_of(job, Path(folder, "run"))

        return run

    store, videos = bench.scratch / "runs", bench.scratch / "videos"
    flags = "--scenario", "maze", "--episodes", bench.scaled(40), "--no-capture"
    output_of(bench.simtrace, "collect", store, *flags)
    output_of(bench.simtrace, "export", "video", store, videos, "--size", "128x128")
    return {
        "small": timed("stepping_job.py", "vector", "maze", "64x64"),
        "single": timed("stepping_job.py", "single", "maze", "160x120"),
        "ViZDoom": timed("stepping_job.py", "vizdoom"),
        "vector": timed("stepping_job.py", "vector", "maze", "160x120"),
        "house": timed("stepping_job.py", "vector", "house", "160x120"),
        "no image": timed("stepping_job.py", "single", "maze", "none"),
        "restore": timed("stepping_job.py", "restore", "maze", "none"),
        "clips": timed("clips_job.py", "dataset", store, videos),
        "PyAV": timed("clips_job.py", "pyav", store, videos),
        "ViZDoom's dataset job": whole(vizdoom_job(bench.scaled(6000))),
        "collect": whole(collect_job(bench.build, bench.scaled(120), "--scenario", "maze")),
    }


def ratio(above: Rates, below: Rates, unit: str) -> tuple[float, str]:
    """That of the medians, and its text with the range of the rounds."""
    figure = statistics.median(above) / statistics.median(below)
    each = [a / b for a, b in zip(above, below, strict=True)]
    return figure, f"**{figure:.2f}{unit}** ({min(each):.2f} to {max(each):.2f})"


def verdict(is_met: bool) -> str:
    return "yes" if is_met else "no"


def contest_row(contest: Contest, rates: dict[str, Rates]) -> list[str]:
    ours, theirs = rates[contest.ours], rates[contest.theirs]
    figure, text = ratio(ours, theirs, "x")
    return [
        contest.title,
        f"{statistics.median(ours):,.0f} {contest.unit}",
        f"{contest.theirs}: {statistics.median(theirs):,.0f}",
        text,
        f"{contest.least_ratio:g}x",
        verdict(figure >= contest.least_ratio),
    ]


def rows_without_images(steps: Rates, restores: Rates) -> list[list[str]]:
    step_us, step_text = ratio([1e6] * len(steps), steps, " µs")
    restore_steps, restore_text = ratio(steps, restores, " steps")
    return [
        [
            "Step with no image, one environment",
            f"{statistics.median(steps):,.0f} steps/s",
            "",
            step_text,
            f"{STEP_TARGET_US} µs",
            verdict(step_us <= STEP_TARGET_US),
        ],
        [
            "Restoring a state of frame 900",
            f"{1e6 / statistics.median(restores):,.0f} µs",
            "the step with no image",
            restore_text,
            f"{RESTORE_TARGET_STEPS} steps",
            verdict(restore_steps <= RESTORE_TARGET_STEPS),
        ],
    ]


def like_for_like(bench: Bench) -> Table:
    named = jobs(bench)
    rounds = [{name: job() for name, job in named.items()} for _ in range(bench.runs)]
    rates = {name: [each[name] for each in rounds] for name in named}
    return Table(
        ["Job", "SimTrace", "Against", "Result (range of the rounds)", "Target", "Met"],
        [contest_row(contest, rates) for contest in CONTESTS]
        + rows_without_images(rates["no image"], rates["restore"]),
    )
