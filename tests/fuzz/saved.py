"""The cases that are kept: each target's minimised corpus, and every input that found a fault."""

import io
import os
import tarfile
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
CORPUS_MAX_BYTES = 24 * 1024  # of a target's archive
CORPUS_MAX_CASES = 200


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """Somewhere for a target to run. Most write files for each input, so it is in memory."""
    return tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None)


def findings(target: str) -> list[Path]:
    return sorted((HERE / "findings" / target).glob("*"))


def unpack_corpus(target: str, folder: Path) -> None:
    path = HERE / "corpus" / f"{target}.tar.xz"
    if path.exists():
        with tarfile.open(path) as archive:
            archive.extractall(folder)


def pack_corpus(target: str, cases: list[Path]) -> int:
    """Keeps as many as fit, evenly from the smallest to the largest. Returns how many."""
    cases = sorted(cases, key=lambda case: (case.stat().st_size, case.name))
    count = min(len(cases), CORPUS_MAX_CASES)
    while True:
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:xz", format=tarfile.USTAR_FORMAT) as archive:
            for number in range(count):
                data = cases[number * len(cases) // count].read_bytes()
                member = tarfile.TarInfo(f"saved-{number}")
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
        if packed.tell() <= CORPUS_MAX_BYTES:
            (HERE / "corpus").mkdir(exist_ok=True)
            (HERE / "corpus" / f"{target}.tar.xz").write_bytes(packed.getvalue())
            return count
        count = count * 9 // 10
