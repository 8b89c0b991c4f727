"""Gymnasium steps a second on one core, with the daemon on that core too."""

import sys
from pathlib import Path

from part import Bench, Table, run_pinned
from throughput import HEADER, Job, compare

HERE = Path(__file__).resolve().parent


def job_of(bench: Bench, kind: str, steps: int) -> Job:
    def job(folder: Path) -> int:
        variables = f"SIMTRACE_BUILD={bench.build}", f"PYTHONPATH={HERE.parents[1]}/client/python"
        run_pinned(folder, "env", *variables, sys.executable, HERE / "stepping_job.py", kind, steps)
        return steps

    return job


def gymnasium(bench: Bench) -> Table:
    theirs = job_of(bench, "vizdoom", bench.scaled(10_000))
    rows = []
    for kind, title in (("single", "One environment"), ("vector", "64 environments")):
        ours = job_of(bench, kind, 64 * bench.scaled(600))
        result = compare(ours, theirs, bench.runs, bench.scratch)
        rows.append(result.row(title, "ViZDoom: {:,.0f} frames/s"))
    return Table(HEADER, rows)
