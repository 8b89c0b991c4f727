"""Runs tasks on a Ray cluster, for one caller at a time on each output."""

import fcntl
import math
import os
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from simtrace._native import SimTraceError
from simtrace._script_error import ScriptError
from simtrace.settings import whole_number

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

_PART_SAMPLES, _PARTS_MIN, _PARTS_MAX = 10_000, 4, 1024

_WRONG_CALLS = (ScriptError, ValueError, TypeError, ImportError, FileExistsError)


def default_parts(samples: int, episodes: int) -> int:
    """Of an export. It depends on the data alone, so a repeat on any cluster has the same parts."""
    return min(max(samples // _PART_SAMPLES, _PARTS_MIN), _PARTS_MAX, episodes)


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


class _Refusal(NamedTuple):
    """An error that another try would repeat, or that Ray would wrap in one of its own."""

    error: BaseException


def _attempt(work: Callable[[Any], Any], task: Any, refusals: tuple[type[Exception], ...]) -> Any:
    try:
        return work(task)
    except refusals as error:
        return _Refusal(error)


class Cluster:
    """The one that `ray.init` has joined. `way_out` is for the message when a task fails."""

    def __init__(self, retries: int, way_out: str) -> None:
        self._retries, self._way_out = whole_number("retries", retries, 0, 1000), way_out
        if not ray.is_initialized():
            raise SimTraceError("Ray is not running. Call ray.init first")

    def cpus(self) -> int:
        return max(int(ray.cluster_resources().get("CPU", 0)), 1)

    def results(
        self,
        work: Callable[[_Task], _Result],
        tasks: Sequence[_Task],
        refusals: tuple[type[Exception], ...] = (ScriptError,),
    ) -> Generator[_Result, None, None]:
        """Gives one result for each task, as they end, however often a task had to run.

        Closing it cancels the tasks that are still out.
        """
        options = {"max_retries": self._retries, "retry_exceptions": [SimTraceError, OSError]}
        remote, shared_work = ray.remote(**options)(_attempt), ray.put(work)
        waiting, running = list(reversed(tasks)), list[Any]()
        capacity, counted_at = 0, -math.inf
        try:
            while waiting or running:
                if time.monotonic() - counted_at > _WAIT_MAX_S:  # a cluster may grow
                    capacity = _TASKS_PER_CPU * self.cpus()
                    counted_at = time.monotonic()
                while waiting and len(running) < capacity:
                    running.append(remote.remote(shared_work, waiting.pop(), refusals))
                count = len(running) // _SHARE_TO_WAIT_FOR + 1
                ended, running = ray.wait(running, num_returns=count, timeout=_WAIT_MAX_S)
                for task in ended:
                    if isinstance(result := ray.get(task), _Refusal):
                        raise result.error
                    yield result
        except ray.exceptions.RayError as error:
            raise SimTraceError(f"a task failed. {self._way_out}. {error}") from error
        finally:
            for task in running:
                ray.cancel(task)

    def run_all(self, work: Callable[[_Task], _Result], tasks: Sequence[_Task]) -> list[_Result]:
        """The results are in any order. A wrong call raises what it would on this machine."""
        return list(self.results(work, tasks, _WRONG_CALLS))

    def run_one(self, work: Callable[[_Task], _Result], task: _Task) -> _Result:
        return self.run_all(work, [task])[0]
