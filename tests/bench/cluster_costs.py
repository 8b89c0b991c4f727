"""Measures what one task of simtrace.ray.collect costs its worker and the merging machine.

PYTHONPATH=client/python build/venv-test/bin/python tests/bench/cluster_costs.py
"""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from simtrace._collect_task import Job, run_command


@contextmanager
def timed(label: str) -> Iterator[None]:
    """The CPU time includes that of the programs, the daemons among them."""
    cpu_s, started_s = sum(os.times()[:4]), time.monotonic()
    yield
    cpu_s, wall_s = sum(os.times()[:4]) - cpu_s, time.monotonic() - started_s
    print(f"  {label}: {cpu_s:.2f} s of CPU, {wall_s:.2f} s in all")


def measure(seeds: int, capture: bool) -> None:
    print(f"{seeds} seeds, capture={capture}")
    with timed("worker"):
        parcel = Job(None, {"capture": capture}).record(range(seeds))
    print(f"  sent: {len(parcel.data) / 1e6:.2f} MB")
    with tempfile.TemporaryDirectory() as folder, timed("merge"):
        parcel.unpack(Path(folder, "parcel"))
        run_command("import", Path(folder, "store"), Path(folder, "parcel"))


if __name__ == "__main__":
    measure(1, capture=False)
    measure(100, capture=False)
    measure(100, capture=True)
