"""What play in `house` costs in each form, and how each export grows with the hours."""

import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from part import Bench, Table, output_of

HOUSE = "--scenario house --bot random --episodes {episodes}"
HOUSE_EPISODES = 4
# Cheap to play and to draw, so that what grows is the export's own work.
ROOM = f"--scenario {Path(__file__).with_name('room.lua')} --bot random"
ROOM_EPISODES_PER_HOUR = 20
# Ten times the play may take this many times the time, and this many times the memory.
TIME_GROWTH_MAX, MEMORY_GROWTH_MAX = 14, 1.5


def python(call: str) -> str:
    return shlex.join([sys.executable, "-c", f"import simtrace; {call}"])


# In order, because the first records the rows that the others read. Each writes `runs` or `out`.
FORMS = {
    "Rows, with no images": f"simtrace collect runs {HOUSE} --no-capture",
    "A bundle of those rows": "simtrace export bundle runs out",
    "RGB drawn on demand, for each pass": python("all(simtrace.Dataset('runs'))"),
    "Video of RGB": "simtrace export video runs out",
    "Video of RGB and depth": "simtrace export video runs out --sensors rgb,depth",
    "LeRobot, RGB and depth": python("simtrace.export_lerobot('runs', 'out')"),
    "Rows with PNGs of RGB and depth": f"simtrace collect out {HOUSE}",
    "Shards of RGB and depth": "simtrace export webdataset runs out",
}

EXPORTS = {
    "`export bundle`": "simtrace export bundle runs out",
    "`export transitions`": "simtrace export transitions runs out",
    "`export episodes`": "simtrace export episodes runs out",
    "`export webdataset`": "simtrace export webdataset runs out --size 32x18 --every 90",
    "`export video`": "simtrace export video runs out --size 32x18 --every 90",
    "`export_lerobot`": python("simtrace.export_lerobot('runs', 'out', size=(32, 18), every=90)"),
}


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    peak_mb: float
    written_mb: float


def megabytes(path: Path) -> float:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file()) / 1e6


def measure(bench: Bench, command: str) -> Cost:
    """With the programs that it starts. The peak is that of the largest."""
    folder = bench.scratch
    env = os.environ | {
        "PATH": f"{bench.simtrace.parent}:{os.environ['PATH']}",
        "PYTHONPATH": str(Path(__file__).parents[2] / "client/python"),
        "SIMTRACE_BUILD": str(bench.build),
    }
    before_mb = megabytes(folder)
    timed = ["time", "--output", "cost", "--format", "%U %S %M", *shlex.split(command)]
    subprocess.run(timed, cwd=folder, env=env, check=True, stdout=subprocess.DEVNULL)
    user_s, system_s, peak_kb = map(float, (folder / "cost").read_text().split())
    (folder / "cost").unlink()
    cost = Cost(user_s + system_s, peak_kb / 1000, megabytes(folder) - before_mb)
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out").unlink(missing_ok=True)
    return cost


def recorded_hours(bench: Bench) -> float:
    sql = "SELECT sum(frame_count) FROM episodes"
    return int(output_of("sqlite3", bench.scratch / "runs/simtrace.db", sql)) / 30 / 3600


def one_hour(bench: Bench) -> Table:
    table = Table(["An hour of `house` as", "MB", "CPU seconds"], [])
    for name, command in FORMS.items():
        cost = measure(bench, command.format(episodes=bench.scaled(HOUSE_EPISODES)))
        hours = recorded_hours(bench)
        written = f"{cost.written_mb / hours:,.0f}" if cost.written_mb > 0.1 else "none"
        table.rows.append([name, written, f"{cost.cpu_s / hours:,.0f}"])
    return table


def ten_hours(bench: Bench) -> Table:
    columns = []
    for hours in (1, 10):
        episodes = bench.scaled(hours * ROOM_EPISODES_PER_HOUR)
        measure(bench, f"simtrace collect runs {ROOM} --episodes {episodes} --no-capture --resume")
        columns.append([measure(bench, command) for command in EXPORTS.values()])
    table = Table(["Export", "CPU, 1 hour", "10 hours", "Peak, 1 hour", "10 hours"], [])
    for name, one, ten in zip(EXPORTS, *columns, strict=True):
        times = [f"{cost.cpu_s:.1f} s" for cost in (one, ten)]
        table.rows.append([name, *times, *(f"{cost.peak_mb:.0f} MB" for cost in (one, ten))])
        if ten.cpu_s > TIME_GROWTH_MAX * one.cpu_s or ten.peak_mb > MEMORY_GROWTH_MAX * one.peak_mb:
            table.faults.append(f"{name} grew too much from 1 hour to 10")
    return table
