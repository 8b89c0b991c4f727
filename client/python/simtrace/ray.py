"""Collection across machines, on Ray.

A task that runs twice records its seeds twice, under different episode ids. So tasks never write to
the store. Each returns its recording, and only the caller's process imports, once for each task.
"""

import fcntl
import os
import uuid
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simtrace._collect_task import Job, TaskResult, run_command, scratch_folder
from simtrace._daemon import Daemon
from simtrace._native import SimTraceError
from simtrace._query import select
from simtrace._resume import ScenarioFiles, UsedFile, is_of_recipe, stored_episodes, used_files
from simtrace._script_error import ScriptError
from simtrace._source import Source, StrPath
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
    tag: str | None = field(default=None, compare=False)  # as given, or made for a policy


def _record(job: Job, seeds: Sequence[int]) -> TaskResult | ScriptError:
    try:
        return job.record(seeds)
    except ScriptError as error:
        # Ray would retry the task, and the script would fail again.
        return error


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


def _run_tasks(job: Job, tasks: list[list[int]], retries: int) -> Generator[TaskResult, None, None]:
    remote = ray.remote(max_retries=retries, retry_exceptions=[SimTraceError, OSError])(_record)
    shared_job = ray.put(job)
    waiting, running = tasks[::-1], list[Any]()
    try:
        while waiting or running:
            capacity = _TASKS_PER_CPU * max(ray.cluster_resources().get("CPU", 0), 1)
            while waiting and len(running) < capacity:
                running.append(remote.remote(shared_job, waiting.pop()))
            (done,), running = ray.wait(running)
            if isinstance(result := ray.get(done), ScriptError):
                raise result
            yield result
    except ray.exceptions.RayError as error:
        tag = "" if job.policy is None else f" with tag={job.settings['tag']!r}"
        raise SimTraceError(
            f"a task failed. Call collect again{tag} to carry on from what is stored. {error}"
        ) from error
    finally:
        for task in running:
            ray.cancel(task)


def _merge(task_result: TaskResult, store: Path, lock: int) -> None:
    with scratch_folder() as folder:
        task_result.unpack(folder / "task_result")
        # It shares the lock, so that no collection starts beside it if this process is killed.
        run_command("import", store, folder / "task_result", pass_fds=[lock])


def _describe_changes(files: Iterable[UsedFile]) -> str:
    return "; ".join(dict.fromkeys(f"{file.path} has changed" for file in files))


def _done_seeds(store: Path, job: Job, sample: TaskResult, scenario: ScenarioFiles) -> set[int]:
    """Raises if episodes with the same settings are of another version of the world."""
    stored = stored_episodes(store, job.settings)
    alike = [each for each in stored if is_of_recipe(each, sample.recipe, job.settings)]
    if older := [episode for episode in alike if episode.versions != sample.versions]:
        example, change = older[0].episode_id, f"it has {older[0].versions}, not {sample.versions}"
    elif changed := scenario.changed(used_files(store, alike)):
        example, change = changed[0].episode_id, _describe_changes(changed)
    else:
        return {episode.seed for episode in alike if episode.is_whole}
    raise SimTraceError(
        "cannot carry on: the store has episodes with these settings from another version of the "
        f"scenario, such as {example}: {change}. Use another tag or store, or remove those "
        "episodes with simtrace delete"
    )


def _check_same_world(task_result: TaskResult, sample: TaskResult, scenario: ScenarioFiles) -> None:
    if (task_result.recipe, task_result.versions) != (sample.recipe, sample.versions):
        difference = (
            f"{task_result.recipe} with {task_result.versions}, but this machine records "
            f"{sample.recipe} with {sample.versions}"
        )
    elif changed := scenario.changed(task_result.files):
        difference = f"other files than this machine began with: {_describe_changes(changed)}"
    else:
        return
    raise SimTraceError(
        f"a node recorded {difference}. Give every node the same SimTrace and the same scenario"
    )


def _new_policy_tag(store: Path) -> str:
    """Nothing can prove that two policies are the same, so each without a tag counts as new."""
    sql = "SELECT tag FROM episodes WHERE tag GLOB 'policy-*' ORDER BY episode_key DESC LIMIT 1"
    if (store / "simtrace.db").exists() and len(tags := select(Source(store), sql)["tag"]):
        warnings.warn(
            "a policy without a tag counts as a new one, so no seed is skipped. To carry on with "
            f"the previous one, pass tag={tags[0]!r}",
            stacklevel=3,
        )
    return f"policy-{uuid.uuid4().hex[:8]}"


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
    settings are skipped, so after any failure the same call carries on. A policy is known by its
    `tag`, and gets a new one if none is given.
    """
    wanted = sorted(set(map(checked_seed, seeds)))
    if not wanted:
        raise ValueError("there are no seeds to play")
    task_size = whole_number("seeds_per_task", seeds_per_task, 1, 100_000)
    retries = whole_number("retries", retries, 0, 1000)
    if not ray.is_initialized():
        raise SimTraceError("Ray is not running. Call ray.init first")

    folder = Path(store).absolute()
    if policy is not None and not settings.get("tag"):
        settings["tag"] = _new_policy_tag(folder)

    # One episode here finds wrong settings at once, and shows how the store will spell them.
    job = Job(policy, settings)
    sample = job.record(wanted[:1])

    with closing(Daemon(folder)), _only_collector(folder) as lock, closing(Daemon(None)) as reader:
        scenario = ScenarioFiles(reader, settings)
        # Later tasks are compared with the files that this reads, whatever is edited meanwhile.
        _check_same_world(sample, sample, scenario)
        stored = _done_seeds(folder, job, sample, scenario)
        missing = [seed for seed in wanted if seed not in stored]
        tasks = [missing[start : start + task_size] for start in range(0, len(missing), task_size)]
        with closing(_run_tasks(job, tasks, retries)) as task_results:
            for task_result in task_results:
                _check_same_world(task_result, sample, scenario)
                _merge(task_result, folder, lock)
    return Collected(len(missing), len(wanted) - len(missing), settings.get("tag"))
