"""export_lerobot in parts, on Ray.

A part is a run of the writer's groups, each of which has files of its own. The rows number the
instructions across the whole dataset, so the parts first report theirs. A finished part is a folder
in `.OUT.simtrace-parts`, which appears by one rename.
"""

import functools
import hashlib
import itertools
import os
import pickle
import shutil
import subprocess
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from simtrace._collect_task import check_is_shared
from simtrace._lerobot import LeRobotPlan, plan_lerobot
from simtrace._native import SimTraceError
from simtrace._new_folder import check_is_free, flush, new_folder
from simtrace._programs import program
from simtrace._ray_tasks import Cluster, default_parts

if TYPE_CHECKING:
    from simtrace._lerobot_writer import Group

_PLAN_FILE, _TOTALS_FILE = "plan.pickle", "totals.pickle"


class _Parts(NamedTuple):
    plan: LeRobotPlan
    groups: "list[list[Group]]"  # of each part
    fingerprints: list[int]  # of each episode of the plan's selection
    digest: str


def _digest(plan: LeRobotPlan, fingerprints: Sequence[int], parts: int) -> str:
    """Of all that decides the parts' files."""
    episodes, steps = plan.data._selection.episodes, plan.data._steps
    version = subprocess.run([program("simtrace"), "--version"], capture_output=True, check=True)
    digest = hashlib.sha256(repr((version.stdout, plan.data._view, plan.videos, parts)).encode())
    digest.update(repr((list(episodes["episode_id"]), fingerprints)).encode())
    for column in (episodes["render_version"], *steps):
        digest.update(column.tobytes())
    return digest.hexdigest()


def _check_is_unchanged(parts: _Parts, part: int) -> None:
    """Otherwise the part would be kept under the digest of rows that it does not have."""
    selection, steps = parts.plan.data._selection, parts.plan.data._steps
    runs = (episode.run for group in parts.groups[part] for episode in group.episodes)
    for number in sorted({steps.episodes[run] for run in runs}):
        episode_id = selection.episodes["episode_id"][number]
        if selection.source.fingerprint(episode_id) != parts.fingerprints[number]:
            raise SimTraceError(f"{episode_id} was changed during the export. Run it again")


def _link_or_copy(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:  # some file systems have no hard links
        shutil.copyfile(source, destination)


@dataclass(frozen=True)
class LeRobotExport:
    """Its methods are the tasks. They share the plan as a file, which the caller never reads."""

    sources: list[str]
    out: Path
    options: Mapping[str, Any]
    token: Path  # a folder that the caller has made beside the output, and will remove

    @property
    def _finished(self) -> Path:
        return self.out.with_name(f".{self.out.name}.simtrace-parts")

    def _load(self) -> _Parts:
        check_is_shared(self.token)
        parts: _Parts = pickle.loads((self.token / _PLAN_FILE).read_bytes())
        return parts

    def plan(self, wanted: int | None) -> int:
        """Returns the number of parts."""
        check_is_shared(self.token)
        plan = plan_lerobot(self.sources, self.out, **self.options)
        steps = len(plan.data)
        wanted = wanted or default_parts(steps, len(plan.data.episode_ids))
        groups = list(plan.writer(self.token).groups(steps_max=-(-steps // wanted)))
        count = min(wanted, len(groups))
        ends = (len(groups) * part // count for part in range(count + 1))
        runs = [groups[first:end] for first, end in itertools.pairwise(ends)]
        fingerprints = list(map(plan.data._selection.source.fingerprint, plan.data.episode_ids))
        parts = _Parts(plan, runs, fingerprints, _digest(plan, fingerprints, wanted))
        draft = self.token / uuid.uuid4().hex
        draft.write_bytes(pickle.dumps(parts))
        draft.replace(self.token / _PLAN_FILE)
        return count

    def find_instructions(self, part: int) -> tuple[int, list[str]]:
        parts = self._load()
        return part, parts.plan.writer(self.token).instructions(parts.groups[part])

    def write_part(self, tasks: Sequence[str], part: int) -> None:
        parts = self._load()
        place = self._finished / f"{parts.digest}-{part}"
        if place.exists():
            return
        earlier = itertools.chain(*parts.groups[:part])
        first_index = sum(episode.length for group in earlier for episode in group.episodes)
        (draft := self.token / uuid.uuid4().hex).mkdir()
        try:
            totals = parts.plan.writer(draft).write_part(parts.groups[part], first_index, tasks)
            _check_is_unchanged(parts, part)
            (draft / _TOTALS_FILE).write_bytes(pickle.dumps(totals))
            for path in [*draft.rglob("*"), draft]:
                flush(path)
            self._finished.mkdir(exist_ok=True)
            draft.rename(place)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def finish(self, count: int) -> None:
        parts = self._load()
        # Only an earlier try of this task can have made it, since the caller found it free.
        if not (self.out / "meta/info.json").exists():
            with new_folder(self.out) as draft:
                writer = parts.plan.writer(draft)
                for part in range(count):
                    place = self._finished / f"{parts.digest}-{part}"
                    writer.add_part(pickle.loads((place / _TOTALS_FILE).read_bytes()))
                    others = shutil.ignore_patterns(_TOTALS_FILE)
                    shutil.copytree(place, draft, False, others, _link_or_copy, dirs_exist_ok=True)
                writer.write_metadata(parts.plan.repo_id, parts.plan.split)
        shutil.rmtree(self._finished, ignore_errors=True)

    def run(self, cluster: Cluster, parts: int | None) -> None:
        check_is_free(self.out)
        count = cluster.run_one(self.plan, parts)
        found = sorted(cluster.run_all(self.find_instructions, range(count)))
        tasks = list(dict.fromkeys(text for _, texts in found for text in texts))
        cluster.run_all(functools.partial(self.write_part, tasks), range(count))
        cluster.run_one(self.finish, count)
