"""The arguments of export_lerobot. _lerobot_writer.py does the work."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from simtrace._dataset import Dataset
from simtrace._ffmpeg import check_encoders
from simtrace._lerobot_videos import videos_of
from simtrace._new_folder import new_folder
from simtrace._source import SourcePaths, StrPath
from simtrace.settings import whole_number


def export_lerobot(
    source: SourcePaths,
    root: StrPath,
    repo_id: str | None = None,
    *,
    sensors: str | Sequence[str] = ("rgb", "depth"),
    crf: int = 20,
    **arguments: Any,
) -> Path:
    """Writes a LeRobot v3.0 dataset, with a frame for each sample of a `Dataset`, in its order.

    Args:
        source: As for `Dataset`, and so are `sensors` and the further arguments.
        root: A new or empty folder, which is returned. It appears whole or not at all.
        repo_id: The name in the dataset's card; by default "simtrace/" and the folder's.
        crf: The quality of the RGB video, from 1 (the best) to 51.
    """
    try:
        import pyarrow.parquet  # noqa: F401
    except ImportError as error:
        raise ImportError(
            "export_lerobot needs pyarrow, the extra [lerobot]: pip install pyarrow"
        ) from error
    from simtrace._lerobot_writer import Writer

    for name in ("stack", "sequence"):
        if arguments.get(name) is not None:
            raise ValueError(f"LeRobot stores single frames: for {name}, use its delta_timestamps")
    data = Dataset(source, sensors=sensors, **arguments)
    if len(data) == 0:
        source_name = data._selection.source
        raise ValueError(f"{source_name} has no step that is fit for training")
    videos = videos_of(data._view, whole_number("crf", crf, 1, 51))
    if videos:
        check_encoders([video.encoder for video in videos])
    root = Path(root)
    with new_folder(root) as draft:
        writer = Writer(draft, data, videos)
        writer.write_frames()
        name = repo_id or f"simtrace/{root.resolve().name}"
        writer.write_metadata(name, arguments.get("split") or "train")
    return root
