"""The cost of a world's step with rigid bodies and without, as physics.c measures it."""

import json

from part import Bench, Table, run_pinned

ROOMS = {
    "tumbling": "20 boxes that tumble",
    "all_shapes": "20 bodies of all shapes that tumble",
    "asleep": "20 boxes asleep",
    "fixed": "no bodies: the 20 boxes are fixed where they came to rest",
}


def step(bench: Bench) -> Table:
    rooms = json.loads(run_pinned(bench.scratch, bench.build / "tests/bench/physics"))
    fixed_us = rooms["fixed"]["step_us"]
    rows = [
        [
            title,
            f"{rooms[name]['awake']:.1f}",
            f"{rooms[name]['step_us']:.2f} µs",
            f"**{rooms[name]['step_us'] - fixed_us:.2f} µs**" if name != "fixed" else "",
        ]
        for name, title in ROOMS.items()
    ]
    return Table(
        ["Among 70 fixed boxes", "Awake at the end", "A step", "More than with none"], rows
    )
