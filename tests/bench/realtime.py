"""Realtime bots on two cores, with the sqlite3 shell reading the store meanwhile."""

import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from part import Bench, Table, output_of, running

QUERY = """SELECT count(*), avg(x_cm) FROM frames
           WHERE episode_id IN (SELECT episode_id FROM episodes WHERE status = 'recording')"""
WARM_UP_S, MEASURED_S = 5, 16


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


def status_of(bench: Bench, store: Path) -> Any:
    return json.loads(output_of(bench.simtrace, "status", store, "--json"))


@contextmanager
def serving(bench: Bench, store: Path) -> Iterator[str]:
    """A daemon without images, and its address."""
    command = [bench.build / "bin/simtraced", store, "--listen", "127.0.0.1:0", "--no-capture"]
    with running(*command) as daemon:
        assert daemon.stdout
        yield daemon.stdout.readline().split()[-1]


def bots_command(bench: Bench, address: str, seats: int, apart: bool = False) -> list[object]:
    if apart:
        return [bench.build / "tests/bench/separate_bots", address, seats]
    flags = ["--count", seats, "--episodes", 10**9, "--pace", "realtime"]
    return [bench.simtrace, "bots", "--server", address, *flags]


def measure(bench: Bench, seats: int, apart: bool) -> Load:
    with (
        tempfile.TemporaryDirectory(dir=bench.scratch) as name,
        serving(bench, Path(name)) as address,
    ):
        store = Path(name)
        idle = status_of(bench, store)
        with running(*bots_command(bench, address, seats, apart)):
            time.sleep(WARM_UP_S)
            first = status_of(bench, store)
            until = time.monotonic() + MEASURED_S * bench.scale
            while time.monotonic() < until:
                output_of("sqlite3", store / "simtrace.db", QUERY)
                time.sleep(1)
            return load_between(seats, idle, first, status_of(bench, store))


def row(bench: Bench, seats: int, apart: bool = False) -> list[str]:
    load = measure(bench, seats, apart)
    return [
        f"{seats:,}",
        f"{seats if apart else 1:,}",
        f"{load.tick_hz:.2f} Hz",
        f"{load.frames_per_seat_s:.1f}",
        f"{load.own_actions:.2%}",
        f"{load.work_p99_ms:.1f} ms",
        f"{load.bytes_per_world / 1000:.0f} KB",
        "yes" if load.held else "no",
    ]


def seats(bench: Bench) -> Table:
    header = ["Seats", "Connections", "Tick rate", "Frames a seat", "Own actions", "Tick work, p99"]
    rows = [row(bench, 2000), row(bench, 3000), row(bench, 1000, apart=True)]
    return Table([*header, "Memory a world", "Held"], rows)


def capture_cost(bench: Bench) -> Table:
    result = json.loads(output_of(bench.simtrace, "bench", "capture", bench.scratch, "--json"))
    figures = [f"{result[key]:.4f} ms" for key in ("off_ms", "on_ms", "rise_ms")]
    interval = f"{result['low_ms']:.4f} to {result['high_ms']:.4f} ms"
    header = ["p95 without images", "With images", "Rise", "Its 95% interval"]
    return Table(header, [[*figures, interval]])
