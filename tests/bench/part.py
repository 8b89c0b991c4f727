"""What every part of the benchmark is given, and what it gives back."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Bench:
    build: Path
    # An empty folder, which is deleted after the part.
    scratch: Path
    # How often to repeat each side of a comparison.
    runs: int
    # The share of the usual work to do. Below 1 the figures only show that a part runs.
    scale: float

    @property
    def simtrace(self) -> Path:
        return self.build / "bin/simtrace"

    def scaled(self, count: int) -> int:
        return max(round(count * self.scale), 1)


@dataclass
class Table:
    header: list[str]
    rows: list[list[str]]
    # What a part with a verdict found wrong.
    faults: list[str] = field(default_factory=list)

    def markdown(self) -> str:
        lines = (self.header, ["---"] * len(self.header), *self.rows)
        return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


def on_cores(count: int, *command: object) -> list[str]:
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[-count:]))
    return ["taskset", "--cpu-list", cores, *map(str, command)]


def run_pinned(folder: Path, *command: object, cores: int = 1) -> str:
    return subprocess.check_output(on_cores(cores, *command), cwd=folder, text=True)


def run_python_job(bench: Bench, script: str, *words: object) -> str:
    """A script of this folder, on one core, with the checkout's package."""
    variables = f"SIMTRACE_BUILD={bench.build}", f"PYTHONPATH={HERE.parents[1]}/client/python"
    return run_pinned(bench.scratch, "env", *variables, sys.executable, HERE / script, *words)


def calls_a_second(call: Callable[[], object], seconds: float) -> float:
    """By the wall clock, after one call that is not timed."""
    call()
    count, spent_s, started = 0, 0.0, time.perf_counter()
    while spent_s < seconds:
        call()
        count, spent_s = count + 1, time.perf_counter() - started
    return count / spent_s


def output_of(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


@contextmanager
def running(*command: object) -> Iterator[subprocess.Popen[str]]:
    """On two cores, until the block ends."""
    with subprocess.Popen(on_cores(2, *command), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()
