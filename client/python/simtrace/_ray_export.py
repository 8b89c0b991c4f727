"""Export across machines, on Ray.

One task plans, one for each part writes its files beside the output, and a last one makes the index
and puts the output in place. A part's files are named by what decides their bytes and appear by one
rename, so a task may run twice, and a repeat finds what is finished. The caller only waits.
"""

import ctypes
import functools
import json
import os
import shutil
import signal
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simtrace._collect_task import check_is_shared, run_command
from simtrace._new_folder import check_is_outside_recordings
from simtrace._ray_lerobot import LeRobotExport
from simtrace._ray_tasks import Cluster, default_parts, exclusive_lock
from simtrace._source import SourcePaths, StrPath, absolute_paths
from simtrace.settings import Settings, whole_number

_FORMATS = ("webdataset", "video", "lerobot")
_OUTPUT_MARKER = ".simtrace-output"
_PR_SET_PDEATHSIG = 1


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    """The command's own, from Dataset's names. It refuses those that it does not know."""
    if "split" in options:
        raise ValueError("this export writes every split, and takes no split. See split_rule")
    checked = Settings(
        **{name: options[name] for name in ("size", "camera", "cameras") if options.get(name)}
    )
    rig = json.loads(checked.rig.json or "{}")
    cameras = {f"{name}=": each for name, each in (rig.get("cameras") or {}).items()}
    for prefix, camera in (cameras or {"": rig.get("camera")}).items():
        if camera is not None:
            yield f"--camera={prefix}{camera if isinstance(camera, str) else json.dumps(camera)}"
    for name, value in options.items():
        flag = "--split" if name == "split_rule" else f"--{name.replace('_', '-')}"
        if value is None or value is False or name in ("camera", "cameras"):
            continue
        if name == "size":
            value = "x".join(map(str, checked.size))
        elif name == "sensors" and not isinstance(value, str):
            value = ",".join(value)
        yield flag if value is True else f"{flag}={value}"


@dataclass(frozen=True)
class _CommandExport:
    """`simtrace export` with --parts. Its methods are the tasks."""

    format: str
    sources: list[str]
    out: Path
    options: Mapping[str, Any]
    token: Path  # a folder that the caller has made beside the output

    def check_output(self) -> None:
        """The command checks in full, but only once the parts are written."""
        marker = self.out / _OUTPUT_MARKER
        is_ours = marker.is_file() and marker.read_bytes().startswith(
            f"export {self.format}\n".encode()
        )
        if not is_ours and self.out.exists() and (self.out.is_file() or any(self.out.iterdir())):
            raise ValueError(
                f"{self.out} is not an earlier export of this kind. Choose a new or empty folder"
            )

    def plan(self, parts: int | None) -> dict[str, Any]:
        """Settles what a part would otherwise infer from its own episodes alone."""
        totals = json.loads(self._run({"dry_run": True}))
        images = totals["images"]
        return {
            "size": (images["width"], images["height"]),
            "every": images["every"],
            "parts": parts or default_parts(totals["sample_count"], totals["episode_count"]),
        }

    def write_part(self, plan: Mapping[str, Any], part: int) -> None:
        # Ray has given the task one CPU.
        self._run({**plan, "part": part}, env=os.environ | {"SIMTRACE_THREADS": "1"})

    def finish(self, plan: Mapping[str, Any]) -> None:
        self._run(plan)

    def _run(self, settled: Mapping[str, Any], **popen: Any) -> str:
        check_is_shared(self.token)
        flags = _flags({**self.options, **settled})
        # If it outlived a killed worker, its lock would keep the last task out.
        die_with_worker = functools.partial(
            ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, int(signal.SIGKILL)
        )
        arguments = ("export", self.format, *self.sources, self.out, *flags)
        return run_command(*arguments, preexec_fn=die_with_worker, **popen)

    def run(self, cluster: Cluster, parts: int | None) -> None:
        if own := sorted({"part", "dry_run"} & set(self.options)):
            raise ValueError(f"{own[0]} is only for the command: this call writes a whole export")
        list(_flags(self.options))
        self.check_output()
        plan = cluster.run_one(self.plan, parts)
        cluster.run_all(functools.partial(self.write_part, plan), range(plan["parts"]))
        cluster.run_one(self.finish, plan)


@contextmanager
def _only_exporter(out: Path) -> Iterator[Path]:
    """Gives a new folder, by which a node can tell that it shares the output's file system."""
    folder = out.with_name(f".{out.name}.simtrace-ray")
    folder.mkdir(parents=True, exist_ok=True)
    with exclusive_lock(folder / "lock", f"another export into {out} is running"):
        try:
            (token := folder / uuid.uuid4().hex).mkdir()
            yield token
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def export(
    source: SourcePaths,
    out: StrPath,
    format: str,
    *,
    parts: int | None = None,
    retries: int = 3,
    **options: Any,
) -> Path:
    """Writes a training export on the cluster that `ray.init` has joined, and returns `out`.

    It appears whole or not at all, and after any failure the same call carries on.

    Args:
        source: As for `Dataset`. Every node must have it, and the parent of `out`, at this path.
        format: "webdataset", "video" or "lerobot".
        parts: The number of tasks; by default one for each 10,000 samples, from 4 to 1,024.
        options: Those of `simtrace export`, under `Dataset`'s names, or of `export_lerobot`.
    """
    if format not in _FORMATS:
        raise ValueError(f"format is one of {', '.join(_FORMATS)}, not {format!r}")
    if parts is not None:
        parts = whole_number("parts", parts, 1, 1_000_000)
    cluster = Cluster(retries, "Call export again to carry on from what is written")
    sources, out = absolute_paths(source), Path(out).resolve()
    check_is_outside_recordings(out)
    with _only_exporter(out) as token:
        if format == "lerobot":
            LeRobotExport(sources, out, options, token).run(cluster, parts)
        else:
            _CommandExport(format, sources, out, options, token).run(cluster, parts)
    return out
