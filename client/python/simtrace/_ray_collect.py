"""Collection across machines, on Ray.

A task that runs twice records its seeds twice, under different episode ids. So no task adds to the
output itself. The caller takes one result for each task, and imports it into the store, or renames
the bundle that the task wrote under a hidden name.
"""

import functools
import json
import shutil
import uuid
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simtrace._bundle_index import INDEX_FILE, BundleIndex, read_entries
from simtrace._collect_task import Job, TaskResult, describe_bundle, run_command, scratch_folder
from simtrace._daemon import Daemon
from simtrace._native import SimTraceError
from simtrace._new_folder import check_is_outside_recordings
from simtrace._query import select
from simtrace._ray_tasks import Cluster, exclusive_lock
from simtrace._resume import EpisodeGroup, ScenarioFiles, UsedFile, episode_groups, is_same_recipe
from simtrace._source import Source, StrPath
from simtrace.settings import checked_seed, whole_number

_DATABASE = "simtrace.db"
_INCOMING = ".incoming"

_TASK_SEEDS = 100
_BUNDLE_FRAMES, _BUNDLE_SEEDS_MAX = 200_000, 1000
_TASKS_FOR_EACH_CPU_MIN = 4


@dataclass(frozen=True)
class Collected:
    recorded: int
    skipped: int  # seeds that the store or the folder already had
    tag: str | None = field(default=None, compare=False)  # as given, or made for a policy


def _describe_changes(files: Iterable[UsedFile]) -> str:
    return "; ".join(dict.fromkeys(f"{file.path} has changed" for file in files))


@dataclass(frozen=True)
class _Collection:
    job: Job
    seeds: list[int]
    task_size: int
    cluster: Cluster
    sample: EpisodeGroup  # the first seed, which every task's must be like
    scenario: ScenarioFiles

    def has_same_recipe(self, recipe: str) -> bool:
        return is_same_recipe(recipe, self.sample.recipe, self.job.settings)

    def missing_seeds(self, groups: Iterable[EpisodeGroup]) -> list[int]:
        """Raises if episodes with the same settings are of another version of the world."""
        stored: set[int] = set()
        for group in groups:
            if group.counts_for(self.job.settings) and self.has_same_recipe(group.recipe):
                self._check_stored(group)
                stored.update(group.seeds)
        return [seed for seed in self.seeds if seed not in stored]

    def _check_stored(self, group: EpisodeGroup) -> None:
        if group.versions != self.sample.versions:
            example, change = (
                group.episode_id,
                f"it has {group.versions}, not {self.sample.versions}",
            )
        elif changed := self.scenario.changed(group.files):
            example, change = changed[0].episode_id, _describe_changes(changed)
        else:
            return
        raise SimTraceError(
            "cannot carry on: there are episodes with these settings from another version of the "
            f"scenario, such as {example}: {change}. Use another tag or folder, or remove those "
            "episodes with simtrace delete, or their bundles"
        )

    def check_same_world(self, groups: Iterable[EpisodeGroup]) -> None:
        for group in groups:
            if (group.recipe, group.versions) != (self.sample.recipe, self.sample.versions):
                difference = (
                    f"{group.recipe} with {group.versions}, but the first episode had "
                    f"{self.sample.recipe} with {self.sample.versions}"
                )
            elif changed := self.scenario.changed(group.files):
                changes = _describe_changes(changed)
                difference = f"other files than this machine began with: {changes}"
            else:
                continue
            raise SimTraceError(
                f"a node recorded {difference}. Give every node the same SimTrace and the same "
                "scenario"
            )

    def run(self, record: Callable[[Any], Any], seeds: Sequence[int]) -> Generator[Any, None, None]:
        size = self.task_size
        tasks = [seeds[start : start + size] for start in range(0, len(seeds), size)]
        return self.cluster.results(record, tasks)


@contextmanager
def _only_collector(folder: Path) -> Iterator[int]:
    """Two at once would both find a seed missing."""
    with exclusive_lock(
        folder / "ray.lock", f"another collection into {folder} is running"
    ) as lock:
        yield lock


def _merge(task_result: TaskResult, store: Path, lock: int) -> None:
    with scratch_folder() as folder:
        task_result.unpack(folder / "task_result")
        # It shares the lock, so that no collection starts beside it if this process is killed.
        run_command("import", store, folder / "task_result", pass_fds=[lock])


def _collect_into_store(collection: _Collection, store: Path) -> int:
    with closing(Daemon(store)), _only_collector(store) as lock:
        missing = collection.missing_seeds(episode_groups(store, collection.has_same_recipe))
        with closing(collection.run(collection.job.record, missing)) as task_results:
            for task_result in task_results:
                collection.check_same_world(task_result.groups)
                _merge(task_result, store, lock)
    return len(missing)


@contextmanager
def _incoming_folder(folder: Path) -> Iterator[Path]:
    """Where the tasks of this call write. What is left there was given up, now or earlier."""
    shutil.rmtree(folder / _INCOMING, ignore_errors=True)
    (incoming := folder / _INCOMING / uuid.uuid4().hex).mkdir(parents=True)
    try:
        yield incoming
    finally:
        shutil.rmtree(folder / _INCOMING, ignore_errors=True)


def _collect_bundles(collection: _Collection, folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    with _only_collector(folder), _incoming_folder(folder) as incoming:
        index = BundleIndex(folder)
        entries = list(index.entries.values())
        for entry in collection.cluster.run_all(describe_bundle, index.unlisted):
            index.add(entry)
            entries.append(entry)
        missing = collection.missing_seeds(group for entry in entries for group in entry.groups)
        record = functools.partial(collection.job.record_bundle, folder=incoming)
        with closing(collection.run(record, missing)) as recorded:
            for entry in recorded:
                collection.check_same_world(entry.groups)
                index.add(entry)
                (incoming / entry.bundle).rename(folder / entry.bundle)
    return len(missing)


def _check_kind_of_folder(folder: Path, merge: bool) -> None:
    """Readers would see only one kind of recording in it."""
    is_store = (folder / _DATABASE).exists()
    if merge and not is_store and (folder / INDEX_FILE).exists():
        raise ValueError(f"{folder} is a folder of bundles. To add to it, pass merge=False")
    if not merge and (is_store or any(path.is_dir() for path in folder.glob("episode_*"))):
        raise ValueError(
            f"{folder} is a store or holds episode folders. Give merge=False a folder of its own"
        )
    if not merge:
        check_is_outside_recordings(folder / _INCOMING)


def _last_policy_tag(folder: Path) -> str | None:
    if (folder / _DATABASE).exists():
        sql = "SELECT tag FROM episodes WHERE tag GLOB 'policy-*' ORDER BY episode_key DESC LIMIT 1"
        tags = list(select(Source(folder), sql)["tag"])
    else:
        recipes = (group.recipe for entry in read_entries(folder) for group in entry.groups)
        tags = [tag for each in recipes if (tag := json.loads(each)["tag"]).startswith("policy-")]
    return tags[-1] if tags else None


def _new_policy_tag(folder: Path) -> str:
    """Nothing can prove that two policies are the same, so each without a tag counts as new."""
    if last := _last_policy_tag(folder):
        warnings.warn(
            "a policy without a tag counts as a new one, so no seed is skipped. To carry on with "
            f"the previous one, pass tag={last!r}",
            stacklevel=3,
        )
    return f"policy-{uuid.uuid4().hex[:8]}"


def _bundle_seeds(seeds: int, episode_frames: int, cluster: Cluster) -> int:
    """A task costs the caller the same however long it is, and bots' short episodes are cheap."""
    spread = seeds // (_TASKS_FOR_EACH_CPU_MIN * cluster.cpus())
    return max(
        min(_BUNDLE_FRAMES // max(episode_frames, 1), spread, _BUNDLE_SEEDS_MAX), _TASK_SEEDS
    )


def collect(
    store: StrPath,
    seeds: Iterable[int],
    policy: Callable[[Any], Any] | None = None,
    *,
    merge: bool = True,
    seeds_per_task: int | None = None,
    retries: int = 3,
    **settings: Any,
) -> Collected:
    """Records each seed once into `store`, on the cluster that `ray.init` has joined.

    The bots play, unless a `policy` is given. Seeds that the store already has with the same
    settings are skipped, so after any failure the same call carries on. A policy is known by its
    `tag`, and gets a new one if none is given.

    With `merge=False`, `store` is a folder that every node shares, and each task writes a bundle
    into it. Bundles hold no images, so `capture` is then off unless a setting asks for it.
    """
    wanted = sorted(set(map(checked_seed, seeds)))
    if not wanted:
        raise ValueError("there are no seeds to play")
    if seeds_per_task is not None:
        seeds_per_task = whole_number("seeds_per_task", seeds_per_task, 1, 100_000)

    folder = Path(store).absolute()
    _check_kind_of_folder(folder, merge)
    if policy is not None and not settings.get("tag"):
        settings["tag"] = _new_policy_tag(folder)
    if not merge and not (settings.get("capture_size") or settings.get("capture_every")):
        settings.setdefault("capture", False)

    tag = "" if policy is None else f" with tag={settings['tag']!r}"
    cluster = Cluster(retries, f"Call collect again{tag} to carry on from what is stored")

    # One episode finds wrong settings at once, and shows how the store will spell them.
    job = Job(policy, settings)
    sample, frames = job.sample(wanted[0]) if merge else cluster.run_one(job.sample, wanted[0])
    task_size = seeds_per_task or _TASK_SEEDS
    if seeds_per_task is None and policy is None and not merge:
        task_size = _bundle_seeds(len(wanted), frames, cluster)

    with closing(Daemon(None)) as reader:
        scenario = ScenarioFiles(reader, settings)
        collection = _Collection(job, wanted, task_size, cluster, sample, scenario)
        # Later tasks are compared with the files that this reads, whatever is edited meanwhile.
        collection.check_same_world([sample])
        recorded = (_collect_into_store if merge else _collect_bundles)(collection, folder)
    return Collected(recorded, len(wanted) - recorded, settings.get("tag"))
