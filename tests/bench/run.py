"""Prints the tables of docs/performance.md, which also describes the method."""

import argparse
import json
import os
import re
import sys
from importlib.metadata import version
from pathlib import Path

import realtime
from throughput import bare_insert_job, collect_job, compare, run_pinned, vizdoom_job

SEAT_COUNTS = [500, 1000, 2000, 3000]


def print_table(header: list[str], rows: list[list[str]]) -> None:
    print()
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(cells) + " |")


def note(text: str) -> None:
    print(text, file=sys.stderr)


def machine(build: Path) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    ours = realtime.output_of(build / "bin/simtrace", "--version").strip()
    sqlite = realtime.output_of("sqlite3", "--version").split()[0]
    return (
        f"{model[1] if model else os.uname().machine}, {len(os.sched_getaffinity(0))} cores; "
        f"{ours}, SQLite {sqlite}, ViZDoom {version('vizdoom')}, Pillow {version('pillow')}"
    )


def throughput_rows(build: Path, runs: int, scratch: Path) -> list[list[str]]:
    note("collect with images, beside ViZDoom")
    images = compare(collect_job(build, 300), vizdoom_job(6000), runs, scratch)
    note("collect without images, beside bare inserts")
    rows = compare(
        collect_job(build, 3000, "--no-capture"), bare_insert_job(build, 10**6), runs, scratch
    )
    return [
        [
            "`collect` with images, one core",
            f"{images.ours:,.0f} frames/s",
            f"ViZDoom: {images.theirs:,.0f} frames/s",
            f"**{images.ratio:.1f}x** ({images.lowest_ratio:.1f} to {images.highest_ratio:.1f})",
        ],
        [
            "`collect --no-capture`, one core",
            f"{rows.ours:,.0f} frames/s",
            f"bare SQLite inserts: {rows.theirs:,.0f} rows/s",
            f"**{rows.ratio:.0%}** ({rows.lowest_ratio:.0%} to {rows.highest_ratio:.0%})",
        ],
    ]


def realtime_row(build: Path, seats: int, seconds: float, scratch: Path) -> list[str]:
    note(f"{seats} realtime seats")
    load = realtime.measure(build, seats, seconds, scratch)
    return [
        f"{seats:,}",
        f"{load.tick_hz:.2f} Hz",
        f"{load.own_actions:.2%}",
        f"{load.work_p99_ms:.1f} ms",
        f"{load.bytes_per_world / 1000:.0f} KB",
        "yes" if load.held else "no",
    ]


def drawing_rows(scenes: dict[str, dict[str, float]]) -> list[list[str]]:
    stages = ["draw_us", "hash_us", "rgb_png_us", "depth_png_us"]
    return [
        [
            f"`{name}`",
            *(f"{figures[stage]:,.0f} µs" for stage in stages),
            f"{(figures['rgb_bytes'] + figures['depth_bytes']) / 1000:.0f} KB",
        ]
        for name, figures in scenes.items()
        if not name.startswith("play_")
    ]


def window_rows(scenes: dict[str, dict[str, float]]) -> list[list[str]]:
    stages = ["draw_us", "hud_us", "copy_us"]
    return [
        [
            name.removeprefix("play_").replace("x", " x "),
            *(f"{figures[stage]:,.0f} µs" for stage in stages),
            f"**{1e6 / sum(figures[stage] for stage in stages):.0f}**",
        ]
        for name, figures in scenes.items()
        if name.startswith("play_")
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--runs", type=int, default=5, help="of each side")
    parser.add_argument("--seconds", type=float, default=30, help="for each number of seats")
    options = parser.parse_args()
    build = options.build.resolve()
    scratch = build / "bench"
    scratch.mkdir(exist_ok=True)

    throughput = throughput_rows(build, options.runs, scratch)
    loads = [realtime_row(build, seats, options.seconds, scratch) for seats in SEAT_COUNTS]
    note("drawing and encoding")
    scenes = json.loads(run_pinned(build, build / "tests/bench/draw"))

    print(machine(build))
    print_table(["Job", "SimTrace", "Against", "Ratio (range of the pairs)"], throughput)
    print_table(
        ["Realtime seats", "Tick rate", "Own actions", "Tick work, p99", "Memory a world", "Held"],
        loads,
    )
    print_table(
        ["Scene", "Draw", "Hash", "RGB PNG", "Depth PNG", "Both files"], drawing_rows(scenes)
    )
    print_table(["Window", "World", "HUD", "Copy", "Frames a second"], window_rows(scenes))


if __name__ == "__main__":
    main()
