"""A folder that appears whole or not at all."""

import contextlib
import fcntl
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from simtrace._data_native import call


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def check_is_outside_recordings(folder: Path) -> None:
    call("check_output_path", os.fsencode(folder))


def check_is_free(folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise FileExistsError(f"{folder} exists and is not an empty folder. Give a new one")
    if folder.exists() and (folder.is_mount() or folder.samefile(".")):
        raise ValueError(f"{folder} is a mount point or the current folder. Give one inside it")


@contextlib.contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Gives a draft beside the folder, which takes its place unless the block raises."""
    folder = folder.resolve()
    check_is_free(folder)
    check_is_outside_recordings(folder)
    draft = folder.with_name(f".{folder.name}.simtrace-partial")
    draft.mkdir(parents=True, exist_ok=True)
    lock = os.open(draft, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FileExistsError(f"another export is writing {folder}") from None
        try:
            for leftover in draft.iterdir():  # of a run that was killed
                (shutil.rmtree if leftover.is_dir() else os.unlink)(leftover)
            yield draft
            for path in [*draft.rglob("*"), draft]:
                flush(path)
            draft.rename(folder)
        except BaseException:
            shutil.rmtree(draft, ignore_errors=True)
            raise
        flush(folder.parent)
    finally:
        os.close(lock)
