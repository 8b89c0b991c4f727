"""The rate and the peak memory of Python's Dataset over many episodes of `arena`."""

import json

from part import Bench, Table, output_of, run_python_job

PEAK_MAX_MB = 300
JOBS = {"order": "In order", "shuffled": "Shuffled", "forked": "Shuffled, in a forked worker"}


def dataset_reads(bench: Bench) -> Table:
    store, episodes = bench.scratch / "runs", 8 * bench.scaled(125)
    flags = "--scenario", "arena", "--episodes", episodes, "--no-capture"
    output_of(bench.simtrace, "collect", store, *flags)
    table = Table([f"{episodes:,} episodes of `arena`", "Samples a second", "Peak"], [])
    for kind, title in JOBS.items():
        result = json.loads(
            run_python_job(bench, "reading_job.py", store, kind, bench.scaled(5000))
        )
        table.rows.append([title, f"{result['rate']:,.0f}", f"{result['peak_mb']:.0f} MB"])
        if result["peak_mb"] > PEAK_MAX_MB:
            table.faults.append(f"{title}: more than {PEAK_MAX_MB} MB")
    return table
