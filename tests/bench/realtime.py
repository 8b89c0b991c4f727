"""Realtime bots on two cores, with the sqlite3 shell reading the store meanwhile."""

import json
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from part import Bench, Table, output_of, running

QUERY = """SELECT count(*), avg(x_cm) FROM frames
           WHERE episode_id IN (SELECT episode_id FROM episodes WHERE status = 'recording')"""
WARM_UP_S = 2


@dataclass
class Load:
    seats: int
    tick_hz: float
    frames_per_seat_s: float
    own_actions: float
    work_p99_ms: float
    bytes_per_world: float

    @property
    def held(self) -> bool:
        return self.tick_hz >= 29.9 and self.frames_per_seat_s >= 29 and self.own_actions >= 0.995


def load_between(seats: int, idle: Any, first: Any, last: Any) -> Load:
    """From three of the daemon's status reports."""
    seconds = last["uptime_s"] - first["uptime_s"]
    frames, filled = (
        last["recording"][key] - first["recording"][key] for key in ("frames", "filled_frames")
    )
    return Load(
        seats=seats,
        tick_hz=(last["ticks"]["count"] - first["ticks"]["count"]) / seconds,
        frames_per_seat_s=frames / seats / seconds,
        own_actions=1 - filled / frames,
        work_p99_ms=last["ticks"]["work_p99_ms"],
        bytes_per_world=(last["memory_bytes"] - idle["memory_bytes"]) / seats,
    )


def measure(build: Path, seats: int, seconds: float, scratch: Path) -> Load:
    simtrace, simtraced = build / "bin/simtrace", build / "bin/simtraced"
    with (
        tempfile.TemporaryDirectory(dir=scratch) as store,
        running(simtraced, store, "--listen", "127.0.0.1:0", "--no-capture") as daemon,
    ):
        assert daemon.stdout
        address = daemon.stdout.readline().split()[-1]

        def status() -> Any:
            return json.loads(output_of(simtrace, "status", store, "--json"))

        idle = status()
        flags = ["--count", seats, "--episodes", 10**9, "--pace", "realtime"]
        with running(simtrace, "bots", "--server", address, *flags):
            time.sleep(WARM_UP_S)
            first = status()
            until = time.monotonic() + seconds
            while time.monotonic() < until:
                output_of("sqlite3", Path(store, "simtrace.db"), QUERY)
                time.sleep(1)
            return load_between(seats, idle, first, status())


def seats(bench: Bench) -> Table:
    loads = [measure(bench.build, count, 20 * bench.scale, bench.scratch) for count in (1000, 3000)]
    header = ["Realtime seats", "Tick rate", "Own actions", "Tick work, p99", "Memory a world"]
    rows = [
        [
            f"{load.seats:,}",
            f"{load.tick_hz:.2f} Hz",
            f"{load.own_actions:.2%}",
            f"{load.work_p99_ms:.1f} ms",
            f"{load.bytes_per_world / 1000:.0f} KB",
            "yes" if load.held else "no",
        ]
        for load in loads
    ]
    return Table([*header, "Held"], rows)
