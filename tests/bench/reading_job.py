"""Reads samples of 64 x 36, and prints how many for a second of CPU, and the peak memory.

Usage: reading_job.py STORE order|shuffled|forked SAMPLES
"""

import json
import multiprocessing
import resource
import sys
import time

import numpy as np

import simtrace


def read(data: simtrace.Dataset, count: int, seed: int | None) -> dict[str, float]:
    """In order if there is no seed."""
    indexes = np.arange(count) % len(data)
    if seed is not None:
        indexes = np.random.default_rng(seed).integers(len(data), size=count)
    started = time.process_time()
    for index in indexes.tolist():
        data[index]
    return {
        "rate": count / (time.process_time() - started),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6,
    }


def main(store: str, kind: str, count: int) -> None:
    data = simtrace.Dataset(store, size=(64, 36))
    result = read(data, count, None if kind == "order" else 0)
    if kind != "forked":
        print(json.dumps(result))
        return
    # The worst case: the worker starts with its parent's full cache.
    worker = multiprocessing.get_context("fork").Process(
        target=lambda: print(json.dumps(read(data, count, 1)), flush=True)
    )
    worker.start()
    worker.join()
    sys.exit(worker.exitcode)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
