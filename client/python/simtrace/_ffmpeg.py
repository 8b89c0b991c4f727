"""Encodes arrays as an MP4 file, with the ffmpeg program."""

import contextlib
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from simtrace._native import SimTraceError

_INSTALL = "On Debian or Ubuntu, install it with: sudo apt install ffmpeg"


def check_encoders(names: Sequence[str]) -> None:
    if shutil.which("ffmpeg") is None:
        raise SimTraceError(f"videos need the ffmpeg program, which is not on the PATH. {_INSTALL}")
    listed = subprocess.run(["ffmpeg", "-nostdin", "-encoders"], capture_output=True).stdout.split()
    for name in names:
        if name.encode() not in listed:
            raise SimTraceError(f"videos need an ffmpeg that has the encoder {name}. {_INSTALL}")


@contextlib.contextmanager
def encoder(
    path: Path, size: tuple[int, int], rate: str, pixel_format: str, flags: Sequence[str]
) -> Iterator[Callable[[NDArray[Any]], None]]:
    """Gives a function that appends frames. The file is whole only if nothing is raised."""
    path.parent.mkdir(parents=True, exist_ok=True)
    command = [
        *("ffmpeg", "-nostdin", "-loglevel", "error", "-xerror", "-filter_threads", "1"),
        *("-f", "rawvideo", "-pixel_format", pixel_format, "-video_size", "{}x{}".format(*size)),
        *("-framerate", rate, "-i", "pipe:0", *flags),
        # LeRobot can join only files of one timescale, and its own edits have this one.
        *("-video_track_timescale", "90000"),
        *("-movflags", "+faststart", "-f", "mp4", f"file:{path}"),
    ]
    # With -xerror it ends at its first message, so that pipe cannot fill.
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    pipe = process.stdin
    assert pipe is not None

    def finish() -> None:
        text, status = process.communicate()[1].decode(errors="replace"), process.returncode
        if status != 0:
            cause = signal.strsignal(-status) if status < 0 else text.strip()
            raise SimTraceError(f"ffmpeg could not write {path}: {cause or f'status {status}'}")

    def append(frames: NDArray[Any]) -> None:
        try:
            pipe.write(frames.data)
        except BrokenPipeError:
            finish()
            raise

    try:
        yield append
        finish()
    finally:
        if process.returncode is None:
            process.kill()
            process.communicate()
