"""Each tool's time and memory on long and busy episodes, and on a tenth of their length."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from part import Bench, Table

BUSY = f"--scenario {Path(__file__).with_name('busy.lua')}"
PEAK_MAX_MB = 200


@dataclass(frozen=True)
class Case:
    title: str
    seconds: int
    flags: str


CASES = [
    Case("1,000 movers, a minute", 60, f"--episodes 1 {BUSY} --set boxes=1000"),
    Case("16 pawns, an hour", 3600, "--episodes 16 --scenario arena --set pawns=16"),
    Case("Alone, five hours", 18_000, f"--episodes 1 {BUSY}"),
]
# In order: `import` reads the bundle, and `replay` plays what it has imported.
TOOLS = {
    "`collect`": "collect runs --no-capture --set seconds={seconds} {flags}",
    "`validate`": "validate runs",
    "`export bundle`": "export bundle runs bundle",
    "`import`": "import copy bundle",
    "`replay --check`": "replay copy --all --check",
    "`export episodes`, one": "export episodes runs out last",
    "`export webdataset`": "export webdataset runs out --size 16x9 --every 300",
    "`report`": "report runs out",
    "`render`, the last 30 frames": "render runs last out --frames {tail}:",
}


def costs(bench: Bench, case: Case, seconds: float) -> list[tuple[float, float]]:
    """Each tool's processor seconds and peak megabytes, with those of its daemon."""
    folder = bench.scratch / "long"
    folder.mkdir()
    values = {"seconds": seconds, "flags": case.flags, "tail": max(round(seconds * 30) - 30, 0)}
    measured = []
    for tool in TOOLS.values():
        timed = ["time", "--output", "cost", "--format", "%U %S %M", str(bench.simtrace)]
        words = tool.format(**values).split()
        subprocess.run(timed + words, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        user_s, system_s, peak_kb = map(float, (folder / "cost").read_text().split())
        measured.append((user_s + system_s, peak_kb / 1000))
        shutil.rmtree(folder / "out", ignore_errors=True)
    shutil.rmtree(folder)
    return measured


def growth(bench: Bench) -> Table:
    table = Table(["Tool"], [[name] for name in TOOLS])
    for case in CASES:
        seconds = case.seconds * bench.scale
        short, whole = costs(bench, case, seconds / 10), costs(bench, case, seconds)
        table.header += [case.title, "Peak"]
        for row, (short_s, _), (whole_s, peak_mb) in zip(table.rows, short, whole, strict=True):
            row += [f"{short_s:.2f} s, {whole_s:.2f} s", f"{peak_mb:.0f} MB"]
            if peak_mb > PEAK_MAX_MB:
                table.faults.append(f"{row[0]} took {peak_mb:.0f} MB on {case.title}")
    return table
