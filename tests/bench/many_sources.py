"""Measures a Dataset over a thousand bundles, beside one store of the same episodes.

    PYTHONPATH=client/python build/venv-test/bin/python tests/bench/many_sources.py [FOLDER]

Given a folder, it keeps its recordings there for the next run.
"""

import itertools
import multiprocessing
import os
import pickle
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

import simtrace
from simtrace._collect_task import run_command

BUNDLES, EPISODES_EACH, SAMPLES = 1000, 10, 2000


def record(folder: Path) -> None:
    store = folder / "store"
    run_command("collect", store, "--episodes", BUNDLES * EPISODES_EACH, "--no-capture")
    ids = simtrace.Dataset(store, sensors=()).episode_ids
    for number in range(BUNDLES):
        run_command(
            "export", "bundle", store, folder / f"bundles/{number}.bundle", *ids[number::BUNDLES]
        )


def measure(source: Path) -> None:
    times = [time.process_time()]
    data = simtrace.Dataset(source, split="train", size=(64, 36))
    times.append(time.process_time())
    data = pickle.loads(pickle.dumps(data))
    times.append(time.process_time())
    for index in random.Random(0).sample(range(len(data)), SAMPLES):
        data[index]
    times.append(time.process_time())
    open_s, copy_s, read_s = (b - a for a, b in itertools.pairwise(times))
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    cells = f"{open_s:.2f} s | {copy_s:.2f} s | {SAMPLES / read_s:,.0f} | {peak_mb:.0f} MiB"
    print(f"| {source.name} | {cells} | {len(os.listdir('/proc/self/fd'))} |", flush=True)


def main(folder: Path) -> None:
    if not (folder / "bundles").exists():
        record(folder)
    print("| Source | Opening | A pickled copy | Samples a second | Peak memory | Open files |")
    for name in ("bundles", "store"):
        process = multiprocessing.get_context("spawn").Process(target=measure, args=[folder / name])
        process.start()
        process.join()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else temporary))
