"""The arguments of export_lerobot. _lerobot_writer.py does the work."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from simtrace._dataset import Dataset
from simtrace._ffmpeg import check_encoders
from simtrace._lerobot_videos import Video, videos_of
from simtrace._new_folder import new_folder
from simtrace._source import SourcePaths, StrPath
from simtrace.settings import whole_number

if TYPE_CHECKING:
    from simtrace._lerobot_writer import Writer

_SENSORS, _CRF = ("rgb", "depth"), 20
_CACHE_BYTES = 8 * 2**20  # an export reads in order, so a larger cache would only fill up


class LeRobotPlan(NamedTuple):
    data: Dataset
    videos: list[Video]
    repo_id: str
    split: str | None

    def writer(self, folder: Path) -> "Writer":
        from simtrace._lerobot_writer import Writer  # which needs pyarrow

        return Writer(folder, self.data, self.videos)


def plan_lerobot(
    source: SourcePaths,
    root: Path,
    repo_id: str | None = None,
    *,
    sensors: str | Sequence[str] = _SENSORS,
    crf: int = _CRF,
    **arguments: Any,
) -> LeRobotPlan:
    """Checks the arguments of export_lerobot, and that all it needs is installed."""
    try:
        import pyarrow.parquet  # noqa: F401
    except ImportError as error:
        raise ImportError(
            "export_lerobot needs pyarrow, the extra [lerobot]: pip install pyarrow"
        ) from error
    for name in ("stack", "sequence"):
        if arguments.get(name) is not None:
            raise ValueError(f"LeRobot stores single frames: for {name}, use its delta_timestamps")
    data = Dataset(source, sensors=sensors, **{"cache_bytes": _CACHE_BYTES, **arguments})
    if len(data) == 0:
        source_name = data._selection.source
        raise ValueError(f"{source_name} has no step that is fit for training")
    videos = videos_of(data._view, whole_number("crf", crf, 1, 51))
    if videos:
        check_encoders([video.encoder for video in videos])
    name = repo_id or f"simtrace/{root.resolve().name}"
    return LeRobotPlan(data, videos, name, arguments.get("split"))


def export_lerobot(
    source: SourcePaths,
    root: StrPath,
    repo_id: str | None = None,
    *,
    sensors: str | Sequence[str] = _SENSORS,
    crf: int = _CRF,
    **arguments: Any,
) -> Path:
    """Writes a LeRobot v3.0 dataset, with a frame for each sample of a `Dataset`, in its order.

    Args:
        source: As for `Dataset`, and so are `sensors` and the further arguments.
        root: A new or empty folder, which is returned. It appears whole or not at all.
        repo_id: The name in the dataset's card; by default "simtrace/" and the folder's.
        crf: The quality of the RGB video, from 1 (the best) to 51.
    """
    root = Path(root)
    plan = plan_lerobot(source, root, repo_id, sensors=sensors, crf=crf, **arguments)
    with new_folder(root) as draft:
        writer = plan.writer(draft)
        writer.write_frames(writer.groups(), len(os.sched_getaffinity(0)))
        writer.write_metadata(plan.repo_id, plan.split)
    return root
