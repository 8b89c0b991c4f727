"""How the dataset tools' time and memory grow with ten times as many episodes."""

import shutil
import subprocess
from pathlib import Path

from part import Bench, Table, output_of

SCENARIO = Path(__file__).with_name("short.lua")
# In order: `import` reads the bundle, and `recapture` draws what it has imported.
TOOLS = [
    "validate runs",
    "report runs out",
    "export episodes runs out",
    "export transitions runs out",
    "export webdataset runs out",
    "export bundle runs bundle",
    "import copy bundle",
    "recapture copy",
]
# An episode without images has them all drawn for a shard.
TINY_SHARDS = ["--size", "16x9", "--every", "6"]


def costs(bench: Bench, episodes: int, images: bool) -> list[tuple[float, float]]:
    """Each tool's processor seconds and peak megabytes, with those of its daemon."""
    folder = bench.scratch / "tools"
    flags = ["--scenario", SCENARIO, "--bot", "waypoints", *([] if images else ["--no-capture"])]
    output_of(bench.simtrace, "collect", folder / "runs", "--episodes", episodes, *flags)
    measured = []
    for tool in TOOLS:
        words = tool.split() + (TINY_SHARDS if "webdataset" in tool and not images else [])
        timed = ["time", "--output", "cost", "--format", "%U %S %M", str(bench.simtrace), *words]
        subprocess.run(timed, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        user_s, system_s, peak_kb = map(float, (folder / "cost").read_text().split())
        measured.append((user_s + system_s, peak_kb / 1000))
        shutil.rmtree(folder / "out", ignore_errors=True)
    shutil.rmtree(folder)
    return measured


def growth(bench: Bench) -> Table:
    rows = [[f"`{tool.split(' runs')[0].split(' copy')[0]}`"] for tool in TOOLS]
    for episodes, images in ((200, True), (10_000, False)):
        small, large = (costs(bench, bench.scaled(n), images) for n in (episodes, 10 * episodes))
        for row, (small_s, _), (large_s, peak_mb) in zip(rows, small, large, strict=True):
            row += [f"{small_s:.1f} s, {large_s:.1f} s", f"{peak_mb:.0f} MB"]
    header = ["Tool", "200 and 2,000, with images", "Peak", "10,000 and 100,000, without", "Peak"]
    return Table(header, rows)
