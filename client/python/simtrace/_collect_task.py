"""Records some seeds with a daemon of their own, and packs them as a bundle or for an import."""

import hashlib
import io
import itertools
import json
import os
import socket
import subprocess
import tarfile
import tempfile
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from simtrace._bundle_index import IndexEntry
from simtrace._native import SimTraceError
from simtrace._programs import program
from simtrace._query import select
from simtrace._resume import EpisodeGroup, episode_groups
from simtrace._script_error import as_build_error, script_error
from simtrace._source import Source
from simtrace.evaluation import evaluate
from simtrace.settings import Settings, check_on_script_error

_WRONG_CALL = 2
_BOT_SETTINGS = ("scenario", "bot", "noise", "tag", "capture_every")
# These change what a policy sees or can do, and no column of an episode has them.
_POLICY_SETTINGS = ("sensors", "size", "look_limit", "match_size", "normalize_state")
# After a kill, a daemon that was only starting may make the folder again.
_CLEANER = """
read -r _ && pause=0 || pause=3
while [ -e "$1" ]; do "$0" stop "$1/store" >/dev/null 2>&1; rm -rf "$1" || exit; sleep $pause; done
"""


def run_command(*arguments: object, **popen: Any) -> str:
    """Returns the JSON that it printed."""
    command = [str(word) for word in (program("simtrace"), *arguments, "--json")]
    result = subprocess.run(
        command, capture_output=True, text=True, errors="replace", check=False, **popen
    )
    if result.returncode == 0:
        return str(result.stdout)
    report = json.loads(result.stdout or "{}") if result.returncode > 0 else {}
    if "script_error" in report:
        raise script_error(**report["script_error"])
    if result.returncode == _WRONG_CALL and "error" in report:
        raise as_build_error(ValueError(report["error"]))
    raise SimTraceError(result.stderr.strip() or f"simtrace {arguments[0]} was killed")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """It is removed, and the daemon of its `store` is stopped, even if this process is killed."""
    folder = tempfile.mkdtemp(prefix="simtrace-")
    command = ["sh", "-c", _CLEANER, str(program("simtrace")), folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as cleaner:
        try:
            yield Path(folder)
        finally:
            # A line, because a fork may be holding the pipe open.
            cleaner.communicate(b"\n")


def _collect_flags(settings: Mapping[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        if name not in (
            *_BOT_SETTINGS,
            "params",
            "capture",
            "capture_size",
            "camera",
            "on_script_error",
        ):
            raise ValueError(f"bots have no setting {name!r}. See docs/reference/datasets.md")
        if value is None:
            continue
        if name in _BOT_SETTINGS:
            yield from (f"--{name.replace('_', '-')}", str(value))
        elif name == "capture_size":
            yield from ("--size", "x".join(map(str, value)))
        elif name == "camera":
            rig = Settings(camera=value).rig
            if not rig.is_recorded_view:
                raise ValueError(
                    "bots record the eye's view, so their camera takes only fov_deg. "
                    "Choose other cameras when you read the episodes"
                )
            if rig.fov_deg:
                yield from ("--fov", repr(rig.fov_deg))
        elif name == "on_script_error":
            check_on_script_error(value)
            yield from ("--on-script-error", "fail" if value == "raise" else value)
        elif name == "params":
            for key, item in json.loads(Settings(params=value).params_text()).items():
                yield from ("--set", f"{key}={item if isinstance(item, str) else json.dumps(item)}")
        elif not value:
            yield "--no-capture"


def _with_metadata(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Has the episodes record those of a policy's settings that are not the defaults."""
    names = {field.name for field in fields(Settings)}
    checked = vars(Settings(**{name: settings[name] for name in names & settings.keys()}))
    given, defaults = {**settings, **checked}, vars(Settings())
    unusual = {key: given[key] for key in _POLICY_SETTINGS if given.get(key) != defaults.get(key)}
    if not checked["rig"].is_recorded_view:
        # A rig's own text may be longer than an episode's settings can be.
        unusual["rig_hash"] = hashlib.sha256(checked["rig"].json).hexdigest()[:16]
    return {**settings, "metadata": {**(settings.get("metadata") or {}), **unusual}}


def check_is_shared(folder: Path) -> None:
    """The caller has made the folder. A node that made its own would write where nobody looks."""
    if not folder.is_dir():
        raise ValueError(
            f"{socket.gethostname()} cannot see {folder}. Give a folder that every node has at "
            "the same path"
        )


def describe_bundle(bundle: Path) -> IndexEntry:
    """For one that the index lacks. Only a store can say which files its worlds used."""
    with scratch_folder() as folder:
        try:
            run_command("import", folder / "store", bundle)
        except (ValueError, SimTraceError) as error:
            raise type(error)(
                f"{error}\nIf {bundle} is damaged, remove it. Its seeds are then recorded again"
            ) from None
        return IndexEntry(bundle.name, bundle.stat().st_size, episode_groups(folder / "store"))


@dataclass(frozen=True)
class TaskResult:
    groups: list[EpisodeGroup]
    is_bundle: bool  # or else a whole store, images included, as a tar file
    data: bytes

    def unpack(self, path: Path) -> None:
        if self.is_bundle:
            path.write_bytes(self.data)
            return
        with tarfile.open(fileobj=io.BytesIO(self.data)) as archive:
            for member in archive:
                # Not every Python has tarfile's filters, and a store needs only plain files.
                file = Path(os.path.normpath(path / member.name))
                if member.isfile() and file.is_relative_to(path):
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(
                        self.data[member.offset_data : member.offset_data + member.size]
                    )


@dataclass(frozen=True)
class Job:
    policy: Callable[[Any], Any] | None  # None for the bots
    settings: Mapping[str, Any]

    def sample(self, seed: int) -> tuple[EpisodeGroup, int]:
        """Records an episode, and keeps only its description and its number of frames."""
        with self._recording([seed]) as (store, groups):
            (frames,) = select(Source(store), "SELECT sum(frame_count) AS n FROM episodes")["n"]
            return groups[0], int(frames)

    def record(self, seeds: Sequence[int]) -> TaskResult:
        with self._recording(seeds) as (store, groups):
            if not self.settings.get("capture", True):
                run_command("export", "bundle", store, store.parent / "bundle")
                return TaskResult(groups, True, (store.parent / "bundle").read_bytes())
            packed = io.BytesIO()
            with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as archive:
                archive.add(store, ".")
            return TaskResult(groups, False, packed.getvalue())

    def record_bundle(self, seeds: Sequence[int], folder: Path) -> IndexEntry:
        """Each attempt has a name of its own, so one that was given up for lost replaces none."""
        check_is_shared(folder)
        bundle = folder / f"seeds-{seeds[0]}-{seeds[-1]}-{uuid.uuid4().hex[:8]}.bundle"
        with self._recording(seeds) as (store, groups):
            run_command("export", "bundle", store, bundle)
        return IndexEntry(bundle.name, bundle.stat().st_size, groups)

    @contextmanager
    def _recording(self, seeds: Sequence[int]) -> Iterator[tuple[Path, list[EpisodeGroup]]]:
        """Gives a store that has each of the rising seeds exactly once, or raises."""
        with scratch_folder() as folder:
            store = folder / "store"
            self._play(store, seeds)
            groups = [group for group in episode_groups(store) if group.counts_for(self.settings)]
            if sorted(seed for group in groups for seed in group.seeds) != list(seeds):
                raise SimTraceError(f"seeds {seeds[0]} to {seeds[-1]} were not all played through")
            yield store, groups

    def _play(self, store: Path, seeds: Sequence[int]) -> None:
        if self.policy is not None:
            evaluate(self.policy, seeds, store=store, **_with_metadata(self.settings))
            return
        flags = list(_collect_flags(self.settings))
        for _, group in itertools.groupby(enumerate(seeds), lambda pair: pair[1] - pair[0]):
            run = [seed for _, seed in group]
            run_command("collect", store, "--seed", run[0], "--episodes", len(run), *flags)
