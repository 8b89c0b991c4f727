"""Runs tasks on a Ray cluster, for one caller at a time on each output."""

import fcntl
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from simtrace._native import SimTraceError
from simtrace._script_error import ScriptError

try:
    import ray
except ImportError as error:
    raise ImportError("simtrace.ray needs Ray: pip install ray") from error

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

# Enough to keep each CPU busy while the caller takes a result, without results piling up.
_TASKS_PER_CPU = 2
# A wait costs time for each task that is out, so on a large cluster it is for this share of them.
_SHARE_TO_WAIT_FOR = 8
_WAIT_MAX_S = 5


def check_ray_is_running() -> None:
    if not ray.is_initialized():
        raise SimTraceError("Ray is not running. Call ray.init first")


def cluster_cpus() -> int:
    return max(int(ray.cluster_resources().get("CPU", 0)), 1)


@contextmanager
def exclusive_lock(file: Path, refusal: str) -> Iterator[int]:
    """Gives the descriptor that holds the lock."""
    lock = os.open(file, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SimTraceError(refusal) from None
        yield lock
    finally:
        os.close(lock)


def _attempt(work: Callable[[Any], Any], task: Any) -> Any:
    try:
        return work(task)
    except ScriptError as error:
        # Ray would retry the task, and the script would fail again.
        return error


def run_tasks(
    work: Callable[[_Task], _Result], tasks: Sequence[_Task], retries: int, way_out: str
) -> Generator[_Result, None, None]:
    """Gives one result for each task, as they end, however often a task had to run.

    Closing it cancels the tasks that are still out.
    """
    if not tasks:
        return
    remote = ray.remote(max_retries=retries, retry_exceptions=[SimTraceError, OSError])(_attempt)
    shared_work = ray.put(work)
    waiting, running = list(reversed(tasks)), list[Any]()
    try:
        while waiting or running:
            capacity = _TASKS_PER_CPU * cluster_cpus()
            while waiting and len(running) < capacity:
                running.append(remote.remote(shared_work, waiting.pop()))
            count = len(running) // _SHARE_TO_WAIT_FOR + 1
            ended, running = ray.wait(running, num_returns=count, timeout=_WAIT_MAX_S)
            for task in ended:
                if isinstance(result := ray.get(task), ScriptError):
                    raise result
                yield result
    except ray.exceptions.RayError as error:
        raise SimTraceError(f"a task failed. {way_out}. {error}") from error
    finally:
        for task in running:
            ray.cancel(task)
