"""Measures who does the work of simtrace.ray, on a cluster of several nodes on this machine.

    build/venv-data/bin/python tests/bench/cluster_costs.py [SEEDS [WORKERS]]

`make test-data` makes that environment. The times are of CPU, with each process's children.
"""

import os
import runpy
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "client/python"), str(ROOT / "tests/python/data")]
os.environ["PYTHONPATH"] = str(ROOT / "client/python")
runpy.run_path(str(ROOT / "tests/python/data/conftest.py"))  # keeps Ray to loopback

import simtrace.ray  # noqa: E402
from ray_cluster import local_cluster  # type: ignore[import-not-found]  # noqa: E402

IDLE_S = 10


def tree_cpu_s(pid: int) -> float:
    """Of the process and all its descendants, living or ended."""
    with suppress(FileNotFoundError, ProcessLookupError):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for file in lists for child in file.read_text().split()]
        own_s = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
        return own_s + sum(map(tree_cpu_s, children))
    return 0


def workers_cpu_s(nodes: Iterable[Any]) -> float:
    """Of the processes that run tasks, without Ray's own daemons."""
    total_s = 0.0
    for node in nodes:
        raylet = node.all_processes["raylet"][0].process.pid
        for file in Path(f"/proc/{raylet}/task").glob("*/children"):
            for child in file.read_text().split():
                title = Path(f"/proc/{child}/cmdline").read_text()
                if title.startswith("ray::") and "Agent" not in title:
                    total_s += tree_cpu_s(int(child))
    return total_s


def measure(cluster: Any, label: str, call: Callable[[], object]) -> None:
    def clocks() -> list[float]:
        head = cluster.head_node.all_processes["gcs_server"][0].process.pid
        workers_s = workers_cpu_s(cluster.worker_nodes)
        return [sum(os.times()[:4]), workers_s, tree_cpu_s(head), time.monotonic()]

    before = clocks()
    call()
    caller_s, workers_s, head_s, wall_s = (b - a for a, b in zip(before, clocks(), strict=True))
    share = f"{caller_s / workers_s:.2%}" if workers_s > 1 else ""
    cells = f"{caller_s:.2f} s | {workers_s:.1f} s | {share} | {head_s:.2f} s | {wall_s:.0f} s"
    print(f"| {label} | {cells} |", flush=True)


def main(seeds: int = 20_000, workers: int = 2) -> None:
    print("| Call | Caller | Workers | Share | Ray's head | By the clock |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as name, local_cluster(workers, name) as cluster:
        folder = Path(name)
        collect = partial(simtrace.ray.collect, capture=False)
        collect(folder / "warm", range(2 * workers), merge=False, seeds_per_task=1)
        run = partial(measure, cluster)
        run(f"none, for {IDLE_S} s", partial(time.sleep, IDLE_S))
        run("`collect` of 1 seed", partial(collect, folder / "one", [0], merge=False))
        small = partial(collect, folder / "small", range(50), merge=False, seeds_per_task=1)
        run("`collect` of 50, a task for each", small)
        bundles = folder / "bundles"
        run(f"`collect` of {seeds:,}", partial(collect, bundles, range(seeds), merge=False))
        run("the same again", partial(collect, bundles, range(seeds), merge=False))
        few = seeds // 20
        run(f"`collect` of {few:,}, merged", partial(collect, folder / "store", range(few)))
        export = partial(simtrace.ray.export, bundles, folder / "videos", "video")
        run(f"`export` of {few // 5:,} as video", partial(export, where=f"seed < {few // 5}"))
        stored = simtrace.Dataset(bundles, sensors=())
        assert len(stored.episode_ids) == seeds
        size_mb = sum(file.stat().st_size for file in bundles.glob("*.bundle")) / 1e6
        print(
            f"The bundles have {len(stored) * stored.every / 108e3:.1f} hours in {size_mb:.0f} MB"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
