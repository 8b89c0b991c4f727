"""The cost of an image, a sensor and the window's picture, from draw.c and sensors.c."""

import functools
import json
from pathlib import Path

from part import Bench, Table, run_pinned


@functools.cache
def scenes(build: Path) -> dict[str, dict[str, float]]:
    room = Path(__file__).resolve().with_name("lit_room.lua")
    return dict(json.loads(run_pinned(build, build / "tests/bench/draw", room)))


def image(bench: Bench) -> Table:
    stages = ["draw_us", "hash_us", "rgb_png_us", "depth_png_us"]
    rows = [
        [
            f"`{name}`",
            *(f"{figures[stage]:,.0f} µs" for stage in stages),
            f"{(figures['rgb_bytes'] + figures['depth_bytes']) / 1000:.0f} KB",
        ]
        for name, figures in scenes(bench.build).items()
        if not name.startswith("play_")
    ]
    return Table(["Scene", "Draw", "Hash", "RGB PNG", "Depth PNG", "Both files"], rows)


def sensors(bench: Bench) -> Table:
    worlds = json.loads(run_pinned(bench.build, bench.build / "tests/bench/sensors"))
    rows = [
        [
            f"`{sensor}`",
            *(
                f"{costs[sensor]:,.0f} µs ({costs[sensor] / costs['rgb']:.2f})"
                for costs in worlds.values()
            ),
        ]
        for sensor in worlds["range"]
    ]
    return Table(["Sensor alone (share of RGB)", *(f"`{name}`" for name in worlds)], rows)


def window(bench: Bench) -> Table:
    stages = ["draw_us", "hud_us", "copy_us"]
    rows = [
        [
            name.removeprefix("play_").replace("x", " x "),
            *(f"{figures[stage]:,.0f} µs" for stage in stages),
            f"**{1e6 / sum(figures[stage] for stage in stages):.0f}**",
        ]
        for name, figures in scenes(bench.build).items()
        if name.startswith("play_")
    ]
    return Table(["Window", "World", "HUD", "Copy", "Frames a second"], rows)
