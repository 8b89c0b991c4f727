"""Collection across machines, on Ray.

A task that runs twice records its seeds twice, under different episode ids. So tasks never write to
the store. Each returns its recording, and only the caller's process imports, once for each task.
"""

import fcntl
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simtrace._daemon import Daemon
from simtrace._native import SimTraceError
from simtrace._parcel import Job, Parcel, finished_episodes, run_command, scratch_folder
from simtrace._source import StrPath
from simtrace.settings import checked_seed, whole_number

try:
    import ray
except ImportError as error:
    raise ImportError("simtrace.ray needs Ray: pip install ray") from error

# Enough to keep each CPU busy during an import, without results piling up.
_TASKS_PER_CPU = 2


@dataclass(frozen=True)
class Collected:
    recorded: int
    skipped: int  # seeds that the store already had


def _record(job: Job, seeds: Sequence[int]) -> Parcel:
    return job.record(seeds)


@contextmanager
def _only_collector(store: Path) -> Iterator[int]:
    """Two at once would both find a seed missing. Gives the descriptor that holds the lock."""
    lock = os.open(store / "ray.lock", os.O_RDWR | os.O_CREAT, 0o666)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SimTraceError(f"another collection into {store} is running") from None
        yield lock
    finally:
        os.close(lock)


def _run_tasks(job: Job, tasks: list[list[int]], retries: int) -> Generator[Parcel, None, None]:
    remote = ray.remote(max_retries=retries, retry_exceptions=[SimTraceError, OSError])(_record)
    shared_job = ray.put(job)
    waiting, running = tasks[::-1], list[Any]()
    try:
        while waiting or running:
            room = _TASKS_PER_CPU * max(ray.cluster_resources().get("CPU", 0), 1)
            while waiting and len(running) < room:
                running.append(remote.remote(shared_job, waiting.pop()))
            (done,), running = ray.wait(running)
            yield ray.get(done)
    except ray.exceptions.RayError as error:
        raise SimTraceError(
            f"a task failed. Call collect again to carry on from what is stored. {error}"
        ) from error
    finally:
        for task in running:
            ray.cancel(task)


def _merge(parcel: Parcel, store: Path, lock: int) -> None:
    with scratch_folder() as folder:
        parcel.unpack(folder / "parcel")
        # It shares the lock, so that no collection starts beside it if this process is killed.
        run_command("import", store, folder / "parcel", pass_fds=[lock])


def collect(
    store: StrPath,
    seeds: Iterable[int],
    policy: Callable[[Any], Any] | None = None,
    *,
    seeds_per_task: int = 100,
    retries: int = 3,
    **settings: Any,
) -> Collected:
    """Records each seed once into `store`, on the cluster that `ray.init` has joined.

    The bots play, unless a `policy` is given. Seeds that the store already has with the same
    settings are skipped, so after any failure the same call carries on.
    """
    wanted = sorted(set(map(checked_seed, seeds)))
    if not wanted:
        raise ValueError("there are no seeds to play")
    share = whole_number("seeds_per_task", seeds_per_task, 1, 100_000)
    retries = whole_number("retries", retries, 0, 1000)
    if not ray.is_initialized():
        raise SimTraceError("Ray is not running. Call ray.init first")

    # One episode here finds wrong settings at once, and shows how the store will spell them.
    job = Job(policy, settings)
    recipe = job.record(wanted[:1]).recipe

    folder = Path(store).absolute()
    with closing(Daemon(folder)), _only_collector(folder) as lock:
        stored = {seed for seed, its_recipe in finished_episodes(folder) if its_recipe == recipe}
        missing = [seed for seed in wanted if seed not in stored]
        tasks = [missing[start : start + share] for start in range(0, len(missing), share)]
        with closing(_run_tasks(job, tasks, retries)) as parcels:
            for parcel in parcels:
                if parcel.recipe != recipe:
                    raise SimTraceError(
                        f"a node recorded {parcel.recipe}, but this machine records {recipe}. "
                        "Give every node the same SimTrace and the same scenario"
                    )
                _merge(parcel, folder, lock)
    return Collected(recorded=len(missing), skipped=len(wanted) - len(missing))
